//! A few datasets that show every way in which a namespace's members are placed.
//!
//! A small namespace is listed whole. In a large one, each further search asks only for datasets
//! unlike those seen so far, so the cost follows the number of placements and not of tables.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_model::Urn;
use serde_json::{Value, json};

use super::Server;
use super::search::{Branch, Hit, Page, Search, criterion, present, visible_urn};
use crate::live::question::Fault;

pub(super) const FIRST_PAGE: usize = 50;
const LATER_PAGE: usize = 200;
const MOST_LATER_PAGES: usize = 3;

pub(super) struct Sample<'a> {
    pub search: &'a Search,
    pub page: &'a mut Result<Page, Fault>,
}

/// How the datasets seen so far in one environment are placed.
#[derive(Default)]
struct Seen {
    domains: BTreeSet<Urn>,
    /// Of those without a domain.
    containers: BTreeSet<Urn>,
    has_neither: bool,
}

impl Server {
    pub(super) fn complete_samples(&self, mut samples: Vec<Sample<'_>>) {
        for _ in 0..MOST_LATER_PAGES {
            samples.retain(|it| it.page.as_ref().is_ok_and(|page| !page.complete));
            let rests =
                samples.iter().filter_map(|it| Some(rest(it.search, it.page.as_ref().ok()?)));
            let found = self.search_all(&Vec::from_iter(rests));
            for (sample, more) in samples.iter_mut().zip(found) {
                match (sample.page.as_mut(), more) {
                    (Ok(page), Ok(more)) => {
                        let mut seen = BTreeSet::new();
                        page.complete = more.complete;
                        page.hits.extend(more.hits);
                        page.hits.retain(|hit| seen.insert(placement(hit)));
                    }
                    (_, failed) => *sample.page = failed,
                }
            }
        }
    }
}

/// The same search, without the datasets that are placed as one of these is.
fn rest(search: &Search, page: &Page) -> Search {
    let mut environments: BTreeMap<&str, Seen> = BTreeMap::new();
    for hit in &page.hits {
        let Some(key) = hit.urn.dataset() else { continue };
        let seen = environments.entry(key.environment).or_default();
        let at = |pointer| hit.detail.pointer(pointer).and_then(visible_urn);
        match (at("/domain/domain"), at("/parentContainers/containers/0")) {
            (Some(domain), _) => drop(seen.domains.insert(domain)),
            (None, Some(container)) => drop(seen.containers.insert(container)),
            (None, None) => seen.has_neither = true,
        }
    }
    let mut unlike: Vec<Branch> = vec![Vec::from_iter(none_of("origin", environments.keys()))];
    for (environment, seen) in &environments {
        let here = || criterion("origin", "EQUAL", [environment]);
        let placed = [here(), present("domains")].into_iter();
        unlike.push(placed.chain(none_of("domains", &seen.domains)).collect());
        let unplaced = [here(), not(present("domains"))].into_iter();
        let contained = unplaced.chain(seen.has_neither.then(|| present("container")));
        unlike.push(contained.chain(none_of("container", &seen.containers)).collect());
    }
    let narrowed = |branch| unlike.iter().map(move |more| [branch, more].map(Vec::clone).concat());
    let branches = search.branches.iter().flat_map(narrowed).collect();
    Search { branches, count: LATER_PAGE, ..*search }
}

fn none_of(field: &str, values: impl IntoIterator<Item = impl ToString>) -> Option<Value> {
    let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
    (!values.is_empty()).then(|| not(criterion(field, "EQUAL", values)))
}

fn not(mut criterion: Value) -> Value {
    criterion.as_object_mut().map(|fields| fields.insert("negated".to_owned(), json!(true)));
    criterion
}

/// All that can make two hits place a new name differently.
fn placement(hit: &Hit) -> (Vec<String>, BTreeSet<Urn>) {
    let mut above = hit.mentions();
    above.retain(|urn| urn.dataset().is_none());
    let key = hit.urn.dataset().map(|key| {
        let outermost = key.name.split(['.', '/']).next().unwrap_or(key.name);
        [key.platform, key.environment, outermost].map(str::to_owned).to_vec()
    });
    (key.unwrap_or_default(), above)
}
