//! Several searches in one GraphQL request. All outside text travels in variables.

use std::collections::{BTreeSet, HashMap};

use hedgerow_model::Urn;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Server, chunked};
use crate::live::question::Fault;
use crate::source::Listing;

/// The widest selection counts about 135 fields against the server's limit of 2,000.
const SEARCHES_IN_A_REQUEST: usize = 14;
/// Without this flag, a search hides all but the latest member of a version set.
const LATEST_ONLY: &str = "filterNonLatestVersions";

const DOMAIN: &str = "domain { domain { urn parentDomains { domains { urn } } } }";
const TAGS: &str = "tags { tags { tag { urn } } }";
/// Each level costs the server a graph query for each labelled column of each hit.
const TERM_LEVELS: usize = 2;
const FACETS: &str = "facets { field aggregations { value } }";
/// A server may list fewer.
const MOST_FACET_VALUES: usize = 100;

/// What to learn about each hit besides its URN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Nothing,
    Siblings,
    /// The domains and containers of it and its siblings.
    Placement,
    /// Those, and the page's facets.
    Survey,
    /// Their placement, their columns, their tags, and their terms with the nearest broader ones.
    Dependencies,
}

/// All of a branch's criteria must hold, and any one branch.
pub(super) type Branch = Vec<Value>;

#[derive(Clone)]
pub(super) struct Search {
    pub entity_type: &'static str,
    pub branches: Vec<Branch>,
    pub count: usize,
    pub detail: Detail,
}

pub(super) struct Page {
    pub hits: Vec<Hit>,
    /// False if it was cut short, or held something that the token may not see.
    pub complete: bool,
    /// How many datasets match.
    pub total: usize,
    /// The commonest values of each field among all that match.
    pub facets: Vec<Facet>,
}

pub(super) struct Hit {
    pub urn: Urn,
    pub detail: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    total: usize,
    search_results: Vec<SearchResult>,
    facets: Option<Vec<Facet>>,
}

#[derive(Deserialize)]
pub(super) struct Facet {
    pub field: String,
    pub aggregations: Vec<Bucket>,
}

#[derive(Deserialize)]
pub(super) struct Bucket {
    pub value: String,
}

#[derive(Deserialize)]
struct SearchResult {
    entity: Value,
}

pub(super) fn criterion(field: &str, condition: &str, values: impl serde::Serialize) -> Value {
    json!({ "field": field, "condition": condition, "values": values })
}

/// The value means nothing, but a criterion without one may be dropped.
pub(super) fn present(field: &str) -> Value {
    criterion(field, "EXISTS", ["true"])
}

impl Server {
    pub(super) fn search_all(&self, searches: &[Search]) -> Vec<Result<Page, Fault>> {
        chunked(searches, SEARCHES_IN_A_REQUEST, |searches| self.search_together(searches))
    }

    /// The pages of each group, from one round for all.
    pub(super) fn search_in_groups(&self, groups: &[Vec<Search>]) -> Vec<Vec<Result<Page, Fault>>> {
        let mut pages = self.search_all(&groups.concat()).into_iter();
        groups.iter().map(|group| pages.by_ref().take(group.len()).collect()).collect()
    }

    pub(super) fn search_together(&self, searches: &[Search]) -> Result<Vec<Page>, Fault> {
        let (mut parameters, mut fields) = (String::new(), String::new());
        for (n, search) in searches.iter().enumerate() {
            parameters += &format!("$s{n}: SearchAcrossEntitiesInput! ");
            fields += &format!(
                "s{n}: searchAcrossEntities(input: $s{n}) \
                 {{ total {} searchResults {{ entity {{ ...{:?} }} }} }} ",
                if search.has_facets() { FACETS } else { "" },
                search.detail
            );
        }
        let variables = |knows_versions| {
            let named =
                |(n, search): (usize, &Search)| (format!("s{n}"), search.input(knows_versions));
            Value::Object(Map::from_iter(searches.iter().enumerate().map(named)))
        };
        // Each selection is written once, so that the server has to check it only once.
        let details = BTreeSet::from_iter(searches.iter().map(|search| search.detail));
        let fragment =
            |it: Detail| format!(" fragment {it:?} on Entity {{ urn {} }}", it.selection());
        let fragments = String::from_iter(details.into_iter().map(fragment));
        let query = format!("query hedgerowSearch({parameters}) {{ {fields}}}{fragments}");
        let mut results: HashMap<String, Results> = self.graphql(&query, LATEST_ONLY, variables)?;
        let pages = (0..searches.len()).map(|n| results.remove(&format!("s{n}")).map(Page::from));
        let pages = pages.collect::<Option<_>>();
        pages.ok_or_else(|| Fault::local("the server left a search unanswered"))
    }
}

impl Search {
    fn has_facets(&self) -> bool {
        matches!(self.detail, Detail::Survey)
    }

    fn input(&self, knows_versions: bool) -> Value {
        let flags = ["includeSoftDeleted", "skipCache", "skipHighlighting"];
        let flags = (flags.map(|flag| (flag, json!(true))).into_iter())
            .chain([("skipAggregates", json!(!self.has_facets()))])
            .chain(self.has_facets().then(|| ("maxAggValues", json!(MOST_FACET_VALUES))))
            .chain(knows_versions.then(|| (LATEST_ONLY, json!(false))));
        json!({
            "types": [self.entity_type],
            "query": "*",
            "count": self.count,
            "orFilters": Vec::from_iter(self.branches.iter().map(|it| json!({ "and": it }))),
            "searchFlags": Map::from_iter(flags.map(|(flag, value)| (flag.to_owned(), value))),
        })
    }
}

