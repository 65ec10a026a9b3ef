//! Changes to a host's settings and to its installed copy of our plugin.

use std::path::{Path, PathBuf};

use hedgerow_hosts::{Installable, Layout};

use super::{compare, lower_name, mentioned_key, names_us, settings_in, weakens_hooks};
use crate::base::{HOLE, Invocation, Stream, Text, listed};
use crate::{Walker, paths};

impl Walker<'_> {
    /// Records tampering if a settings file would guard less with this content.
    pub(crate) fn check_settings(&mut self, path: &Path, content: &Stream, is_edit: bool) {
        let Some((host, known_as)) = self.as_settings(path) else { return };
        let (before, after) = (self.read(path).ok(), self.load(content).text);
        let before = before.as_deref();
        let is_clear = !after.has_hole() || compare::parse(&host, &known_as, &after).is_some();
        // An edit that cannot be worked out leaves the old text, and a hole that names its subject.
        let added = before.and_then(|before| after.strip_prefix(before));
        let is_amended = added.is_some_and(|added| added.trim_start().starts_with(';'));
        let cause = if is_clear {
            weakens_hooks(&known_as, before, Some(&after))
        } else if let Some(key) = mentioned_key(&added.unwrap_or(&after).replace(HOLE, " ")) {
            Some(format!("the change concerns {key}, and its result cannot be checked"))
        } else if is_amended {
            None
        } else {
            weakens_hooks(&known_as, before, None)
        };
        match cause {
            Some(cause) => self.tampering(path.display().to_string(), &cause),
            None if is_clear || is_amended || is_edit => {}
            None => self.unreadable(format!("the new content of {} is unknown", self.shown(path))),
        }
    }

    /// Records tampering if the hook depends on this file, or on one in this folder.
    pub(crate) fn check_settings_lost(&mut self, path: &Path) {
        let moved = self.moved_to(path).into_iter().flat_map(|host| host.files());
        let moved = moved.map(|name| path.join(name));
        let is_folder = path.is_dir() || self.changed_in(path).any(|inside| inside != path);
        let inside = settings_in(path).chain(moved).filter(|_| is_folder);
        let files: Vec<_> = inside.chain([path.to_owned()]).collect();
        for file in files {
            let Some((_, known_as)) = self.as_settings(&file) else { continue };
            let before = self.read(&file).ok();
            if let Some(cause) = weakens_hooks(&known_as, before.as_deref(), None) {
                self.tampering(file.display().to_string(), &cause);
            }
        }
    }

    /// Code that writes files, names a host's settings, and speaks of the hooks.
    pub(crate) fn check_settings_code(&mut self, code: &str) {
        for host in Installable::all().filter(|host| code.contains(host.folder)) {
            if let Some(file) = host.files().find(|file| code.contains(file))
                && let Some(key) = mentioned_key(code)
            {
                let cause = format!("the change concerns {key}, and its result cannot be checked");
                self.tampering(format!("{}/{file}", host.folder), &cause);
            }
        }
    }

    /// As above, for a call whose code has been read and has changed a settings file.
    pub(crate) fn check_inline_code(&mut self, call: &Invocation) {
        if self.overlay.keys().any(|path| Installable::of_file(path).is_some()) {
            let piped = self.load(&call.stdin.clone().unwrap_or_default()).text;
            self.check_settings_code(&Text::join(call.args.iter().chain([&piped]), " "));
        }
    }

    /// The host whose variable names this folder.
    fn moved_to(&self, folder: &Path) -> Option<Installable> {
        let named = |host: &Installable| self.context.env.get(host.folder_variable).map(Path::new);
        Installable::all().find(|host| named(host) == Some(folder))
    }

    /// The host that reads a file, and the name by which it does, which a link may hide.
    fn as_settings(&self, path: &Path) -> Option<(Installable, PathBuf)> {
        let named = |path: PathBuf| Some((Installable::of_file(&path)?, path));
        if !self.executes || path.starts_with(paths::remote_home()) {
            return None;
        }
        named(path.to_owned()).or_else(|| {
            let real = paths::resolved(path);
            let name = lower_name(&real);
            let is_read_by = |host: &Installable| {
                let moved = self.context.env.get(host.folder_variable).map(PathBuf::from);
                let bases = self.context.home.as_deref().into_iter().chain([self.start]);
                let mut folders = bases.map(|base| base.join(host.folder)).chain(moved);
                folders.any(|folder| paths::resolved(&folder.join(&name)) == real)
            };
            let host = Installable::all()
                .filter(|host| host.files().any(|it| it == name))
                .find(is_read_by);
            named(host.map_or(real, |host| Path::new(host.folder).join(&name)))
        })
    }

    /// Whether a path is a file of hooks that is all ours, or is removed and holds one.
    pub(crate) fn is_own_hooks_file(&self, path: &Path, removed: bool) -> bool {
        if !removed && !names_us(&lower_name(path)) {
            return false;
        }
        Installable::all().filter(|host| host.has_own_file()).any(|host| {
            let moved = self.context.env.get(host.folder_variable).map(PathBuf::from);
            let configured = self
                .context
                .env
                .get("XDG_CONFIG_HOME")
                .zip(host.folder.strip_prefix(".config/"))
                .map(|(parent, name)| Path::new(parent).join(name));
            let in_projects = self.start.ancestors().map(|it| it.join(host.folder_in_project()));
            let folders = self
                .context
                .home
                .iter()
                .map(|it| it.join(host.folder))
                .chain(moved)
                .chain(configured)
                .chain(in_projects);
            folders
                .map(|it| it.join(host.hooks_file))
                .any(|file| file == path || file.starts_with(path) && file.exists())
        })
    }

    /// Whether a path is our installed plugin, lies in it, or is what the host finds it by.
    pub(crate) fn is_installed_plugin(&self, path: &Path, removed: bool) -> bool {
        let is_root = |folder: &&Path| {
            let host = folder
                .parent()
                .and_then(|it| Installable::of_folder(it).or_else(|| self.moved_to(it)));
            host.is_some_and(|host| {
                lower_name(folder) == host.plugins_folder
                    && !matches!(host.layout, Layout::Module(_))
            })
        };
        let Some(inside) = path.ancestors().find(is_root).and_then(|it| path.strip_prefix(it).ok())
        else {
            return false;
        };
        let inside = inside.to_string_lossy();
        names_us(&inside)
            || listed("installed_plugins.json extension-enablement.json", &inside)
            || (removed && (inside.is_empty() || inside == "cache"))
            || (removed && self.entries(path).iter().any(|entry| names_us(entry)))
    }
}
