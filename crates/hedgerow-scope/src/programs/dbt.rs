//! dbt's `profiles.yml`.

use std::path::{Path, PathBuf};

use hedgerow_clients::{Field, Found};
use hedgerow_model::{Address, HOLE, ServerKind};
use regex_lite::{Captures, Regex};
use serde_json::{Map, Value};

use crate::filter::{Filter, Outcome, read, unreadable};
use crate::{Standing, yaml};

const VARIABLES: [&str; 2] = ["DBT_ENGINE_PROFILES_DIR", "DBT_PROFILES_DIR"];
const ENV_VAR: &str =
    r#"\{\{\s*env_var\(\s*['"](\w+)['"]\s*(?:,\s*['"]?([^'")]*)['"]?\s*)?\)[^}]*\}\}"#;

pub(super) fn filter(filter: &mut Filter<'_>) -> Outcome {
    let chosen = VARIABLES.iter().find_map(|it| filter.variable(it)).map(|it| filter.path(it));
    let file = chosen.clone().unwrap_or_else(|| filter.home.join(".dbt")).join("profiles.yml");
    let profiles = tree(&file)?.as_object().cloned().unwrap_or_default();
    let (mut users, mut own_files, mut is_partial) = (Vec::new(), Vec::new(), false);
    for (owner, folder) in filter.rule.clients.folders() {
        let is_ours = owner.client().is_none_or(|it| it == filter.rule.client);
        // Another client's projects only say whose the profiles at home are.
        if !is_ours && profiles.is_empty() {
            continue;
        }
        let (roots, gaps) = hedgerow_discovery::dbt::projects_in(folder);
        // The gaps themselves may name another client.
        is_partial |= !gaps.is_empty();
        // A project that dbt itself could not read needs no login.
        for root in roots {
            let Some(name) = tree(&root.join("dbt_project.yml"))
                .ok()
                .and_then(|it| Some(yaml::text(it.get("profile")?)?.to_owned()))
            else {
                continue;
            };
            match Some(root.join("profiles.yml")).filter(|it| chosen.is_none() && it.exists()) {
                Some(own) if is_ours => own_files.extend(
                    tree(&own).ok().and_then(|it| Some((it.get(&name)?.clone(), name, own))),
                ),
                Some(_) => {}
                None => users.push((name, is_ours)),
            }
        }
    }
    let (mut view, before) = (Map::new(), filter.scope.logins.len());
    for (name, settings) in &profiles {
        let is_ours = users.iter().filter(|(it, _)| it == name).map(|(_, is_ours)| *is_ours).max();
        view.extend(kept(filter, (name, settings), &file, is_ours)?.map(|it| (name.clone(), it)));
    }
    if is_partial {
        filter.scope.exposed.push(
            "dbt targets of a project in a folder that could not be searched in full".to_owned(),
        );
    }
    // The variable hides a project's own file, so the view must hold that too.
    let (mut ambiguous, mut ambiguous_targets) = (Vec::new(), Vec::new());
    for (settings, name, own) in &own_files {
        view.remove(name);
        let noted = filter.scope.logins.len();
        let narrowed = kept(filter, (name, settings), own, Some(true))?;
        if users.contains(&(name.clone(), true))
            || own_files.iter().any(|(other, its_name, _)| its_name == name && other != settings)
        {
            ambiguous_targets.extend(filter.scope.logins.drain(noted..));
            ambiguous.push((name, own));
        } else {
            view.extend(narrowed.map(|it| (name.clone(), it)));
        }
    }
    if filter
        .scope
        .logins
        .iter()
        .skip(before)
        .chain(&ambiguous_targets)
        .all(|it| it.standing == Standing::Kept)
    {
        filter.scope.logins.extend(ambiguous_targets);
        return Ok(());
    }
    for (name, own) in ambiguous {
        filter.note(&format!("profile `{name}`"), own, Standing::Ambiguous);
    }
    let content = yaml::written(&Value::Object(view), "").into_bytes();
    filter.add_view(&VARIABLES, "dbt", vec![(PathBuf::from("dbt/profiles.yml"), content)], [file]);
    Ok(())
}

fn tree(file: &Path) -> Outcome<Value> {
    yaml::read(&read(file)?.unwrap_or_default()).map_err(unreadable(file))
}

/// `is_ours` says whose projects use the profile, if any do.
fn kept(
    filter: &mut Filter<'_>,
    (profile, settings): (&str, &Value),
    file: &Path,
    is_ours: Option<bool>,
) -> Outcome<Option<Value>> {
    let (mut settings, env_var) =
        (settings.clone(), Regex::new(ENV_VAR).map_err(unreadable(file))?);
    let Some(outputs) = settings.get_mut("outputs").and_then(Value::as_object_mut) else {
        return Ok((profile == "config").then_some(settings));
    };
    let has_theirs = outputs
        .values()
        .any(|it| filter.standing_of(&addresses(filter, &env_var, it)) == Standing::OtherClients);
    let is_theirs = is_ours.map_or(has_theirs, |it| !it);
    outputs.retain(|target, output| {
        let addresses = addresses(filter, &env_var, output);
        let standing = match filter.standing_of(&addresses) {
            Standing::Unreadable if is_ours == Some(true) && !filter.rule.only_development => {
                Standing::Kept
            }
            Standing::Kept | Standing::Unreadable
                if is_theirs && addresses.iter().flatten().all(Address::is_loopback) =>
            {
                Standing::OtherClients
            }
            standing => standing,
        };
        let is_kept = filter.note(&format!("target `{profile}.{target}`"), file, standing);
        for (key, text) in output
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(key, it)| Some((key, yaml::text(it)?)))
        {
            filter.note_setting(key, text, is_kept);
            for name in env_var.captures_iter(text).filter_map(|it| it.get(1)) {
                *filter.used.entry(name.as_str().to_owned()).or_default() |= is_kept;
            }
        }
        is_kept
    });
    filter
        .hidden_names
        .extend(outputs.is_empty().then(|| ("DBT_PROFILE DBT_ENGINE_PROFILE", profile.to_owned())));
    Ok((!outputs.is_empty()).then_some(settings))
}

fn addresses(filter: &Filter<'_>, env_var: &Regex, output: &Value) -> Vec<Option<Address>> {
    let mut output = output.clone();
    for value in output.as_object_mut().into_iter().flat_map(Map::values_mut) {
        let Some(text) = yaml::text(value) else { continue };
        let filled = env_var.replace_all(text, |it: &Captures<'_>| {
            it.get(1)
                .and_then(|name| filter.variable(name.as_str()))
                .or(it.get(2).map(|it| it.as_str()))
                .unwrap_or(HOLE)
                .to_owned()
        });
        *value = if filled.contains("{{") { HOLE.into() } else { filled.into_owned().into() };
    }
    let kind = match output.get("type").and_then(Value::as_str).unwrap_or_default() {
        // DuckDB may attach other databases, and MotherDuck's tenant is in its token.
        "duckdb" | "sqlite" => {
            let text = yaml::written(&output, "");
            return hedgerow_discovery::in_line(&text.replace('\n', " "))
                .into_iter()
                .map(Some)
                .chain(text.contains("md:").then_some(None))
                .collect();
        }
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
