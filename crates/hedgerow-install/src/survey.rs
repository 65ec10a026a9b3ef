//! Every hook of ours that a host would load, and what is wrong with it.

use std::path::{Path, PathBuf};

use hedgerow_hosts::{Installable, InstalledHook, Layout, settings_file};
use serde_json::Value;

use crate::document::Document;
use crate::file::read;
use crate::program::is_same_file;
use crate::{InstallError, Installation, NAME, Places, Scope};

#[derive(Default)]
pub struct Survey {
    pub installations: Vec<Installation>,
    /// Settings that keep our hooks from running, each with its file.
    pub switched_off: Vec<String>,
    pub unreadable: Vec<InstallError>,
    /// The host has no record that the user has trusted our hook.
    pub awaits_trust: bool,
}

/// One file that a host reads.
struct Layer {
    path: PathBuf,
    settings: Value,
}

impl Survey {
    pub fn of(places: &Places) -> Self {
        let (mut survey, mut layers) = (Self::default(), Vec::new());
        for (scope, path) in places.files() {
            layers.push(survey.take_in(places.host, scope, path));
        }
        if places.host.takes_our_plugin {
            survey.plugin(places, &layers);
        }
        let gates: Vec<_> = survey.installations.iter().flat_map(Installation::gates).collect();
        survey.switched_off.extend(switched_off(places.host, &layers, &gates));
        survey.awaits_trust = places.host.trust.as_ref().is_some_and(|trust| {
            !gates.iter().all(|gate| layers.iter().any(|it| (trust.is_given)(&it.settings, gate)))
        });
        survey
    }

    fn load(&mut self, host: Installable, path: &Path) -> Value {
        load(host, path).map_err(|error| self.unreadable.push(error)).unwrap_or_default()
    }

    fn take_in(&mut self, host: Installable, scope: Scope, path: PathBuf) -> Layer {
        let settings = self.load(host, &path);
        let found = Installation { scope, path: path.clone(), host, settings: settings.clone() };
        self.installations.extend((!found.hooks().is_empty()).then_some(found));
        Layer { path, settings }
    }

    fn plugin(&mut self, places: &Places, layers: &[Layer]) {
        let list = self.load(places.host, &places.user.join("plugins/installed_plugins.json"));
        let plugins = list.get("plugins").and_then(Value::as_object).into_iter().flatten();
        for (id, copies) in plugins.filter(|(id, _)| id.split('@').next() == Some(NAME)) {
            let path = |copy: &Value, key| copy.get(key)?.as_str().map(PathBuf::from);
            let applies = |copy: &&Value| {
                path(copy, "projectPath").is_none_or(|it| is_same_file(&it, &places.project))
            };
            let copy = copies.as_array().into_iter().flatten().find(applies);
            let Some(root) = copy.and_then(|copy| path(copy, "installPath")) else { continue };
            match in_force(layers, &format!("/enabledPlugins/{id}")) {
                Some((_, Value::Bool(true))) => {
                    self.take_in(places.host, Scope::Plugin, root.join("hooks/hooks.json"));
                }
                // With our hooks in the settings, a disabled plugin is as it should be.
                _ if !self.installations.is_empty() => {}
                _ => self
                    .switched_off
                    .push(format!("the plugin {id} is not in enabledPlugins as true")),
            }
        }
    }
}

fn load(host: Installable, path: &Path) -> Result<Value, InstallError> {
    let text = read(path)?.unwrap_or_default();
    if let Layout::Module(_) = host.layout {
        return crate::module::as_settings(host, path, &text);
    }
    if path.extension().is_some_and(|it| it == "toml") {
        return settings_file::parse(&host, path, &text)
            .map_err(|error| InstallError::at(path, &text, error));
    }
    Ok(Document::parse(host, path, &text)?.value())
}

/// The value that outranks the others, and where it is set.
fn in_force<'a>(layers: &'a [Layer], pointer: &str) -> Option<(&'a Layer, &'a Value)> {
    layers.iter().rev().find_map(|layer| Some((layer, layer.settings.pointer(pointer)?)))
}

fn switched_off(host: Installable, layers: &[Layer], gates: &[InstalledHook<'_>]) -> Vec<String> {
    let all_off = host.hook_switches.iter().filter_map(|(key, on)| {
        let (layer, value) = in_force(layers, &format!("/{}", key.replace('.', "/")))?;
        (*value == !on).then(|| (layer, format!("{key} is {value}")))
    });
    let ours_off = layers.iter().filter_map(|layer| {
        Some((
            layer,
            gates.iter().find_map(|gate| (host.disables)(&layer.settings, gate))?.to_owned(),
        ))
    });
    all_off
        .chain(ours_off)
        .map(|(layer, how)| format!("{how} in {}", layer.path.display()))
        .collect()
}

/// Every file that may hold a host's hooks or switch them off, for the user and for `dir`'s project.
pub fn settings_files(dir: &Path) -> Vec<PathBuf> {
    let of_host = |host: Installable| {
        let names = [host.hooks_file].into_iter().chain(host.project_file);
        let mut files: Vec<_> =
            names.map(|name| dir.join(host.folder_in_project()).join(name)).collect();
        // With no home folder, the user has no settings.
        if let Ok(places) = Places::from_env(host, dir) {
            files.extend(places.files().into_iter().map(|(_, file)| file));
            files.extend(Survey::of(&places).installations.into_iter().map(|it| it.path));
        }
        files
    };
    Installable::all().flat_map(of_host).collect()
}
