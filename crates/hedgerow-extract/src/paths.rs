//! Paths: `..`, symbolic links and globs.

use std::collections::VecDeque;
use std::path::{Component, Path, PathBuf};

use hedgerow_model::wildcard::matches;
use hedgerow_sql::HOLE;

use crate::walker::Walker;

const MAX_LINKS: usize = 40;
/// Folders listed for one glob.
pub(crate) const MAX_LISTINGS: usize = 2_000;

/// What a wildcard does with names that start with a dot.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hidden {
    Skipped,
    Listed,
}

pub(crate) fn leave_out_folders(walker: &mut Walker<'_>) {
    walker.leave_out(format_args!("a listing is over the limit of {MAX_LISTINGS} folders"));
}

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

    /// What a shell would expand `pattern` to, with `**` at any depth. Empty if nothing matches.
    pub(crate) fn glob(&mut self, pattern: &str) -> Vec<String> {
        self.glob_with(pattern, Hidden::Skipped)
    }

    /// Past the limit, a last name with a hole stands for the rest.
    pub(crate) fn glob_with(&mut self, pattern: &str, hidden: Hidden) -> Vec<String> {
        let mut segments: Vec<&str> = pattern.split_inclusive('/').collect();
        if segments.pop_if(|last| *last == "**").is_some() {
            segments.extend(["**/", "*"]);
        }
        segments.dedup_by(|a, b| *a == "**/" && *b == "**/");
        let (mut found, mut listings) = (Vec::new(), 0);
        let mut pending = VecDeque::from([(String::new(), segments.as_slice())]);
        while let Some((path, segments)) = pending.pop_front() {
            let Some((segment, rest)) = segments.split_first() else {
                found.extend((!path.is_empty() && self.exists(&self.path(&path))).then_some(path));
                continue;
            };
            let name = segment.trim_end_matches('/');
            if !is_glob(name) {
                pending.push_front((path + segment, rest));
                continue;
            }
            if name == "**" {
                pending.push_front((path.clone(), rest));
            }
            // `**/*` looks into each folder twice, which counts once.
            let is_again = name == "**" && rest.first().is_some_and(|next| is_glob(next));
            listings += usize::from(!is_again);
            if listings > MAX_LISTINGS {
                continue;
            }
            let folder = self.path(&path);
            let shows_hidden = name.starts_with('.') || hidden == Hidden::Listed;
            for entry in self.entries(&folder) {
                if (entry.starts_with('.') && !shows_hidden) || !matches(name, &entry) {
                    continue;
                }
                let inner = folder.join(&entry);
                if name == *segment {
                    pending.push_back((format!("{path}{entry}"), rest));
                } else if inner.is_dir() || self.changed_in(&inner).any(|made| *made != inner) {
                    // As in the shell, `**` goes no further through a link.
                    let descends = name == "**" && entry != ".git" && !inner.is_symlink();
                    let next = if descends { segments } else { rest };
                    pending.push_back((format!("{path}{entry}/"), next));
                }
            }
        }
        found.sort();
        found.dedup();
        if listings > MAX_LISTINGS {
            leave_out_folders(self);
            let known = segments.iter().take_while(|segment| !is_glob(segment));
            found.push(known.copied().chain([HOLE]).collect());
        }
        found
    }
}
