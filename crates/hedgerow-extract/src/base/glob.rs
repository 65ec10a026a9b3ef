//! Listing folders, and expanding wildcards as a shell does.

use std::collections::VecDeque;
use std::path::Path;

use hedgerow_model::wildcard::matches;
use itertools::Itertools;

use crate::Walker;
use crate::base::HOLE;
use crate::base::paths::is_glob;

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

impl Walker<'_> {
    /// The names in a folder, with those that the call has made so far, in order.
    pub(crate) fn entries(&self, folder: &Path) -> Vec<String> {
        let on_disk =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let made = self
            .changed_in(folder)
            .filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
        let names = on_disk.chain(made.map(ToOwned::to_owned));
        names.map(|name| name.to_string_lossy().into_owned()).sorted().dedup().collect()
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
        let pattern = hedgerow_model::path::slashed(pattern.as_ref());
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
