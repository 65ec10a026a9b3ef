//! Paths, with `..` and symbolic links.

use std::path::{Component, Path, PathBuf};

use crate::base::HOLE;

const MAX_LINKS: usize = 40;

/// Joins and removes `.` and `..`. As in the kernel, `link/..` is the parent of the link's target.
pub(crate) fn absolute(base: &Path, name: impl AsRef<Path>) -> PathBuf {
    let mut path = PathBuf::new();
    for component in base.join(name).components() {
        if component == Component::ParentDir {
            if path.is_symlink() {
                path = path.canonicalize().unwrap_or(path);
            }
            // The parent of an unknown folder is just as unknown.
            if !path.ends_with(HOLE) {
                path.pop();
            }
        } else if component != Component::CurDir {
            path.push(component);
        }
    }
    path
}

/// Follows every symbolic link, even one whose target does not exist yet.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let followed = path.ancestors().find_map(|link| {
            let target = absolute(link.parent()?, link.read_link().ok()?);
            Some(absolute(&target, path.strip_prefix(link).ok()?))
        });
        match followed {
            Some(next) => path = next,
            None => break,
        }
    }
    path
}

/// Stands for the home folder on another machine.
pub(crate) fn remote_home() -> PathBuf {
    format!("/{HOLE}.remote").into()
}

pub(crate) fn is_device(path: &Path) -> bool {
    path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

/// False for a device, and for a path that is only partly known.
pub(crate) fn is_real(path: &Path) -> bool {
    !is_device(path) && !path.to_string_lossy().contains(HOLE)
}

pub(crate) fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
        || pattern.split_once('[').is_some_and(|(_, rest)| rest.contains(']'))
}
