//! The embedded catalog as a source: one consistent, read-only view.

mod inventory;
mod shortlist;
mod survey;
mod unmarked;

use std::borrow::Borrow;
use std::path::Path;

use hedgerow_model::{Lookup, LookupError, Slot, SlotState, Urn};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Params, Row, params};

use super::sources::{self, StoredSource};
use super::{ATTACHED, DOWNSTREAM, cannot_open, connect, repairs, reversed};
use crate::StoreError;
use crate::aspects::Aspects;
use crate::names::Space;
use crate::source::{Listing, NameQuery, Record, Records, Source};

const LONGEST_LISTING: usize = 20_000;
const SHORTLIST: usize = 24;
const DOMAINS: &str = "urn:li:domain:";

pub(crate) struct Snapshot<C = Connection> {
    connection: C,
    sources: Vec<StoredSource>,
    has_schemas: bool,
}

impl Snapshot {
    pub(crate) fn open(path: &Path) -> Result<Self, StoreError> {
        Self::open_if_filled(path)?.ok_or(StoreError::Empty)
    }

    /// `None` if nothing has been imported.
    pub(crate) fn open_if_filled(path: &Path) -> Result<Option<Self>, StoreError> {
        if !path.try_exists().map_err(|cause| cannot_open(path, cause))? {
            return Ok(None);
        }
        let (connection, format) = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if format == 0 {
            return Ok(None);
        }
        connection.execute_batch("BEGIN")?;
        Ok(Some(Self::of(connection)?).filter(|snapshot| !snapshot.sources.is_empty()))
    }

    /// An agent is shown this, and a source that is named after a folder or a server may be another client's.
    pub(crate) fn source_names(&self) -> String {
        let is_private = |name: &str| name.contains('/') && !name.starts_with("http");
        if self.sources.iter().any(|source| is_private(&source.info.name)) {
            return hedgerow_model::text::counted(self.sources.len(), "source");
        }
        self.sources.iter().map(|source| source.info.name.as_str()).join(", ")
    }

    pub(crate) fn oldest_import(&self) -> Option<Timestamp> {
        self.sources.iter().map(|source| source.info.imported_at).min()
    }

    pub(crate) fn has_names(&self) -> Result<bool, StoreError> {
        let counted = self.sources.iter().any(|source| source.info.datasets > 0);
        Ok(counted || self.prepare("SELECT 1 FROM names")?.exists([])?)
    }

    pub(super) fn has_stamp(&self, stamp: &str) -> bool {
        self.sources.iter().all(|source| source.stamp == stamp)
    }
}

impl<C: Borrow<Connection>> Snapshot<C> {
    pub(super) fn of(connection: C) -> Result<Self, StoreError> {
        Ok(Self { sources: sources::all(connection.borrow())?, connection, has_schemas: true })
    }

    /// A much cheaper view, which is enough to place a dataset.
    pub(super) fn without_schemas(self) -> Self {
        Self { has_schemas: false, ..self }
    }

