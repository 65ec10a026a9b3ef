//! What can show which host sent a payload.

use std::ffi::OsString;
use std::path::Path;

use crate::Payload;

/// Reads one variable of the hook's environment.
pub type Variable = fn(&str) -> Option<OsString>;

pub struct SenderSigns<'a> {
    pub(crate) payload: &'a Payload,
    pub(crate) variable: Variable,
}

impl SenderSigns<'_> {
    pub(crate) fn has(&self, key: &str) -> bool {
        self.payload.get(key).is_some()
    }

    pub(crate) fn is_set(&self, name: &str) -> bool {
        (self.variable)(name).is_some()
    }

    /// Whether a key holds the first word of one of these pairs.
    pub(crate) fn has_among<T>(&self, key: &str, pairs: &[(&str, T)]) -> bool {
        pairs.iter().any(|(word, _)| self.payload.text(key) == Some(word))
    }

    /// The names in the transcript's path, from the file's own upward.
    pub(crate) fn transcript(&self) -> impl Iterator<Item = &str> {
        let path = Path::new(self.payload.text("transcript_path").unwrap_or_default());
        path.iter().rev().filter_map(|name| name.to_str())
    }

    /// `None` if no model is named.
    pub(crate) fn is_claude_model(&self) -> Option<bool> {
        self.payload.text("model").map(|model| model.contains("claude"))
    }
}
