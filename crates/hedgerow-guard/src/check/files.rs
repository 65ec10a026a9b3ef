//! The files in the work tree that git would not ignore.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hedgerow_model::path::canonical;
use ignore::WalkBuilder;

use super::{CheckError, Selection};

pub(super) struct File {
    pub path: PathBuf,
    pub content: Content,
    /// The version that it is compared with.
    pub earlier: Option<Content>,
}

pub(super) enum Content {
    OnDisk,
    Blob {
        repository: PathBuf,
        id: String,
    },
    /// Holds the reason, as a clause.
    Unreachable(String),
}

/// A file that is named outright is taken even if it is ignored.
pub(super) fn walk(selection: &Selection) -> Result<Vec<File>, CheckError> {
    let mut found = BTreeMap::new();
    let all = [PathBuf::from(".")];
    for given in if selection.paths.is_empty() { &all } else { selection.paths.as_slice() } {
        let root = real(&selection.dir.join(given))
            .map_err(|cause| CheckError::Path { path: given.clone(), cause })?;
        let mut builder = WalkBuilder::new(&root);
        builder.hidden(false).ignore(false).filter_entry(|entry| entry.file_name() != ".git");
        // Inside a repository, the ignore files above it do not count.
        builder.require_git(root.ancestors().any(|folder| folder.join(".git").exists()));
        for entry in builder.build() {
            match entry {
                Ok(entry) if entry.path().is_dir() => {}
                Ok(entry) => drop(found.insert(entry.into_path(), Content::OnDisk)),
                Err(error) => {
                    let path = match &error {
                        ignore::Error::WithPath { path, .. } => path.clone(),
                        _ => root.clone(),
                    };
                    let cause =
                        error.io_error().map_or(error.to_string(), |it| it.kind().to_string());
                    found.insert(
                        path,
                        Content::Unreachable(format!("it cannot be listed ({cause})")),
                    );
                }
            }
        }
    }
    Ok(found.into_iter().map(|(path, content)| File { path, content, earlier: None }).collect())
}

/// A link to a file keeps its own name, which says its language and its workspace.
fn real(path: &Path) -> std::io::Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if path.is_file() => Ok(canonical(folder)?.join(name)),
        _ => canonical(path),
    }
}
