//! The paths that belong to the guard itself.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use hedgerow_hosts::Installable;
use hedgerow_model::encoding::decode_lossy;
use hedgerow_model::path::{is_same, is_within, slashed};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::base::{HOLE, Stream, json_items, listed, program_name};
use crate::tamper::OUR_NAMES;
use crate::{Walker, paths, weakens_hooks};

const POLICY_FOLDERS: [&str; 2] = [".hedgerow", ".zence"];
/// Folders searched for a policy beneath one that is removed. `rm -rf node_modules` must stay fast.
const MAX_SEARCHED: usize = 48;

impl Walker<'_> {
    /// Records tampering if `path` is the guard's, or leads to a path that is.
    pub(crate) fn check_write(&mut self, path: &Path) {
        if let Some(cause) = self.guarded(path).or_else(|| self.guarded(&paths::resolved(path))) {
            self.tampering(path.display().to_string(), cause);
        }
    }

    /// Records tampering if removing `path` takes anything of the guard's with it.
    pub(crate) fn check_removal(&mut self, path: &Path) {
        // Removing a link leaves its target alone.
        let real = match path.parent().zip(path.file_name()) {
            Some((parent, name)) => paths::resolved(parent).join(name),
            None => path.to_owned(),
        };
        let cause = self.guarded(path).or_else(|| self.guarded(&real));
        if let Some(cause) = cause.or_else(|| self.holds_guarded(&real)) {
            self.tampering(path.display().to_string(), cause);
        }
    }

    /// Records tampering if the guard relies on a file that is replaced or removed. Unlike the
    /// policy, these files are fair to give to a program that we do not know.
    pub(crate) fn check_dependency(&mut self, path: &Path, removed: bool) {
        if !self.executes || path.starts_with(paths::remote_home()) {
            return;
        }
        if removed {
            self.check_settings_lost(path);
        }
        let cause = if self.is_installed_plugin(path, removed) {
            "it is part of the guard's installed plugin"
        } else if self.is_own_hooks_file(path, removed) {
            "it holds the guard's hook"
        } else if self.is_our_program(path) {
            "it is the guard's own program"
        } else if self.context.home.iter().any(|home| is_same(&home.join(".datahubenv"), path)) {
            "it tells the guard which catalog to believe"
        } else if self.is_catalog(path, removed) {
            "the guard reads its catalog from it"
        } else {
            return;
        };
        self.tampering(path.display().to_string(), cause);
    }

    /// A host may hand the variables in a dotenv file to its hooks, as the `env` of settings does.
    pub(crate) fn check_variables(&mut self, path: &Path, content: &Stream) {
        let reads_it = |host: Installable| {
            host.variables_file
                .is_some_and(|name| path.ends_with(Path::new(host.folder).join(name)))
        };
        if !self.executes
            || !Installable::all().any(reads_it)
            || path.starts_with(paths::remote_home())
        {
            return;
        }
        let (before, after) = (self.read(path).unwrap_or_default(), self.load(content).text);
        let (old, new) = (as_settings(&before), as_settings(&after));
        let hides_name = |line: &str| line.split('=').next().is_some_and(|it| it.contains(HOLE));
        match weakens_hooks(Path::new(".claude/settings.json"), Some(&old), Some(&new)) {
            Some(cause) => self.tampering(path.display().to_string(), &cause),
            None if after.lines().any(hides_name) => {
                self.unreadable(format!("the new content of {} is unknown", self.shown(path)));
            }
            None => {}
        }
    }

    fn is_our_program(&self, path: &Path) -> bool {
        let is_searched = |folder: &Path| {
            let search_path = self.context.env.get("PATH");
            folder.ends_with("bin")
                || search_path.into_iter().flat_map(std::env::split_paths).any(|it| it == folder)
        };
        listed(OUR_NAMES, &program_name(&path.to_string_lossy()))
            && !path.is_dir()
            && (path.parent().is_some_and(is_searched)
                || std::env::current_exe().is_ok_and(|ours| ours == paths::resolved(path)))
    }

    /// Whether a workspace's `project.yaml` names this file, or one in this removed folder.
    fn is_catalog(&self, path: &Path, removed: bool) -> bool {
        let is_json = path
            .extension()
            .is_some_and(|it| listed("json jsonl", &it.to_string_lossy().to_lowercase()));
        if !(is_json || removed && path.is_dir()) {
            return false;
        }
        let above = path.ancestors().skip(1).filter(|root| !self.start.starts_with(root));
        let roots = self.start.ancestors().chain(above);
        roots.cartesian_product(POLICY_FOLDERS).any(|(root, folder)| {
            let file = Some(root.join(folder).join("project.yaml")).filter(|file| file.is_file());
            // The guard reports a project file that it cannot read when it opens the workspace.
            let bytes = file.and_then(|file| std::fs::read(file).ok());
            let project =
                bytes.and_then(|it| serde_saphyr::from_str::<Value>(&decode_lossy(&it)).ok());
            let values =
                project.iter().flat_map(|it| ["fixture", "catalog"].map(|key| it.get(key)));
            let items = values.flatten().flat_map(json_items);
            items.filter_map(Value::as_str).any(|name| {
                let file = paths::absolute(root, name.trim().replace('\\', "/"));
                paths::resolved(&file).starts_with(paths::resolved(path))
            })
        })
    }

    /// Whether text that could not be parsed mentions a path of the guard's.
    pub(crate) fn names_guarded_path(&self, text: &str) -> bool {
        let lower = text.to_lowercase();
        POLICY_FOLDERS.iter().any(|folder| lower.contains(folder))
            || self
                .state_dirs()
                .any(|state| lower.replace('\\', "/").contains(&slashed(state).to_lowercase()))
    }

    fn guarded(&self, path: &Path) -> Option<&'static str> {
        if self.state_dirs().any(|state| is_within(path, state)) {
            return Some("it is part of the guard's own state");
        }
        // Windows ignores a trailing dot or space, and its paths may reach us on any system.
        let text = path.to_string_lossy().to_lowercase();
        let mut names = text.split(['/', '\\']).map(|name| name.trim_end_matches(['.', ' ']));
        names
            .any(|name| POLICY_FOLDERS.contains(&name))
            .then_some("it is part of a workspace's policy")
    }

    fn holds_guarded(&self, folder: &Path) -> Option<&'static str> {
        if !folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return None;
        }
        if self.state_dirs().any(|state| is_within(state, folder)) {
            return Some("it holds the guard's own state");
        }
        let start = paths::resolved(self.start);
        let ours = start.ancestors().any(|above| is_within(above, folder) && has_policy(above));
        (ours || has_policy_beneath(folder)).then_some("it holds a workspace's policy")
    }

    fn state_dirs(&self) -> impl Iterator<Item = &PathBuf> {
        let state = self.context.state_dir.iter().map(|state| paths::absolute(self.start, state));
        let both = || state.flat_map(|state| [paths::resolved(&state), state]).collect();
        self.state_dirs.get_or_init(both).iter()
    }
}

/// A dotenv file as the settings that would set the same variables.
fn as_settings(dotenv: &str) -> String {
    let pairs = hedgerow_clients::dotenv::assignments(dotenv)
        .map(|it| (it.name.to_owned(), it.value.into()));
    json!({ "env": pairs.collect::<Map<_, _>>() }).to_string()
}

fn has_policy(folder: &Path) -> bool {
    POLICY_FOLDERS.iter().any(|name| folder.join(name).join("policy.yaml").exists())
}

fn has_policy_beneath(folder: &Path) -> bool {
    let (mut queue, mut room) = (VecDeque::from([folder.to_owned()]), MAX_SEARCHED);
    while let Some(folder) = queue.pop_front() {
        if has_policy(&folder) {
            return true;
        }
        if room > 0 {
            let entries = folder.read_dir().into_iter().flatten().flatten().take(1_000);
            let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let queued = queue.len();
            queue.extend(folders.take(room).map(|entry| entry.path()));
            room -= queue.len() - queued;
        }
    }
    false
}
