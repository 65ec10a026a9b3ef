//! The programs that go by an active project, profile or context.

use std::path::PathBuf;

use hedgerow_model::ServerKind;
use serde_json::Value;

use super::{entries, section};
use crate::Field::{Database, Host, Mode, Profile, Target};
use crate::locator::Layer::{self, Saved, Variables};
use crate::{Found, Locator, Machine};

const GCLOUD_VARIABLES: Layer =
    Variables(&[("CLOUDSDK_CORE_PROJECT", Database), ("CLOUDSDK_ACTIVE_CONFIG_NAME", Profile)]);

pub const BIGQUERY: Locator = Locator {
    kind: ServerKind::Bigquery,
    options: &[("-project_id", Database)],
    layers: &[GCLOUD_VARIABLES, Saved(gcloud_project), Saved(bigqueryrc)],
};

pub const GCLOUD: Locator = Locator {
    options: &[("--project", Database), ("--configuration", Profile)],
    layers: &[GCLOUD_VARIABLES, Saved(gcloud_project)],
    ..BIGQUERY
};

pub(super) const BIGQUERY_DRIVER: Locator = Locator {
    layers: &[
        Variables(&[
            ("GOOGLE_CLOUD_PROJECT", Database),
            ("CLOUDSDK_CORE_PROJECT", Database),
            ("CLOUDSDK_ACTIVE_CONFIG_NAME", Profile),
        ]),
        Saved(gcloud_project),
    ],
    ..BIGQUERY
};

pub const DATABRICKS: Locator = Locator {
    kind: ServerKind::Databricks,
    options: &[("-p --profile", Profile), ("--hostname", Host)],
    layers: &[NAMED_PROFILE, DATABRICKS_VARIABLES, USUAL_PROFILE],
};

pub const DATABRICKS_CLI: Locator = Locator {
    options: &[("-p --profile", Profile), ("-t --target", Target)],
    layers: &[
        NAMED_PROFILE,
        Variables(&[("DATABRICKS_BUNDLE_TARGET", Target)]),
        Saved(bundle),
        DATABRICKS_VARIABLES,
        USUAL_PROFILE,
    ],
    ..DATABRICKS
};

const NAMED_PROFILE: Layer = Saved(|found, machine| {
    databricks_profile(found.get(Profile)?, machine).or_else(|| Some(Found::hidden()))
});
const DATABRICKS_VARIABLES: Layer =
    Variables(&[("DATABRICKS_HOST", Host), ("DATABRICKS_CONFIG_PROFILE", Profile)]);
const USUAL_PROFILE: Layer =
    Saved(|found, machine| databricks_profile(found.get(Profile).unwrap_or("DEFAULT"), machine));
/// How many folders up a bundle is looked for.
const BUNDLE_DEPTH: usize = 6;

pub const AWS: Locator = Locator {
    kind: ServerKind::Aws,
    options: &[("--profile", Profile)],
    layers: &[Variables(&[("AWS_PROFILE", Profile), ("AWS_DEFAULT_PROFILE", Profile)])],
};

fn gcloud_project(found: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let folder = machine.file("CLOUDSDK_CONFIG", ".config/gcloud")?;
    let active = found
        .get(Profile)
        .map(str::to_owned)
        .or_else(|| machine.read(&folder.join("active_config")));
    let name = active.as_deref().map_or("default", str::trim);
    let text = machine.read(&folder.join(format!("configurations/config_{name}")))?;
    let (.., project) =
        entries(&text).find(|(section, key, _)| (*section, *key) == ("core", "project"))?;
    Some(Found::one(Database, project).from(&format!("gcloud's configuration `{name}`")))
}

fn bigqueryrc(_: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let file = machine.file("BIGQUERYRC", ".bigqueryrc")?;
    let text = machine.read(&file)?;
    let (.., project) =
        entries(&text).find(|(_, key, _)| key.trim_start_matches('-') == "project_id")?;
    Some(Found::one(Database, project).from(&machine.shown(&file)))
}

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
        (None, profile) => {
            profile.and_then(|it| databricks_profile(it, machine)).unwrap_or_default()
        }
    };
    let mode = target.and_then(|it| it.get("mode")?.as_str());
    workspace.set(Mode, mode.or(name.map(String::as_str)).unwrap_or_default());
    Some(workspace)
}

fn databricks_profile(name: &str, machine: &mut dyn Machine) -> Option<Found> {
    let file = machine.file("DATABRICKS_CONFIG_FILE", ".databrickscfg")?;
    let saved = section(&machine.read(&file)?, name)?;
    Some(saved.from(&format!("profile `{name}` in {}", machine.shown(&file))))
}

/// kubectl's current context, and the file that says so.
pub fn kube_context(file: Option<&str>, machine: &mut dyn Machine) -> Option<(String, String)> {
    let listed = file.map(str::to_owned).or_else(|| machine.variable("KUBECONFIG"));
    let files: Vec<PathBuf> = match listed {
        Some(list) => std::env::split_paths(&list).collect(),
        None => vec![machine.home()?.join(".kube/config")],
    };
    files.iter().find_map(|file| {
        let text = machine.read(file)?;
        let name = text.lines().find_map(|line| line.strip_prefix("current-context:"))?;
        let name = name.trim().trim_matches(['"', '\'']);
        (!name.is_empty())
            .then(|| (name.to_owned(), format!("the current context in {}", machine.shown(file))))
    })
}
