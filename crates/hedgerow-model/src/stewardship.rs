//! What the steward reads from a catalog, and the only changes that it can make to one.

use serde::{Deserialize, Serialize};

use crate::{Asset, Column, Lookup, LookupError, Urn};

/// A dataset that is not soft-deleted, with what only the steward needs to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dataset {
    /// Where sources disagree, its domains are those of them all.
    pub asset: Asset,
    /// The columns of its own schema, with their effective labels. A sibling's are left out.
    pub columns: Vec<Column>,
    /// Nearest first.
    pub containers: Vec<Urn>,
    /// One table-level edge away, and never itself. The far end may have no record.
    pub upstream: Result<Vec<Urn>, LookupError>,
    pub downstream: Result<Vec<Urn>, LookupError>,
    /// On it or a sibling.
    pub has_assertion: Result<bool, LookupError>,
    /// The structured properties that have a value on it or a sibling.
    pub properties: Result<Vec<Urn>, LookupError>,
}

/// Something that could not be read, and so is neither a gap nor clean.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unknown {
    /// `None` for a part of the catalog, such as the rest of a list.
    pub urn: Option<Urn>,
    pub what: String,
    pub cause: String,
}

/// What a pass over a whole catalog comes upon.
#[derive(Clone, Debug)]
pub enum InventoryItem {
    Dataset(Box<Dataset>),
    /// An edge that no dataset reports, such as a chart's to its dashboard.
    Edge {
        from: Urn,
        to: Urn,
    },
    Unknown(Unknown),
    /// So many entities of this type have been fetched, before any can be judged.
    Fetched {
        entity_type: &'static str,
        done: u64,
    },
}

/// A catalog as the steward reads it. No answer comes from a cache.
pub trait Inventory {
    /// Visits every dataset once. Whatever is missed is reported as [`InventoryItem::Unknown`].
    fn survey(&self, visit: &mut dyn FnMut(InventoryItem));

    /// Absent if it is gone or soft-deleted.
    fn dataset(&self, urn: &Urn) -> Lookup<Dataset>;

    /// An entity of any type. Absent if nobody wrote it, or it is soft-deleted.
    fn entity(&self, urn: &Urn) -> Lookup<Asset>;
}

/// The one thing about an entity that a repair changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "field", rename_all = "snake_case")]
pub enum Slot {
    Owners,
    /// The editable one. Ingestion owns the other.
    Description,
    Domains,
    /// In the editable schema. The column is named as in [`Column::name`].
    ColumnTags {
        column: String,
    },
    ColumnTerms {
        column: String,
    },
    /// The tags, or else the terms, of several columns. Each value is `COLUMN: URN`.
    Columns {
        columns: Vec<String>,
        are_terms: bool,
    },
    /// A domain, a tag or a term itself. Its one value is its name, and with none it does not exist.
    Entity,
}

impl Slot {
    /// The slots that this one consists of, each with its share of these values.
    pub fn parts(&self, values: &[String]) -> Vec<(Self, Vec<String>)> {
        let Self::Columns { columns, are_terms } = self else {
            return vec![(self.clone(), values.to_vec())];
        };
        let part = |column: &String| {
            let own = values.iter().filter_map(|it| it.strip_prefix(column)?.strip_prefix(": "));
            let (own, column) = (
                own.filter(|it| it.starts_with("urn:li:")).map(str::to_owned).collect(),
                column.clone(),
            );
            (
                if *are_terms { Self::ColumnTerms { column } } else { Self::ColumnTags { column } },
                own,
            )
        };
        columns.iter().map(part).collect()
    }

    /// This slot's values, from those of each of its parts.
    pub fn gathered(&self, mut of_part: impl FnMut(&Self) -> Vec<String>) -> Vec<String> {
        let Self::Columns { columns, .. } = self else { return of_part(self) };
        let parts = columns.iter().zip(self.parts(&[]));
        parts
            .flat_map(|(column, (part, _))| {
                of_part(&part).into_iter().map(move |it| format!("{column}: {it}"))
            })
            .collect()
    }
}

/// A slot as a fresh read found it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotState {
    /// The URNs that it lists, or its one text. Empty if it has none.
    pub values: Vec<String>,
    /// Changes whenever the aspect that holds the slot does.
    pub version: String,
}
