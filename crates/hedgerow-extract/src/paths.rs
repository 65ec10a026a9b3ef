//! Paths: `..`, symbolic links and globs.

use std::path::{Component, Path, PathBuf};

use hedgerow_sql::HOLE;

use crate::walker::Walker;

const MAX_LINKS: usize = 40;
/// Folders listed for one glob.
const MAX_LISTINGS: usize = 2_000;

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

/// Whether the whole of `text` fits a pattern with `*`, `?` and `[a-z]`.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text, mut retry) = (pattern, text.chars(), None);
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            retry = Some((rest, text.clone()));
            continue;
        }
        let Some(c) = text.next() else { return pattern.is_empty() };
        match (after_one(pattern, c), &mut retry) {
            (Some(rest), _) => pattern = rest,
            (None, Some((after_star, from))) => {
                from.next();
                (pattern, text) = (*after_star, from.clone());
            }
            (None, None) => return false,
        }
    }
}

/// The rest of a pattern whose first element fits `c`.
fn after_one(pattern: &str, c: char) -> Option<&str> {
    let Some((class, rest)) = pattern.strip_prefix('[').and_then(|rest| rest.split_once(']'))
    else {
        return pattern.strip_prefix(['?', c]);
    };
    let negated = class.strip_prefix(['!', '^']);
    let members: Vec<char> = negated.unwrap_or(class).chars().collect();
    let in_range =
        |range: &[char]| matches!(range, [low, '-', high] if (*low..=*high).contains(&c));
    let member = members.contains(&c) || members.windows(3).any(in_range);
    (member != negated.is_some()).then_some(rest)
}

impl Walker<'_> {
    /// The names in a folder, with those that the call has made so far, in order.
    pub(crate) fn entries(&self, folder: &Path) -> Vec<String> {
        let on_disk =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let made = self
            .changed_in(folder)
            .filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
        let names = on_disk.chain(made.map(ToOwned::to_owned));
        let mut names: Vec<String> =
            names.map(|name| name.to_string_lossy().into_owned()).collect();
        names.sort();
        names.dedup();
        names
    }

    pub(crate) fn exists(&self, path: &Path) -> bool {
        self.overlay.contains_key(path) || path.symlink_metadata().is_ok()
    }

    /// What a shell would expand `pattern` to. Empty if nothing matches or it is too wide to list.
    pub(crate) fn glob(&self, pattern: &str) -> Vec<String> {
        let (mut found, mut listings) = (vec![String::new()], 0);
        for segment in pattern.split_inclusive('/') {
            let name = segment.trim_end_matches('/');
            if !is_glob(name) {
                found.iter_mut().for_each(|path| path.push_str(segment));
                continue;
            }
            listings += found.len();
            if listings > MAX_LISTINGS {
                return Vec::new();
            }
            let slash = if name == segment { "" } else { "/" };
            let fits = |entry: &String| {
                (name.starts_with('.') || !entry.starts_with('.')) && matches(name, entry)
            };
            let inside = |folder: &String| {
                let entries = self.entries(&self.path(folder)).into_iter().filter(fits);
                entries.map(|entry| format!("{folder}{entry}{slash}")).collect::<Vec<_>>()
            };
            let itself = found.iter().filter(|_| segment == "**/").cloned();
            found = itself.chain(found.iter().flat_map(inside)).collect();
        }
        found.retain(|path| self.exists(&self.path(path)));
        found
    }
}
