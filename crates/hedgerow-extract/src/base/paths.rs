//! Paths, with `..` and symbolic links.

use hedgerow_model::path::{canonical, on_windows, slashed};
use std::path::{Component, Path, PathBuf};

use crate::base::HOLE;

const MAX_LINKS: usize = 40;

/// Joins and removes `.` and `..`. As in the kernel, `link/..` is the parent of the link's target.
pub(crate) fn absolute(base: &Path, name: impl AsRef<Path>) -> PathBuf {
    if !cfg!(windows) {
        return without_dots(&base.join(name));
    }
    let name = on_windows(&name.as_ref().to_string_lossy());
    let whole = if name.eq_ignore_ascii_case("nul") {
        PathBuf::from("/dev/null")
    } else if is_device(name.as_ref()) || Path::new(&name).starts_with(remote_home()) {
        // These are on no drive.
        name.into()
    } else if let Ok(inside) = Path::new(&name).strip_prefix("/tmp") {
        std::env::temp_dir().join(inside)
    } else {
        base.join(name)
    };
    // A path goes back into shell code and wildcards, where a backslash is an escape.
    slashed(&without_dots(&whole)).into_owned().into()
}

fn without_dots(whole: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in whole.components() {
        if component == Component::ParentDir {
            if path.is_symlink() {
                path = canonical(&path).unwrap_or(path);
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
