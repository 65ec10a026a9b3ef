//! What every command is given.

use std::path::PathBuf;

use hedgerow_workspace::Workspace;

use crate::Failure;
use crate::output::Output;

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

    pub(crate) fn workspace(&self) -> Option<Workspace> {
        Workspace::find(&self.dir)
    }

    pub(crate) fn require_workspace(&self) -> Result<Workspace, Failure> {
        self.workspace().ok_or_else(|| {
            Failure::new(format!("there is no workspace at or above {}", self.dir.display()))
                .with_help("Start one with `hedgerow init --client NAME --domain URN`.")
        })
    }
}
