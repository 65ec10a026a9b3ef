//! Name queries as filters on `id`, the index field that holds the name in a dataset's URN.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use super::sample::Sample;
use super::search::{Branch, Detail, Page, Search, criterion, present};
use super::{Listed, Server, escaped};
use crate::names::Space;
use crate::source::NameQuery;

const MOST_NAMESAKES: usize = 100;
/// More could not be read within a hook's deadline anyway.
const MOST_INSIDE: usize = 500;

impl Server {
    pub(super) fn find(&self, queries: &[&NameQuery]) -> Vec<Listed> {
        let plans: Vec<Vec<Search>> = queries.iter().map(|query| searches(query)).collect();
        let mut pages = self.search_in_groups(&plans);
        let all = plans.iter().flatten().zip(pages.iter_mut().flatten());
        let samples = all.filter(|(search, _)| matches!(search.detail, Detail::Survey));
        self.complete_samples(samples.map(|(search, page)| Sample::new(search, page)).collect());
        pages.into_iter().map(|pages| Ok(Page::listing(pages.into_iter().try_collect()?))).collect()
    }
}

fn searches(query: &NameQuery) -> Vec<Search> {
    let search = |criteria: &[Value], count, detail| {
        let branches: Vec<Branch> = criteria.iter().map(|it| vec![it.clone()]).collect();
        Search { entity_type: "DATASET", branches, count, detail }
    };
    match query {
        NameQuery::Named(space, name) => {
            vec![search(&named(*space, name), MOST_NAMESAKES, Detail::Dependencies)]
        }
        NameQuery::Whole(name) => {
            vec![search(&named(Space::Table, name), MOST_NAMESAKES, Detail::Dependencies)]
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
fn named(space: Space, name: &str) -> [Value; 2] {
    let mut whole = vec![name.to_owned()];
    if space == Space::Path {
        whole.extend([format!("{name}/"), format!("/{name}"), format!("/{name}/")]);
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