impl Detail {
    pub(super) fn selection(self) -> String {
        let terms = format!(
            "glossaryTerms {{ terms {{ term {{ urn {} }} }} }}",
            broader_terms(TERM_LEVELS, "")
        );
        let placement = format!("{DOMAIN} parentContainers {{ containers {{ urn {DOMAIN} }} }}");
        let labelled = |labels: &str| {
            format!(
                "{placement} {labels} schemaMetadata {{ fields {{ fieldPath {labels} }} }} \
                 editableSchemaMetadata {{ editableSchemaFieldInfo {{ fieldPath {labels} }} }}"
            )
        };
        let (own, of_each) = match self {
            Self::Nothing => return String::new(),
            Self::Siblings => return "... on Dataset { siblings { siblings { urn } } }".to_owned(),
            Self::Placement | Self::Survey => (placement.clone(), placement),
            // A sibling nearly always has the same name, and so shows its tags as a hit of its own.
            Self::Dependencies => (labelled(&format!("{TAGS} {terms}")), labelled(&terms)),
        };
        let siblings = format!("siblings {{ siblings {{ urn ... on Dataset {{ {of_each} }} }} }}");
        format!("... on Dataset {{ {own} {siblings} }}")
    }
}

/// Selects the terms that a term is a kind of, this many levels up, and `also` of each.
pub(super) fn broader_terms(levels: usize, also: &str) -> String {
    const IS_A: &str =
        r#"relationships(input:{types:["IsA"],direction:OUTGOING,start:0,count:20})"#;
    (0..levels).fold(String::new(), |above, _| {
        format!(
            "... on GlossaryTerm {{ {also} {IS_A} {{ relationships {{ entity {{ urn {above} }} }} }} }}"
        )
    })
}

impl Page {
    pub(super) fn listing(pages: Vec<Self>) -> Listing {
        Hit::listing(
            pages.iter().flat_map(|page| &page.hits),
            pages.iter().all(|page| page.complete),
        )
    }
}

impl From<Results> for Page {
    fn from(results: Results) -> Self {
        let hit =
            |SearchResult { entity }| Some(Hit { urn: visible_urn(&entity)?, detail: entity });
        let hits: Vec<Hit> = results.search_results.into_iter().filter_map(hit).collect();
        let (total, facets) = (results.total, results.facets.unwrap_or_default());
        Self { complete: hits.len() >= total, hits, total, facets }
    }
}

impl Hit {
    /// Whatever else their detail mentions becomes a hint.
    pub(super) fn listing<'a>(
        hits: impl Iterator<Item = &'a Self> + Clone,
        complete: bool,
    ) -> Listing {
        let urns: BTreeSet<_> = hits.clone().map(|hit| hit.urn.clone()).collect();
        let hints: BTreeSet<_> = hits.flat_map(Self::mentions).collect();
        Listing {
            complete,
            hints: hints.difference(&urns).cloned().collect(),
            urns: urns.into_iter().collect(),
        }
    }

    /// Itself and every entity in its detail, column entities included.
    pub(super) fn mentions(&self) -> BTreeSet<Urn> {
        let mut found = BTreeSet::new();
        let mut open = vec![(&self.detail, self.urn.clone())];
        while let Some((value, mut owner)) = open.pop() {
            if let Some(urn) = visible_urn(value) {
                found.insert(urn.clone());
                owner = urn;
            }
            let path = value.get("fieldPath").and_then(Value::as_str);
            found.extend(path.and_then(|path| super::field_urn(&owner, path)));
            let members = value.as_object().into_iter().flat_map(Map::values);
            let inner = members.chain(value.as_array().into_iter().flatten());
            open.extend(
                inner.filter(|it| it.is_object() || it.is_array()).map(|it| (it, owner.clone())),
            );
        }
        found
    }
}

/// A server gives an entity that the token may not see an opaque URN of its own type.
pub(super) fn visible_urn(entity: &Value) -> Option<Urn> {
    let urn = Urn::parse(entity.get("urn")?.as_str()?).ok()?;
    (urn.entity_type() != "restricted").then_some(urn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_widest_request_is_within_the_limit_on_complexity() {
        let selection = Detail::Dependencies
            .selection()
            .replace("... on Dataset", "")
            .replace("... on GlossaryTerm", "");
        let fields = selection.split_whitespace().filter(|it| !matches!(*it, "{" | "}")).count();
        assert!((fields + 5) * SEARCHES_IN_A_REQUEST <= 2_000, "{fields}");
    }

    #[test]
    fn a_short_page_or_a_hidden_hit_is_incomplete() {
        for (total, urn, complete) in [
            (1, "urn:li:tag:a", true),
            (2, "urn:li:tag:a", false),
            (1, "urn:li:restricted:x", false),
        ] {
            let search_results = vec![SearchResult { entity: json!({ "urn": urn }) }];
            assert_eq!(
                Page::from(Results { total, search_results, facets: None }).complete,
                complete
            );
        }
    }
}
