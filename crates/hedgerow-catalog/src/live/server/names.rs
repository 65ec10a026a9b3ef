//! Name queries as filters on `id`, the index field that holds the name in a dataset's URN.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde_json::Value;

use super::sample::Sample;
use super::search::{Branch, Detail, Hit, Page, Search, criterion, present};
use super::{Listed, Server, escaped, parallel};
use crate::names::{Name, Space};
use crate::source::NameQuery;

const MOST_NAMESAKES: usize = 100;
/// More could not be read within a hook's deadline anyway.
const MOST_INSIDE: usize = 500;

/// More tables than this, as in a dbt build, share searches, so that round trips do not grow with them.
const MOST_APART: usize = 50;
/// Each name is two clauses, and the index allows 1,024 by default.
const NAMES_IN_A_SEARCH: usize = 200;
const HITS_FOR_A_NAME: usize = 10;

impl Server {
    pub(super) fn find(&self, queries: &[&NameQuery]) -> Vec<Listed> {
        let names = queries.iter().filter_map(|it| table_name(it)).unique().collect_vec();
        if names.len() <= MOST_APART {
            return self.find_apart(queries);
        }
        let together = self.find_together(&names);
        let found = |query| together.get(table_name(query)?);
        let others = queries.iter().copied().filter(|it| found(it).is_none()).collect_vec();
        let mut apart = self.find_apart(&others).into_iter();
        queries.iter().map_while(|it| found(it).cloned().or_else(|| apart.next())).collect()
    }

    /// Leaves out the names of a page that was cut short, since it does not show which of them lost hits.
    fn find_together<'a>(&self, names: &[&'a str]) -> HashMap<&'a str, Listed> {
        let find = |names: &&[&'a str]| {
            let branches = named(Space::Table, names).map(|it| vec![it]).into();
            let count = names.len() * HITS_FOR_A_NAME;
            let search =
                Search { entity_type: "DATASET", branches, count, detail: Detail::Dependencies };
            let page = match self.search_together(&[search]).map(|mut pages| pages.pop()) {
                Ok(Some(page)) if page.complete => page,
                Ok(_) => return Vec::new(),
                Err(fault) => {
                    return names.iter().map(|name| (*name, Err(fault.clone()))).collect();
                }
            };
            let hits =
                page.hits.iter().filter_map(|hit| Some((Name::of(&hit.urn)?, hit))).collect_vec();
            let by_ending = hits
                .iter()
                .flat_map(|(name, hit)| name.endings().map(move |it| (it, *hit)))
                .into_group_map();
            let listing =
                |name: &str| Hit::listing(by_ending.get(name).into_iter().flatten().copied(), true);
            names.iter().map(|name| (*name, Ok(listing(name)))).collect()
        };
        parallel(&names.chunks(NAMES_IN_A_SEARCH).collect_vec(), find)
            .into_iter()
            .flatten()
            .collect()
    }

    fn find_apart(&self, queries: &[&NameQuery]) -> Vec<Listed> {
        let plans: Vec<Vec<Search>> = queries.iter().map(|query| searches(query)).collect();
        let mut pages = self.search_in_groups(&plans);
        let all = plans.iter().flatten().zip(pages.iter_mut().flatten());
        let samples = all.filter(|(search, _)| matches!(search.detail, Detail::Survey));
        self.complete_samples(samples.map(|(search, page)| Sample::new(search, page)).collect());
        pages.into_iter().map(|pages| Ok(Page::listing(pages.into_iter().try_collect()?))).collect()
    }
}

fn table_name(query: &NameQuery) -> Option<&str> {
    match query {
        NameQuery::Named(Space::Table, name) | NameQuery::Whole(name) => Some(name),
        _ => None,
    }
}

fn searches(query: &NameQuery) -> Vec<Search> {
    let search = |criteria: &[Value], count, detail| {
        let branches: Vec<Branch> = criteria.iter().map(|it| vec![it.clone()]).collect();
        Search { entity_type: "DATASET", branches, count, detail }
    };
    match query {
        NameQuery::Named(space, name) => {
            vec![search(&named(*space, &[name]), MOST_NAMESAKES, Detail::Dependencies)]
        }
        NameQuery::Whole(name) => {
            vec![search(&named(Space::Table, &[name]), MOST_NAMESAKES, Detail::Dependencies)]
        }
        NameQuery::Inside { space, namespace, prefix } => {
            vec![search(&inside(*space, namespace, prefix), MOST_INSIDE, Detail::Nothing)]
        }
        NameQuery::Starting { platform, start } => {
            let is = |name| criterion("platform", "EQUAL", [format!("urn:li:dataPlatform:{name}")]);
            let on_platform = platform.as_ref().map_or_else(|| present("platform"), is);
            let branches = match start.as_str() {
                "" => vec![vec![on_platform]],
                _ => inside(Space::Table, "", start).map(|it| vec![on_platform.clone(), it]).into(),
            };
            vec![Search { branches, ..search(&[], MOST_INSIDE, Detail::Nothing) }]
        }
        // Apart, so that a schema with a database's name cannot stand for that database's tables.
        NameQuery::Sample(space, namespace) => (inside(*space, namespace, "").into_iter())
            .map(|it| search(&[it], super::sample::FIRST_PAGE, Detail::Survey))
            .collect(),
    }
}

/// A catalogued path may begin or end with a slash.
fn named(space: Space, names: &[&str]) -> [Value; 2] {
    let mut whole = names.iter().map(|it| (*it).to_owned()).collect_vec();
    if space == Space::Path {
        whole.extend(
            names.iter().flat_map(|it| [format!("{it}/"), format!("/{it}"), format!("/{it}/")]),
        );
    }
    let after_a_dot: Vec<String> = whole.iter().map(|name| format!(".{name}")).collect();
    [on_id("IEQUAL", &whole), on_id("END_WITH", &after_a_dot)]
}

fn inside(space: Space, namespace: &str, prefix: &str) -> [Value; 2] {
    let start = match namespace {
        "" => prefix.to_owned(),
        _ => format!("{namespace}{}{prefix}", space.separator()),
    };
    let mut starts = vec![start.clone()];
    starts.extend((space == Space::Path).then(|| format!("/{start}")));
    [on_id("START_WITH", &starts), on_id("CONTAIN", &[format!(".{start}")])]
}

/// Not every writer escapes a name. The index reads a backslash in a wildcard as an escape.
fn on_id(condition: &str, texts: &[String]) -> Value {
    let forms = texts.iter().flat_map(|text| [text.clone(), escaped(text)]);
    let literal =
        |form: String| if condition == "IEQUAL" { form } else { form.replace('\\', "\\\\") };
    criterion("id", condition, BTreeSet::from_iter(forms.map(literal)))
}
