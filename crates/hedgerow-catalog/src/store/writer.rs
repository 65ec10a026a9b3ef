//! Writes the entities of one source.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;

use hedgerow_model::Urn;
use hedgerow_model::text::clip;
use rusqlite::{Connection, OptionalExtension, params};

use super::links::{self, Link};
use super::schemas;
use crate::StoreError;
use crate::aspects::{Aspects, LongList, PackedSchema, SCHEMA};
use crate::file::{self, Change, ChangeType, Content, Entry, Refusal, Subject};

/// Records about one entity mostly come together, so a few in memory save most rewriting.
const MOST_PENDING: usize = 64;
/// In bytes of JSON, as are the next two.
const HEAVIEST_PENDING: usize = 4 << 20;
/// The same while the records stay with one entity. It must be well above the largest entity.
const HEAVIEST_RUN: usize = 48 << 20;
const LARGEST_ENTITY: usize = 32 << 20;
const MOST_UNUSED_NAMES: usize = 10_000;
/// Entities of which a catalog has very many, and which tell us nothing by merely existing.
const INCIDENTAL: [&str; 3] = ["schemaField", "query", "dataProcessInstance"];

pub(crate) struct Writer<'a> {
    connection: &'a Connection,
    source: i64,
    last_id: i64,
    pending: BTreeMap<Urn, Draft>,
    weight: usize,
    pub skipped: BTreeMap<String, u64>,
}

/// An entity that is being changed. Changes to its schema go straight to the store.
struct Draft {
    id: i64,
    /// `None` if there is no such entity.
    aspects: Option<Aspects>,
    /// `None` if it has no row yet.
    stored: Option<Vec<Link>>,
    /// Aspects that are being patched. Their versions in `aspects` and in the store are out of date.
    patched: BTreeMap<&'static str, LongList>,
}

impl Draft {
    fn settle(&mut self, list: LongList, connection: &Connection) -> Result<(), StoreError> {
        let mut one = list.join()?;
        if let Some(schema) = one.schema.take() {
            schemas::write(connection, self.id, &PackedSchema::of(&schema)?)?;
        }
        self.aspects.get_or_insert_default().absorb(one);
        Ok(())
    }
}

impl<'c> Writer<'c> {
    pub(super) fn new(connection: &'c Connection, source: i64) -> Result<Self, StoreError> {
        let last_id =
            connection
                .query_row("SELECT ifnull(max(id), 0) FROM entities", [], |row| row.get(0))?;
        let (pending, skipped) = Default::default();
        Ok(Self { connection, source, last_id, pending, weight: 0, skipped })
    }

    /// Sets the entity whole, in place of any earlier sight of it.
    pub(crate) fn put(&mut self, urn: &Urn, mut aspects: Aspects) -> Result<(), StoreError> {
        if aspects.is_empty() && INCIDENTAL.contains(&urn.entity_type()) {
            return Ok(());
        }
        let (connection, draft) = (self.connection, self.check_out(urn)?);
        match aspects.schema.take() {
            Some(schema) => schemas::write(connection, draft.id, &PackedSchema::of(&schema)?)?,
            None => schemas::delete(connection, draft.id)?,
        }
        draft.aspects = Some(aspects);
        draft.patched.clear();
        Ok(())
    }

    /// `weight` is the entry's share of its record's length.
    pub(crate) fn take(&mut self, entry: Entry, weight: usize) -> Result<(), Refusal> {
        match entry {
            Entry::Change(change) => self.apply(change)?,
            Entry::Stamp(_) => {
                return Err(file::invalid(
                    "this file is a fixture, recorded from a server, and not a metadata file; name \
                     it under `fixture:` in the workspace's project.yaml, so that its origin and \
                     age show",
                ));
            }
            Entry::Usage => self.skip("usageAggregation")?,
        }
        self.weight += weight;
        Ok(())
    }

    fn skip(&mut self, aspect: &str) -> Result<(), Refusal> {
        if let Some(count) = self.skipped.get_mut(aspect) {
            *count += 1;
        } else if self.skipped.len() < MOST_UNUSED_NAMES {
            self.skipped.insert(aspect.to_owned(), 1);
        } else {
            return Err(file::invalid("the files name more than 10,000 different aspects"));
        }
        Ok(())
    }

