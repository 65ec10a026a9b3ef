//! The four ways a question to a catalog can end.

use serde::{Deserialize, Serialize};

/// An answer from a catalog. It has no default and no conversion to `Option`, so that a failure
/// cannot be mistaken for an absence.
#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup<T> {
    Found(T),
    /// The catalog answered, and has no such thing.
    Absent,
    /// The catalog answered with two or more.
    Ambiguous(Vec<T>),
    /// The catalog did not answer, so nothing is known.
    Failed(LookupError),
}

impl<T> Lookup<T> {
    /// Classifies a complete list of answers by its length.
    pub fn among(mut answers: Vec<T>) -> Self {
        if answers.len() > 1 {
            return Self::Ambiguous(answers);
        }
        answers.pop().map_or(Self::Absent, Self::Found)
    }

    /// Every answer, or why there is none to be had.
    pub fn answers(&self) -> Result<&[T], &LookupError> {
        match self {
            Self::Found(one) => Ok(std::slice::from_ref(one)),
            Self::Absent => Ok(&[]),
            Self::Ambiguous(several) => Ok(several),
            Self::Failed(error) => Err(error),
        }
    }
}

/// Why a catalog could not be checked, in words for the user. It never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[error("{cause}")]
#[serde(transparent)]
pub struct LookupError {
    cause: String,
    /// The catalog's files are still to be indexed, which takes longer than a hook may.
    #[serde(skip)]
    pub awaits_index: bool,
}

impl LookupError {
    pub fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), awaits_index: false }
    }

    pub fn unindexed() -> Self {
        let cause = "the catalog's files could not be indexed within the deadline; the hook leaves that \
            running in the background, and `hedgerow status` does it at once";
        Self { awaits_index: true, ..Self::new(cause) }
    }
}
