//! Writes the entities of one source, and their links.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;

use hedgerow_model::Urn;
use rusqlite::{Connection, OptionalExtension, params};

use super::{ASSERTED, ATTACHED, DOWNSTREAM};
use crate::StoreError;
use crate::aspects::{Aspects, field_of};
use crate::file::{self, Change, ChangeType, Entry, Refusal};

/// Records about one entity mostly come together, so a few in memory save most rewriting.
const MOST_PENDING: usize = 512;
/// Entities of which a catalog has very many, and which tell us nothing by merely existing.
const INCIDENTAL: [&str; 3] = ["schemaField", "query", "dataProcessInstance"];

pub(crate) struct Writer<'a> {
    connection: &'a Connection,
    /// The source's.
    id: i64,
    /// Entities taken out of the store to be changed. `None` if there is no such entity.
    pending: BTreeMap<Urn, Option<Aspects>>,
    pub skipped: BTreeMap<String, u64>,
}

impl<'c> Writer<'c> {
    pub(super) fn new(connection: &'c Connection, id: i64) -> Self {
        Self { connection, id, pending: BTreeMap::new(), skipped: BTreeMap::new() }
    }

    /// Sets the entity whole, in place of any earlier sight of it.
    pub(crate) fn put(&mut self, urn: &Urn, aspects: Aspects) -> Result<(), StoreError> {
        if !(aspects.is_empty() && INCIDENTAL.contains(&urn.entity_type())) {
            *self.check_out(urn)? = Some(aspects);
        }
        Ok(())
    }

    pub(super) fn take<'a>(&mut self, entry: Entry<'a>) -> Result<(), Refusal<'a>> {
        match entry {
            Entry::Change(change) => self.apply(&change),
            Entry::Stamp(_) => Err(file::invalid(
                "this file is a fixture, recorded from a server, and not a metadata file; name it \
                 under `fixture:` in the workspace's project.yaml, so that its origin and age show",
            )),
            Entry::Usage => {
                self.skip("usageAggregation");
                Ok(())
            }
        }
    }

    fn skip(&mut self, aspect: &str) {
        *self.skipped.entry(aspect.to_owned()).or_default() += 1;
    }

    fn apply<'a>(&mut self, change: &Change<'a>) -> Result<(), Refusal<'a>> {
        let used = change.aspect.as_deref().filter(|name| Aspects::uses(name));
        if let (Some(unused), None) = (&change.aspect, used) {
            self.skip(unused);
        }
        let deletes = change.kind == ChangeType::Delete;
        if used.is_none() && !deletes && INCIDENTAL.contains(&change.urn.entity_type()) {
            return Ok(());
        }
        let entity = self.check_out(&change.urn).map_err(Refusal::Store)?;
        if deletes {
            match (&change.aspect, entity.as_mut()) {
                (Some(name), Some(aspects)) => aspects.remove(name),
                _ => *entity = None,
            }
            return Ok(());
        }
        let existed = entity.is_some();
        let aspects = entity.get_or_insert_default();
        match (used, change.kind) {
            (None, _) => Ok(()),
            (Some(_), ChangeType::CreateEntity) if existed => Ok(()),
            (Some(name), ChangeType::Create) if aspects.has(name) => Ok(()),
            (Some(name), _) => change.write(name, aspects),
        }
    }

    fn check_out(&mut self, urn: &Urn) -> Result<&mut Option<Aspects>, StoreError> {
        if self.pending.len() >= MOST_PENDING && !self.pending.contains_key(urn) {
            self.flush()?;
        }
        let slot = match self.pending.entry(urn.clone()) {
            Slot::Occupied(slot) => return Ok(slot.into_mut()),
            Slot::Vacant(slot) => slot,
        };
        let key = params![urn.as_str(), self.id];
        let mut select = self
            .connection
            .prepare_cached("SELECT aspects FROM entities WHERE urn = ?1 AND source = ?2")?;
        let Some(json) = select.query_row(key, |row| row.get::<_, String>(0)).optional()? else {
            return Ok(slot.insert(None));
        };
        let aspects = serde_json::from_str(&json)?;
        self.connection
            .prepare_cached("DELETE FROM entities WHERE urn = ?1 AND source = ?2")?
            .execute(key)?;
        let unlink =
            "DELETE FROM links WHERE (origin, kind, target, holder, source) = (?1, ?2, ?3, ?4, ?5)";
        for_links(self.connection, unlink, self.id, urn, &aspects)?;
        Ok(slot.insert(Some(aspects)))
    }

    pub(crate) fn flush(&mut self) -> Result<(), StoreError> {
        let mut insert =
            self.connection.prepare_cached("INSERT INTO entities VALUES (?1, ?2, ?3, ?4)")?;
        for (urn, entity) in std::mem::take(&mut self.pending) {
            let Some(aspects) = entity else { continue };
            let live_dataset = urn.entity_type() == "dataset" && !aspects.removed();
            insert.execute(params![
                urn.as_str(),
                self.id,
                live_dataset,
                serde_json::to_string(&aspects)?
            ])?;
            let link = "INSERT OR IGNORE INTO links VALUES (?1, ?2, ?3, ?4, ?5)";
            for_links(self.connection, link, self.id, &urn, &aspects)?;
        }
        Ok(())
    }
}

/// Runs a statement on each row of `links` that the entity gives rise to.
fn for_links(
    connection: &Connection,
    sql: &str,
    source: i64,
    urn: &Urn,
    aspects: &Aspects,
) -> rusqlite::Result<()> {
    let parent = field_of(urn).map(|(parent, _)| parent);
    let attached =
        aspects.named_siblings().chain(&parent).map(|origin| (origin, ATTACHED, urn, true));
    let inputs = aspects.inputs().into_iter().map(|origin| (origin, DOWNSTREAM, urn, true));
    let outputs = aspects.outputs().map(|target| (urn, DOWNSTREAM, target, false));
    let asserted = aspects.asserted();
    let checks = asserted.iter().map(|origin| (origin, ASSERTED, urn, true));
    for (origin, kind, target, holder) in attached.chain(inputs).chain(outputs).chain(checks) {
        connection.prepare_cached(sql)?.execute(params![
            origin.as_str(),
            kind,
            target.as_str(),
            holder,
            source
        ])?;
    }
    Ok(())
}
