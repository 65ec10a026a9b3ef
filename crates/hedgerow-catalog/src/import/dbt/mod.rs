//! Turns a dbt manifest into DataHub aspects, so that it is read like any other catalog.

mod entities;
mod labels;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use hedgerow_dbt::manifest::{Catalog, Manifest, Node};
use hedgerow_model::Urn;
use hedgerow_model::encoding::{decode, decode_lossy};
use serde::Deserialize;

use super::{Importer, Open, Placement, SourceIdentity};
use crate::ImportError;
use crate::file::unreadable;
use crate::store::Writer;

/// DataHub's own default, and the safe guess.
const PRODUCTION: &str = "PROD";
/// dbt writes `metadata` first, and a tool that sorts keys writes one of the others.
const FIRST_KEYS: [&str; 6] = ["metadata", "nodes", "sources", "child_map", "disabled", "errors"];

/// One project as one target builds it.
struct Project {
    /// The manifest's place among the files.
    file: usize,
    path: PathBuf,
    manifest: Manifest,
    catalog: Catalog,
    placement: Placement,
}

#[derive(Deserialize)]
struct Header {
    metadata: hedgerow_dbt::manifest::Metadata,
}

pub(super) const OPEN: Open = Project::open;

impl Importer for Project {
    fn read(&self, writer: &mut Writer<'_>, _: &mut dyn FnMut(u64)) -> Result<u64, ImportError> {
        let put = |count, (urn, aspects)| writer.put(&urn, aspects).map(|()| count + 1);
        Ok(self.entities()?.into_iter().try_fold(0, put)?)
    }

    /// dbt writes every target's manifest to one path, so a source is named after its project.
    fn identity(&self) -> Result<Option<SourceIdentity>, ImportError> {
        let from_nodes = self.models().map(|node| node.package_name.as_str()).next();
        let project =
            self.manifest.metadata.project_name.as_deref().or(from_nodes).unwrap_or("dbt");
        let (environment, prefixes) = (self.environment().to_owned(), self.model_prefixes()?);
        let name = format!("{project}-{}", environment.to_lowercase());
        Ok(Some(SourceIdentity { name, file: self.file, prefixes, environment }))
    }
}

impl Project {
    fn open(
        files: &[PathBuf],
        placement: &Placement,
    ) -> Result<Option<Box<dyn Importer>>, ImportError> {
        let (mut manifests, mut catalogs, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for (index, path) in files.iter().enumerate() {
            if !is_artifact(path).map_err(|cause| unreadable(path, cause))? {
                others.push(path);
                continue;
            }
            let bytes = std::fs::read(path).map_err(|cause| unreadable(path, cause))?;
            let json = decode(&bytes).map_err(|cause| ImportError::refused(path, cause))?;
            let header: Header = serde_json::from_str(&hedgerow_dbt::manifest::finite(&json))
                .map_err(|cause| {
                    ImportError::refused(path, format!("not a valid dbt artifact: {cause}"))
                })?;
            let refuse = |cause| ImportError::refused(path, cause);
            match header.metadata.schema().map(|(kind, _)| kind) {
                Some("catalog") => catalogs.push((path, Catalog::parse(&json).map_err(refuse)?)),
                Some(other) if other != "manifest" => {
                    let what = if other == "sources" {
                        "source freshness".to_owned()
                    } else {
                        other.replace('-', " ")
                    };
                    return Err(ImportError::refused(
                        path,
                        format!("this is dbt's {what}; import the manifest.json beside it"),
                    ));
                }
                _ => manifests.push((path, index, Manifest::parse(&json).map_err(refuse)?)),
            }
        }
        let Some((path, file, manifest)) = manifests.pop() else {
            let alone = |(path, _): &(&PathBuf, _)| {
                Err(ImportError::refused(path, "give its manifest.json with it"))
            };
            return catalogs.first().map_or(Ok(None), alone);
        };
        let catalog = catalogs.pop();
        let extra = manifests.iter().map(|it| it.0).chain(catalogs.iter().map(|it| it.0));
        if let Some(extra) = extra.chain(others).next() {
            let advice = "import each dbt manifest on its own, or with only its catalog.json";
            return Err(ImportError::refused(extra, advice));
        }
        if let Some((path, catalog)) = &catalog {
            let mut ids = catalog.nodes.keys().chain(catalog.sources.keys()).peekable();
            if ids.peek().is_some() && ids.all(|id| manifest.node(id).is_none()) {
                return Err(ImportError::refused(path, "none of its tables is in the manifest"));
            }
        }
        let catalog = catalog.map(|(_, catalog)| catalog).unwrap_or_default();
        Ok(Some(Box::new(Self {
            file,
            path: path.clone(),
            manifest,
            catalog,
            placement: placement.clone(),
        })))
    }

    fn environment(&self) -> &str {
        self.placement.environment.as_deref().unwrap_or(PRODUCTION)
    }

    /// How each model's URN begins, in any environment.
    fn model_prefixes(&self) -> Result<Vec<String>, ImportError> {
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
        node.relation().map(|parts| self.urn(&parts, environment)).transpose()
    }

    /// The view of a model's latest version.
    fn pointer(&self, node: &Node) -> Result<Option<Urn>, ImportError> {
        let Some((mut parts, name)) = node.relation().zip(node.pointer()) else { return Ok(None) };
        parts.pop();
        parts.push(name);
        self.urn(&parts, self.environment()).map(Some)
    }

    fn urn(&self, parts: &[&str], environment: &str) -> Result<Urn, ImportError> {
        let platform = match self.manifest.metadata.adapter_type.as_deref() {
            Some("sqlserver" | "synapse" | "fabric") => "mssql",
            Some("spark") => "hive",
            Some(adapter) => adapter,
            None => "dbt",
        };

        let urn = Urn::for_dataset(platform, &parts.join(".").to_lowercase(), environment);
        urn.map_err(|cause| ImportError::refused(&self.path, cause))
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
