//! Writing a file so that a kill, a power cut or a full disk leaves the old one or the new one.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{PathPersistError, TempPath};

const PREFIX: &str = ".hedgerow-draft-";

/// A file's next content, kept beside it as a draft until it is whole.
/// Dropping it leaves the file as it was.
///
/// A draft is locked while its process lives. So what a killed process left can be told from
/// another's work in progress, and the next draft in that folder removes it.
pub struct AtomicFile {
    file: BufWriter<File>,
    draft: TempPath,
    path: PathBuf,
}

impl AtomicFile {
    /// Readable by the user alone.
    pub fn private(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o600)
    }

    /// As readable as any new file of the user's.
    pub fn ordinary(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o666)
    }

    /// Replaces a private file, and makes its folder if need be.
    pub fn store(path: &Path, content: &[u8]) -> io::Result<()> {
        crate::create_private_dir(folder_of(path))?;
        let mut draft = Self::private(path)?;
        draft.write_all(content)?;
        draft.replace()
    }

    /// For setting its owner and permissions.
    pub fn file(&self) -> &File {
        self.file.get_ref()
    }

    /// Where the draft is, for one that is only read back and then dropped.
    pub fn draft(&mut self) -> io::Result<&Path> {
        self.flush()?;
        Ok(&self.draft)
    }

    pub fn replace(self) -> io::Result<()> {
        self.finish(|draft, path| draft.persist(path))
    }

    /// Fails if the file has come to exist.
    pub fn create(self) -> io::Result<()> {
        self.finish(|draft, path| draft.persist_noclobber(path))
    }

    #[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has modes"))]
    fn with_mode(path: &Path, mode: u32) -> io::Result<Self> {
        let folder = folder_of(path);
        remove_abandoned(folder);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        options.write(true).create_new(true);
        loop {
            let made =
                tempfile::Builder::new().prefix(PREFIX).make_in(folder, |it| options.open(it));
            let (file, draft) = made?.into_parts();
            // Where locks do not work, nobody removes a draft. Where they do, someone may have
            // removed this one before it was locked.
            if file.lock().is_err() || draft.try_exists()? {
                return Ok(Self { file: BufWriter::new(file), draft, path: path.to_owned() });
            }
        }
    }

    fn finish(
        self,
        rename: impl FnOnce(TempPath, &Path) -> Result<(), PathPersistError>,
    ) -> io::Result<()> {
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.sync_all()?;
        rename(self.draft, &self.path)?;
        // The file is in place, so this is no failure to write it. Not every system syncs a folder.
        File::open(folder_of(&self.path)).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What cannot be removed now harms nothing, and is tried again by the next draft.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(draft) = File::options().write(true).open(entry.path())
            && draft.try_lock().is_ok()
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_draft_is_removed_and_one_in_progress_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let [slow, quick] = ["slow", "quick"].map(|name| folder.path().join(name));
        let mut draft = AtomicFile::ordinary(&slow).unwrap();
        draft.write_all(b"whole").unwrap();
        fs::write(folder.path().join(format!("{PREFIX}killed")), "half").unwrap();
        AtomicFile::store(&quick, b"first").unwrap();
        assert!(!slow.exists());
        draft.replace().unwrap();
        assert_eq!(fs::read(slow).unwrap(), b"whole");

        let refused = AtomicFile::ordinary(&quick).unwrap().create().unwrap_err();
        assert_eq!(refused.kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(quick).unwrap(), b"first");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
