//! Whether one version of a host's settings guards less than another.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::path::Path;

use hedgerow_hosts::{Installable, InstalledHook, Setup, settings_file};
use serde_json::Value;

use super::{fits, fits_any, names_us, steers_guard};
use crate::base::HOLE;

/// A host drops the whole file if one value has the wrong type. `#` is an item of a list.
type Shape = (&'static str, fn(&Value) -> bool);
const SHAPES: &[Shape] = &[
    ("hooks.*.#.hooks.#.*.#", Value::is_string),
    ("env permissions hooks enabledPlugins statusLine sandbox hooks.*.#", Value::is_object),
    ("permissions.allow permissions.deny permissions.ask hooks.*.#.hooks", Value::is_array),
    ("hooks.*Tool* hooks.Session* hooks.*Stop hooks.UserPromptSubmit", Value::is_array),
    ("permissions.*.# permissions.defaultMode hooks.*.matcher hooks.*.command", Value::is_string),
    ("cleanupPeriodDays hooks.*.#.timeout", Value::is_number),
    ("disableAllHooks includeCoAuthoredBy hooks.*.#.async", Value::is_boolean),
];

/// Why replacing `before` by `after` in the file at `path` would weaken the guard, if it would.
///
/// `before` is None for a new file, and `after` for one that is removed or whose content is not
/// known. A path that is not one of a host's settings files gives None.
pub fn weakens_hooks(path: &Path, before: Option<&str>, after: Option<&str>) -> Option<String> {
    let host: &Setup = &*Installable::of_file(path)?;
    let old = before.and_then(|text| parse(host, path, text)).unwrap_or_default();
    let holds_hook =
        !entries(&old).is_empty() || leaves(&old).keys().any(|key| fits_any(host.needed_keys, key));
    let Some(new) = after.and_then(|text| parse(host, path, text)) else {
        let cause = match after {
            Some(_) => "it holds the guard's hook, and would no longer be valid",
            None => "it holds the guard's hook, which would be lost or could not be checked",
        };
        return holds_hook.then(|| cause.into()).or_else(|| switched(host, &old, &Value::Null));
    };
    let kept = entries(&new);
    let is_kept = |entry: &InstalledHook<'_>| kept.iter().any(|new| covers(new, entry, host));
    if let Some(lost) = entries(&old).iter().find(|entry| !is_kept(entry)) {
        return Some(format!("it would remove or weaken the guard's {} hook", lost.event));
    }
    if host.trust.is_some() && !entries(&old).iter().all(|entry| kept.contains(entry)) {
        return Some("the agent would skip the guard's hook once it has moved or changed".into());
    }
    switched(host, &old, &new).or_else(|| {
        let key = mistyped("", Some(&old), &new).or_else(|| not_text(host, &old, &new));
        let key = key.filter(|_| holds_hook)?;
        Some(format!("{key} would have the wrong type, and the agent would ignore the whole file"))
    })
}

pub(super) fn parse(host: &Setup, path: &Path, text: &str) -> Option<Value> {
    settings_file::parse(host, path, text.trim_start_matches('\u{feff}'))
        .ok()
        .filter(Value::is_object)
}

fn not_text(host: &Setup, old: &Value, new: &Value) -> Option<String> {
    let is_wrong = |key: &&str| {
        new.get(key).is_some_and(|value| !value.is_string() && old.get(key) != Some(value))
    };
    host.text_keys.iter().copied().find(is_wrong).map(str::to_owned)
}

/// Names a setting outside the hook's own entry whose change affects the hook.
fn switched(host: &Setup, old: &Value, new: &Value) -> Option<String> {
    let (old, new) = (leaves(old), leaves(new));
    let switches = || host.hook_switches.iter().chain(host.other_switches);
    let affects = |key: &&String| {
        let (was, is) = (old.get(*key), new.get(*key));
        let is_off = is.is_some_and(|value| {
            switches().any(|(switch, on)| fits(switch, key) && *value != on.to_string())
        });
        let hides_switch = is.is_some_and(|value| value.contains(HOLE))
            && (*key == "env" || switches().any(|(switch, _)| switch.contains(&format!("{key}."))));
        was != is
            && (is_off
                || hides_switch
                || fits_any(host.fixed_keys, key)
                || key.strip_prefix("env.").is_some_and(steers_guard)
                || (fits_any(host.needed_keys, key) && was.is_some_and(|value| value != "false")))
    };
    let key = new.keys().chain(old.keys()).find(affects)?;
    Some(format!("changing {key} would switch the guard off or redirect it"))
}

/// Each plain value by its dotted path. The items of a list are keys, so their order is nothing.
fn leaves(settings: &Value) -> BTreeMap<String, String> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![(String::new(), settings)]);
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(members) => {
                pending.extend(members.iter().map(|(name, value)| (dotted(&key, name), value)));
            }
            Value::Array(items) => {
                let names = items.iter().filter_map(Value::as_str);
                found.extend(names.map(|name| (dotted(&key, name), String::new())));
            }
            _ => drop(found.insert(key, value.to_string())),
        }
    }
    found
}

