//! One provider, ready to be asked.

mod disk;

mod search;
mod stewardship;
mod survey;

use std::path::{Path, PathBuf};

use hedgerow_datahub::Client;
use hedgerow_model::{
    Asset, Basis, Domain, Evidence, Lookup, LookupError, ObjectPath, Provenance, Provider,
    TableName, Target, Touch, Urn,
};
use itertools::Itertools;

use crate::evidence::resolve_touches;
use crate::facts::Facts;
use crate::graph::Graph;
use crate::live::Live;
use crate::resolve::{Question, resolve};
use crate::source::Source;
use crate::store::Snapshot;
use crate::{ImportError, Limits, LineageRequest, Progress, gap_in};
use disk::{Disk, OpenStore};

pub use survey::DatasetCounts;

/// Making one does no I/O. Each question sees the catalog as it is then.
#[derive(Clone, Debug)]
pub struct Catalog {
    backend: Backend,
    limits: Option<Limits>,
    pin: Option<OpenStore>,
}

#[derive(Clone, Debug)]
enum Backend {
    Disk(Disk),
    Live(Live),
    Unavailable { provider: Provider, origin: String, cause: LookupError },
}

impl Catalog {
    pub fn embedded(store_path: &Path) -> Self {
        Self::of(Backend::Disk(Disk::Embedded { store: store_path.to_owned() }))
    }

    /// Metadata files, which are indexed on first use and again when they change.
    pub fn files(files: &[PathBuf], index_path: &Path) -> Self {
        Self::of(Backend::Disk(Disk::Files { files: files.to_vec(), index: index_path.to_owned() }))
    }

    /// A recording of a server, which is indexed as metadata files are.
    pub fn fixture(file: &Path, index_path: &Path) -> Self {
        Self::of(Backend::Disk(Disk::Fixture { file: file.into(), index: index_path.into() }))
    }

    /// A server, with its evidence cache and its mirror in this folder.
    pub fn live(client: Client, cache_dir: &Path) -> Self {
        Self::of(Backend::Live(Live::new(client, Some(cache_dir.into()))))
    }

    /// A server that is asked afresh every time.
    pub fn uncached(client: Client) -> Self {
        Self::of(Backend::Live(Live::new(client, None)))
    }

    /// A catalog that fails every question for this reason.
    pub fn unavailable(provider: Provider, origin: &str, cause: LookupError) -> Self {
        Self::of(Backend::Unavailable { provider, origin: origin.to_owned(), cause })
    }

