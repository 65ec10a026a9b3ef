//! Repairs, one approved change at a time.
//!
//! A driver opens the [`Journal`], settles it, and gives a [`Round`] one [`Task`] after another. The
//! round proposes a value and puts it to a [`Person`]. Only a yes makes an approval, and only an
//! approval reaches the catalog. What a driver reports comes from the round's [`Record`].
//! A round with a [`Proposer`] spends each approval on a suggestion to others, and edits nothing.

mod agree;
mod gate;
mod journal;
mod plan;
mod propose;
mod proposer;
mod record;
mod round;
mod step;
mod target;
#[cfg(test)]
mod tests;
mod value;

use std::io;
use std::path::PathBuf;

pub use gate::{Person, Question};
pub(crate) use journal::approved_labels;
pub use journal::{Journal, Settlement, fixed_ids, journalled_steps};
pub use plan::Task;
pub use proposer::Proposer;
pub use record::Record;
pub use round::Round;
pub use step::{Answer, Change, Decision, Entity, Outcome, Step, Submission, spell};
pub use target::Target;
pub use value::{Choices, is_repairable};

#[derive(Debug, thiserror::Error)]
pub enum MendError {
    #[error("another round of `mend` or `undo` is open on this catalog")]
    Busy,
    #[error(transparent)]
    File(#[from] hedgerow_disk::FileError),
    #[error(
        "{}: {cause}; a change that you approved may have been made, and the next `hedgerow mend` \
         or `undo` settles it",
        path.display()
    )]
    Unjournalled { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: the journal is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, line: usize, cause: serde_json::Error },
    #[error("{} is from a newer hedgerow (format {version}), and was left as it is: upgrade", path.display())]
    Newer { path: PathBuf, version: u32 },
    #[error("{0}")]
    BadChoice(value::BadValue),
    #[error("cannot undo {id}: {why}")]
    CannotUndo { id: String, why: String },
}
