//! What a catalog knows about one thing, after overlays, siblings and containers are applied.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Lookup, Urn};

/// The effective facts of a dataset, dashboard, domain or other entity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Asset {
    /// For an inferred asset, the neighbour that it takes its client and environment from.
    pub urn: Urn,
    /// For a dataset, the whole name in its URN. For an inferred asset, the completed name.
    pub name: String,
    pub basis: Basis,
    /// As the catalog has it, before the policy's corrections.
    pub environment: Option<String>,
    /// Empty if neither it, a sibling nor a container has one.
    pub domains: Vec<Domain>,
    pub owners: Vec<Urn>,
    pub description: Option<String>,
    /// On the asset or a sibling, and not on a column.
    pub tags: Vec<Label>,
    pub terms: Vec<Label>,
    /// Its own columns and its siblings'. Clones share them.
    pub columns: Arc<Vec<Column>>,
    pub deprecation: Option<Deprecation>,
    /// Soft-deleted.
    pub removed: bool,
    pub siblings: Vec<Urn>,
    /// A shortest path to each critical asset within two hops. `None` if nobody asked.
    #[serde(skip)]
    pub critical_paths: Option<Lookup<Vec<LineagePath>>>,
}

/// How much of an [`Asset`] is really known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Catalogued,
    /// Neither it nor a sibling has properties or a schema, so a missing tag proves nothing.
    Stub,
    /// Not catalogued. Its connection or its folder shows whose it is.
    Placed,
    /// Not catalogued. Only its domains and environment are known, from what shares its namespace.
    Inferred {
        namespace: String,
        /// Only a dbt project knows the namespace, and it builds nothing there. That can stop a
        /// call, but it shows neither that the asset is ours nor that it is in development.
        is_guess: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Domain {
    pub urn: Urn,
    pub name: String,
    /// Nearest first.
    pub ancestors: Vec<Urn>,
}

/// A tag or a glossary term.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Label {
    pub urn: Urn,
    /// Every term that this one is a kind of, however indirectly.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub is_a: Vec<Urn>,
    /// What the catalog calls it and those terms, each after the glossary nodes above it, with dots
    /// between. An id may be random, or older than the name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub names: BTreeMap<Urn, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Column {
    /// The plain dotted path, in the schema's own letter case.
    pub name: String,
    pub data_type: Option<String>,
    pub description: Option<String>,
    pub tags: Vec<Label>,
    pub terms: Vec<Label>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Deprecation {
    pub note: Option<String>,
    pub replacement: Option<Urn>,
}

/// From an asset downstream to a critical one, both included.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineagePath(pub Vec<LineageStep>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineageStep {
    pub urn: Urn,
    pub name: String,
}

impl Asset {
    /// A catalogued asset of which only the URN is known so far.
    pub fn new(urn: Urn) -> Self {
        Self {
            name: urn.short_name().to_owned(),
            basis: Basis::Catalogued,
            environment: urn.dataset().map(|key| key.environment.to_owned()),
            domains: Vec::new(),
            owners: Vec::new(),
            description: None,
            tags: Vec::new(),
            terms: Vec::new(),
            columns: Arc::default(),
            deprecation: None,
            removed: false,
            siblings: Vec::new(),
            critical_paths: None,
            urn,
        }
    }

    pub fn is_inferred(&self) -> bool {
        matches!(self.basis, Basis::Inferred { .. } | Basis::Placed)
    }

    pub fn is_guess(&self) -> bool {
        matches!(self.basis, Basis::Inferred { is_guess: true, .. })
    }

    /// What its client and environment are inferred from, to follow the word "from".
    pub fn inferred_from(&self) -> Option<String> {
        let Basis::Inferred { namespace, is_guess } = &self.basis else { return None };
        Some(match is_guess {
            true => format!("a dbt project, which knows only a part of {namespace}"),
            false => format!("what the catalog has in {namespace}"),
        })
    }

    /// Tags on the asset and on its columns.
    pub fn all_tags(&self) -> impl Iterator<Item = &Label> {
        self.tags.iter().chain(self.columns.iter().flat_map(|column| &column.tags))
    }

    /// Terms on the asset and on its columns.
    pub fn all_terms(&self) -> impl Iterator<Item = &Label> {
        self.terms.iter().chain(self.columns.iter().flat_map(|column| &column.terms))
    }
}

impl Domain {
    /// This domain, then each one above it.
    pub fn chain(&self) -> impl Iterator<Item = &Urn> {
        std::iter::once(&self.urn).chain(&self.ancestors)
    }
}

impl Label {
    /// This label, then everything that it is a kind of.
    pub fn meanings(&self) -> impl Iterator<Item = &Urn> {
        std::iter::once(&self.urn).chain(&self.is_a)
    }

    /// What to call one of its meanings.
    pub fn name_of<'a>(&'a self, meaning: &'a Urn) -> &'a str {
        self.names.get(meaning).map_or(meaning.short_name(), String::as_str)
    }

    /// The nearest of its meanings of which `says` has an answer, by name or else by id.
    pub fn first_answer<T>(&self, says: impl Fn(&str) -> Option<T>) -> Option<(&Urn, T)> {
        self.meanings().find_map(|urn| {
            let by_name = self.names.get(urn).and_then(|name| says(name));
            Some((urn, by_name.or_else(|| says(urn.id()))?))
        })
    }
}

impl From<Urn> for Label {
    fn from(urn: Urn) -> Self {
        Self { urn, is_a: Vec::new(), names: BTreeMap::new() }
    }
}

impl std::fmt::Display for LineagePath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (index, step) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { " -> " })?;
            match step.urn.entity_type() {
                "dataset" => f.write_str(&step.name)?,
                kind => write!(f, "{kind} {}", step.name)?,
            }
        }
        Ok(())
    }
}
