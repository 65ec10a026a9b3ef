//! One provider, ready to be asked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hedgerow_model::{
    Asset, Basis, Domain, Evidence, Lookup, LookupError, ObjectPath, Provenance, Provider,
    Resolution, TableName, Target, Touch, Urn,
};

use crate::facts::Facts;
use crate::graph::Graph;
use crate::lineage::Downstream;
use crate::resolve::{Question, resolve};
use crate::source::Source;
use crate::store::{self, Snapshot};
use crate::{ImportError, Progress};

/// Making one does no I/O. Each question sees the catalog as it is then.
#[derive(Clone, Debug)]
pub struct Catalog(Backend);

#[derive(Clone, Debug)]
enum Backend {
    Embedded { store: PathBuf },
    Files { files: Vec<PathBuf>, index: PathBuf },
    Unavailable { provider: Provider, origin: String, cause: LookupError },
}

/// Lineage is read only for the touches whose verdict it can change.
pub struct LineageRequest<'a> {
    pub critical: &'a [Urn],
    pub wanted: &'a dyn Fn(&Touch) -> bool,
}

impl Catalog {
    pub fn embedded(store_path: &Path) -> Self {
        Self(Backend::Embedded { store: store_path.to_owned() })
    }

    /// Metadata files, which are indexed on first use and again when they change.
    pub fn files(files: &[PathBuf], index_path: &Path) -> Self {
        Self(Backend::Files { files: files.to_vec(), index: index_path.to_owned() })
    }

    /// A catalog that fails every question for this reason.
    pub fn unavailable(provider: Provider, origin: &str, cause: LookupError) -> Self {
        Self(Backend::Unavailable { provider, origin: origin.to_owned(), cause })
    }

    pub fn provider(&self) -> Provider {
        match &self.0 {
            Backend::Embedded { .. } | Backend::Files { .. } => Provider::Local,
            Backend::Unavailable { provider, .. } => *provider,
        }
    }

    /// The files, the server, or the names of the imported sources.
    pub fn origin(&self) -> String {
        match &self.0 {
            Backend::Embedded { store } => self.origin_given(Snapshot::open(store).ok().as_ref()),
            _ => self.origin_given(None),
        }
    }

    /// What each touch names. Without touches, the catalog is not opened.
    pub fn evidence(&self, touches: &[Touch], lineage: &LineageRequest<'_>) -> Evidence {
        let provenance = |snapshot| Provenance {
            provider: self.provider(),
            origin: self.origin_given(snapshot),
            ..Provenance::default()
        };
        if touches.is_empty() {
            return Evidence { provenance: provenance(None), resolutions: Vec::new() };
        }
        let snapshot = match self.open() {
            Ok(snapshot) => snapshot,
            Err(cause) => return Evidence::unavailable(provenance(None), touches.len(), &cause),
        };
        let mut graph = Graph::default();
        let resolutions = resolve_touches(&snapshot, &mut graph, touches, lineage);
        let provenance = Provenance {
            observed_at: graph.oldest_observation().or(snapshot.oldest_import()),
            degraded: resolutions.iter().any(is_degraded),
            ..provenance(Some(&snapshot))
        };
        Evidence { provenance, resolutions }
    }

    /// The catalogued entities with this URN, table name or object path. Nothing is inferred.
    pub fn show(&self, name_or_urn: &str) -> Lookup<Asset> {
        self.catalogued(name_or_urn.trim()).map_or_else(Lookup::Failed, Lookup::among)
    }

    /// Every domain that is described or in use, by name.
    pub fn domains(&self) -> Result<Vec<Domain>, LookupError> {
        let snapshot = self.open()?;
        let urns = snapshot.domains()?;
        let mut graph = Graph::default();
        graph.gather(&snapshot, urns.iter().cloned());
        let mut facts = Facts::new(&graph);
        let mut domains: Vec<Domain> = urns.iter().flat_map(|urn| facts.chains(urn)).collect();
        domains.sort_by_cached_key(|domain| domain.name.to_lowercase());
        facts.doubt.map_or(Ok(domains), Err)
    }

    /// At most five datasets in or beneath these domains that are much like this one, best first.
    pub fn similar(&self, to: &Asset, within: &[Urn]) -> Result<Vec<Asset>, LookupError> {
        crate::similar::similar(&self.open()?, to, within)
    }

    /// Indexes the files now if they have changed. Other catalogs have nothing to index.
    pub fn refresh(&self, progress: &mut dyn FnMut(Progress)) -> Result<(), ImportError> {
        match &self.0 {
            Backend::Files { files, index } => store::indexed(files, index, progress).map(drop),
            Backend::Embedded { .. } | Backend::Unavailable { .. } => Ok(()),
        }
    }

