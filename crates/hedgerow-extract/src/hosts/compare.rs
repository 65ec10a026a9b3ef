//! Whether one version of a host's settings guards less than another.

use jsonc_parser::ParseOptions;
use std::collections::BTreeMap;
use std::mem::discriminant;
use std::path::Path;

use hedgerow_sql::HOLE;
use serde_json::{Map, Value};

use super::{Host, fits, names_us, steers_guard};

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
    let host = Host::of_file(path)?;
    let old = before.and_then(|text| parse(host, path, text)).unwrap_or_default();
    let holds_hook = !entries(&old).is_empty() || leaves(&old).keys().any(|key| host.needs(key));
    let Some(new) = after.and_then(|text| parse(host, path, text)) else {
        let cause = match after {
            Some(_) => "it holds the guard's hook, and would no longer be valid",
            None => "it holds the guard's hook, which would be lost or could not be checked",
        };
        return holds_hook.then(|| cause.into()).or_else(|| host.switched(&old, &Value::Null));
    };
    let kept = entries(&new);
    let is_kept = |entry: &Entry<'_>| kept.iter().any(|new| new.covers(entry, host));
    if let Some(lost) = entries(&old).iter().find(|entry| !is_kept(entry)) {
        return Some(format!("it would remove or weaken the guard's {} hook", lost.event));
    }
    if host.pins_hooks && !entries(&old).iter().all(|entry| kept.contains(entry)) {
        return Some("the agent would skip the guard's hook once it has moved or changed".into());
    }
    host.switched(&old, &new).or_else(|| {
        let key = mistyped("", Some(&old), &new).or_else(|| host.not_text(&old, &new));
        let key = key.filter(|_| holds_hook)?;
        Some(format!("{key} would have the wrong type, and the agent would ignore the whole file"))
    })
}

pub(super) fn parse(host: &Host, path: &Path, text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let value: Value = if path.extension().is_some_and(|extension| extension == "toml") {
        toml::from_str(text).ok()?
    } else if host.allows_comments {
        jsonc_parser::parse_to_ast(text, &Default::default(), &json_options(true))
            .ok()?
            .value?
            .into()
    } else {
        serde_json::from_str(text).ok()?
    };
    value.is_object().then_some(value)
}

impl Host {
    fn needs(&self, key: &str) -> bool {
        fits(self.needed, key)
    }

    fn not_text(&self, old: &Value, new: &Value) -> Option<String> {
        let is_wrong = |key: &&str| {
            new.get(key).is_some_and(|value| !value.is_string() && old.get(key) != Some(value))
        };
        self.texts.split_ascii_whitespace().find(is_wrong).map(str::to_owned)
    }

    /// Names a setting outside the hook's own entry whose change affects the hook.
    fn switched(&self, old: &Value, new: &Value) -> Option<String> {
        let (old, new) = (leaves(old), leaves(new));
        let switches = || self.switches.split_ascii_whitespace().filter_map(|s| s.split_once('='));
        let affects = |key: &&String| {
            let (was, is) = (old.get(*key), new.get(*key));
            let is_off = is.is_some_and(|value| {
                switches().any(|(switch, on)| fits(switch, key) && value != on)
            });
            let hides_switch = is.is_some_and(|value| value.contains(HOLE))
                && (*key == "env"
                    || switches().any(|(switch, _)| switch.contains(&format!("{key}."))));
            was != is
                && (is_off
                    || hides_switch
                    || fits(self.fixed, key)
                    || key.strip_prefix("env.").is_some_and(steers_guard)
                    || (self.needs(key) && was.is_some_and(|value| value != "false")))
        };
        let key = new.keys().chain(old.keys()).find(affects)?;
        Some(format!("changing {key} would switch the guard off or redirect it"))
    }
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

/// One of our hooks in a settings file.
#[derive(PartialEq)]
struct Entry<'a> {
    event: &'a str,
    /// Of its group in the event, and of itself in the group.
    place: (usize, usize),
    matcher: &'a str,
    hook: &'a Map<String, Value>,
}

fn entries(settings: &Value) -> Vec<Entry<'_>> {
    let events = settings.get("hooks").and_then(Value::as_object).into_iter().flatten();
    let mut found = Vec::new();
    for (event, groups) in events {
        for (outer, group) in groups.as_array().into_iter().flatten().enumerate() {
            let matcher = group.get("matcher").and_then(Value::as_str).unwrap_or_default();
            let hooks = group.get("hooks").and_then(Value::as_array).into_iter().flatten();
            let hooks = hooks.enumerate().filter_map(|(at, hook)| Some((at, hook.as_object()?)));
            let ours = hooks.filter(|(_, hook)| {
                let words = ["command", "args"].into_iter().filter_map(|key| hook.get(key));
                let line: String = words.map(Value::to_string).collect();
                names_us(&line) && line.contains("hook")
            });
            found.extend(ours.map(|(at, hook)| Entry { event, place: (outer, at), matcher, hook }));
        }
    }
    found
}

impl Entry<'_> {
    /// Whether this entry stops all that `old` does.
    fn covers(&self, old: &Self, host: &Host) -> bool {
        let is_listed = |tool| self.matcher.split(['|', ',']).any(|own| own.trim() == tool);
        let is_list = !self.matcher.contains(['(', '[', '\\']);
        let matches_as_much = matches!(self.matcher, "" | "*" | ".*")
            || self.matcher == old.matcher
            || (is_list && old.matcher.split(['|', ',']).map(str::trim).all(is_listed));
        let timeout =
            |value: Option<&Value>| value.map_or(Some(host.default_timeout), Value::as_f64);
        let is_as_strong = |key: &String| {
            let (was, is) = (old.hook.get(key), self.hook.get(key));
            match key.as_str() {
                _ if was == is => true,
                "statusMessage" | "description" => true,
                "timeout" => timeout(is) >= timeout(was),
                "async" => is.is_none_or(|value| value == false),
                "onFailure" => is.is_some_and(|value| value == "block"),
                _ => false,
            }
        };
        self.event == old.event
            && matches_as_much
            && self.hook.keys().chain(old.hook.keys()).all(is_as_strong)
    }
}

fn json_options(allow_comments: bool) -> ParseOptions {
    ParseOptions {
        allow_comments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}