    /// The catalog as a guard uses it: it answers by the deadline, and does not wait for a server
    /// that has just failed.
    pub fn within(self, limits: Limits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// The same for optional work, whose deadline is so short that missing it is no outage.
    pub fn hurried(mut self, limits: Limits) -> Self {
        if let Backend::Live(live) = &mut self.backend {
            live.is_hurried = true;
        }
        self.within(limits)
    }

    pub fn provider(&self) -> Provider {
        match &self.backend {
            Backend::Disk(Disk::Fixture { .. }) => Provider::Fixture,
            Backend::Disk(_) => Provider::Local,
            Backend::Live(_) => Provider::Live,
            Backend::Unavailable { provider, .. } => *provider,
        }
    }

    /// The files, the server, or the names of the imported sources.
    pub fn origin(&self) -> String {
        match &self.backend {
            Backend::Disk(disk @ (Disk::Embedded { .. } | Disk::Fixture { .. })) => {
                self.origin_given(disk.open(self.limits).ok().as_ref())
            }
            _ => self.origin_given(None),
        }
    }

    /// What each touch names. Without touches, the catalog is not opened.
    pub fn evidence(&self, touches: &[Touch], lineage: &LineageRequest<'_>) -> Evidence {
        let provenance = |snapshot: Option<&Snapshot>| Provenance {
            provider: self.provider(),
            origin: self.origin_given(snapshot),
            ..Provenance::default()
        };
        if touches.is_empty() {
            return Evidence { provenance: provenance(None), resolutions: Vec::new() };
        }
        let from_disk = |snapshot: &Snapshot, graph: &mut Graph| {
            // Every name is absent from an empty catalog, and that would let every read through.
            if !snapshot.has_names()? {
                return Err(LookupError::new("the catalog holds no datasets"));
            }
            let resolutions = resolve_touches(snapshot, graph, touches, lineage);
            let provenance = Provenance {
                observed_at: graph.oldest_observation().or(snapshot.oldest_import()),
                degraded: resolutions.iter().any(|it| gap_in(it).is_some()),
                ..provenance(Some(snapshot))
            };
            Ok(Evidence { provenance, resolutions })
        };
        let found = match &self.backend {
            Backend::Disk(disk) => self.on_disk(disk, from_disk),
            Backend::Live(live) => {
                Ok(live.evidence(self.limits, provenance(None), touches, lineage))
            }
            Backend::Unavailable { cause, .. } => Err(cause.clone()),
        };
        found.unwrap_or_else(|cause| Evidence::unavailable(provenance(None), touches.len(), &cause))
    }

    /// Words for the user about a failing server. Only one caller in each outage gets them.
    pub fn outage_notice(&self) -> Option<String> {
        match &self.backend {
            Backend::Live(live) => live.outage_notice(),
            Backend::Disk(_) | Backend::Unavailable { .. } => None,
        }
    }

    /// Keeps hooks from waiting for a server that has gone silent. It returns when the server answers again.
    pub fn watch_outage(&self) -> std::io::Result<()> {
        match &self.backend {
            Backend::Live(live) => live.watch_outage(),
            Backend::Disk(_) | Backend::Unavailable { .. } => Ok(()),
        }
    }

    /// The catalogued entities with this URN, table name or object path. Nothing is inferred.
    pub fn show(&self, name_or_urn: &str) -> Lookup<Asset> {
        let mut found = self.with_source(|source| Self::named(source, name_or_urn.trim()));
        found.iter_mut().for_each(|assets| assets.retain(|asset| !asset.is_inferred()));
        found.map_or_else(Lookup::Failed, Lookup::among)
    }

    /// Each way in which its neighbours place a name that is not catalogued.
    pub fn infer(&self, name_or_urn: &str) -> Result<Vec<Asset>, LookupError> {
        let found = self.with_source(|source| Self::named(source, name_or_urn.trim()))?;
        Ok(found.into_iter().filter(Asset::is_inferred).collect())
    }

    /// Every domain that is described, by name. A catalog on disk adds those that are only in use.
    pub fn domains(&self) -> Result<Vec<Domain>, LookupError> {
        self.with_source(|source| {
            let urns = source.domains()?;
            let graph = Graph::of(source, &urns);
            let mut facts = Facts::new(&graph);
            let mut domains: Vec<Domain> = urns.iter().flat_map(|urn| facts.chains(urn)).collect();
            domains.sort_by_cached_key(|domain| domain.name.to_lowercase());
            facts.doubt.map_or(Ok(domains), Err)
        })
    }

    /// Indexes the files now if they have changed. Other catalogs have nothing to index.
    pub fn refresh(&self, progress: &mut dyn FnMut(Progress)) -> Result<(), ImportError> {
        match &self.backend {
            Backend::Disk(disk @ (Disk::Files { .. } | Disk::Fixture { .. })) => {
                disk.indexed(progress).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn of(backend: Backend) -> Self {
        Self { backend, limits: None, pin: None }
    }

    fn with_source<T>(
        &self,
        work: impl FnOnce(&dyn Source) -> Result<T, LookupError>,
    ) -> Result<T, LookupError> {
        match &self.backend {
            Backend::Disk(disk) => self.on_disk(disk, |snapshot, _| work(snapshot)),
            Backend::Live(live) => live.with_source(self.limits, work),
            Backend::Unavailable { cause, .. } => Err(cause.clone()),
        }
    }

    fn origin_given(&self, snapshot: Option<&Snapshot>) -> String {
        match &self.backend {
            Backend::Disk(Disk::Embedded { store: file } | Disk::Fixture { file, .. }) => {
                snapshot.map_or_else(|| file.display().to_string(), Snapshot::source_names)
            }
            Backend::Disk(Disk::Files { files, .. }) => {
                let names = files.iter().map(|file| file.file_name().unwrap_or(file.as_os_str()));
                names.map(|name| name.to_string_lossy()).join(", ")
            }
            Backend::Live(live) => live.client.url().to_owned(),
            Backend::Unavailable { origin, .. } => origin.clone(),
        }
    }

    fn named(source: &dyn Source, text: &str) -> Result<Vec<Asset>, LookupError> {
        let targets = if text.starts_with("urn:") {
            vec![Target::Urn(Urn::parse(text).map_err(LookupError::new)?)]
        } else {
            let (platform, path) = text.split_once("://").unwrap_or(("", text));
            let segments = path.split('/').map(str::to_lowercase).collect();
            let path = ObjectPath { platform: platform.to_owned(), segments, account: None };
            vec![Target::Table(TableName::dotted(text)), Target::Path(path)]
        };
        let questions: Vec<Question<'_>> = targets.iter().map(Question::about).collect();
        let mut graph = Graph::default();
        let mut assets = Vec::new();
        for resolution in resolve(source, &mut graph, &questions) {
            resolution.doubt.map_or(Ok(()), Err)?;
            let candidates = resolution.lookup.answers().map_err(Clone::clone)?;
            assets.extend(candidates.iter().flat_map(|candidate| &candidate.assets).cloned());
        }
        assets.retain(|asset| match asset.basis {
            Basis::Catalogued | Basis::Placed | Basis::Inferred { .. } => true,
            Basis::Stub => graph.versions(&asset.urn).is_ok_and(|versions| !versions.is_empty()),
        });
        Ok(assets)
    }
}

#[cfg(test)]
mod tests;
