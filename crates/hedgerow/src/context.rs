//! What every command is given.

use std::path::PathBuf;

use hedgerow_model::Urn;
use hedgerow_workspace::{Settings, Workspace};
use itertools::Itertools;
use serde::Serialize;

use crate::output::Output;
use crate::{CommandResult, Failure};

pub(crate) struct Context {
    /// The folder given with `-C`, else the current one. Absolute.
    pub(crate) dir: PathBuf,
    /// The workspace of the client that `--client` names, which comes before the folder's.
    chosen: Option<Workspace>,
    pub(crate) json: bool,
    pub(crate) out: Output,
}

impl Context {
    pub(crate) fn new(dir: Option<PathBuf>, json: bool) -> Result<Self, Failure> {
        let dir = dir.unwrap_or_else(|| ".".into());
        match std::path::absolute(&dir) {
            Ok(dir) if dir.is_dir() => Ok(Self { dir, chosen: None, json, out: Output::new() }),
            Ok(_) => Err(Failure::new(format!("{} is not a folder", dir.display()))),
            Err(error) => Err(Failure::new(format!("{}: {error}", dir.display()))),
        }
    }

    /// Prints a result: `json` with `--json`, and else what `text` writes.
    pub(crate) fn show(
        &mut self,
        json: impl Serialize,
        text: impl FnOnce(&mut Output),
    ) -> CommandResult {
        if self.json {
            return self.out.json(&json);
        }
        text(&mut self.out);
        Ok(())
    }

    pub(crate) fn workspace(&self) -> Option<Workspace> {
        let here = || {
            Settings::from_env()
                .map_or_else(|_| Workspace::find(&self.dir), |it| it.workspace(&self.dir))
        };
        self.chosen.clone().or_else(here)
    }

    /// Turns to the catalog and the policy of a client, named by its id, its name or its domain. Gives its id.
    pub(crate) fn work_for(&mut self, wanted: Option<&str>) -> Result<Option<String>, Failure> {
        let Some(wanted) = wanted.map(str::trim) else { return Ok(None) };
        let (settings, here) = (Settings::from_env()?, self.workspace());
        let is_it = |name: &str, domain: &Urn| {
            [name, domain.id(), domain.as_str()]
                .iter()
                .any(|it| it.to_lowercase() == wanted.to_lowercase())
        };
        let clients = settings.clients()?;
        if let Some(client) = clients
            .named(wanted)
            .or_else(|| clients.clients.iter().find(|it| is_it(&it.name, &it.domain)))
        {
            let is_theirs =
                |it: &Workspace| it.policy().is_ok_and(|policy| it.client(&policy) == Some(client));
            self.chosen = here.filter(is_theirs).or_else(|| settings.workspace_of(&client.id));
            return Ok(Some(client.id.clone()));
        }
        let domains = settings.catalog(here.as_ref()).domains()?;
        let tops = Vec::from_iter(domains.iter().filter(|it| it.ancestors.is_empty()));
        let found = tops.iter().find(|it| is_it(&it.name, &it.urn)).ok_or_else(|| {
            let known = clients
                .clients
                .iter()
                .map(|it| it.id.as_str())
                .chain(tops.iter().map(|it| it.urn.id()));
            Failure::new(format!("neither clients.yaml nor the catalog has a client `{wanted}`"))
                .with_details(known.unique().map(str::to_owned).collect())
        })?;
        Ok(Some(found.urn.id().to_owned()))
    }

    pub(crate) fn require_workspace(&self) -> Result<Workspace, Failure> {
        self.workspace().ok_or_else(|| {
            Failure::new(format!("there is no workspace at or above {}", self.dir.display()))
                .with_help("Find your clients with `hedgerow setup DIR`, or start one here with `hedgerow init --client NAME`.")
        })
    }
}