    fn open(&self) -> Result<Snapshot, LookupError> {
        match &self.0 {
            Backend::Embedded { store } => Ok(Snapshot::open(store)?),
            Backend::Files { files, index } => {
                store::indexed(files, index, &mut |_| {}).map_err(LookupError::new)
            }
            Backend::Unavailable { cause, .. } => Err(cause.clone()),
        }
    }

    fn origin_given(&self, snapshot: Option<&Snapshot>) -> String {
        match &self.0 {
            Backend::Embedded { store } => {
                snapshot.map_or_else(|| store.display().to_string(), Snapshot::source_names)
            }
            Backend::Files { files, .. } => {
                let names = files.iter().map(|file| file.file_name().unwrap_or(file.as_os_str()));
                names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join(", ")
            }
            Backend::Unavailable { origin, .. } => origin.clone(),
        }
    }

    fn catalogued(&self, text: &str) -> Result<Vec<Asset>, LookupError> {
        let targets = if text.starts_with("urn:") {
            vec![Target::Urn(Urn::parse(text).map_err(LookupError::new)?)]
        } else {
            let (platform, path) = text.split_once("://").unwrap_or(("", text));
            let segments = path.split('/').map(str::to_lowercase).collect();
            let path = ObjectPath { platform: platform.to_owned(), segments };
            vec![Target::Table(TableName::dotted(text)), Target::Path(path)]
        };
        let questions: Vec<Question<'_>> = targets.iter().map(Question::about).collect();
        let mut graph = Graph::default();
        let mut assets = Vec::new();
        for resolution in resolve(&self.open()?, &mut graph, &questions) {
            resolution.doubt.map_or(Ok(()), Err)?;
            let candidates = resolution.lookup.answers().map_err(Clone::clone)?;
            assets.extend(candidates.iter().flat_map(|candidate| &candidate.assets).cloned());
        }
        assets.retain(|asset| match asset.basis {
            Basis::Catalogued => true,
            Basis::Stub => graph.versions(&asset.urn).is_ok_and(|versions| !versions.is_empty()),
            Basis::Inferred { .. } => false,
        });
        Ok(assets)
    }
}

/// Resolves equal targets once, and then adds lineage where it is wanted.
pub(crate) fn resolve_touches(
    source: &dyn Source,
    graph: &mut Graph,
    touches: &[Touch],
    lineage: &LineageRequest<'_>,
) -> Vec<Resolution> {
    let (mut questions, mut places) = (Vec::new(), HashMap::new());
    let place_of = |question| {
        *places.entry(question).or_insert_with(|| {
            questions.push(question);
            questions.len() - 1
        })
    };
    let order: Vec<usize> = touches.iter().map(Question::of).map(place_of).collect();
    let answers = resolve(source, graph, &questions);
    let mut resolutions: Vec<Resolution> =
        order.into_iter().filter_map(|place| answers.get(place)).cloned().collect();
    if !lineage.critical.is_empty() {
        let wanted =
            resolutions.iter_mut().zip(touches).filter(|(_, touch)| (lineage.wanted)(touch));
        let assets = wanted.flat_map(|(resolution, _)| assets_of(resolution)).collect();
        trace(source, graph, assets, lineage.critical);
    }
    resolutions
}

fn trace(source: &dyn Source, graph: &mut Graph, assets: Vec<&mut Asset>, critical: &[Urn]) {
    let starts: Vec<&Urn> =
        assets.iter().filter(|it| !it.is_inferred()).map(|it| &it.urn).collect();
    let downstream = Downstream::walk(source, graph, &starts);
    let mut known = HashMap::new();
    for asset in assets {
        asset.critical_paths = Some(if asset.is_inferred() {
            Lookup::Found(Vec::new())
        } else {
            let paths = known.entry(asset.urn.clone());
            paths.or_insert_with(|| downstream.paths(&asset.urn, critical)).clone()
        });
    }
}

fn assets_of(resolution: &mut Resolution) -> impl Iterator<Item = &mut Asset> {
    let candidates = match &mut resolution.lookup {
        Lookup::Found(one) => std::slice::from_mut(one),
        Lookup::Ambiguous(several) => several.as_mut_slice(),
        Lookup::Absent | Lookup::Failed(_) => &mut [],
    };
    candidates.iter_mut().flat_map(|candidate| &mut candidate.assets)
}

fn is_degraded(resolution: &Resolution) -> bool {
    let lacks_lineage = |asset: &Asset| matches!(asset.critical_paths, Some(Lookup::Failed(_)));
    resolution.doubt.is_some()
        || (resolution.lookup.answers()).map_or(true, |candidates| {
            candidates.iter().flat_map(|it| &it.assets).any(lacks_lineage)
        })
}

#[cfg(test)]
mod tests;
