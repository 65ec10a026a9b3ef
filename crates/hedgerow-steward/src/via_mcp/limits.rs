//! What the route cannot see or guarantee, in the words that people are shown.

use crate::Kind;

pub(crate) const LIMITS: &[&str] = &[
    "Siblings and containers are not shown, so what a dataset inherits from them looks like a gap, \
     and a PII candidate that only an upstream's sibling would reveal is missed.",
    "Column labels come as display names, which are matched to URNs by name. A label with no \
     name, one on a schemaField entity, and what a term is a kind of are not shown.",
    "Datasets and lineage come from the search index, which can lag. An entity that is read by URN \
     does not say whether it is soft-deleted.",
    "Only a dataset's first domain is shown, descriptions come without their HTML, and a column's \
     edited labels look absent when they equal its ingested ones.",
    "No write is conditional. The value is read again just before, but a change made between that \
     read and the write can be lost.",
];

/// Other words for evidence that would otherwise claim more than the route can see.
pub(crate) fn qualified(kind: Kind, evidence: &str, is_of_a_column: bool) -> Option<String> {
    let unseen = kind.detector().unseen_via_mcp?;
    let seen = match evidence.split_once(" on it") {
        Some((lack, _)) if !is_of_a_column => format!("{lack} on it."),
        _ => evidence.to_owned(),
    };
    Some(format!("{seen} The MCP route cannot see {unseen}."))
}
