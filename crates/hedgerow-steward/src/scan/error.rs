//! Why the steward cannot start, or cannot keep its records.

use std::path::PathBuf;

use hedgerow_workspace::{SourceError, WorkspaceError};

#[derive(Debug, thiserror::Error)]
pub enum StewardError {
    /// In the policy or the profile.
    #[error(transparent)]
    File(#[from] WorkspaceError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Json(#[from] hedgerow_disk::FileError),
    #[error("{}: {problem}", path.display())]
    Stored { path: PathBuf, problem: String },
}

impl StewardError {
    pub(crate) fn stored(path: impl Into<PathBuf>, problem: impl ToString) -> Self {
        Self::Stored { path: path.into(), problem: problem.to_string() }
    }
}