fn dotted(parent: &str, name: &str) -> String {
    let name = name.replace("zence", "hedgerow");
    if parent.is_empty() { name } else { format!("{parent}.{name}") }
}

/// The first key that has gained a type which it should not have. The parsers bound the depth.
fn mistyped(key: &str, old: Option<&Value>, new: &Value) -> Option<String> {
    if old == Some(new) || new.as_str() == Some(HOLE) {
        return None;
    }
    let is_wrong = match SHAPES.iter().find(|(keys, _)| fits_exactly(keys, key)) {
        Some((_, is_right)) => !is_right(new),
        None if key.starts_with("env.") => false,
        None => old.is_some_and(|old| !old.is_null() && discriminant(old) != discriminant(new)),
    };
    match new {
        _ if is_wrong => Some(key.into()),
        Value::Object(members) => members.iter().find_map(|(name, value)| {
            mistyped(&dotted(key, name), old.and_then(|old| old.get(name)), value)
        }),
        Value::Array(items) => items.iter().find_map(|it| mistyped(&dotted(key, "#"), None, it)),
        _ => None,
    }
}

/// Gemini keeps a list of plain names among the events.
fn fits_exactly(patterns: &str, key: &str) -> bool {
    let is_inside_event = key.starts_with("hooks.") && key.contains('#');
    let mut patterns = patterns.split(' ').filter(|pattern| {
        !is_inside_event || pattern.contains(".*.") && !key.starts_with("hooks.disabled")
    });
    patterns.any(|pattern| fits(pattern, key))
}

/// Our hooks among the settings.
fn entries(settings: &Value) -> Vec<InstalledHook<'_>> {
    let mut hooks = InstalledHook::all(Path::new(""), settings);
    hooks.retain(|hook| {
        let words = ["command", "args"].into_iter().filter_map(|key| hook.entry.get(key));
        let line: String = words.map(Value::to_string).collect();
        names_us(&line) && line.contains("hook")
    });
    hooks
}

/// Whether `new` stops all that `old` does.
fn covers(new: &InstalledHook<'_>, old: &InstalledHook<'_>, host: &Setup) -> bool {
    let [matcher, old_matcher] =
        [new, old].map(|it| it.matcher.and_then(Value::as_str).unwrap_or_default());
    let is_listed = |tool| matcher.split(['|', ',']).any(|own| own.trim() == tool);
    let is_list = !matcher.contains(['(', '[', '\\']);
    let matches_as_much = matches!(matcher, "" | "*" | ".*")
        || matcher == old_matcher
        || (is_list && old_matcher.split(['|', ',']).map(str::trim).all(is_listed));
    let timeout = |value: Option<&Value>| {
        value.map_or(Some((host.default_seconds * host.ticks_per_second) as f64), Value::as_f64)
    };
    let is_as_strong = |key: &String| {
        let (was, is) = (old.entry.get(key), new.entry.get(key));
        match key.as_str() {
            _ if was == is => true,
            "statusMessage" | "description" => true,
            "timeout" => timeout(is) >= timeout(was),
            "async" => is.is_none_or(|value| value == false),
            "onFailure" => is.is_some_and(|value| value == "block"),
            _ => false,
        }
    };
    new.event == old.event
        && matches_as_much
        && [new, old]
            .into_iter()
            .filter_map(|it| it.entry.as_object())
            .flat_map(|it| it.keys())
            .all(is_as_strong)
}
