//! How the walker reads and changes files. Every change, by any tool, goes through `Walker::change`.

mod change;
pub(crate) mod read;
mod unread;
mod uses;

pub(crate) use self::change::unclear_edit;
