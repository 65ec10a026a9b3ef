//! Databricks's profiles, and the bundles that steer its own program.

use std::path::PathBuf;

use hedgerow_model::ServerKind;
use serde_json::Value;

use super::section;
use crate::Field::{Host, Mode, Profile, Target};
use crate::locator::Layer::{self, Saved, Variables};
use crate::{Found, Locator, Machine};

pub const DATABRICKS: Locator = Locator {
    kind: ServerKind::Databricks,
    options: &[("-p --profile", Profile), ("--hostname", Host)],
    layers: &[NAMED_PROFILE, VARIABLES, USUAL_PROFILE],
};

pub const DATABRICKS_CLI: Locator = Locator {
    options: &[("-p --profile", Profile), ("-t --target", Target)],
    layers: &[
        NAMED_PROFILE,
        Variables(&[("DATABRICKS_BUNDLE_TARGET", Target)]),
        Saved(bundle),
        VARIABLES,
        USUAL_PROFILE,
    ],
    ..DATABRICKS
};

const NAMED_PROFILE: Layer = Saved(|found, machine| {
    saved_profile(found.get(Profile)?, machine).or_else(|| Some(Found::hidden()))
});
const VARIABLES: Layer =
    Variables(&[("DATABRICKS_HOST", Host), ("DATABRICKS_CONFIG_PROFILE", Profile)]);
const USUAL_PROFILE: Layer =
    Saved(|found, machine| saved_profile(found.get(Profile).unwrap_or("DEFAULT"), machine));
/// How many folders up a bundle is looked for.
const BUNDLE_DEPTH: usize = 6;

/// The workspace of the enclosing bundle's target.
fn bundle(found: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let root = machine.variable("DATABRICKS_BUNDLE_ROOT").map(PathBuf::from);
    let folders = root.into_iter().chain((0..BUNDLE_DEPTH).map(|up| "../".repeat(up).into()));
    let mut files =
        folders.flat_map(|it| ["databricks.yml", "databricks.yaml"].map(|name| it.join(name)));
    let text = files.find_map(|it| machine.read(&it))?;
    let Ok(bundle) = serde_saphyr::from_str::<Value>(&text) else { return Some(Found::hidden()) };
    let targets =
        Vec::from_iter(bundle.get("targets").and_then(Value::as_object).into_iter().flatten());
    let is_chosen = |(name, target): &&(&String, &Value)| match found.get(Target) {
        Some(wanted) => wanted == *name,
        None => targets.len() == 1 || target.get("default") == Some(&true.into()),
    };
    let (name, target) = targets.iter().find(is_chosen).copied().unzip();
    if target.is_none() && found.get(Target).is_some() && found.get(Profile).is_none() {
        return Some(Found::hidden());
    }
    let setting = |key| {
        target.into_iter().chain([&bundle]).find_map(|it| it.get("workspace")?.get(key)?.as_str())
    };
    let mut workspace = match (setting("host"), setting("profile")) {
        _ if found.get(Profile).is_some() => Found::default(),
        (Some(host), _) if host.contains("${") => Found::hidden(),
        (Some(host), _) => Found::one(Host, host).from("databricks.yml"),
        (None, profile) => profile.and_then(|it| saved_profile(it, machine)).unwrap_or_default(),
    };
    let mode = target.and_then(|it| it.get("mode")?.as_str());
    workspace.set(Mode, mode.or(name.map(String::as_str)).unwrap_or_default());
    Some(workspace)
}

fn saved_profile(name: &str, machine: &mut dyn Machine) -> Option<Found> {
    let file = machine.file("DATABRICKS_CONFIG_FILE", ".databrickscfg")?;
    let saved = section(&machine.read(&file)?, name)?;
    Some(saved.from(&format!("profile `{name}` in {}", machine.shown(&file))))
}
