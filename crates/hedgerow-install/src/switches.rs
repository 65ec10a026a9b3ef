//! Settings outside our entries that keep them from running.

use hedgerow_guard::Host;
use serde_json::Value;

use crate::survey::{Hook, Installation, Layer};

/// Each setting, with the value that switches every hook off.
fn switches(host: Host) -> &'static [(&'static str, bool)] {
    match host {
        Host::ClaudeCode => &[("/disableAllHooks", true)],
        Host::Codex => &[("/features/hooks", false), ("/features/codex_hooks", false)],
        Host::Gemini => &[("/hooksConfig/enabled", false)],
    }
}

/// The value that outranks the others, and where it is set.
pub(crate) fn in_force<'a>(layers: &'a [Layer], pointer: &str) -> Option<(&'a Layer, &'a Value)> {
    layers.iter().rev().find_map(|layer| Some((layer, layer.settings.pointer(pointer)?)))
}

pub(crate) fn turned_off(host: Host, layers: &[Layer], ours: &[Installation]) -> Vec<String> {
    let mut found = Vec::new();
    let mut note =
        |layer: &Layer, what: &str| found.push(format!("{what} in {}", layer.path.display()));
    for (pointer, off) in switches(host) {
        if let Some((layer, _)) = in_force(layers, pointer).filter(|(_, value)| *value == off) {
            let key = pointer.trim_start_matches('/').replace('/', ".");
            note(layer, &format!("{key} is {off}"));
        }
    }
    for layer in layers {
        let disabled = layer.settings.pointer("/hooksConfig/disabled").and_then(Value::as_array);
        let is_listed = |(_, gate): (_, &Hook)| {
            let name = gate.entry.get("name").or(gate.entry.get("command"));
            disabled.zip(name).is_some_and(|(disabled, name)| disabled.contains(name))
        };
        if host == Host::Gemini && gates(ours).any(is_listed) {
            note(layer, "hooksConfig.disabled names the hook");
        }
        let mut states = gates(ours).filter_map(|gate| codex_state(layer, gate));
        if states.any(|state| state.get("enabled").is_some_and(|it| it == false)) {
            note(layer, "hooks.state disables the hook");
        }
    }
    found
}

pub(crate) fn awaits_trust(layers: &[Layer], ours: &[Installation]) -> bool {
    gates(ours).any(|gate| {
        let mut states = layers.iter().filter_map(|layer| codex_state(layer, gate));
        !states.any(|state| state.get("trusted_hash").is_some())
    })
}

fn gates(ours: &[Installation]) -> impl Iterator<Item = (&Installation, &Hook)> {
    ours.iter().flat_map(|installation| installation.gates().map(move |it| (installation, it)))
}

/// Codex files what the user has said of a hook under the hook's file and place.
fn codex_state<'a>(layer: &'a Layer, (found, gate): (&Installation, &Hook)) -> Option<&'a Value> {
    let key = format!("{}:pre_tool_use:{}:{}", found.path.display(), gate.place.0, gate.place.1);
    layer.settings.pointer("/hooks/state")?.get(key)
}
