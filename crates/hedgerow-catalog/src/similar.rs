//! Datasets inside the boundary that could serve in place of one outside it.

use std::collections::BTreeSet;

use hedgerow_model::{Asset, LookupError, Urn};
use itertools::Itertools;

use crate::facts::Facts;
use crate::graph::Graph;
use crate::resolve::distinct;
use crate::source::Source;

const MOST_SUGGESTIONS: usize = 5;
/// On a scale from 0 to 100.
const LEAST_LIKENESS: usize = 20;
/// Marks a feature as a word of a table's name. Any other feature is a column's name.
pub(crate) const WORD_MARK: char = ' ';

/// These say how a table was built, and nothing about what it holds.
const PLAIN_WORDS: [&str; 14] = [
    "dim", "fct", "fact", "stg", "int", "raw", "tbl", "tmp", "old", "new", "legacy", "data",
    "daily", "table",
];
const PLAIN_COLUMNS: [&str; 12] = [
    "id",
    "name",
    "type",
    "status",
    "date",
    "day",
    "value",
    "description",
    "created_at",
    "updated_at",
    "deleted_at",
    "loaded_at",
];

/// At most five of the shortlist that are inside these domains and much like `to`, best first.
pub(crate) fn ranked(
    source: &dyn Source,
    graph: &mut Graph,
    shortlist: &[Urn],
    to: &Asset,
    within: &[Urn],
) -> Result<Vec<Asset>, LookupError> {
    let wanted = features_of(to);
    graph.gather(source, shortlist.iter().cloned());
    let mut facts = Facts::new(graph);
    let entities = distinct(shortlist.iter().collect(), &mut facts);
    facts.doubt.map_or(Ok(()), Err)?;
    let is_usable = |asset: &Asset| {
        let is_same =
            !to.is_inferred() && (asset.urn == to.urn || to.siblings.contains(&asset.urn));
        is_inside(asset, within) && !is_same && !asset.removed && asset.deprecation.is_none()
    };
    // A classified column is usually what the refused table was wanted for.
    let classified = to.columns.iter().filter(|it| !it.tags.is_empty() || !it.terms.is_empty());
    let classified: BTreeSet<String> =
        features("", classified.map(|it| it.name.as_str())).collect();
    let score = |asset: &Asset| {
        let offered = features_of(asset);
        likeness(&wanted, &offered)
            + if offered.is_disjoint(&classified) { 0 } else { LEAST_LIKENESS }
    };
    let ranked = (entities.into_iter())
        .filter(|placements| placements.iter().all(is_usable))
        .filter_map(|placements| placements.into_iter().next())
        .map(|asset| (score(&asset), asset))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .sorted_by_cached_key(|(likeness, asset)| {
            (std::cmp::Reverse(*likeness), asset.environment != to.environment, asset.urn.clone())
        });
    Ok(ranked.take(MOST_SUGGESTIONS).map(|(_, asset)| asset).collect())
}

pub(crate) fn is_inside(asset: &Asset, within: &[Urn]) -> bool {
    !asset.domains.is_empty()
        && asset.domains.iter().all(|domain| domain.chain().any(|urn| within.contains(urn)))
}

/// The telling words of a dataset's last name, and the telling last names of its columns.
pub(crate) fn features<'a>(
    name: &'a str,
    columns: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = String> {
    let last = |path: &'a str| path.rsplit(['.', '/']).next().unwrap_or(path);
    let words = (last(name).split(|c: char| !c.is_alphabetic()).map(str::to_lowercase))
        .filter(|word| word.len() > 2 && !PLAIN_WORDS.contains(&word.as_str()))
        .map(|word| format!("{WORD_MARK}{}", word.strip_suffix('s').unwrap_or(&word)));
    let columns =
        (columns.map(move |column| last(column).trim().to_lowercase())).filter(|column| {
            column.starts_with(char::is_alphabetic) && !PLAIN_COLUMNS.contains(&column.as_str())
        });
    words.chain(columns)
}

pub(crate) fn features_of(asset: &Asset) -> BTreeSet<String> {
    features(&asset.name, asset.columns.iter().map(|column| column.name.as_str())).collect()
}

/// The mean overlap of names and of columns. One shared word or column alone is chance, unless it
/// is the whole name.
fn likeness(a: &BTreeSet<String>, b: &BTreeSet<String>) -> usize {
    let overlap = |words: bool| {
        let of_kind = |feature: &&String| feature.starts_with(WORD_MARK) == words;
        let total = a.iter().chain(b).filter(of_kind).count();
        (200 * a.intersection(b).filter(of_kind).count()).checked_div(total).unwrap_or(0)
    };
    let (names, columns) = (overlap(true), overlap(false));
    if names < 100 && a.intersection(b).count() < 2 { 0 } else { names.midpoint(columns) }
}
