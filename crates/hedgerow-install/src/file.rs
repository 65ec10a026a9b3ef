//! Reading a settings file, and replacing it in one step.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use hedgerow_disk::AtomicFile;
use hedgerow_hosts::{Installable, Layout};
use hedgerow_model::encoding::NOT_TEXT;

use crate::document::Document;
use crate::{InstallError, module};

const MOST_LINKS: usize = 40;

/// Makes the host run `program` on every event. False if it did so already.
pub fn install(host: Installable, path: &Path, program: &str) -> Result<bool, InstallError> {
    let before = read(path)?.unwrap_or_default();
    let after = match module::text(host, program) {
        Some(text) => module::check_is_ours(path, &before).map(|()| text)?,
        None => {
            let mut document = Document::parse(host, path, &before)?;
            document.add_hooks(program);
            document.text()
        }
    };
    if after != before {
        replace(path, &after).map_err(InstallError::file(path))?;
    }
    Ok(after != before)
}

/// Removes our hooks, and the file if it held nothing else. False if there were none.
pub fn uninstall(host: Installable, path: &Path) -> Result<bool, InstallError> {
    let Some(before) = read(path)? else { return Ok(false) };
    if let Layout::Module(_) = host.layout {
        module::check_is_ours(path, &before)?;
        return remove(path).map(|()| true).map_err(InstallError::file(path));
    }
    let document = Document::parse(host, path, &before)?;
    document.remove_hooks();
    let after = document.text();
    if after == before {
        return Ok(false);
    }
    let is_empty =
        ["{}", r#"{"version":1}"#].contains(&after.split_whitespace().collect::<String>().as_str());
    let done = if is_empty && !path.is_symlink() { remove(path) } else { replace(path, &after) };
    done.map(|()| true).map_err(InstallError::file(path))
}

pub(crate) fn read(path: &Path) -> Result<Option<String>, InstallError> {
    let bytes = match fs::metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a file")),
        _ => fs::read(path),
    };
    String::from_utf8(bytes.map_err(InstallError::file(path))?).map(Some).map_err(|error| {
        let valid = error.as_bytes().utf8_chunks().next().map(|chunk| chunk.valid());
        InstallError::after(path, valid.unwrap_or_default(), NOT_TEXT)
    })
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    // This fails, as it should, unless the folder is empty.
    path.parent().map(fs::remove_dir);
    Ok(())
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = through_links(path);
    let folder = path.parent().unwrap_or(&path);
    let old = path.exists().then(|| fs::metadata(&path)).transpose()?;
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    fs::create_dir_all(folder)?;
    let mut draft = AtomicFile::ordinary(&path)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and only under root would the owner change.
            fchown(draft.file(), Some(old.uid()), Some(old.gid())).ok();
        }
        draft.file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.replace()
}

/// Where a link leads, even if nothing is there yet.
fn through_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MOST_LINKS).last().unwrap_or_default()
}
