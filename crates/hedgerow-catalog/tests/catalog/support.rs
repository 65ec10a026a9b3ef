use std::path::{Path, PathBuf};

use hedgerow_catalog::{Catalog, ImportError, ImportSummary, LineageRequest, Store};
use hedgerow_model::{
    Asset, Confidence, Intent, Lookup, Position, Resolution, TableName, Target, Touch, Urn,
};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn agency() -> Self {
        let scratch = Self::new();
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/catalog.json");
        scratch.import(None, &[file]).unwrap();
        scratch
    }

    /// Each list of records is a source of its own.
    pub(crate) fn with(sources: &[Vec<Value>]) -> Self {
        let scratch = Self::new();
        for (number, records) in sources.iter().enumerate() {
            let file = scratch.write(&format!("{number}.json"), json!(records).to_string());
            scratch.import(None, &[file]).unwrap();
        }
        scratch
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().join("state/catalog.db")
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn import(
        &self,
        name: Option<&str>,
        files: &[PathBuf],
    ) -> Result<ImportSummary, ImportError> {
        Store::open(self.path())?.import(name, files, &mut |_| {})
    }

    pub(crate) fn catalog(&self) -> Catalog {
        Catalog::embedded(&self.path())
    }

    pub(crate) fn asset(&self, name: &str) -> Asset {
        match self.catalog().show(name) {
            Lookup::Found(asset) => asset,
            other => panic!("{name}: {other:?}"),
        }
    }

    pub(crate) fn resolve(&self, target: Target, intent: Intent, critical: &[Urn]) -> Resolution {
        let lineage = LineageRequest { critical, wanted: &|touch| touch.intent.changes() };
        self.catalog().evidence(&[touch(target, intent)], &lineage).resolutions.remove(0)
    }

    /// Candidates apart by ` | `, each asset as `name ENV domains`, with `~` if it is inferred.
    pub(crate) fn reading(&self, target: Target, intent: Intent) -> String {
        let resolution = self.resolve(target, intent, &[]);
        assert_eq!(resolution.doubt, None);
        let describe = |asset: &Asset| {
            let name = if asset.is_inferred() { "~" } else { &asset.name };
            let domains: Vec<&str> = asset.domains.iter().map(|domain| domain.urn.id()).collect();
            format!("{name} {} {}", asset.environment.as_deref().unwrap_or("-"), domains.join("+"))
        };
        let mut candidates: Vec<String> = (resolution.lookup.answers().unwrap().iter())
            .map(|candidate| candidate.assets.iter().map(describe).collect::<Vec<_>>().join(", "))
            .collect();
        candidates.sort();
        candidates.join(" | ")
    }
}

pub(crate) fn touch(target: Target, intent: Intent) -> Touch {
    Touch {
        raw: target.to_string(),
        target,
        intent,
        executes: true,
        confidence: Confidence::Exact,
        extractor: "sql".into(),
        position: Position::default(),
        connection: None,
    }
}

pub(crate) fn table(name: &str) -> Target {
    Target::Table(TableName::dotted(name))
}

pub(crate) fn urn(text: &str) -> Urn {
    Urn::parse(text).unwrap()
}

pub(crate) fn dataset(name: &str) -> String {
    on("snowflake", name)
}

pub(crate) fn on(platform: &str, name: &str) -> String {
    Urn::for_dataset(platform, name, "PROD").unwrap().to_string()
}

pub(crate) fn change(kind: &str, urn: &str, aspect: &str, value: Value) -> Value {
    json!({"entityUrn": urn, "changeType": kind, "aspectName": aspect, "aspect": {"json": value}})
}

pub(crate) fn upsert(urn: &str, aspect: &str, value: Value) -> Value {
    change("UPSERT", urn, aspect, value)
}

pub(crate) fn in_domain(urn: &str, domain: &str) -> Value {
    upsert(urn, "domains", json!({"domains": [format!("urn:li:domain:{domain}")]}))
}

pub(crate) fn in_container(urn: &str, container: &str) -> Value {
    upsert(urn, "container", json!({"container": format!("urn:li:container:{container}")}))
}

pub(crate) fn sibling(urn: &str, other: &str) -> Value {
    upsert(urn, "siblings", json!({"siblings": [other], "primary": false}))
}

pub(crate) fn tags(names: &[&str]) -> Value {
    json!({"tags": Vec::from_iter(names.iter().map(|name| json!({"tag": format!("urn:li:tag:{name}")})))})
}

pub(crate) fn tag_names(asset: &Asset) -> Vec<&str> {
    asset.all_tags().map(|label| label.urn.id()).collect()
}
