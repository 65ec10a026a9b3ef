//! Reading the small files that people write.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use hedgerow_model::text::decode;

use crate::WorkspaceError;

const LIMIT_MIB: u64 = 4;

/// The text of a regular file in any common encoding. A pipe or a device is refused unopened.
pub fn read_text(path: &Path) -> Result<String, WorkspaceError> {
    read(path).map_err(|error| WorkspaceError::new(path, format!("cannot be read: {error}")))
}

/// `None` if nothing is there. A link to nothing is something, and an error.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>, WorkspaceError> {
    may_exist(path).then(|| read_text(path)).transpose()
}

/// False only when it is certain that nothing is there.
pub(crate) fn may_exist(path: &Path) -> bool {
    let kind = fs::symlink_metadata(path).err().map(|error| error.kind());
    !matches!(kind, Some(ErrorKind::NotFound | ErrorKind::NotADirectory))
}

fn read(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let limit = LIMIT_MIB << 20;
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len().min(limit)).unwrap_or(0) + 1);
    if fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than {LIMIT_MIB} MiB")));
    }
    Ok(decode(&bytes).into_owned())
}
