//! Datasets inside a boundary, by the words of their names, columns and descriptions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hedgerow_model::{Asset, Inventory, InventoryItem, LookupError, Provider, Urn};

use super::Catalog;
use crate::facts::Facts;
use crate::graph::Graph;
use crate::similar::{features, is_inside};

impl Catalog {
    /// At most `limit` datasets in or beneath these domains that have a word of the query, best
    /// first.
    ///
    /// The index knows only table names and whole column names, so every dataset is read when it
    /// offers too little: fewer than `limit` on disk, and none on a server, where that costs more.
    pub fn search(
        &self,
        query: &str,
        within: &[Urn],
        limit: usize,
    ) -> Result<Vec<Asset>, LookupError> {
        let mut best =
            Best { wanted: words(query).collect(), within, limit, kept: BTreeMap::new() };
        if best.wanted.is_empty() {
            return Err(LookupError::new("the query has no word to search for"));
        }
        self.shortlisted(query, within)?.into_iter().for_each(|asset| best.offer(asset));
        let enough = if self.provider() == Provider::Live { 1 } else { limit };
        if best.with_every_word() < enough {
            self.offer_all(&mut best)?;
        }
        Ok(best.kept.into_values().collect())
    }

    fn shortlisted(&self, query: &str, within: &[Urn]) -> Result<Vec<Asset>, LookupError> {
        let wanted: Vec<String> = features(query, query.split_whitespace()).collect();
        self.with_source(|source| {
            let urns = source.resembling(&wanted, within)?;
            let graph = Graph::of(source, &urns);
            let mut facts = Facts::new(&graph);
            let assets = (urns.iter().map(|urn| facts.assets(urn)))
                .filter(|placements| placements.iter().all(|it| is_inside(it, within)))
                .filter_map(|placements| placements.into_iter().next())
                .collect();
            facts.doubt.map_or(Ok(assets), Err)
        })
    }

    fn offer_all(&self, best: &mut Best<'_>) -> Result<(), LookupError> {
        let (mut is_empty, mut failure) = (true, None);
        self.survey(&mut |item| match item {
            InventoryItem::Dataset(dataset) => {
                is_empty = false;
                best.offer(dataset.asset);
            }
            InventoryItem::Unknown(unknown) => {
                // A dataset that could not be read may be another client's, and the cause may name it.
                failure.get_or_insert_with(|| match unknown.urn {
                    Some(_) => "a dataset could not be read".to_owned(),
                    None => format!("{} could not be read: {}", unknown.what, unknown.cause),
                });
            }
            _ => {}
        });
        let failure = failure.or_else(|| is_empty.then(|| "the catalog holds no datasets".into()));
        failure.map_or(Ok(()), |cause| Err(LookupError::new(cause)))
    }
}

/// How many words it has, whether it is deprecated, how telling their places are, and how many
/// words of its own name were not asked for.
type Rank = (Reverse<usize>, bool, Reverse<usize>, usize, Urn);

struct Best<'a> {
    wanted: BTreeSet<String>,
    within: &'a [Urn],
    limit: usize,
    kept: BTreeMap<Rank, Asset>,
}

impl Best<'_> {
    fn offer(&mut self, asset: Asset) {
        if asset.removed || !is_inside(&asset, self.within) {
            return;
        }
        let table = asset.name.rsplit(['.', '/']).next().unwrap_or_default();
        let places = [(4, table), (2, asset.name.as_str())]
            .into_iter()
            .chain(asset.columns.iter().map(|column| (2, column.name.as_str())))
            .chain(asset.description.as_deref().map(|text| (1, text)));
        let mut weights: BTreeMap<String, usize> = BTreeMap::new();
        for (weight, text) in places {
            for word in words(text).filter(|word| self.wanted.contains(word)) {
                weights.entry(word).or_insert(weight);
            }
        }
        if weights.is_empty() {
            return;
        }
        let (count, weight) = (Reverse(weights.len()), Reverse(weights.values().sum()));
        let unasked = words(table).filter(|word| !self.wanted.contains(word)).count();
        let rank = (count, asset.deprecation.is_some(), weight, unasked, asset.urn.clone());
        self.kept.insert(rank, asset);
        if self.kept.len() > self.limit {
            self.kept.pop_last();
        }
    }

    fn with_every_word(&self) -> usize {
        self.kept.keys().filter(|(count, ..)| count.0 == self.wanted.len()).count()
    }
}

/// In lower case, and without the s of a plural.
fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let singular = words.map(|word| word.strip_suffix(['s', 'S']).unwrap_or(word));
    singular.filter(|word| !word.is_empty()).map(str::to_lowercase)
}
