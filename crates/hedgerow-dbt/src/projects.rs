//! What has been read and worked out of each project, shared between calls and threads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::files::{Disk, Files, lock};
use crate::{DbtError, Options, Overlay, Project, Run, Runs};

/// Bounds the memory that a script of many different commands can take.
const MOST_COMMANDS: usize = 16;

/// It takes the files not to change, so whatever outlives one pass over them needs a new one for
/// the next. Clones share everything.
#[derive(Clone, Default)]
pub struct Projects(Arc<Shared>);

#[derive(Default)]
struct Shared {
    disk: Disk,
    projects: Mutex<HashMap<PathBuf, Result<Arc<Project>, DbtError>>>,
    runs: Mutex<HashMap<PathBuf, Runs>>,
    commands: Mutex<Vec<Arc<Run>>>,
}

impl Projects {
    /// The project with these files in place of its own.
    pub fn open(&self, root: &Path, overlay: Overlay) -> Result<Arc<Project>, DbtError> {
        let open = |overlay| Project::open(root, Files { overlay, disk: self.0.disk.clone() });
        let saved = lock(&self.0.projects)
            .entry(root.to_owned())
            .or_insert_with(|| open(Overlay::new()))
            .clone();
        let differs = |(path, content): (&PathBuf, &Arc<str>)| {
            saved.as_ref().ok().is_none_or(|project| project.may_read(path))
                && self.0.disk.open(path).content.as_ref() != Ok(content)
        };
        if overlay.iter().any(differs) { open(overlay) } else { saved }
    }

    /// Every file that any of these projects has read or looked for.
    pub fn files_read(&self) -> Vec<PathBuf> {
        self.0.disk.paths()
    }

    pub fn runs(
        &self,
        root: &Path,
        overlay: Overlay,
        options: impl FnOnce() -> Options,
    ) -> Result<Runs, DbtError> {
        let project = self.open(root, overlay)?;
        let is_saved = project.files.overlay.is_empty();
        let runs = || Run::of_each_target(project, options());
        if !is_saved {
            return Ok(runs());
        }
        Ok(lock(&self.0.runs).entry(root.to_owned()).or_insert_with(runs).clone())
    }

    /// The run that a command would make, or why its target cannot be told.
    pub fn run(&self, project: &Arc<Project>, options: &Options) -> Result<Arc<Run>, DbtError> {
        let mut known = lock(&self.0.commands);
        let is_same =
            |run: &&Arc<Run>| Arc::ptr_eq(&run.project, project) && *run.options == *options;
        if let Some(run) = known.iter().find(is_same) {
            return Ok(Arc::clone(run));
        }
        let run = Run::new(Arc::clone(project), options.clone())?;
        known.insert(0, Arc::clone(&run));
        known.truncate(MOST_COMMANDS);
        Ok(run)
    }
}
