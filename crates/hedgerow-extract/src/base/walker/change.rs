//! The ways in which a file can change.

use crate::base::{Stream, Text};

/// The appends to one file since it was last changed in another way.
#[derive(Default)]
pub(crate) struct Appended {
    pub(crate) times: usize,
    /// The file before those that have not been judged, and what they add.
    pub(crate) waiting: Option<(Stream, Stream)>,
}

pub(crate) enum Change {
    /// The file gets this content, which may be unknown.
    Write(Stream),
    /// The file gets content that another file already had, so no new code is written.
    Copy(Stream),
    /// The new content is made from the old.
    Edit(Box<dyn Fn(Text) -> Text>),
    Append(Stream),
    /// Its mode, owner or times change, or it becomes a folder or gains a link.
    Attributes,
    /// It is removed or moved away, with everything in it.
    Remove,
}

impl Change {
    pub(crate) fn write_or_append(content: Stream, appends: bool) -> Self {
        if appends { Self::Append(content) } else { Self::Write(content) }
    }
}
