//! What the files that hedgerow keeps have in common.

mod atomic_file;
pub mod json;

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;

pub use atomic_file::AtomicFile;
pub use json::FileError;

/// Makes the folder and those above it if need be, for the user alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut folder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path)
}

/// Makes an empty file for the user alone, unless there is one. SQLite would make it readable by
/// all, and gives its logs whatever mode the file has.
pub fn create_private(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), create_private_dir)?;
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    // Opening and closing a file that exists would release this process's locks on it.
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// FNV-1a. It is stored, so it cannot be the standard library's hash, which may change.
pub fn stable_hash(bytes: impl IntoIterator<Item = u8>) -> i64 {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, mix).cast_signed()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hash_is_the_published_one() {
        assert_eq!(super::stable_hash(*b"foobar").cast_unsigned(), 0x8594_4171_f739_67e8);
    }
}
