//! The private folder that holds the views while a command lives.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use hedgerow_disk::json::unless_missing;
use hedgerow_disk::{create_private, create_private_dir};
use tempfile::TempDir;

use crate::ScopeError;

const LOCK: &str = "lock";

/// It is locked while its process lives, so the next run can tell one that a crash left.
pub(crate) struct RunFolder {
    lock: File,
    dir: TempDir,
}

impl RunFolder {
    /// The session's runtime folder is in memory, so it is chosen over the state folder, which may be backed up.
    pub(crate) fn new(state: &Path) -> Result<Self, ScopeError> {
        let runtime = std::env::var_os("XDG_RUNTIME_DIR")
            .map(PathBuf::from)
            .filter(|it| it.is_absolute() && it.is_dir())
            .map(|it| it.join("hedgerow"));
        let on_disk = state.join("run");
        if runtime.is_some() && on_disk.is_dir() {
            sweep(&on_disk).map_err(failed(&on_disk))?;
        }
        let parent = runtime.unwrap_or(on_disk);
        let make = || {
            create_private_dir(&parent)?;
            let _no_other_sweep = sweep(&parent)?;
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let dir = builder.prefix("").tempdir_in(&parent)?;
            let lock = File::create(dir.path().join(LOCK))?;
            lock.lock()?;
            Ok(Self { dir, lock })
        };
        make().map_err(failed(&parent))
    }

    pub(crate) fn path(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn write(&self, name: &Path, content: &[u8]) -> Result<PathBuf, ScopeError> {
        let path = self.path().join(name);
        create_private(&path)
            .and_then(|()| fs::write(&path, content))
            .map_err(failed(self.path()))?;
        Ok(path)
    }

    pub(crate) fn remove(self) -> Result<(), ScopeError> {
        // Windows cannot remove a file that is open.
        let Self { dir, lock } = self;
        drop(lock);
        unless_missing(fs::remove_dir_all(dir.path())).map(drop).map_err(failed(dir.path()))
    }
}

fn failed(path: &Path) -> impl Fn(io::Error) -> ScopeError {
    move |cause| ScopeError::Folder { path: path.to_owned(), cause }
}

/// Removes each folder whose process is gone. Other runs wait until the result is dropped.
fn sweep(parent: &Path) -> io::Result<File> {
    let guard = File::create(parent.join(LOCK))?;
    guard.lock()?;
    for entry in parent.read_dir()? {
        let path = entry?.path();
        if path.is_dir()
            && unless_missing(File::open(path.join(LOCK)))?.is_none_or(|it| it.try_lock().is_ok())
        {
            unless_missing(fs::remove_dir_all(&path))?;
        }
    }
    Ok(guard)
}
