//! Reading a file from disk, as code.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use hedgerow_model::encoding::{NOT_TEXT, decode_code, decode_lossy};

use crate::base::{FileProblem, HOLE, MAX_TEXT_BYTES, NotKnown, Text};
use crate::{Walker, languages};

impl Walker<'_> {
    pub(crate) fn read_from_disk(&mut self, path: &Path) -> Result<Text, NotKnown> {
        self.consult(path);
        if !path.metadata().is_ok_and(|file| file.len() > MAX_TEXT_BYTES as u64) {
            let text =
                read(path).map_err(|problem| NotKnown::File { name: self.shown(path), problem })?;
            if languages::is_named_as_code(path) {
                self.require_text(path, &text);
            }
            return Ok(text);
        }
        let cause = NotKnown::File { name: self.shown(path), problem: FileProblem::TooLarge };
        // A script that is missing is no reason to ask, but one that goes unread is.
        if languages::may_be_script(path) {
            self.over_limit(&cause);
        }
        Err(cause)
    }

    /// Code with NULs is probably UTF-16 without its mark. A shell skips them, and our readers do not.
    pub(crate) fn require_text(&mut self, path: &Path, code: &str) {
        if code.contains('\0') {
            self.unreadable(format!("{}: {NOT_TEXT}", self.shown(path)));
        }
    }

    /// The whole of a file, or the reason why it is not known.
    pub(crate) fn read(&mut self, path: &Path) -> Result<Text, NotKnown> {
        let loaded = self.load(&self.open(path));
        loaded.gap.map_or(Ok(loaded.text), Err)
    }

    /// The first line of a file, at the cost of one small read.
    pub(crate) fn first_line(&mut self, path: &Path) -> Option<String> {
        let start = match self.overlay.get(path).cloned() {
            Some(content) => self.load(&content).text.as_str().to_owned(),
            None => {
                self.consult(path);
                decode_lossy(&read_bytes(path, 256).ok()?).into_owned()
            }
        };
        start.lines().next().map(str::to_owned)
    }

    /// A path as the person who made the call would write it.
    pub(crate) fn shown(&self, path: &Path) -> String {
        let short = path.strip_prefix(self.start).unwrap_or(path);
        short.to_string_lossy().replace(HOLE, "…")
    }
}

pub(crate) fn read(path: &Path) -> Result<Text, FileProblem> {
    Ok(Text::source(Some(path), &decode_code(&read_bytes(path, MAX_TEXT_BYTES)?)))
}

fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, FileProblem> {
    let problem = |error: std::io::Error| match error.kind() {
        _ if path.to_string_lossy().contains(HOLE) => FileProblem::NamedAtRunTime,
        ErrorKind::NotFound => FileProblem::Missing,
        kind => FileProblem::Unreadable(kind),
    };
    // Opening a pipe or a device may wait for ever, and so may reading some files of /proc.
    let metadata = path.metadata().map_err(problem)?;
    if !metadata.is_file() {
        return Err(FileProblem::NotRegular);
    }
    let limit = metadata.len().min(limit as u64);
    let mut bytes = Vec::with_capacity(limit as usize);
    File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(problem)?;
    Ok(bytes)
}
