//! The steward's catalog, profile and state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow_disk::json::{self, Versioned};
use hedgerow_model::path::canonical;
use hedgerow_model::{Dataset, Inventory, Lookup, LookupError, Urn, digest};
use hedgerow_policy::Policy;
use hedgerow_workspace::{Home, Settings, Source, Workspace, refuse_misnamed};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::labels::Labels;
use super::usage::Usage;
use super::{SCAN_VERSION, StewardError};
use crate::detectors::deprecated_in_use::{Reader, in_use};
use crate::detectors::pii_untagged::classified_columns;
use crate::{Finding, Kind, Profile, via_mcp};

pub struct Steward {
    inventory: Box<dyn Inventory>,
    profile: Profile,
    state_dir: PathBuf,
    pub(super) critical: Vec<Urn>,
    pub(super) trail_path: PathBuf,
    pub(super) history_path: PathBuf,
    pub(crate) is_via_mcp: bool,
    pub(crate) clients: Arc<hedgerow_clients::Clients>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Dismissals {
    /// By the finding's id.
    pub dismissed: BTreeMap<String, Dismissal>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Dismissal {
    kind: Kind,
    urn: Urn,
    column: Option<Arc<str>>,
    by: String,
    reason: String,
    time: Timestamp,
}

impl Steward {
    /// `profile` takes the place of the workspace's `profile.yaml`.
    pub fn open(
        settings: &Settings,
        workspace: Option<&Workspace>,
        profile: Option<&Path>,
    ) -> Result<Self, StewardError> {
        let policy = workspace.map(Workspace::policy).transpose()?;
        let profile_path = profile.map(Path::to_owned).or_else(|| {
            let folder = workspace?.policy_dir();
            let paths = ["profile.yaml", "profile.yml"].map(|name| folder.join(name));
            paths.into_iter().find(|path| path.symlink_metadata().is_ok())
        });
        if let (None, Some(workspace)) = (&profile_path, workspace) {
            refuse_misnamed(&workspace.policy_dir().join("profile.yaml"))?;
        }
        let mut profile =
            profile_path.as_deref().map(Profile::load).transpose()?.unwrap_or_default();
        let labels =
            policy.iter().flat_map(|it| it.protected_terms.iter().chain(&it.sensitive_tags));
        profile.policy_labels = labels.cloned().collect();
        let catalog = match settings.source(workspace)? {
            Source::Live(server) => server.client().cache_key(),
            Source::Files(files) => key(&files),
            Source::Fixture(file) => key(&[file]) + "-fixture",
            Source::Embedded => "embedded".to_owned(),
            Source::None => "none".to_owned(),
        };
        let state_dir = settings.home.dir().join("steward").join(catalog);
        Home::at(&state_dir).create().map_err(|error| StewardError::stored(&state_dir, error))?;
        // A journal that cannot be read is reported by whoever then lists or makes repairs.
        profile.approved_labels = crate::mend::approved_labels(&state_dir).unwrap_or_default();
        let history_path = history_path(&state_dir, workspace.zip(policy.as_ref()), profile_path)?;
        Ok(Self {
            inventory: Box::new(settings.catalog(workspace)),
            profile,
            critical: policy.map(|it| it.critical_downstream).unwrap_or_default(),
            trail_path: settings.home.audit_path(),
            history_path,
            state_dir,
            is_via_mcp: false,
            clients: settings.clients()?,
        })
    }

    /// Reads the same catalog by another route.
    #[must_use]
    pub fn with_inventory(self, inventory: Box<dyn Inventory>) -> Self {
        Self { inventory, ..self }
    }

    /// That route finds other gaps, so its scans have a history of their own.
    pub fn read_via_mcp(&mut self, route: via_mcp::Route) {
        (self.inventory, self.is_via_mcp) = (Box::new(route), true);
        self.history_path.set_extension("mcp.json");
    }

    /// What the route to the catalog cannot see or guarantee.
    pub fn limits(&self) -> Vec<String> {
        let limits = if self.is_via_mcp { via_mcp::LIMITS } else { &[] };
        limits.iter().map(ToString::to_string).collect()
    }

    pub fn inventory(&self) -> &dyn Inventory {
        self.inventory.as_ref()
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// It exists, is the user's alone, and belongs to one catalog.
    pub fn state_dir(&self) -> &Path {
        &self.state_dir
    }

    /// Reads the dataset afresh. Absent if it, or its gap, is gone.
    pub fn still_holds(&self, finding: &Finding) -> Lookup<Dataset> {
        match self.inventory.dataset(&finding.urn) {
            Lookup::Found(dataset) => match self.has_gap(&dataset, finding) {
                Ok(true) => Lookup::Found(dataset),
                Ok(false) => Lookup::Absent,
                Err(cause) => Lookup::Failed(cause),
            },
            other => other,
        }
    }

    /// Later scans leave the finding out, and count it.
    pub fn dismiss(&self, finding: &Finding, who: &str, reason: &str) -> Result<(), StewardError> {
        let _lock = json::lock(&self.dismissals_path())?;
        let mut all = self.dismissals()?;
        let Finding { id, kind, urn, column, .. } = finding.clone();
        let (by, reason, time) = (who.to_owned(), reason.to_owned(), Timestamp::now());
        all.dismissed.insert(id, Dismissal { kind, urn, column, by, reason, time });
        Ok(json::write(&self.dismissals_path(), &Versioned { version: SCAN_VERSION, body: &all })?)
    }

    pub(super) fn dismissals(&self) -> Result<Dismissals, StewardError> {
        Ok(json::read(&self.dismissals_path(), SCAN_VERSION)?.unwrap_or_default())
    }

    fn dismissals_path(&self) -> PathBuf {
        self.state_dir.join("dismissed.json")
    }

    pub(crate) fn has_gap(
        &self,
        dataset: &Dataset,
        finding: &Finding,
    ) -> Result<bool, LookupError> {
        let inventory = self.inventory();
        match finding.kind {
            Kind::PiiUntagged => {
                let name = finding.column.as_deref().unwrap_or_default().to_lowercase();
                let classified =
                    classified_columns(dataset, &self.profile, &mut Labels::new(inventory))?;
                let exists = dataset.columns.iter().any(|it| it.name.to_lowercase() == name);
                Ok(exists && !classified.contains(&name))
            }
            Kind::DeprecatedInUse if dataset.asset.deprecation.is_some() => {
                let usage = Usage::read(&self.trail_path, Timestamp::now());
                let found = in_use(&finding.urn, &usage, |urn| Reader::read(inventory, urn));
                Ok(found?.is_some())
            }
            kind => Ok((kind.detector().detect)(dataset, &self.profile)?.is_some()),
        }
    }
}

/// Another policy or profile finds other gaps, which must not pass for new or fixed ones. A history
/// that is still filed under its workspace's folder moves to the workspace's identity.
fn history_path(
    state_dir: &Path,
    workspace: Option<(&Workspace, &Policy)>,
    profile: Option<PathBuf>,
) -> Result<PathBuf, StewardError> {
    let file = |view: &[PathBuf]| state_dir.join(format!("scans-{}.json", key(view)));
    let profile = profile.map(|path| canonical(&path).unwrap_or(path)).unwrap_or_default();
    let Some((Workspace { root, .. }, policy)) = workspace else {
        return Ok(file(&[PathBuf::new(), profile]));
    };
    let client = policy.active_domain.as_ref().map_or(&*policy.active_client, Urn::as_str);
    let inside = profile.strip_prefix(root).unwrap_or(&profile);
    let path = file(&[(&policy.workspace_id).into(), client.into(), inside.into()]);
    let by_folder = file(&[root.clone(), profile]);
    for ending in ["json", "mcp.json"] {
        let [old, new] = [&by_folder, &path].map(|it| it.with_extension(ending));
        if old.exists() && !new.exists() {
            std::fs::rename(&old, new).map_err(|error| StewardError::stored(old, error))?;
        }
    }
    Ok(path)
}

fn key(paths: &[PathBuf]) -> String {
    let parts: Vec<&[u8]> = paths.iter().map(|it| it.as_os_str().as_encoded_bytes()).collect();
    digest::short(parts.join(&0), 24)
}
