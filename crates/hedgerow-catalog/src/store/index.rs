//! The tables that make a lookup cost a few rows. They rest on effective domains, which any source
//! can change, so they are made from all sources together.

mod placed;
mod update;

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, params};

use super::postings::Collector;
use super::snapshot::{Snapshot, after};
use super::{DATASETS, reversed, schemas};
use crate::StoreError;
use crate::aspects::Aspects;
use crate::similar::features;
use placed::{Placed, gathered};

pub(super) use update::follow_domains;

const BATCH: u32 = 250;

struct Index<'a> {
    connection: &'a Connection,
    last_id: u32,
    /// The namespaces that have a sample, by placement.
    sampled: HashMap<i64, HashSet<String>>,
    postings: Collector<'a>,
}

pub(super) fn rebuild(connection: &Connection) -> Result<(), StoreError> {
    connection.execute_batch("DELETE FROM names; DELETE FROM samples; DELETE FROM postings")?;
    let source = Snapshot::of(connection)?.without_schemas();
    let page =
        "SELECT DISTINCT urn FROM entities WHERE urn > ?1 AND urn < ?2 ORDER BY urn LIMIT ?3";
    let postings = Collector::new(connection);
    let mut index = Index { connection, last_id: 0, sampled: HashMap::new(), postings };
    let mut from = DATASETS.to_owned();
    loop {
        let urns = source.all_urns(page, params![from, after(DATASETS), BATCH])?;
        let Some(last) = urns.last() else { break };
        from = last.to_string();
        let graph = gathered(&source, &urns);
        for urn in &urns {
            if let Some(placed) = Placed::of(urn, &graph)? {
                index.add(&placed)?;
            }
        }
    }
    Ok(index.postings.flush()?)
}

impl Index<'_> {
    fn add(&mut self, placed: &Placed<'_>) -> Result<(), StoreError> {
        let Placed { urn, name, versions, instance, placement, .. } = placed;
        self.last_id += 1;
        let (id, space, urn) = (self.last_id, name.space as u8, urn.as_str());
        (self
            .connection
            .prepare_cached("INSERT INTO names VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)")?)
        .execute(params![id, urn, space, name.text, reversed(&name.text), instance, placement])?;

        for domain in placed.domains() {
            self.postings.add(domain.as_str(), id)?;
        }
        if !versions.iter().all(Aspects::removed) {
            let ingested = schemas::paths(self.connection, urn)?;
            let edited = versions.iter().flat_map(Aspects::fields).map(|it| it.field_path.as_str());
            for feature in features(&name.text, ingested.lines().chain(edited)) {
                self.postings.add(&feature, id)?;
            }
        }

        let sampled = self.sampled.entry(*placement).or_default();
        for namespace in name.namespaces() {
            if !sampled.contains(namespace) {
                sampled.insert(namespace.to_owned());
                add_sample(self.connection, space, namespace, urn, *placement)?;
            }
        }
        Ok(())
    }
}

fn add_sample(
    connection: &Connection,
    space: u8,
    namespace: &str,
    urn: &str,
    placement: i64,
) -> rusqlite::Result<()> {
    let mut insert =
        connection.prepare_cached("INSERT INTO samples VALUES (?1, ?2, ?3, ?4, ?5)")?;
    insert.execute(params![space, reversed(namespace), namespace, urn, placement]).map(drop)
}
