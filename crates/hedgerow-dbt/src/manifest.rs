//! The parts of dbt's `manifest.json` (schema v7 and later) and `catalog.json` that say which
//! relations exist, who answers for them and what feeds what. Macros and SQL are skipped.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// The schema of dbt 1.3. Any later one is read if it has what is needed.
const OLDEST_MANIFEST: u32 = 7;

/// Why an artifact could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ArtifactError {
    #[error("not a valid dbt {kind}: {source}")]
    Malformed { kind: &'static str, source: serde_json::Error },
    #[error("{id} is not as dbt writes it: {source}")]
    Node { id: String, source: serde_json::Error },
    #[error("its schema is {found:?}, but hedgerow reads dbt {kind} v{oldest} and later")]
    Schema { kind: &'static str, found: String, oldest: u32 },
}

/// A `manifest.json`. Every map is keyed by dbt's unique id, such as `model.shop.orders`.
#[derive(Debug, Default, Deserialize)]
pub struct Manifest {
    pub metadata: Metadata,
    pub nodes: BTreeMap<String, Node>,
    #[serde(default, with = "OrDefault")]
    pub sources: BTreeMap<String, Node>,
    #[serde(default, with = "OrDefault")]
    pub exposures: BTreeMap<String, Exposure>,
    #[serde(default, with = "OrDefault")]
    pub groups: BTreeMap<String, Group>,
}

impl Manifest {
    pub fn parse(json: &str) -> Result<Self, ArtifactError> {
        #[derive(Deserialize)]
        struct Unparsed<'a> {
            #[serde(borrow)]
            nodes: BTreeMap<String, &'a RawValue>,
            #[serde(borrow, default)]
            sources: BTreeMap<String, &'a RawValue>,
        }
        // A manifest is one line, so a position in it helps nobody.
        let faulty_node = || {
            let json = finite(json);
            let Unparsed { nodes, sources } = serde_json::from_str(&json).ok()?;
            let fault = |(id, node): (String, &RawValue)| {
                Some(ArtifactError::Node {
                    id,
                    source: serde_json::from_str::<Node>(node.get()).err()?,
                })
            };
            nodes.into_iter().chain(sources).find_map(fault)
        };
        parse(json, "manifest", OLDEST_MANIFEST, |it: &Self| &it.metadata)
            .map_err(|error| faulty_node().unwrap_or(error))
    }

    /// The node or source with this unique id.
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.get(id).or_else(|| self.sources.get(id))
    }
}

/// What every artifact says about itself.
#[derive(Debug, Default, Deserialize)]
pub struct Metadata {
    /// A URL that ends like `dbt/manifest/v12.json`.
    pub dbt_schema_version: String,
    /// Absent before schema v10.
    pub project_name: Option<String>,
    pub adapter_type: Option<String>,
}

impl Metadata {
    /// The kind of artifact and its version: `("manifest", 12)`.
    pub fn schema(&self) -> Option<(&str, u32)> {
        let (rest, file) = self.dbt_schema_version.rsplit_once('/')?;
        let version = file.strip_prefix('v')?.strip_suffix(".json")?;
        Some((rest.rsplit('/').next()?, version.parse().ok()?))
    }
}

/// A model, seed, snapshot, test or source.
#[derive(Debug, Default, Deserialize)]
pub struct Node {
    /// `model`, `seed`, `snapshot`, `source`, `test`, `analysis` or `operation`.
    pub resource_type: String,
    pub name: String,
    #[serde(default, with = "OrDefault")]
    pub package_name: String,
    pub database: Option<String>,
    pub schema: Option<String>,
    pub alias: Option<String>,
    /// A source's table.
    pub identifier: Option<String>,
    #[serde(default, with = "OrDefault")]
    pub description: String,
    #[serde(default, with = "OrDefault")]
    pub config: Config,
    #[serde(default, with = "OrDefault")]
    pub depends_on: DependsOn,
    #[serde(default, with = "OrDefault")]
    pub columns: BTreeMap<String, Column>,
    #[serde(default, with = "OrDefault")]
    pub meta: Map<String, Value>,
    /// The `meta` of the source that a table belongs to.
    #[serde(default, with = "OrDefault")]
    pub source_meta: Map<String, Value>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub tags: Vec<String>,
    pub group: Option<String>,
    /// A number or a string.
    pub version: Option<Value>,
    pub latest_version: Option<Value>,
    pub deprecation_date: Option<String>,
}

impl Node {
    pub fn is_source(&self) -> bool {
        self.resource_type == "source"
    }

    /// The name of the view that dbt may build of it, if it is a model's latest version.
    pub fn pointer(&self) -> Option<&str> {
        let spelt =
            |version: &Option<Value>| version.as_ref().map(|it| it.to_string().replace('"', ""));
        let is_latest =
            self.version.is_some() && spelt(&self.version) == spelt(&self.latest_version);
        pointer_name(self.config.latest_version_pointer.as_ref(), &self.name).filter(|_| is_latest)
    }

    /// Whether dbt inlines it into the models that use it.
    pub fn is_ephemeral(&self) -> bool {
        self.config.materialized.as_deref() == Some("ephemeral")
    }

