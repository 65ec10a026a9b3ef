//! A full copy of one server's catalog, in that server's cache folder.
//!
//! A sync builds a new file beside the mirror and renames it over the mirror. The new file always
//! has the same name, so what a killed sync leaves is taken away by the next.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::Path;

use hedgerow_datahub::Client;
use hedgerow_disk::create_private;

use crate::store::{ServerCopy, Snapshot, cannot_open};
use crate::{CopyError, CopySummary, Copying, StoreError};

/// The last finished mirror. Its records carry the time at which its sync began.
pub(crate) const MIRROR: &str = "mirror.db";
const UNFINISHED: &str = "mirror.unfinished";
const LOCK: &str = "mirror.lock";

/// Replaces the mirror with what the server holds now. On an error the earlier mirror stays.
pub fn sync(
    client: &Client,
    cache_dir: &Path,
    progress: &mut dyn FnMut(Copying),
) -> Result<CopySummary, CopyError> {
    let _lock = lock(&cache_dir.join(LOCK))?;
    let (unfinished, mirror) = (cache_dir.join(UNFINISHED), cache_dir.join(MIRROR));
    // A damaged mirror is mended by replacing it. A newer version's is not ours to replace.
    if let Err(newer @ StoreError::Newer { .. }) = Snapshot::open(&mirror) {
        return Err(newer.into());
    }
    discard(&unfinished)?;
    let mut build = || -> Result<CopySummary, CopyError> {
        let copy = ServerCopy::at(&unfinished)?;
        let summary = copy.fill(client, progress)?;
        copy.finish()?;
        fs::rename(&unfinished, &mirror).map_err(|cause| cannot_open(&mirror, cause))?;
        Ok(summary)
    };
    let built = build();
    let discarded = discard(&unfinished);
    built.and_then(|summary| Ok(discarded.map(|()| summary)?))
}

/// The system releases it when the process ends, however it ends.
fn lock(path: &Path) -> Result<File, CopyError> {
    let file = create_private(path).and_then(|()| File::options().write(true).open(path));
    let file = file.map_err(|cause| cannot_open(path, cause))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(CopyError::Busy),
        Err(TryLockError::Error(cause)) => Err(cannot_open(path, cause).into()),
    }
}

fn discard(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cannot_open(path, cause)),
        _ => Ok(()),
    }
}
