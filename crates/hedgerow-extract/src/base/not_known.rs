//! Why some text cannot be had without running the call.

use std::io::ErrorKind;

use crate::base::MAX_TEXT_BYTES;

/// Each message is a clause.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum NotKnown {
    #[error("{name} {problem}")]
    File { name: String, problem: FileProblem },
    #[error("{0}")]
    Other(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum FileProblem {
    #[error("is a file named only at run time")]
    NamedAtRunTime,
    #[error("does not exist")]
    Missing,
    #[error("cannot be read ({0})")]
    Unreadable(ErrorKind),
    #[error("is not a regular file")]
    NotRegular,
    #[error("is over the limit of {} MiB", MAX_TEXT_BYTES >> 20)]
    TooLarge,
    #[error("is removed before it is used")]
    Removed,
}