    /// Its database, schema and table, unquoted and without the parts that the adapter lacks.
    /// `None` for what is not in the warehouse, such as a test or an ephemeral model.
    pub fn relation(&self) -> Option<Vec<&str>> {
        let kinds = ["model", "seed", "snapshot", "source"];
        if self.is_ephemeral() || !kinds.contains(&self.resource_type.as_str()) {
            return None;
        }
        let table = self.identifier.as_ref().or(self.alias.as_ref());
        let table = table.unwrap_or(&self.name);
        let parts = [self.database.as_ref(), self.schema.as_ref(), Some(table)];
        let parts = parts.into_iter().flatten();
        let parts = parts.map(|part| part.trim_matches(['"', '`', '[', ']']));
        Some(parts.filter(|part| !part.is_empty()).collect())
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct Config {
    pub materialized: Option<String>,
    /// A snapshot's schema, which dbt does not join to the target's.
    pub target_schema: Option<String>,
    pub latest_version_pointer: Option<Value>,
    pub group: Option<String>,
    #[serde(default, with = "OrDefault")]
    pub meta: Map<String, Value>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub tags: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
pub struct DependsOn {
    #[serde(default, with = "OrDefault")]
    pub nodes: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Column {
    pub name: String,
    #[serde(default, deserialize_with = "one_or_many")]
    pub policy_tags: Vec<String>,
    pub data_type: Option<String>,
    #[serde(default, with = "OrDefault")]
    pub description: String,
    #[serde(default, with = "OrDefault")]
    pub meta: Map<String, Value>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub tags: Vec<String>,
    #[serde(default, with = "OrDefault")]
    pub config: Config,
}

/// A dashboard, notebook or application that depends on the project.
#[derive(Debug, Default, Deserialize)]
pub struct Exposure {
    pub name: String,
    pub label: Option<String>,
    #[serde(default, with = "OrDefault")]
    pub description: String,
    #[serde(default, with = "OrDefault")]
    pub owner: Owner,
    #[serde(default, with = "OrDefault")]
    pub depends_on: DependsOn,
    #[serde(default, with = "OrDefault")]
    pub config: Config,
    #[serde(default, with = "OrDefault")]
    pub meta: Map<String, Value>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub tags: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Group {
    pub name: String,
    #[serde(default, with = "OrDefault")]
    pub owner: Owner,
}

#[derive(Debug, Default, Deserialize)]
pub struct Owner {
    pub name: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub email: Vec<String>,
}

/// A `catalog.json`: what the warehouse reported, by the manifest's unique ids.
#[derive(Debug, Default, Deserialize)]
pub struct Catalog {
    pub metadata: Metadata,
    pub nodes: BTreeMap<String, CatalogTable>,
    #[serde(default, with = "OrDefault")]
    pub sources: BTreeMap<String, CatalogTable>,
}

impl Catalog {
    pub fn parse(json: &str) -> Result<Self, ArtifactError> {
        parse(json, "catalog", 1, |it: &Self| &it.metadata)
    }

    pub fn table(&self, id: &str) -> Option<&CatalogTable> {
        self.nodes.get(id).or_else(|| self.sources.get(id))
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct CatalogTable {
    pub columns: BTreeMap<String, CatalogColumn>,
}

#[derive(Debug, Default, Deserialize)]
pub struct CatalogColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: String,
    pub index: u64,
    pub comment: Option<String>,
}

fn parse<T: for<'de> Deserialize<'de>>(
    json: &str,
    kind: &'static str,
    oldest: u32,
    metadata: fn(&T) -> &Metadata,
) -> Result<T, ArtifactError> {
    let artifact = serde_json::from_str(&finite(json))
        .map_err(|source| ArtifactError::Malformed { kind, source })?;
    let metadata = metadata(&artifact);
    match metadata.schema() {
        Some((found, version)) if found == kind && version >= oldest => Ok(artifact),
        _ => {
            Err(ArtifactError::Schema { kind, found: metadata.dbt_schema_version.clone(), oldest })
        }
    }
}

/// dbt writes `null` for many fields that it has no value for.
type OrDefault = serde_with::As<serde_with::DefaultOnNull>;

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a string or a list of strings")]
    enum Strings {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Option::deserialize(deserializer)? {
        Some(Strings::One(one)) => vec![one],
        Some(Strings::Many(many)) => many,
        None => Vec::new(),
    })
}

/// Unless a model turns its view off, a flag of the project may have turned it on.
pub(crate) fn pointer_name<'a>(setting: Option<&'a Value>, model: &'a str) -> Option<&'a str> {
    let is_off = setting.is_some_and(|it| it.get("enabled").unwrap_or(it) == false);
    (!is_off).then(|| setting.and_then(|it| it.get("alias")?.as_str()).unwrap_or(model))
}

/// With `null` for each `NaN` and `Infinity`, which Python writes and JSON lacks.
pub fn finite(json: &str) -> Cow<'_, str> {
    const WORDS: [&str; 3] = ["-Infinity", "Infinity", "NaN"];
    if !WORDS.iter().any(|it| json.contains(it)) {
        return json.into();
    }
    let mut is_inside = false;
    let piece = |piece: &str| {
        let was_inside = is_inside;
        let is_escaped = piece.chars().rev().skip(1).take_while(|c| *c == '\\').count() % 2 == 1;
        is_inside ^= !is_escaped;
        WORDS
            .iter()
            .filter(|_| !was_inside)
            .fold(piece.to_owned(), |piece, word| piece.replace(word, "null"))
    };
    json.split_inclusive('"').map(piece).collect()
}
