//! What can go wrong with the embedded catalog. Each message holds its own cause.

use std::io;
use std::path::{Path, PathBuf};

use hedgerow_model::LookupError;
use hedgerow_model::text::clip;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot open the catalog at {}: {cause}", path.display())]
    Open { path: PathBuf, cause: String },
    #[error(
        "the catalog at {} has format {found}, and this hedgerow reads format {supported}; \
         upgrade hedgerow",
        path.display()
    )]
    Newer { path: PathBuf, found: i64, supported: i64 },
    #[error("the embedded catalog is empty; fill it with `hedgerow catalog import FILE`")]
    Empty,
    #[error("no imported source is called `{0}`; `hedgerow catalog list` shows their names")]
    NoSuchSource(String),
    #[error("another process is changing the embedded catalog; try again when it has finished")]
    Busy,
    #[error("the aspects of {0} come to more than 32 MiB, its schema aside")]
    TooLarge(String),
    #[error(
        "the disk did not confirm the change ({0}), so it may or may not have been made; \
         `hedgerow catalog list` shows what the catalog holds"
    )]
    Unconfirmed(String),
    #[error("the embedded catalog failed: {0}")]
    Failed(String),
}

/// After any of these but [`StoreError::Unconfirmed`], the store holds what it held before.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("there are no files to import")]
    NoFiles,
    #[error(
        "these files describe no datasets, and would take the place of `{0}`, which does; if you mean that, use `hedgerow catalog remove`"
    )]
    WouldEmpty(String),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// All three numbers start at 1.
    #[error("{}:{line}:{column}: record {record}: {message}", path.display())]
    Invalid { path: PathBuf, line: u64, column: u64, record: u64, message: String },
    #[error("{}: {cause}", path.display())]
    Refused { path: PathBuf, cause: String },
    #[error("{} cannot be used as a fixture: {cause}", path.display())]
    NotFixture { path: PathBuf, cause: crate::stamp::StampError },
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl ImportError {
    pub(crate) fn refused(path: &Path, cause: impl ToString) -> Self {
        Self::Refused { path: path.to_owned(), cause: clip(&cause.to_string(), 400).into() }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DatabaseBusy) => Self::Busy,
            _ => Self::Failed(cause_of(&error)),
        }
    }
}

/// SQLite names a full disk only for some of its writes.
pub(crate) fn cause_of(error: &rusqlite::Error) -> String {
    match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::SystemIoFailure) => format!("{error}; the disk may be full"),
        _ => error.to_string(),
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Failed(format!("a stored row is damaged ({error})"))
    }
}

impl From<hedgerow_model::UrnError> for StoreError {
    fn from(error: hedgerow_model::UrnError) -> Self {
        Self::Failed(format!("a stored row is damaged ({error})"))
    }
}

impl From<rusqlite::Error> for ImportError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<StoreError> for LookupError {
    fn from(error: StoreError) -> Self {
        Self::new(error)
    }
}
