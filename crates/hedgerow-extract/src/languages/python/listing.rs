//! The ways in which Python lists files.

use std::path::Path;

use hedgerow_model::wildcard;

use super::Python;
use super::value::{MAX_ITEMS, Value, join_path, path_value};
use crate::base::{HOLE, Hidden, MAX_LISTINGS, Text, leave_out_folders};

impl Python<'_, '_> {
    /// One unknown name stands for those that do not fit in a list.
    fn listed(&mut self, mut names: Vec<String>, item: impl Fn(Text) -> Value) -> Value {
        self.walker.left_out.has_listing = true;
        if names.len() > MAX_ITEMS {
            self.walker.leave_out(format_args!("a listing is over the limit of {MAX_ITEMS} files"));
            names.truncate(MAX_ITEMS - 1);
            names.push(HOLE.into());
        }
        self.steps += names.len() / 8;
        Value::list(names.iter().map(|name| item(name.as_str().into())).collect())
    }

    fn matching(&mut self, pattern: &str, hidden: Hidden) -> Vec<String> {
        if pattern.contains(HOLE) {
            return vec![pattern.replace('*', HOLE)];
        }
        self.walker.glob_with(pattern, hidden)
    }

    /// `glob.glob`, whose names are relative to `root`.
    pub(super) fn glob(&mut self, pattern: &Text, root: Option<&Text>, recursive: bool) -> Value {
        let pattern = if recursive { pattern.clone() } else { pattern.replaced("**", &"*".into()) };
        let prefix = root.map(|root| join_path(root, &Text::default())).unwrap_or_default();
        let found = self.matching(&join_path(&prefix, &pattern), Hidden::Skipped);
        self.listed(found, |name| {
            name.part(name.strip_prefix(prefix.as_str()).unwrap_or(&name)).into()
        })
    }

    /// The `glob` of a `Path`, and with `*` its `iterdir`.
    pub(super) fn paths_in(&mut self, folder: &Text, pattern: &Text) -> Value {
        let found = self.matching(&join_path(folder, pattern), Hidden::Listed);
        self.listed(found, |name| path_value(name.part(name.trim_start_matches("./"))))
    }

    pub(super) fn names_in(&mut self, folder: &Text) -> Value {
        let known = (!folder.has_hole()).then(|| self.walker.entries(&self.walker.path(folder)));
        self.listed(known.unwrap_or_else(|| vec![HOLE.into()]), Value::from)
    }

    /// `os.walk`. A folder that the script takes out of the list is still entered.
    pub(super) fn walk(&mut self, top: &Text, root: fn(Text) -> Value) -> Value {
        let (mut rows, mut pending) = (Vec::new(), vec![top.clone()]);
        while let Some(mut folder) = pending.pop() {
            if rows.len() + 1 >= MAX_LISTINGS {
                leave_out_folders(self.walker);
                (folder, pending) = (join_path(top, &Text::hole()), Vec::new());
            }
            let path = self.walker.path(&folder);
            let names =
                if folder.has_hole() { vec![HOLE.into()] } else { self.walker.entries(&path) };
            let (folders, files): (Vec<_>, Vec<_>) =
                names.into_iter().partition(|name| path.join(name).is_dir());
            let inner = folders.iter().filter(|name| *name != ".git").rev();
            pending.extend(inner.map(|name| join_path(&folder, &name.as_str().into())));
            let [folders, files] = [folders, files].map(|names| self.listed(names, Value::from));
            rows.push(Value::list(vec![root(folder), folders, files]));
        }
        Value::list(rows)
    }

    /// `is_file` and the like. What is missing may be made before the test is reached.
    pub(super) fn is_kind(&self, name: &Text, wants_folder: bool) -> Value {
        let found = self.walker.path(name).metadata().ok().filter(|_| self.walker.executes);
        // A test for one named file guards code that may run once the file has changed.
        let found = found.filter(|_| self.walker.left_out.has_listing);
        found.map_or(Value::Unknown, |found| Value::Bool(found.is_dir() == wants_folder))
    }
}

/// Whether a name fits a pattern of `fnmatch`'s.
pub(super) fn fits(name: &Value, pattern: &Value) -> Option<bool> {
    let (name, pattern) = name.sure().zip(pattern.sure())?;
    Some(wildcard::matches(pattern, name))
}

pub(super) fn in_any_case(pattern: &Text) -> Text {
    let either = |c: char| match c.is_ascii_alphabetic() {
        true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        false => c.to_string(),
    };
    let is_plain = !pattern.has_hole() && !pattern.contains('[');
    if is_plain { pattern.chars().map(either).collect::<String>().into() } else { Text::hole() }
}

pub(super) fn suffix(name: &str) -> Value {
    let end = Path::new(name).extension().map(|end| format!(".{}", end.display()));
    match end {
        None if name.contains(HOLE) => Value::Unknown,
        end => Text::from(end.unwrap_or_default().as_str()).into(),
    }
}
