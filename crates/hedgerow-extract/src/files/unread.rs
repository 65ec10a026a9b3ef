//! Where a call that was not read in full may lead.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hedgerow_model::path::{IGNORES_CASE, on_windows};
use itertools::Itertools;

use super::read;
use crate::base::{HOLE, MISREAD_NAME};
use crate::languages::embedded::fill_dollars;
use crate::{Walker, languages, paths, programs};

/// The search for workspaces may begin after the time for reading has run out.
const FOR_THE_SEARCH: Duration = Duration::from_millis(200);

/// Folders from which a relative path in unread text may start.
const MAX_BASES: usize = 32;

impl Walker<'_> {
    /// For a script that is to be run and was not found.
    pub(crate) fn report_missing_script(&mut self, path: &Path) {
        let name = path.to_string_lossy();
        if name.contains(char::REPLACEMENT_CHARACTER) && path.to_str().is_some() {
            self.unreadable(MISREAD_NAME);
        }
        let Some((known, _)) = name.split_once(HOLE).filter(|_| self.executes) else { return };
        self.report_left_out();
        // A name that is wholly unknown may be any installed program.
        if known == "/" || (path.ends_with(HOLE) && Path::new(known) == self.cwd) {
            return;
        }
        for found in self.glob(&name.replace(HOLE, "*")) {
            let found = Path::new(&found);
            if languages::may_be_script(found)
                && self.read(found).is_ok_and(|code| programs::mentions_data(&code))
            {
                self.visit(found);
                let shown = self.shown(path);
                return self.unreadable(format!("the script {shown} is named only at run time"));
            }
        }
    }

    /// Only a workspace can ask, so a call that was not read in full is taken to enter every path
    /// that its own text or its files name.
    pub(crate) fn visit_named_paths(&mut self, call: &[&str]) {
        let until = Instant::now() + FOR_THE_SEARCH;
        let known = self.action.visited_paths.iter().chain(&self.action.read_paths);
        let mut files: VecDeque<PathBuf> = known.filter(|it| paths::is_real(it)).cloned().collect();
        let mut search =
            Search { until, bases: vec![self.start.to_owned()], names: HashMap::new() };
        for text in call {
            files.extend(search.paths_in(self, text));
        }
        let mut seen = HashSet::new();
        while let Some(file) = files.pop_front().filter(|_| Instant::now() < until) {
            if seen.insert(file.clone())
                && (languages::may_be_code(&file) || self.action.read_paths.contains(&file))
                && let Ok(text) = read::read(&file)
            {
                file.parent().inspect(|folder| search.add_base(folder));
                files.extend(search.paths_in(self, &text));
            }
        }
    }
}

struct Search {
    until: Instant,
    bases: Vec<PathBuf>,
    /// The names in each folder, [`folded`], so that most words cost no look at the disk.
    names: HashMap<PathBuf, HashSet<String>>,
}

impl Search {
    fn add_base(&mut self, folder: &Path) {
        if self.bases.len() < MAX_BASES && !self.bases.iter().any(|base| base == folder) {
            self.bases.push(folder.to_owned());
        }
    }

    /// Visits what a text names, and returns the files among it.
    fn paths_in(&mut self, walker: &mut Walker<'_>, text: &str) -> Vec<PathBuf> {
        let bare = text.replace(['\'', '"'], "");
        // On Windows a backslash or a colon may also be part of a path.
        let slashed = if cfg!(windows) { bare.replace('\\', "/") } else { String::new() };
        let ends_word = |c: char| c.is_whitespace() || "`;|&()[]<>=,".contains(c);
        let words =
            bare.split(|c| ends_word(c) || c == ':' || c == '\\').chain(slashed.split(ends_word));
        // A quoted path may hold spaces, or follow a prefix such as Python's `r`.
        let quoted =
            text.split(['\'', '"']).filter(|it| it.contains([' ', '/', '\\']) && it.len() < 1_024);
        let words = words.chain(quoted.map(|it| it.trim_end_matches('\\')));
        let mut files = Vec::new();
        for word in words.filter(|word| !word.is_empty()).unique() {
            if Instant::now() >= self.until {
                break;
            }
            for path in self.places(walker, &expanded(walker, word)) {
                // A file that is yet to be made lies in a folder that exists.
                let Some(found) = path.ancestors().find(|it| it.exists()) else { continue };
                walker.visit(found);
                if found.is_dir() { self.add_base(found) } else { files.push(found.to_owned()) }
            }
        }
        files
    }

    fn places(&mut self, walker: &mut Walker<'_>, word: &str) -> Vec<PathBuf> {
        let spelt = if cfg!(windows) { on_windows(word) } else { word.to_owned() };
        let word = spelt.as_str();
        let root = match word.as_bytes() {
            [_, b':', b'/', ..] if cfg!(windows) => word.get(..3),
            _ => word.starts_with('/').then_some("/"),
        };
        let bases = root.map_or_else(|| self.bases.clone(), |root| vec![root.into()]);
        let inside = word.strip_prefix(root.unwrap_or_default()).unwrap_or(word);
        let first = inside.trim_start_matches('/').split('/').next().unwrap_or_default();
        let mut places = Vec::new();
        for base in bases {
            let names = self.names.entry(base.clone());
            let names = names
                .or_insert_with(|| walker.entries(&base).iter().map(|it| folded(it)).collect());
            // A lone `*` is far more often SQL's.
            let is_pattern = paths::is_glob(word) && word.contains('/') && !word.contains(' ');
            if names.contains(&folded(first))
                || matches!(first, "." | "..")
                || is_pattern && first != word
            {
                let path = paths::absolute(&base, word);
                if is_pattern && !(root.is_some() && inside.starts_with('*')) {
                    places.extend(walker.glob(&path.to_string_lossy()).iter().map(PathBuf::from));
                }
                places.push(path);
            }
        }
        places
    }
}

/// With `~` and the process's variables filled in.
fn expanded(walker: &Walker<'_>, word: &str) -> String {
    let word = word.strip_prefix("~/").map_or_else(|| word.into(), |rest| format!("$HOME/{rest}"));
    let value = |name: &str| match (name, &walker.context.home) {
        ("HOME", Some(home)) => Some(home.as_path().into()),
        ("PWD", _) => Some(walker.start.into()),
        _ => walker.context.env.get(name).map(|value| value.as_str().into()),
    };
    fill_dollars(&word.as_str().into(), value).to_string()
}

fn folded(name: &str) -> String {
    if IGNORES_CASE { name.to_lowercase() } else { name.to_owned() }
}
