//! dbt's `profiles.yml`.

use std::path::{Path, PathBuf};

use hedgerow_clients::{Field, Found};
use hedgerow_model::{Address, HOLE, ServerKind};
use regex_lite::{Captures, Regex};
use serde_json::{Map, Value};

use crate::Standing;
use crate::filter::{Filter, Outcome, read, unreadable};

const VARIABLES: [&str; 2] = ["DBT_ENGINE_PROFILES_DIR", "DBT_PROFILES_DIR"];
const ENV_VAR: &str =
    r#"\{\{\s*env_var\(\s*['"](\w+)['"]\s*(?:,\s*['"]?([^'")]*)['"]?\s*)?\)[^}]*\}\}"#;

pub(super) fn yaml(file: &Path) -> Outcome<Map<String, Value>> {
    let tree: Option<_> =
        serde_saphyr::from_str(&read(file)?.unwrap_or_default()).map_err(unreadable(file))?;
    Ok(tree.unwrap_or_default())
}

pub(super) fn filter(filter: &mut Filter<'_>) -> Outcome {
    let chosen = VARIABLES.iter().find_map(|it| filter.variable(it)).map(|it| filter.path(it));
    let file = chosen.clone().unwrap_or_else(|| filter.home.join(".dbt")).join("profiles.yml");
    let mut projects = Vec::from_iter(
        filter
            .rule
            .client
            .holdings
            .folders
            .iter()
            .flat_map(|it| hedgerow_discovery::dbt::projects_in(it)),
    );
    // The last one wins where two have a profile of one name.
    projects.sort_by_key(|it| (filter.cwd.starts_with(it), it.starts_with(filter.cwd)));
    let ours = Vec::from_iter(
        projects.iter().filter_map(|it| yaml(&it.join("dbt_project.yml")).ok()?.remove("profile")),
    );
    let (mut view, before) = (Map::new(), filter.scope.logins.len());
    // The variable hides a project's own file, so the view must hold that too.
    let own_files = projects.iter().map(|it| it.join("profiles.yml")).filter(|_| chosen.is_none());
    for file in [file.clone()].into_iter().chain(own_files) {
        view.extend(kept(filter, &file, &ours)?);
    }
    if filter.scope.logins.iter().skip(before).any(|it| it.standing != Standing::Kept) {
        // JSON is YAML, and it has no anchors that could lead to a hidden target.
        let content = format!("{:#}\n", Value::Object(view)).into_bytes();
        filter.add_view(
            &VARIABLES,
            "dbt",
            vec![(PathBuf::from("dbt/profiles.yml"), content)],
            [file],
        );
    }
    Ok(())
}

/// `ours` are the profiles that this client's projects use.
fn kept(filter: &mut Filter<'_>, file: &Path, ours: &[Value]) -> Outcome<Map<String, Value>> {
    let (mut profiles, env_var) = (yaml(file)?, Regex::new(ENV_VAR).map_err(unreadable(file))?);
    profiles.retain(|profile, settings| {
        let Some(outputs) = settings.get_mut("outputs").and_then(Value::as_object_mut) else {
            return profile == "config";
        };
        outputs.retain(|target, output| {
            let standing = match filter.standing_of(&addresses(filter, &env_var, output)) {
                Standing::Unreadable
                    if ours.iter().any(|it| it == profile) && !filter.rule.only_development =>
                {
                    Standing::Kept
                }
                standing => standing,
            };
            let is_kept = filter.note(&format!("target `{profile}.{target}`"), file, standing);
            filter.note_keys(output, is_kept);
            let texts = output.as_object().into_iter().flatten().filter_map(|(_, it)| it.as_str());
            for name in texts.flat_map(|it| env_var.captures_iter(it)).filter_map(|it| it.get(1)) {
                *filter.used.entry(name.as_str().to_owned()).or_default() |= is_kept;
            }
            is_kept
        });
        filter.hidden_names.extend(
            outputs.is_empty().then(|| ("DBT_PROFILE DBT_ENGINE_PROFILE", profile.clone())),
        );
        !outputs.is_empty()
    });
    Ok(profiles)
}

fn addresses(filter: &Filter<'_>, env_var: &Regex, output: &Value) -> Vec<Option<Address>> {
    let mut output = output.clone();
    for value in output.as_object_mut().into_iter().flat_map(Map::values_mut) {
        let Value::String(text) = value else { continue };
        let filled = env_var.replace_all(text, |it: &Captures<'_>| {
            it.get(1)
                .and_then(|name| filter.variable(name.as_str()))
                .or(it.get(2).map(|it| it.as_str()))
                .unwrap_or(HOLE)
                .to_owned()
        });
        *text = if filled.contains("{{") { HOLE.to_owned() } else { filled.into_owned() };
    }
    let kind = match output.get("type").and_then(Value::as_str).unwrap_or_default() {
        "duckdb" | "sqlite" => return Vec::new(),
        adapter => ServerKind::of_scheme(adapter),
    };
    let (Some(kind), found) = (kind, Found::of_object(&output)) else { return vec![None] };
    let mut addresses = found.addresses(kind);
    if kind == ServerKind::Bigquery || kind.has_no_schemas() {
        let schema = found
            .name(Field::Schema)
            .or(output.get("dataset").and_then(Value::as_str).map(str::to_lowercase));
        addresses
            .iter_mut()
            .flatten()
            .filter(|it| it.path.is_empty())
            .for_each(|it| it.path.extend(schema.clone()));
    }
    addresses.extend(addresses.is_empty().then_some(None));
    addresses
}
