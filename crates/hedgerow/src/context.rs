//! What every command is given.

use std::path::PathBuf;

use hedgerow_workspace::{Settings, Workspace};
use serde::Serialize;

use crate::output::Output;
use crate::{CommandResult, Failure};

pub(crate) struct Context {
    /// The folder given with `-C`, else the current one. Absolute.
    pub(crate) dir: PathBuf,
    pub(crate) json: bool,
    pub(crate) out: Output,
}

impl Context {
    pub(crate) fn new(dir: Option<PathBuf>, json: bool) -> Result<Self, Failure> {
        let dir = dir.unwrap_or_else(|| ".".into());
        match std::path::absolute(&dir) {
            Ok(dir) if dir.is_dir() => Ok(Self { dir, json, out: Output::new() }),
            Ok(_) => Err(Failure::new(format!("{} is not a folder", dir.display()))),
            Err(error) => Err(Failure::new(format!("{}: {error}", dir.display()))),
        }
    }

    /// Prints a result: `json` with `--json`, and else what `text` writes.
    pub(crate) fn show(
        &mut self,
        json: impl Serialize,
        text: impl FnOnce(&mut Output),
    ) -> CommandResult {
        if self.json {
            return self.out.json(&json);
        }
        text(&mut self.out);
        Ok(())
    }

    pub(crate) fn workspace(&self) -> Option<Workspace> {
        Settings::from_env()
            .map_or_else(|_| Workspace::find(&self.dir), |it| it.workspace(&self.dir))
    }

    pub(crate) fn require_workspace(&self) -> Result<Workspace, Failure> {
        self.workspace().ok_or_else(|| {
            Failure::new(format!("there is no workspace at or above {}", self.dir.display()))
                .with_help("Find your clients with `hedgerow setup DIR`, or start one here with `hedgerow init --client NAME`.")
        })
    }
}
