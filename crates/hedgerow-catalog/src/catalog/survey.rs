//! Questions about a catalog as a whole, for checking a set-up. No verdict depends on them.

use hedgerow_datahub::{Client, ErrorKind, key_aspect};
use hedgerow_model::{LookupError, Urn};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Backend, Catalog};
use crate::live::Live;
use crate::source::NameQuery;
use crate::store::Snapshot;

/// A server stops counting at 10,000, but every count that is truly zero is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DatasetCounts {
    pub datasets: u64,
    pub outside_prod: u64,
}

impl Catalog {
    pub fn dataset_counts(&self) -> Result<DatasetCounts, LookupError> {
        let on_server = |Live { client, .. }: &Live| {
            let elsewhere = json!({ "field": "origin", "values": ["PROD"], "negated": true });
            Ok(DatasetCounts {
                datasets: search(client, None)?.total,
                outside_prod: search(client, Some(elsewhere))?.total,
            })
        };
        self.on_either(on_server, |snapshot| Ok(snapshot.dataset_counts()?))
    }

    /// Those of these entities that nobody wrote and nothing refers to.
    pub fn missing(&self, urns: &[Urn]) -> Result<Vec<Urn>, LookupError> {
        let on_server = |Live { client, .. }: &Live| {
            keep_unless(urns, |urn| {
                let key = key_aspect(urn.entity_type());
                if client.read_aspect(std::slice::from_ref(urn), &key)?.iter().any(|it| it.exists) {
                    return Ok(true);
                }
                let field = match urn.entity_type() {
                    "tag" => "tags",
                    "glossaryTerm" => "glossaryTerms",
                    "domain" => "domains",
                    _ => return Ok(false),
                };
                Ok(search(client, Some(json!({ "field": field, "values": [urn] })))?.total > 0)
            })
        };
        self.on_either(on_server, |snapshot| keep_unless(urns, |urn| Ok(snapshot.mentions(urn)?)))
    }

    /// Whether a dataset of one of these domains can be found, and its facts read.
    pub fn shows_any_in(&self, domains: &[Urn]) -> Result<bool, LookupError> {
        if domains.is_empty() {
            return Ok(false);
        }
        let on_server = |Live { client, .. }: &Live| {
            let found = search(client, Some(json!({ "field": "domains", "values": domains })))?;
            let urns: Vec<Urn> =
                found.search_results.into_iter().map(|hit| hit.entity.urn).collect();
            Ok(client.read_aspect(&urns, "domains")?.iter().any(|stored| stored.value.is_some()))
        };
        self.on_either(on_server, |snapshot| Ok(snapshot.has_datasets_in(domains)?))
    }

    /// Whether some dataset passes the test. `start` begins the name of each that can.
    pub fn has_dataset(
        &self,
        start: &str,
        test: &dyn Fn(&Urn) -> bool,
    ) -> Result<bool, LookupError> {
        let on_server = |_: &Live| {
            let query = [NameQuery::Starting { platform: None, start: start.to_owned() }];
            match self.with_source(|source| source.find(&query).pop().transpose())? {
                Some(listing) if listing.urns.iter().any(test) => Ok(true),
                Some(listing) if listing.complete => Ok(false),
                _ => {
                    Err(LookupError::new("more datasets could match than the server lists at once"))
                }
            }
        };
        self.on_either(on_server, |snapshot| Ok(snapshot.has_dataset(test)?))
    }

    /// Asks what is downstream of one entity, only to see that the question is answered.
    pub fn reads_lineage(&self, from: &Urn) -> Result<(), LookupError> {
        let answers =
            self.with_source(|source| Ok(source.downstream(std::slice::from_ref(from))))?;
        answers.into_iter().try_for_each(|answer| answer.map(drop))
    }

    pub(super) fn on_either<T>(
        &self,
        on_server: impl FnOnce(&Live) -> Result<T, LookupError>,
        on_disk: impl FnOnce(&Snapshot) -> Result<T, LookupError>,
    ) -> Result<T, LookupError> {
        match &self.backend {
            Backend::Live(live) => on_server(live),
            Backend::Disk(disk) => on_disk(&disk.open(None)?),
            Backend::Unavailable { cause, .. } => Err(cause.clone()),
        }
    }
}

fn keep_unless(
    urns: &[Urn],
    is_known: impl Fn(&Urn) -> Result<bool, LookupError>,
) -> Result<Vec<Urn>, LookupError> {
    let unknown = |urn: &Urn| is_known(urn).map(|known| (!known).then(|| urn.clone())).transpose();
    urns.iter().filter_map(unknown).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    total: u64,
    search_results: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    entity: Entity,
}

#[derive(Deserialize)]
struct Entity {
    urn: Urn,
}

fn search(client: &Client, criterion: Option<Value>) -> Result<Found, LookupError> {
    #[derive(Deserialize)]
    struct Data {
        found: Option<Found>,
    }
    const QUERY: &str = "query($filters: [AndFilterInput!]) { found: searchAcrossEntities(input: \
        { types: [DATASET], query: \"*\", count: 5, orFilters: $filters }) \
        { total searchResults { entity { urn } } } }";
    let filters = criterion.map(|criterion| json!([{ "and": [criterion] }]));
    let data: Data = client.graphql(QUERY, json!({ "filters": filters }))?;
    Ok(data.found.ok_or_else(|| client.error(ErrorKind::NotDataHub, "left a search unanswered"))?)
}
