//! Settings in YAML, TOML, INI and XML, with the references to variables that their programs allow.

use hedgerow_model::HOLE;
use serde_json::Value;

use super::expression::{Evaluator, filled};
use super::{Setting, Variables};
use crate::profiles::entries;

pub(super) fn yaml(text: &str, variables: Variables<'_>) -> Vec<Setting> {
    // Rails and SQLMesh render the file before they parse it.
    let mut render = |code: &str| Evaluator::new(variables).of_code(code).unwrap_or_default();
    let text = filled(text, ("<%", "%>"), |tag| {
        tag.strip_prefix('=').map(&mut render).unwrap_or_default()
    });
    let text = filled(&text, ("{{", "}}"), render);
    flattened(&serde_saphyr::from_str(&text).unwrap_or_default(), variables)
}

pub(super) fn toml(text: &str, variables: Variables<'_>) -> Vec<Setting> {
    flattened(&toml::from_str(text).unwrap_or_default(), variables)
}

pub(super) fn properties(text: &str, variables: Variables<'_>) -> Vec<Setting> {
    // These formats also take a colon between a key and its value.
    let lines = text.lines().map(|line| match line.split_once(": ") {
        Some((key, value)) if !key.contains('=') => format!("{key}={value}\n"),
        _ => format!("{}\n", line.replace("\\:", ":")),
    });
    let text = String::from_iter(lines);
    let setting = |(section, key, value)| {
        Setting::new([section].into_iter().chain(str::split(key, '.')), &expanded(value, variables))
    };
    entries(&text).map(setting).collect()
}

/// Each element with a `name` and a `value`, as PHPUnit lists variables.
pub(super) fn xml(text: &str) -> Vec<Setting> {
    let Ok(document) = roxmltree::Document::parse(text) else { return Vec::new() };
    document
        .descendants()
        .filter_map(|it| Some(Setting::new([it.attribute("name")?], it.attribute("value")?)))
        .collect()
}

/// An item of a list goes by its `name`.
fn flattened(tree: &Value, variables: Variables<'_>) -> Vec<Setting> {
    let (mut settings, mut waiting) = (Vec::new(), vec![(Vec::new(), tree)]);
    while let Some((path, value)) = waiting.pop() {
        let beneath = |key| [path.as_slice(), &[key]].concat();
        match value {
            Value::Object(entries) => {
                waiting.extend(entries.iter().rev().map(|(key, it)| (beneath(key.as_str()), it)))
            }
            Value::Array(items) => waiting.extend(items.iter().rev().map(|it| {
                let names = ["type", "name"].into_iter().filter_map(|key| it.get(key)?.as_str());
                (path.iter().copied().chain(names).collect(), it)
            })),
            Value::String(text) => settings.push(Setting::new(path, &expanded(text, variables))),
            Value::Number(number) => settings.push(Setting::new(path, &number.to_string())),
            _ => {}
        }
    }
    settings
}

/// Fills `$NAME`, `${NAME}`, `${env.NAME}`, `${NAME:default}` and `%(NAME)s`.
fn expanded(text: &str, variables: Variables<'_>) -> String {
    let mut value = |inside: &str| {
        let (name, default) = inside.split_once(':').unwrap_or((inside, HOLE));
        variables(name.trim_start_matches("env."))
            .unwrap_or_else(|| default.trim_start_matches('-').to_owned())
    };
    match text
        .strip_prefix('$')
        .filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
    {
        Some(name) => value(name),
        None => filled(&filled(text, ("${", "}"), &mut value), ("%(", ")s"), &mut value),
    }
}