    fn prepare(&self, sql: &str) -> rusqlite::Result<rusqlite::CachedStatement<'_>> {
        self.connection.borrow().prepare_cached(sql)
    }

    /// One more than the longest listing, if there are that many.
    fn urns(&self, sql: &str, parameters: impl Params) -> Result<Vec<Urn>, StoreError> {
        self.prepare(sql)?.query_and_then(parameters, urn_in)?.take(LONGEST_LISTING + 1).collect()
    }

    pub(super) fn all_urns(
        &self,
        sql: &str,
        parameters: impl Params,
    ) -> Result<Vec<Urn>, StoreError> {
        self.prepare(sql)?.query_and_then(parameters, urn_in)?.collect()
    }

    fn named(&self, query: &NameQuery) -> Result<Vec<Urn>, StoreError> {
        let starting = |sql, space: Space, start: String| {
            self.urns(sql, params![space as u8, start, after(&start)])
        };
        let by_ending =
            "SELECT urn FROM names WHERE space = ?1 AND reversed >= ?2 AND reversed < ?3";
        let by_start = "SELECT urn FROM names WHERE space = ?1 AND name >= ?2 AND name < ?3";
        match query {
            NameQuery::Named(space, name) => starting(by_ending, *space, reversed(name)),
            NameQuery::Whole(name) => {
                let start = reversed(name);
                self.urns(
                    "SELECT urn FROM names WHERE space = 0 AND reversed >= ?1 AND reversed < ?2
                     AND octet_length(reversed) - octet_length(?1) IN (0, instance)",
                    params![start, after(&start)],
                )
            }
            NameQuery::Starting { platform, start } => {
                let platform = platform.as_ref().map(|name| format!("{name},")).unwrap_or_default();
                self.urns(
                    "SELECT urn FROM names WHERE instr('.' || name, ?1) AND instr(urn, ?2)",
                    [format!(".{start}"), format!("urn:li:dataPlatform:{platform}")],
                )
            }
            NameQuery::Sample(space, namespace) => starting(
                "SELECT urn FROM samples WHERE space = ?1 AND reversed >= ?2 AND reversed < ?3",
                *space,
                reversed(namespace),
            ),
            NameQuery::Inside { space, namespace, prefix } if namespace.is_empty() => starting(
                if *space == Space::Table { by_ending } else { by_start },
                *space,
                prefix.clone(),
            ),
            NameQuery::Inside { space, namespace, prefix } => {
                let start = reversed(namespace);
                self.urns(
                    "SELECT urn FROM (SELECT DISTINCT namespace || ?4 AS start FROM samples
                                      WHERE space = ?1 AND reversed >= ?2 AND reversed < ?3)
                     CROSS JOIN names ON space = ?1 AND name >= start AND name < start || char(0x10FFFF)",
                    params![*space as u8, start, after(&start), format!("{}{prefix}", space.separator())],
                )
            }
        }
    }

    fn linked(&self, urn: &Urn, kind: u8) -> Result<Vec<Urn>, StoreError> {
        let sql = "SELECT DISTINCT target FROM links WHERE origin = ?1 AND kind = ?2";
        self.all_urns(sql, params![urn.as_str(), kind])
    }

    /// Each source's version without the repairs, and when the oldest was imported.
    pub(super) fn imported(
        &self,
        urn: &Urn,
    ) -> Result<(Vec<Aspects>, Option<Timestamp>), StoreError> {
        let mut statement = self.prepare(if self.has_schemas {
            "SELECT source, aspects, json FROM entities LEFT JOIN schemas ON entity = id WHERE urn = ?1"
        } else {
            "SELECT source, aspects, NULL FROM entities WHERE urn = ?1"
        })?;
        let mut rows = statement.query([urn.as_str()])?;
        let (mut versions, mut times) = (Vec::new(), Vec::new());
        while let Some(row) = rows.next()? {
            let id: i64 = row.get(0)?;
            let mut aspects = aspects_in(row)?;
            if let Some(source) = self.sources.iter().find(|it| it.id == id) {
                times.push(source.info.imported_at);
                self.mark_if_from_manifest(urn, source, &mut aspects)?;
            }
            versions.push(aspects);
        }
        Ok((versions, times.into_iter().min()))
    }

    fn record(&self, urn: &Urn) -> Result<Record, StoreError> {
        let (mut versions, observed_at) = self.imported(urn)?;
        repairs::apply(self.connection.borrow(), urn, &mut versions)?;
        let attached = self.linked(urn, ATTACHED)?;
        Ok(Record { versions: Lookup::among(versions), attached, observed_at })
    }

    pub(crate) fn slot(&self, urn: &Urn, slot: &Slot) -> Result<SlotState, LookupError> {
        repairs::state(urn, self.record(urn)?.versions.answers().map_err(Clone::clone)?, slot)
    }
}

impl<C: Borrow<Connection>> Records for Snapshot<C> {
    fn read(&self, urns: &[Urn]) -> Vec<Record> {
        urns.iter()
            .map(|urn| self.record(urn).unwrap_or_else(|error| Record::failed(error.into())))
            .collect()
    }
}

impl<C: Borrow<Connection>> Source for Snapshot<C> {
    fn find(&self, queries: &[NameQuery]) -> Vec<Result<Listing, LookupError>> {
        queries.iter().map(|query| Ok(listing(self.named(query)?))).collect()
    }

    fn downstream(&self, urns: &[Urn]) -> Vec<Result<Listing, LookupError>> {
        urns.iter().map(|urn| Ok(listing(self.linked(urn, DOWNSTREAM)?))).collect()
    }

    fn domains(&self) -> Result<Vec<Urn>, LookupError> {
        let sql = "SELECT urn FROM entities WHERE urn > ?1 AND urn < ?2
             UNION SELECT urn FROM repairs WHERE urn > ?1 AND urn < ?2
            UNION SELECT feature FROM postings WHERE feature > ?1 AND feature < ?2 ORDER BY 1";
        Ok(self.all_urns(sql, params![DOMAINS, after(DOMAINS)])?)
    }

    fn resembling(&self, features: &[String], within: &[Urn]) -> Result<Vec<Urn>, LookupError> {
        Ok(self.shortlist(features, within, SHORTLIST)?)
    }
}

fn listing(urns: Vec<Urn>) -> Listing {
    Listing { complete: urns.len() <= LONGEST_LISTING, urns, hints: Vec::new() }
}

pub(super) fn urn_in(row: &Row<'_>) -> Result<Urn, StoreError> {
    Ok(Urn::parse(row.get_ref(0)?.as_str().map_err(rusqlite::Error::from)?)?)
}

/// From a row whose second and third columns are an entity's aspects and its schema.
pub(super) fn aspects_in(row: &Row<'_>) -> Result<Aspects, StoreError> {
    let text = |index| row.get_ref(index)?.as_str_or_null().map_err(rusqlite::Error::from);
    let mut aspects: Aspects = serde_json::from_str(text(1)?.unwrap_or_default())?;
    aspects.schema = text(2)?.map(serde_json::from_str).transpose()?;
    Ok(aspects)
}

/// An upper bound for the texts that begin with this one.
pub(super) fn after(start: &str) -> String {
    format!("{start}{}", char::MAX)
}