    fn apply(&mut self, Change { urn, kind, subject }: Change) -> Result<(), Refusal> {
        if let Subject::Unused(name) = &subject {
            self.skip(name)?;
        }
        let (deletes, is_used) =
            (kind == ChangeType::Delete, matches!(subject, Subject::Aspect(..)));
        if !is_used && !deletes && INCIDENTAL.contains(&urn.entity_type()) {
            return Ok(());
        }
        let (connection, draft) = (self.connection, self.check_out(&urn)?);
        if let Subject::Aspect(name, content) = &subject
            && let Some(mut list) = draft.patched.remove(name)
        {
            let refuse = |error| file::invalid(file::about(name, &urn, &error));
            if let Content::Patch(patch) = content
                && list.apply(patch).map_err(refuse)?
            {
                draft.patched.insert(name, list);
                return Ok(());
            }
            draft.settle(list, connection)?;
        }
        let Draft { id, aspects: entity, patched, .. } = draft;
        let (id, existed) = (*id, entity.is_some());
        if deletes && (!existed || matches!(subject, Subject::Entity)) {
            *entity = None;
            patched.clear();
            return Ok(schemas::delete(connection, id)?);
        }
        let aspects = entity.get_or_insert_default();
        let Subject::Aspect(name, content) = subject else { return Ok(()) };
        let is_void = match kind {
            ChangeType::CreateEntity => existed,
            ChangeType::Create if name == SCHEMA => schemas::exists(connection, id)?,
            ChangeType::Create => aspects.has(name),
            _ => false,
        };
        match content {
            _ if is_void => {}
            Content::Deleted if name == SCHEMA => schemas::delete(connection, id)?,
            Content::Deleted => aspects.remove(name),
            Content::Whole(one) => aspects.absorb(*one),
            Content::Schema(schema) => schemas::write(connection, id, &schema)?,
            Content::Patch(patch) => {
                if name == SCHEMA {
                    aspects.schema = schemas::read(connection, id)?;
                }
                let refuse = |error| file::invalid(file::about(name, &urn, &error));
                patch.apply(aspects, name).map_err(refuse)?;
                // An aspect that is too large to patch again is refused if another patch comes.
                patched.extend(
                    LongList::after(&patch, aspects, name).ok().flatten().map(|list| (name, list)),
                );
                if let Some(schema) = aspects.schema.take() {
                    schemas::write(connection, id, &PackedSchema::of(&schema).map_err(refuse)?)?;
                }
            }
        }
        Ok(())
    }

    fn check_out(&mut self, urn: &Urn) -> Result<&mut Draft, StoreError> {
        let is_full = self.pending.len() >= MOST_PENDING || self.weight > HEAVIEST_PENDING;
        if self.weight > HEAVIEST_RUN || (is_full && !self.pending.contains_key(urn)) {
            self.flush()?;
        }
        let slot = match self.pending.entry(urn.clone()) {
            Slot::Occupied(slot) => return Ok(slot.into_mut()),
            Slot::Vacant(slot) => slot,
        };
        let mut select = (self.connection)
            .prepare_cached("SELECT id, aspects FROM entities WHERE urn = ?1 AND source = ?2")?;
        let row = select.query_row(params![urn.as_str(), self.source], |row| row.try_into());
        let Some((id, json)): Option<(i64, String)> = row.optional()? else {
            self.last_id += 1;
            return Ok(slot.insert(Draft {
                id: self.last_id,
                aspects: None,
                stored: None,
                patched: BTreeMap::new(),
            }));
        };
        self.weight += json.len();
        let aspects = serde_json::from_str(&json)?;
        let stored = Some(links::of(urn, &aspects));
        Ok(slot.insert(Draft { id, aspects: Some(aspects), stored, patched: BTreeMap::new() }))
    }

    pub(crate) fn flush(&mut self) -> Result<(), StoreError> {
        let mut drafts = Vec::from_iter(std::mem::take(&mut self.pending));
        // Rows that are added in order fill their pages.
        drafts.sort_unstable_by_key(|(_, draft)| draft.id);
        self.weight = 0;
        drafts.into_iter().try_for_each(|(urn, draft)| self.write(&urn, draft))
    }

    fn write(&self, urn: &Urn, mut draft: Draft) -> Result<(), StoreError> {
        std::mem::take(&mut draft.patched)
            .into_values()
            .try_for_each(|list| draft.settle(list, self.connection))?;
        let Draft { id, aspects, stored, .. } = draft;
        let prepare = |sql| self.connection.prepare_cached(sql);
        let mut links = Vec::new();
        if let Some(aspects) = &aspects {
            let json = serde_json::to_string(aspects)?;
            if json.len() > LARGEST_ENTITY {
                return Err(StoreError::TooLarge(clip(urn.as_str(), 200).into_owned()));
            }
            let is_live = urn.entity_type() == "dataset" && !aspects.removed();
            match stored {
                None => prepare("INSERT INTO entities VALUES (?1, ?2, ?3, ?4, ?5)")?
                    .execute(params![id, urn.as_str(), self.source, is_live, json])?,
                Some(_) => {
                    prepare("UPDATE entities SET live_dataset = ?2, aspects = ?3 WHERE id = ?1")?
                        .execute(params![id, is_live, json])?
                }
            };
            links = links::of(urn, aspects);
        } else {
            prepare("DELETE FROM entities WHERE id = ?1")?.execute([id])?;
        }
        Ok(links::replace(&links, &stored.unwrap_or_default(), self.connection, self.source)?)
    }
}
