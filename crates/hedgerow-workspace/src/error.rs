//! A fault in one of the user's files, with its place.

use std::fmt;
use std::path::{Path, PathBuf};

/// Shown as `file:line:column: message (help)`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct WorkspaceError {
    pub file: PathBuf,
    /// Line and column, both from 1. `None` if the fault is in the file as a whole.
    pub place: Option<(u64, u64)>,
    pub message: String,
    pub help: Option<String>,
}

impl WorkspaceError {
    pub(crate) fn new(file: &Path, message: impl Into<String>) -> Self {
        Self { file: file.to_owned(), place: None, message: message.into(), help: None }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// `file:line:column`, or the file alone.
    pub fn location(&self) -> String {
        match self.place {
            Some((line, column)) => format!("{}:{line}:{column}", self.file.display()),
            None => self.file.display().to_string(),
        }
    }
}

impl fmt::Display for WorkspaceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location(), self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}
