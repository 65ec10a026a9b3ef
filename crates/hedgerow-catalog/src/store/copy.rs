//! A new store that is filled from a server. Nobody reads it until it is whole, and a failure
//! discards it, so it keeps no journal.

use std::path::Path;

use hedgerow_datahub::Client;
use hedgerow_disk::create_private;
use hedgerow_model::Urn;
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value};

use super::snapshot::{Snapshot, aspects_in, urn_in};
use super::sources::NewSource;
use super::writer::Writer;
use super::{cannot_open, connect, index, keep_plans, lay_out};
use crate::server::{KINDS, scroll};
use crate::{CopyError, CopySummary, Copying, StoreError};

pub(crate) struct ServerCopy {
    connection: Connection,
}

impl ServerCopy {
    /// In a file that does not exist yet.
    pub(crate) fn at(path: &Path) -> Result<Self, StoreError> {
        create_private(path).map_err(|cause| cannot_open(path, cause))?;
        Self::begin(connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?.0)
    }

    /// In a file without a name, which is gone however the process ends.
    pub(crate) fn temporary() -> Result<Self, StoreError> {
        let connection = Connection::open("")?;
        keep_plans(&connection)?;
        Self::begin(connection)
    }

    fn begin(connection: Connection) -> Result<Self, StoreError> {
        connection.execute_batch(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; BEGIN",
        )?;
        lay_out(&connection)?;
        Ok(Self { connection })
    }

    pub(crate) fn writer(&self) -> Result<Writer<'_>, StoreError> {
        Writer::new(&self.connection, 1)
    }

    /// What has been written so far. Names cannot be looked up in it.
    pub(crate) fn snapshot(&self) -> Result<Snapshot<&Connection>, StoreError> {
        Snapshot::of(&self.connection)
    }

    /// Scrolls through every kind of entity, holding one page at a time.
    pub(crate) fn fill(
        &self,
        client: &Client,
        progress: &mut dyn FnMut(Copying),
    ) -> Result<CopySummary, CopyError> {
        let now = Timestamp::now();
        let read_at = Timestamp::from_second(now.as_second()).unwrap_or(now);
        let mut summary =
            CopySummary { origin: client.url().to_owned(), read_at, ..CopySummary::default() };
        let mut writer = self.writer()?;
        for kind in &KINDS {
            let mut done = 0;
            progress(Copying { entity_type: kind.name, done });
            for page in scroll(client, kind) {
                let page = match page {
                    Err(CopyError::UnknownType(_)) if done == 0 && !kind.is_essential() => {
                        summary.skipped_types.push(kind.name);
                        break;
                    }
                    page => page?,
                };
                for entity in &page {
                    writer.put(&entity.urn, entity.aspects()?)?;
                }
                done += page.len() as u64;
                summary.entities.insert(kind.name, done);
                progress(Copying { entity_type: kind.name, done });
            }
        }
        writer.flush()?;
        let (at, records) = (read_at, summary.entities.values().sum());
        summary.datasets =
            NewSource { id: 1, name: client.url(), named: true, files: None, at, records }
                .add(&self.connection)?;
        Ok(summary)
    }

    /// Builds the indexes, and returns once the file is on the disk.
    pub(crate) fn finish(self) -> Result<(), StoreError> {
        index::rebuild(&self.connection)?;
        Ok(self.connection.execute_batch("COMMIT")?)
    }

    /// Each entity and its aspects, in the order of the URNs.
    pub(crate) fn for_each<E: From<StoreError>>(
        &self,
        mut visit: impl FnMut(&Urn, Map<String, Value>) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql =
            "SELECT urn, aspects, json FROM entities LEFT JOIN schemas ON entity = id ORDER BY urn";
        let mut statement = self.connection.prepare(sql).map_err(StoreError::from)?;
        let rows = statement.query_and_then([], |row| {
            let json = serde_json::to_string(&aspects_in(row)?)?;
            Ok::<_, StoreError>((urn_in(row)?, serde_json::from_str(&json)?))
        });
        for row in rows.map_err(StoreError::from)? {
            let (urn, aspects) = row?;
            visit(&urn, aspects)?;
        }
        Ok(())
    }
}
