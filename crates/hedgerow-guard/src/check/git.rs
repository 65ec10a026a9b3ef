//! The files that a change touches, as git sees them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hedgerow_workspace::Settings;

use super::Selection;
use super::files::{Content, File};

const REGULAR_FILE: &str = "100";
const SUBMODULE: &str = "160000";

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git could not be run: {0}")]
    NotRun(#[from] std::io::Error),
    #[error("git: {0}")]
    Failed(String),
    #[error("git diff gave a line that was not expected: {0}")]
    Unexpected(String),
    #[error("{} is neither on disk nor known to git", .0.display())]
    UnknownPath(PathBuf),
    #[error(
        "no commit was found that `{0}` and HEAD share; a shallow clone may need more history ({1})"
    )]
    NoForkPoint(String, Box<Self>),
}

pub(super) fn blob(repository: &Path, id: &str) -> Result<Vec<u8>, GitError> {
    git(repository, ["cat-file", "blob", id])
}

pub(super) fn changed(settings: &Settings, selection: &Selection) -> Result<Vec<File>, GitError> {
    let Selection { dir, paths, staged, since } = selection;
    let repository = path_of(git(dir, ["rev-parse", "--show-toplevel"])?.trim_ascii_end());
    let base = since.as_deref().map(|revision| fork_point(dir, revision)).transpose()?;
    let is_known =
        |path| limited(dir, "ls-files --error-unmatch", std::slice::from_ref(path)).is_ok();
    if let Some(missing) = paths.iter().find(|path| !dir.join(path).exists() && !is_known(path)) {
        return Err(GitError::UnknownPath(missing.clone()));
    }
    let diff = format!(
        "diff --raw -z --no-abbrev --no-relative --find-renames --diff-filter=d {} {}",
        if *staged { "--cached" } else { "" },
        base.as_deref().unwrap_or_default()
    );
    let listing = limited(dir, &diff, paths)?;
    let mut fields = listing.split(|byte| *byte == 0).filter(|field| !field.is_empty());
    let mut files = Vec::new();
    while let Some(header) = fields.next() {
        let header = String::from_utf8_lossy(header);
        let unexpected = || GitError::Unexpected(header.to_string());
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        let [old_mode, mode, old_id, id, status] = words[..] else { return Err(unexpected()) };
        let mut next_path =
            || fields.next().map(|it| repository.join(path_of(it))).ok_or_else(unexpected);
        let old_path = next_path()?;
        let path = if status.starts_with(['R', 'C']) { next_path()? } else { old_path.clone() };
        let blob = |id: &str| Content::Blob { repository: repository.clone(), id: id.to_owned() };
        let content = match status {
            "U" => Content::Unreachable("it has a merge conflict".to_owned()),
            _ if mode == SUBMODULE || (!mode.starts_with(REGULAR_FILE) && path.is_dir()) => {
                continue;
            }
            _ if *staged && mode.starts_with(REGULAR_FILE) => blob(id),
            _ => Content::OnDisk,
        };
        let is_edit = base.is_some()
            && old_mode.starts_with(REGULAR_FILE)
            && reads_alike(settings, &old_path, &path);
        files.push(File { path, content, earlier: is_edit.then(|| blob(old_id)) });
    }
    if !staged {
        let untracked = limited(dir, "ls-files -z --others --exclude-standard --full-name", paths)?;
        let names = untracked.split(|byte| *byte == 0);
        let paths = names.map(|name| repository.join(path_of(name))).filter(|path| !path.is_dir());
        files.extend(paths.map(|path| File { path, content: Content::OnDisk, earlier: None }));
    }
    Ok(files)
}

/// What the revision has gained since then is no part of this change.
fn fork_point(dir: &Path, revision: &str) -> Result<String, GitError> {
    let id = git(dir, ["merge-base", "--end-of-options", revision, "HEAD"])
        .map_err(|cause| GitError::NoForkPoint(revision.to_owned(), cause.into()))?;
    Ok(String::from_utf8_lossy(&id).trim().to_owned())
}

/// A file that moves to another language or another client's workspace is new there.
fn reads_alike(settings: &Settings, old: &Path, new: &Path) -> bool {
    let root = |path| settings.workspace(path).map(|workspace| workspace.root);
    old == new || (old.extension() == new.extension() && root(old) == root(new))
}

/// Runs a command on these paths, or on all of `dir` if there are none.
fn limited(dir: &Path, command: &str, paths: &[PathBuf]) -> Result<Vec<u8>, GitError> {
    let words = command.split_whitespace().chain(["--"]).chain(paths.is_empty().then_some("."));
    git(dir, words.map(OsStr::new).chain(paths.iter().map(|path| path.as_os_str())))
}

fn git(dir: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>, GitError> {
    let mut command = Command::new("git");
    command.args(["--literal-pathspecs", "--no-optional-locks"]).args(args);
    let output = command.current_dir(dir).stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(GitError::Failed(
        complaint.lines().next().unwrap_or("it failed without a message").to_owned(),
    ))
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
