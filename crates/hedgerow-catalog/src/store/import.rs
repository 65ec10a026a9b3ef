//! Applies the records of metadata files, in order, as one source and in one transaction.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;
use std::path::PathBuf;

use hedgerow_model::Urn;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use super::sources::{self, Files};
use super::{ATTACHED, DOWNSTREAM, Store, index};
use crate::aspects::{Aspects, field_of};
use crate::file::{self, Change, ChangeType, Entry, Refusal};
use crate::{ImportError, StoreError};

/// Records about one entity mostly come together, so a few in memory save most rewriting.
const MOST_PENDING: usize = 512;
/// Entities of which a catalog has very many, and which tell us nothing by merely existing.
const INCIDENTAL: [&str; 3] = ["schemaField", "query", "dataProcessInstance"];

/// In bytes, over all the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ImportSummary {
    /// The name under which the source is listed and can be removed.
    pub source: String,
    /// Those that are the subject of a record and are not soft-deleted.
    pub datasets: u64,
    pub records: u64,
    /// How often each aspect that hedgerow does not use was passed over.
    pub skipped: BTreeMap<String, u64>,
    /// The earlier sources that this one took the place of.
    pub replaced: Vec<String>,
}

impl Store {
    /// Imports the files as one source, in place of its earlier import. On an error nothing changes.
    ///
    /// A source is known by `name`, or else by its files.
    pub fn import(
        &mut self,
        name: Option<&str>,
        files: &[PathBuf],
        progress: &mut dyn FnMut(Progress),
    ) -> Result<ImportSummary, ImportError> {
        let inspected = Files::inspect(files)?;
        let transaction = self.begin()?;
        let (replaced, others): (Vec<_>, Vec<_>) = sources::all(&transaction)?
            .into_iter()
            .partition(|source| inspected.replace(name, source));
        for source in &replaced {
            sources::delete(&transaction, source.id)?;
        }
        let chosen = name.or(replaced.iter().find(|it| it.named).map(|it| it.info.name.as_str()));
        let source = chosen.map_or_else(|| inspected.readable_name(&others), str::to_owned);
        let id = others.iter().map(|other| other.id).max().unwrap_or(0) + 1;

        let mut writer = Writer {
            connection: &transaction,
            id,
            pending: BTreeMap::new(),
            skipped: BTreeMap::new(),
        };
        let (total, mut before, mut records) = (inspected.sizes.iter().sum(), 0, 0);
        for (path, size) in files.iter().zip(&inspected.sizes) {
            let mut report =
                |read: u64| progress(Progress { done: before + read.min(*size), total });
            records += file::read(path, &mut report, &mut |entry| writer.take(entry))?;
            before += size;
        }
        writer.flush()?;
        let skipped = writer.skipped;

        let count = "SELECT count(*) FROM entities WHERE source = ?1 AND live_dataset";
        let datasets: i64 = transaction.query_row(count, [id], |row| row.get(0))?;
        let paths = serde_json::to_string(&inspected.canonical).map_err(StoreError::from)?;
        let now = Timestamp::now().as_second();
        transaction.execute(
            "INSERT INTO sources (id, name, named, files, stamp, imported_at, records, datasets)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            params![
                id,
                source,
                chosen.is_some(),
                paths,
                inspected.stamp,
                now,
                records.cast_signed(),
                datasets
            ],
        )?;
        index::rebuild(&transaction)?;
        transaction.commit()?;
        self.fold_log();
        progress(Progress { done: total, total });
        let replaced = replaced.into_iter().map(|source| source.info.name).collect();
        Ok(ImportSummary { source, datasets: datasets.unsigned_abs(), records, skipped, replaced })
    }
}

struct Writer<'a> {
    connection: &'a Connection,
    /// The source's.
    id: i64,
    /// Entities taken out of the store to be changed. `None` if there is no such entity.
    pending: BTreeMap<Urn, Option<Aspects>>,
    skipped: BTreeMap<String, u64>,
}

impl Writer<'_> {
    fn take<'a>(&mut self, entry: Entry<'a>) -> Result<(), Refusal<'a>> {
        match entry {
            Entry::Change(change) => self.apply(&change),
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

    fn flush(&mut self) -> Result<(), StoreError> {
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
    for (origin, kind, target, holder) in attached.chain(inputs).chain(outputs) {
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
