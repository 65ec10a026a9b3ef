//! Why a host's settings could not be read or changed.

use std::io;
use std::path::{Path, PathBuf};

use hedgerow_hosts::settings_file::SyntaxError;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("{}:{line}:{column}: {problem}", path.display())]
    Broken { path: PathBuf, line: usize, column: usize, problem: String },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("there is no home folder to hold the agent's settings; set HOME")]
    NoHome,
    #[error("this program's own path is unknown: {0}")]
    NoProgram(io::Error),
    #[error("{} cannot be a hook: its path must be Unicode, and its name start with `hedgerow`", .0.display())]
    UnfitProgram(PathBuf),
}

impl InstallError {
    /// A fault that follows the text `before`.
    pub(crate) fn after(path: &Path, before: &str, problem: impl ToString) -> Self {
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Self::Broken { path: path.to_owned(), line, column, problem: problem.to_string() }
    }

    pub(crate) fn at(path: &Path, text: &str, error: SyntaxError) -> Self {
        Self::after(path, text.get(..error.offset).unwrap_or(text), error)
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.to_owned(), cause }
    }
}
