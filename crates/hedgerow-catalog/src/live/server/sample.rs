//! A few datasets that show every way in which a namespace's members are placed.
//!
//! A small namespace is listed whole. In a large one, each further search asks only for datasets
//! unlike those seen so far, so the cost follows the number of placements and not of tables.
//! The first page's facets name most placements, so that one more round finds a dataset for each.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_model::Urn;
use serde_json::{Value, json};

use super::Server;
use super::search::{Branch, Detail, Hit, Page, Search, criterion, present, visible_urn};
use crate::live::question::Fault;

pub(super) const FIRST_PAGE: usize = 50;
const LATER_PAGE: usize = 200;
const MOST_LATER_PAGES: usize = 3;
const MOST_PROBES: usize = 120;

pub(super) struct Sample<'a> {
    search: &'a Search,
    page: &'a mut Result<Page, Fault>,
    environments: BTreeMap<String, Seen>,
    /// A hit shows only its first domain, so one that a probe found is never taken for a repeat.
    probed: BTreeSet<Urn>,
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
            if samples.is_empty() {
                return;
            }

            let searches: Vec<Vec<Search>> =
                samples.iter_mut().map(Sample::next_searches).collect();
            for (sample, pages) in samples.iter_mut().zip(self.search_in_groups(&searches)) {
                sample.add(pages.into_iter().collect());
            }
        }
    }
}

impl<'a> Sample<'a> {
    pub(super) fn new(search: &'a Search, page: &'a mut Result<Page, Fault>) -> Self {
        Self { search, page, environments: BTreeMap::new(), probed: BTreeSet::new() }
    }

    /// A search for one dataset of each placement that the facets name, and last one for the rest.
    fn next_searches(&mut self) -> Vec<Search> {
        let Ok(page) = self.page.as_mut() else { return Vec::new() };
        let mut probes = if self.environments.is_empty() { of_each_origin() } else { Vec::new() };
        for hit in &page.hits {
            let Some(key) = hit.urn.dataset() else { continue };
            let seen = self.environments.entry(key.environment.to_owned()).or_default();
            let at = |pointer| hit.detail.pointer(pointer).and_then(visible_urn);
            match (at("/domain/domain"), at("/parentContainers/containers/0")) {
                (Some(domain), _) => drop(seen.domains.insert(domain)),
                (None, Some(container)) => drop(seen.containers.insert(container)),
                (None, None) => seen.has_neither = true,
            }
        }
        let mut facets = std::mem::take(&mut page.facets);
        // One more page shows every container of a smaller namespace, but not a second domain.
        facets.retain(|it| it.field != "container" || page.total > LATER_PAGE);
        let values = |field: &'static str| {
            let buckets =
                facets.iter().filter(move |it| it.field == field).flat_map(|it| &it.aggregations);
            buckets.map(|bucket| bucket.value.as_str())
        };
        for environment in values("origin") {
            let seen = self.environments.entry(environment.to_owned()).or_default();
            for (field, seen) in
                [("domains", &mut seen.domains), ("container", &mut seen.containers)]
            {
                let urns = values(field).filter_map(|value| Urn::parse(value).ok());
                let unseen = urns.filter(|urn| seen.insert(urn.clone()));
                for urn in unseen.take(MOST_PROBES - probes.len()) {
                    let alike = [
                        criterion("origin", "EQUAL", [environment]),
                        criterion(field, "EQUAL", [urn]),
                    ];
                    let unplaced = (field == "container").then(|| not(present("domains")));
                    probes.push(alike.into_iter().chain(unplaced).collect());
                }
            }
        }
        let probes = probes.into_iter().map(|probe| self.narrowed(&[probe], 1));
        probes.chain([self.narrowed(&self.unlike(), LATER_PAGE)]).collect()
    }

    /// The datasets that are placed as none of those seen or probed for is.
    fn unlike(&self) -> Vec<Branch> {
        let mut unlike: Vec<Branch> =
            vec![Vec::from_iter(none_of("origin", self.environments.keys()))];
        for (environment, seen) in &self.environments {
            let here = || criterion("origin", "EQUAL", [environment]);
            let placed = [here(), present("domains")].into_iter();
            unlike.push(placed.chain(none_of("domains", &seen.domains)).collect());
            let unplaced = [here(), not(present("domains"))].into_iter();
            let contained = unplaced.chain(seen.has_neither.then(|| present("container")));
            unlike.push(contained.chain(none_of("container", &seen.containers)).collect());
        }
        unlike
    }

    fn narrowed(&self, to: &[Branch], count: usize) -> Search {
        let narrowed = |branch| to.iter().map(move |more| [branch, more].map(Vec::clone).concat());
        let branches = self.search.branches.iter().flat_map(narrowed).collect();
        Search { branches, count, detail: Detail::Placement, ..*self.search }
    }

    /// Takes the pages that [`Self::next_searches`] led to.
    fn add(&mut self, pages: Result<Vec<Page>, Fault>) {
        let is_hidden = |probe: &Page| probe.hits.is_empty() && !probe.complete;
        match (self.page.as_mut(), pages) {
            (_, Err(fault)) => *self.page = Err(fault),
            (_, Ok(more)) if more.iter().rev().skip(1).any(is_hidden) => {
                *self.page = Err(Fault::local("the server hides some of a namespace's datasets"));
            }
            (Ok(page), Ok(more)) => {
                let mut seen = BTreeSet::new();
                page.complete = more.last().is_some_and(|rest| rest.complete);
                let probes = more.iter().rev().skip(1).flat_map(|it| &it.hits);
                self.probed.extend(probes.map(|hit| hit.urn.clone()));
                page.hits.extend(more.into_iter().flat_map(|it| it.hits));
                page.hits
                    .retain(|hit| seen.insert(placement(hit)) || self.probed.contains(&hit.urn));
            }
            (Err(_), Ok(_)) => {}
        }
    }
}

/// A dataset from dbt and one from a listing may be placed alike, and yet show more or less.
fn of_each_origin() -> Vec<Branch> {
    let on_dbt = || criterion("platform", "EQUAL", ["urn:li:dataPlatform:dbt"]);
    vec![vec![on_dbt()], vec![not(on_dbt()), present("container")]]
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
