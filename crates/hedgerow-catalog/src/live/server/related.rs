//! Searches for entities that no aspect at hand names.

use std::collections::HashMap;

use hedgerow_model::Urn;
use itertools::Itertools;
use serde_json::{Value, json};

use super::search::{
    Branch, Detail, Hit, Page, Search, broader_terms, criterion, present, visible_urn,
};
use super::{Listed, Server, chunked};
use crate::aspects::field_of;
use crate::similar::WORD_MARK;
use crate::source::Listing;

const DATASETS_IN_A_REQUEST: usize = 200;
/// The largest page that every server gives.
const LARGEST_PAGE: usize = 5_000;
/// Hints are costly for a server, and more datasets than these are not one query's tables.
const MOST_WITH_HINTS: usize = 50;
const SHORTLIST: usize = 12;
/// How far above a term its hints reach.
const TERM_LEVELS: usize = 6;

impl Server {
    /// One-way siblings, and labelled column entities whose path the schema may spell otherwise.
    pub(super) fn attached(&self, datasets: &[&Urn]) -> Vec<Listed> {
        chunked(datasets, DATASETS_IN_A_REQUEST, |datasets| {
            let naming = vec![vec![criterion("siblings", "EQUAL", datasets)]];
            let labelled = |label| vec![criterion("parent", "EQUAL", datasets), present(label)];
            let columns = ["tags", "glossaryTerms"].map(labelled).to_vec();
            let is_few = datasets.len() <= MOST_WITH_HINTS;
            let detail = if is_few { Detail::Dependencies } else { Detail::Siblings };
            let pages = self.search_together(&[
                largest_page("DATASET", naming, detail),
                largest_page("SCHEMA_FIELD", columns, Detail::Nothing),
            ])?;
            let mut attached: HashMap<Urn, Vec<&Hit>> = HashMap::new();
            for hit in pages.iter().flat_map(|page| &page.hits) {
                let siblings = hit.detail.pointer("/siblings/siblings").and_then(Value::as_array);
                let siblings = siblings.into_iter().flatten().filter_map(visible_urn);
                for owner in siblings.chain(field_of(&hit.urn).map(|(parent, _)| parent)) {
                    attached.entry(owner).or_default().push(hit);
                }
            }
            let complete = pages.iter().all(|page| page.complete);
            let listing = |dataset: &&Urn| {
                let hits = attached.remove(*dataset).unwrap_or_default();
                let hinting = hits.iter().filter(|hit| is_few && hit.urn.dataset().is_some());
                let hints = hinting.flat_map(|hit| hit.mentions()).collect();
                Listing { urns: hits.iter().map(|hit| hit.urn.clone()).collect(), complete, hints }
            };
            Ok(datasets.iter().map(listing).collect())
        })
    }

    /// The index knows only domains that are set on a dataset itself. This is a shortlist, so a
    /// page that was cut short will do.
    pub(super) fn resembling(&self, features: &[String], within: &[Urn]) -> Listed {
        let words: Vec<&str> =
            features.iter().filter_map(|it| it.strip_prefix(WORD_MARK)).collect();
        let columns = features.iter().filter(|it| !it.starts_with(WORD_MARK)).map(String::as_str);
        let alike = [("id", "CONTAIN", words), ("fieldPaths", "IEQUAL", columns.collect())];
        let search = |(field, condition, values)| {
            let ours = criterion("domains", "DESCENDANTS_INCL", within);
            let branches = vec![vec![ours, criterion(field, condition, values)]];
            let detail = Detail::Dependencies;
            Search { entity_type: "DATASET", branches, count: SHORTLIST, detail }
        };
        let alike =
            alike.into_iter().filter(|(.., values)| !values.is_empty() && !within.is_empty());
        let pages = self.search_all(&Vec::from_iter(alike.map(search)));
        Ok(Listing { complete: true, ..Page::listing(pages.into_iter().try_collect()?) })
    }

    pub(super) fn domains(&self) -> Listed {
        let all = largest_page("DOMAIN", Vec::new(), Detail::Nothing);
        Ok(Page::listing(self.search_together(&[all])?))
    }

    /// What a search that found these entities would have hinted at.
    pub(super) fn hints(&self, urns: &[&Urn]) -> Vec<Listed> {
        let query = format!(
            "query hedgerowHints($urns: [String!]!) {{ entities(urns: $urns) {{ urn {} {} }} }}",
            Detail::Dependencies.selection(),
            broader_terms(TERM_LEVELS, "parentNodes { nodes { urn } }"),
        );
        chunked(urns, DATASETS_IN_A_REQUEST, |urns| {
            let data: Value = self.client.graphql(&query, json!({ "urns": urns }))?;
            let entities = data.get("entities").and_then(Value::as_array).into_iter().flatten();
            let listing = |(urn, detail): (&&Urn, &Value)| {
                let hit = Hit { urn: (*urn).clone(), detail: detail.clone() };
                Listing { hints: Vec::from_iter(hit.mentions()), ..Listing::of(Vec::new()) }
            };
            Ok(urns.iter().zip(entities).map(listing).collect())
        })
    }
}

fn largest_page(entity_type: &'static str, branches: Vec<Branch>, detail: Detail) -> Search {
    Search { entity_type, branches, count: LARGEST_PAGE, detail }
}
