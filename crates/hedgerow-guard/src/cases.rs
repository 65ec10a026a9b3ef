//! Puts each workspace that applies on the docket, with its policy.

use std::path::Path;
use std::sync::Arc;

use hedgerow_model::{Mode, ToolCall};
use hedgerow_policy::{Obstacle, Policy};
use hedgerow_workspace::{Workspace, WorkspaceError};

use crate::docket::Docket;

/// A workspace that applies, with its place on the docket.
pub(crate) struct Opened {
    pub case: usize,
    pub workspace: Workspace,
    pub policy: Result<Arc<Policy>, WorkspaceError>,
}

impl Opened {
    /// A broken policy has no mode, and so cannot be in audit mode.
    pub(crate) fn enforces(&self) -> bool {
        !self.policy.as_ref().is_ok_and(|policy| policy.mode == Mode::Audit)
    }
}

/// Those whose workspaces apply before anything of the call has been read.
pub(crate) fn first_folders<'a>(
    project_dir: &'a Path,
    call: &'a ToolCall,
) -> impl Iterator<Item = &'a Path> {
    let elsewhere = Some(call.cwd.as_path()).filter(|cwd| *cwd != project_dir);
    std::iter::once(project_dir).chain(elsewhere)
}

/// Puts the workspace that holds each path on the docket, unless it is there already.
pub(crate) fn open<'a>(docket: &Docket, paths: impl IntoIterator<Item = &'a Path>) -> Vec<Opened> {
    let load = |workspace: Workspace| {
        let case = docket.open(&workspace)?;
        let policy = workspace.policy().map(Arc::new);
        policy.iter().for_each(|policy| docket.set_policy(case, Arc::clone(policy)));
        docket.set_waiting(case, Obstacle::Call);
        Some(Opened { case, workspace, policy })
    };
    paths.into_iter().filter_map(Workspace::find).filter_map(load).collect()
}
