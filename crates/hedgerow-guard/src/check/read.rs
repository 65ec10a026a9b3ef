//! Finds what each file touches, on every core.

use std::io::Read;
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;
use std::time::Duration;

use hedgerow_extract::{ExtractContext, extract_file};
use hedgerow_model::encoding::decode_code;
use hedgerow_model::time::Clock;
use hedgerow_model::{Action, Position, Unreadable};

use super::files::{Content, File};
use super::git::{self, GitError};
use crate::deadline::{Failure, supervise};

const LARGEST_FILE: usize = 32 << 20;
/// Only so that one file cannot hold up a whole run for ever.
const PATIENCE: Duration = Duration::from_secs(60);
/// How much of a file is looked at to tell a binary.
const SAMPLE: usize = 8_192;

/// Why a file was not read.
#[derive(Debug, thiserror::Error)]
enum Unread {
    #[error("it cannot be read: {0}")]
    Disk(#[from] std::io::Error),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("{0}")]
    Unreachable(String),
    #[error("it is larger than {} MB", LARGEST_FILE >> 20)]
    TooLarge,
    #[error("time ran out before it was read")]
    Late,
    #[error("hedgerow failed: {0}")]
    Crashed(String),
}

/// Each file with what it touches, in order. Binaries are left out.
pub(super) fn all<'a>(
    files: &'a [File],
    root: &Path,
    context: &ExtractContext,
) -> Vec<(&'a Path, Action)> {
    let (next, (sender, receiver)) = (AtomicUsize::new(0), channel());
    let work = || {
        let waiting = std::iter::from_fn(|| files.get(next.fetch_add(1, Ordering::Relaxed)));
        let read = |file: &'a File| {
            let action =
                read(file, root, context).unwrap_or_else(|cause| Some(unread(cause.to_string())));
            Some((file.path.as_path(), action?))
        };
        sender.send(waiting.filter_map(read).collect::<Vec<_>>())
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(work);
        }
    });
    let mut actions: Vec<_> = receiver.try_iter().flatten().collect();
    actions.sort_by_key(|(path, _)| *path);
    actions
}

fn read(file: &File, root: &Path, context: &ExtractContext) -> Result<Option<Action>, Unread> {
    let Some(content) = text(&file.path, &file.content)? else { return Ok(None) };
    let earlier = file.earlier.as_ref().map(|it| text(&file.path, it)).transpose()?.flatten();
    let clock = Clock::start();
    let context = ExtractContext { deadline: Some(clock.deadline(PATIENCE)), ..context.clone() };
    let (path, root) = (file.path.clone(), root.to_owned());
    let work = move || extract_file(&path, &content, earlier.as_deref(), &root, &context);
    match supervise(&clock.deadline(2 * PATIENCE), work) {
        Ok(action) => Ok(Some(action)),
        Err(Failure::Late) => Err(Unread::Late),
        Err(Failure::Crashed(cause)) => Err(Unread::Crashed(cause)),
    }
}

/// `None` for a binary.
fn text(path: &Path, content: &Content) -> Result<Option<String>, Unread> {
    let bytes = match content {
        Content::OnDisk => on_disk(path)?,
        Content::Blob { repository, id } => git::blob(repository, id)?,
        Content::Unreachable(cause) => return Err(Unread::Unreachable(cause.clone())),
    };
    if is_binary(&decode_code(bytes.get(..SAMPLE).unwrap_or(&bytes))) {
        return Ok(None);
    }
    if bytes.len() > LARGEST_FILE {
        return Err(Unread::TooLarge);
    }
    Ok(Some(decode_code(&bytes).into_owned()))
}

fn on_disk(path: &Path) -> std::io::Result<Vec<u8>> {
    // Opening a pipe may wait for ever.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("not a regular file"));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// NULs alone do not make a binary: a query in UTF-16 is half NULs, and must be reported as unread.
fn is_binary(start: &str) -> bool {
    let controls = start.chars().filter(|c| c.is_control() && !c.is_whitespace() && *c != '\0');
    start.contains('\0') && controls.count() * 20 > start.chars().count()
}

fn unread(cause: String) -> Action {
    let part =
        Unreadable { cause, executes: false, position: Position::default(), connection: None };
    Action { unreadable: vec![part], ..Action::default() }
}
