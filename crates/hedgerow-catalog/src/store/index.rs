//! Rebuilds the tables that make a lookup cost a few rows. They rest on effective domains, which
//! any source can change, so they are made from all sources together.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hedgerow_model::{Domain, Urn};
use rusqlite::{Connection, params};

use super::postings::Postings;
use super::snapshot::{Snapshot, after};
use super::{DATASETS, reversed};
use crate::StoreError;
use crate::aspects::Aspects;
use crate::facts::Facts;
use crate::graph::Graph;
use crate::names::{Name, Space};
use crate::similar::features;

const BATCH: u32 = 1_000;

/// All that can make two members of a namespace place a new name differently.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Placement {
    domains: Vec<Vec<Domain>>,
    environment: Option<String>,
    space: u8,
    instance: usize,
}

#[derive(Default)]
struct Index {
    last_id: u32,
    sampled: BTreeMap<Placement, BTreeSet<String>>,
    postings: HashMap<String, Postings>,
}

pub(super) fn rebuild(connection: &Connection) -> Result<(), StoreError> {
    connection.execute_batch("DELETE FROM names; DELETE FROM samples; DELETE FROM postings")?;
    let source = Snapshot::of(connection)?;
    let mut page = connection.prepare(
        "SELECT DISTINCT urn FROM entities WHERE urn > ?1 AND urn < ?2 ORDER BY urn LIMIT ?3",
    )?;
    let (mut index, mut from) = (Index::default(), DATASETS.to_owned());
    loop {
        let rows =
            page.query_and_then(params![from, after(DATASETS), BATCH], super::snapshot::urn_in)?;
        let urns = rows.collect::<Result<Vec<Urn>, StoreError>>()?;
        let Some(last) = urns.last() else { break };
        from = last.to_string();
        let mut graph = Graph::default();
        graph.gather(&source, urns.iter().cloned());
        for urn in &urns {
            index.add(connection, urn, &graph)?;
        }
    }
    let mut insert = connection.prepare("INSERT INTO postings VALUES (?1, ?2)")?;
    for (feature, postings) in BTreeMap::from_iter(index.postings) {
        insert.execute(params![feature, postings.bytes])?;
    }
    Ok(())
}

impl Index {
    fn add(&mut self, connection: &Connection, urn: &Urn, graph: &Graph) -> Result<(), StoreError> {
        let Some(name) = Name::of(urn) else { return Ok(()) };
        let versions =
            graph.versions(urn).map_err(|cause| StoreError::Failed(cause.to_string()))?;
        let mut facts = Facts::new(graph);
        let placement = Placement {
            domains: facts.placements(urn),
            environment: urn.dataset().map(|key| key.environment.to_owned()),
            space: name.space as u8,
            instance: match name.space {
                Space::Table => name.text.len() - name.without_instance(versions).len(),
                Space::Path => 0,
            },
        };
        self.last_id += 1;
        let (space, instance) = (placement.space, placement.instance as i64);
        (connection.prepare_cached("INSERT INTO names VALUES (?1, ?2, ?3, ?4, ?5, ?6)")?).execute(
            params![self.last_id, urn.as_str(), space, name.text, reversed(&name.text), instance],
        )?;

        let domains =
            placement.domains.iter().flatten().flat_map(Domain::chain).map(Urn::to_string);
        let columns =
            versions.iter().flat_map(Aspects::fields).map(|field| field.field_path.as_str());
        let is_live = !versions.iter().all(Aspects::removed);
        for feature in domains.chain(features(&name.text, columns).filter(|_| is_live)) {
            self.postings.entry(feature).or_default().add(self.last_id);
        }

        // A dataset whose placement is in doubt stands for no other, so that the doubt is met again.
        let is_doubtful = facts.doubt.is_some();
        let sampled = self.sampled.entry(placement).or_default();
        for namespace in name.namespaces() {
            if is_doubtful || (!sampled.contains(namespace) && sampled.insert(namespace.to_owned()))
            {
                (connection.prepare_cached("INSERT INTO samples VALUES (?1, ?2, ?3, ?4)")?)
                    .execute(params![space, reversed(namespace), namespace, urn.as_str()])?;
            }
        }
        Ok(())
    }
}
