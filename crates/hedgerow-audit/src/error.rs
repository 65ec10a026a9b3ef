//! Why the trail could not be written or read.

use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
#[error("the audit trail {} {problem}", path.display())]
pub struct AuditError {
    pub path: PathBuf,
    pub problem: Problem,
}

/// Each message completes the sentence "the audit trail …".
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("is locked by another process")]
    Locked,
    #[error("is read-only")]
    ReadOnly,
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("is a database of some other program")]
    Foreign,
    #[error("has format {found}, and this hedgerow knows formats up to {known}")]
    Newer { found: i64, known: i64 },
    #[error("could not be used: {0}")]
    Other(String),
}

impl Problem {
    pub(crate) fn at(self, path: &Path) -> AuditError {
        AuditError { path: path.to_owned(), problem: self }
    }

    pub(crate) fn other(cause: impl ToString) -> Self {
        Self::Other(cause.to_string())
    }
}

impl AuditError {
    /// What the user can do about it.
    pub fn help(&self) -> Option<&'static str> {
        match self.problem {
            Problem::Locked => Some("Close the program that has it open, then try again."),
            Problem::ReadOnly => Some("Make the file and its folder writable."),
            Problem::Damaged(_) | Problem::Foreign => {
                Some("Move it aside, with its -wal and -shm files, and a new trail will start.")
            }
            Problem::Newer { .. } => Some("Upgrade hedgerow. The file was left as it is."),
            Problem::Other(_) => None,
        }
    }
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::ReadOnly) => Self::ReadOnly,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            Some(ErrorCode::SystemIoFailure) => {
                Self::Other(format!("{error}; the disk may be full"))
            }
            _ => Self::other(error),
        }
    }
}
