//! The programs that go by an active project, profile or context.

use std::path::PathBuf;

use hedgerow_model::ServerKind;

use super::entries;
use crate::Field::{Database, Profile};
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
