//! Turns a dbt manifest into DataHub aspects, so that it is read like any other catalog.

mod entities;
mod labels;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use hedgerow_dbt::manifest::{Catalog, Manifest, Node};
use hedgerow_model::Urn;
use hedgerow_model::encoding::{decode, decode_lossy};
use hedgerow_model::text::clip;
use serde::Deserialize;

use crate::ImportError;
use crate::file::unreadable;

/// DataHub's own default, and the safe guess.
const PRODUCTION: &str = "PROD";
/// The sub-types that tell a manifest's datasets from those of a listing.
pub(crate) const BUILT: &str = "Built by dbt";
pub(crate) const SOURCE: &str = "dbt source";
/// dbt writes `metadata` first, and a tool that sorts keys writes one of the others.
const FIRST_KEYS: [&str; 6] = ["metadata", "nodes", "sources", "child_map", "disabled", "errors"];

/// What a manifest does not say about itself.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub domain: Option<Urn>,
    /// Of the target that the manifest was made for.
    pub environment: Option<String>,
}

/// One project as one target builds it.
pub(crate) struct Project<'a> {
    /// The manifest's place among the files.
    pub file: usize,
    path: &'a Path,
    manifest: Manifest,
    catalog: Catalog,
    placement: &'a Placement,
}

#[derive(Deserialize)]
struct Header {
    metadata: hedgerow_dbt::manifest::Metadata,
}

impl<'a> Project<'a> {
    /// `None` if the files are DataHub's and not dbt's.
    pub(crate) fn read(
        files: &'a [PathBuf],
        placement: &'a Placement,
    ) -> Result<Option<Self>, ImportError> {
        let (mut manifests, mut catalogs, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for (index, path) in files.iter().enumerate() {
            if !is_artifact(path).map_err(|cause| unreadable(path, cause))? {
                others.push(path);
                continue;
            }
            let bytes = std::fs::read(path).map_err(|cause| unreadable(path, cause))?;
            let json = decode(&bytes).map_err(|cause| refused(path, cause))?;
            let header: Header = serde_json::from_str(&json)
                .map_err(|cause| refused(path, format!("not a valid dbt artifact: {cause}")))?;
            if header.metadata.schema().is_some_and(|(kind, _)| kind == "catalog") {
                catalogs.push((path, Catalog::parse(&json).map_err(|it| refused(path, it))?));
            } else {
                let manifest = Manifest::parse(&json).map_err(|it| refused(path, it))?;
                manifests.push((path, index, manifest));
            }
        }
        let Some((path, file, manifest)) = manifests.pop() else {
            let is_placed = placement.domain.is_some() || placement.environment.is_some();
            return match (catalogs.first(), others.first()) {
                (Some((path, _)), _) => Err(refused(path, "give its manifest.json with it")),
                (None, Some(path)) if is_placed => Err(refused(
                    path,
                    "--domain and --env place a dbt manifest, and this file is not one; \
                     DataHub metadata carries its own domains and environments",
                )),
                _ => Ok(None),
            };
        };
        let catalog = catalogs.pop();
        let extra = manifests.iter().map(|it| it.0).chain(catalogs.iter().map(|it| it.0));
        if let Some(extra) = extra.chain(others).next() {
            let advice = "import each dbt manifest on its own, or with only its catalog.json";
            return Err(refused(extra, advice));
        }
        if let Some((path, catalog)) = &catalog {
            let mut ids = catalog.nodes.keys().chain(catalog.sources.keys()).peekable();
            if ids.peek().is_some() && ids.all(|id| manifest.node(id).is_none()) {
                return Err(refused(path, "none of its tables is in the manifest"));
            }
        }
        let catalog = catalog.map(|(_, catalog)| catalog).unwrap_or_default();
        Ok(Some(Self { file, path, manifest, catalog, placement }))
    }

    /// Every manifest's file has the same name, so a source is named after its project.
    pub(crate) fn source_name(&self) -> String {
        let from_nodes = self.models().map(|node| node.package_name.as_str()).next();
        let project = self.manifest.metadata.project_name.as_deref().or(from_nodes);
        format!("{}-{}", project.unwrap_or("dbt"), self.environment().to_lowercase())
    }

    pub(crate) fn environment(&self) -> &str {
        self.placement.environment.as_deref().unwrap_or(PRODUCTION)
    }

    /// How each model's URN begins, in any environment.
    pub(crate) fn model_prefixes(&self) -> Result<Vec<String>, ImportError> {
        let mut prefixes = Vec::new();
        for node in self.models() {
            let urn = self.dataset(node, PRODUCTION)?;
            let start = urn.as_ref().and_then(|urn| urn.as_str().rsplit_once(','));
            prefixes.extend(start.map(|(start, _)| format!("{start},")));
        }
        Ok(prefixes)
    }

    fn models(&self) -> impl Iterator<Item = &Node> {
        self.manifest.nodes.values().filter(|node| node.resource_type == "model")
    }

    fn dataset(&self, node: &Node, environment: &str) -> Result<Option<Urn>, ImportError> {
        let platform = match self.manifest.metadata.adapter_type.as_deref() {
            Some("sqlserver" | "synapse" | "fabric") => "mssql",
            Some("spark") => "hive",
            Some(adapter) => adapter,
            None => "dbt",
        };
        let urn = |parts: Vec<&str>| {
            Urn::for_dataset(platform, &parts.join(".").to_lowercase(), environment)
        };
        node.relation().map(urn).transpose().map_err(|cause| refused(self.path, cause))
    }
}

/// Goes by the first key, so that a large metadata file is not read twice. A pipe can be read only
/// once, and so is never taken for dbt's.
fn is_artifact(path: &Path) -> std::io::Result<bool> {
    let mut start = Vec::new();
    if path.metadata()?.is_file() {
        File::open(path)?.take(1024).read_to_end(&mut start)?;
    }
    let start = decode_lossy(&start);
    let key = start.trim_start().strip_prefix('{').and_then(|rest| rest.split('"').nth(1));
    Ok(key.is_some_and(|key| FIRST_KEYS.contains(&key)))
}

fn refused(path: &Path, cause: impl ToString) -> ImportError {
    ImportError::Refused { path: path.to_owned(), cause: clip(&cause.to_string(), 400).into() }
}
