//! Reading the small files that people write.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use hedgerow_model::encoding::{NOT_TEXT, NotText, decode};

use crate::WorkspaceError;

const LIMIT_MIB: u64 = 4;

/// The text of a regular file. A pipe or a device is refused unopened.
pub fn read_text(path: &Path) -> Result<String, WorkspaceError> {
    let bytes = read(path)
        .map_err(|error| WorkspaceError::new(path, format!("cannot be read: {error}")))?;
    decode(&bytes).map(String::from).map_err(|NotText { line, column }| WorkspaceError {
        place: Some((line, column)),
        ..WorkspaceError::new(path, NOT_TEXT)
    })
}

/// `None` if nothing is there. A link to nothing is something, and an error.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>, WorkspaceError> {
    may_exist(path).then(|| read_text(path)).transpose()
}

/// For a file that may be left out: an error if it is there under nearly its name, such as
/// `Project.yml` or Notepad's `project.yaml.txt`, since it would be ignored without a word.
pub fn refuse_misnamed(path: &Path) -> Result<(), WorkspaceError> {
    let folder = path.parent().filter(|_| !may_exist(path));
    let meant = |found: &PathBuf| stem(found) == stem(path);
    folder
        .and_then(|it| saved_as_text(it).find(meant))
        .map_or(Ok(()), |it| Err(misnamed(&it, path)))
}

pub(crate) fn misnamed(found: &Path, meant: &Path) -> WorkspaceError {
    let name = meant.file_name().unwrap_or_default().display();
    WorkspaceError::new(found, format!("this file is not read, and {name} is"))
        .with_help(format!("Rename it to {name}, or remove it."))
}

/// A folder's files that an editor could have saved YAML in. Backups and hidden files are not.
pub(crate) fn saved_as_text(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_text = |path: &PathBuf| {
        let name = lower_name(path);
        let is_usual = |it| ["yaml", "yml", "txt"].contains(&it);
        !name.starts_with('.') && !name.ends_with('~') && name.split('.').skip(1).all(is_usual)
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_text)
}

pub(crate) fn stem(path: &Path) -> String {
    lower_name(path).split('.').next().unwrap_or_default().to_owned()
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().trim().to_lowercase()
}

/// False only when it is certain that nothing is there.
pub(crate) fn may_exist(path: &Path) -> bool {
    let kind = fs::symlink_metadata(path).err().map(|error| error.kind());
    !matches!(kind, Some(ErrorKind::NotFound | ErrorKind::NotADirectory))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let limit = LIMIT_MIB << 20;
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len().min(limit)).unwrap_or(0) + 1);
    if fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than {LIMIT_MIB} MiB")));
    }
    Ok(bytes)
}
