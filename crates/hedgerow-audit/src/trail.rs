//! Recording decisions, and finding them again.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::params;

use crate::database::{Database, LONG_LOG, RETRY_PAUSE};
use crate::filter::SELECTED;
use crate::row::{INSERT, Prepared, read_record, stored_id};
use crate::{AuditError, Entry, Filter, Outcome, Problem, Record};

/// Long reads and deletions go this many rows at a time, so that hooks can write in between.
const BATCH: u16 = 500;

pub struct Trail {
    pub(crate) database: Database,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

impl Trail {
    /// Creates the file if need be, readable by the user alone.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, AuditError> {
        Database::open(path.as_ref()).map(|database| Self { database })
    }

    /// Opens the trail, and does all that [`Self::record`] can do before it has an entry.
    pub fn open_to_record(path: impl AsRef<Path>) -> Result<Self, AuditError> {
        let database = Database::open(path.as_ref())?;
        database.run(|connection| Ok(connection.prepare_cached(INSERT).map(drop)?))?;
        Ok(Self { database })
    }

    /// `None` if nothing was ever recorded there. It creates nothing.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Option<Self>, AuditError> {
        let path = path.as_ref();
        let exists = path.try_exists().map_err(|error| Problem::other(error).at(path))?;
        exists.then(|| Self::open(path)).transpose()
    }

    /// Returns the decision's id.
    ///
    /// A hook that is installed twice sees each call twice, and gets the first row's id again. If a
    /// host reuses a tool use id for a different call, that call still gets a row of its own.
    pub fn record(&mut self, entry: &Entry) -> Result<String, AuditError> {
        let row = Prepared::of(entry).map_err(|problem| self.database.error(problem))?;
        self.database.write(|connection| row.insert(connection, None))
    }

    /// Whether it is time to [`Self::tidy`], which takes too long for a hook to wait for.
    pub fn is_untidy(&self) -> bool {
        self.database.log_size() > LONG_LOG
    }

    /// Makes the trail quick to open again.
    pub fn tidy(&mut self) -> Result<(), AuditError> {
        self.database.tidy()
    }

    /// Notes what became of a call, and returns how many decisions there were about it.
    ///
    /// A host without ids has each attempt at a call recorded as `CALL/ATTEMPT`. Then `CALL` means
    /// the latest attempt that was let through.
    pub fn record_outcome(
        &mut self,
        session_id: &str,
        tool_use_id: &str,
        outcome: Outcome,
        time: Timestamp,
    ) -> Result<usize, AuditError> {
        let (session, tool_use) = (stored_id(Some(session_id)), stored_id(Some(tool_use_id)));
        let values = params![outcome.into_str(), time.as_millisecond(), session, tool_use];
        let update = "UPDATE decisions SET outcome = ?1, outcome_ms = ?2
            WHERE session_id = ?3 AND NOT refused AND tool_use_id = coalesce(
                (SELECT tool_use_id FROM decisions WHERE session_id = ?3
                    AND tool_use_id > ?4 || '/' AND tool_use_id < ?4 || '0'
                    AND NOT refused AND verdict != 'deny' ORDER BY seq DESC LIMIT 1), ?4)";
        self.database.write(|connection| Ok(connection.execute(update, values)?))
    }

    /// The decisions whose id begins with `prefix`: at most five, which is enough to tell none
    /// from one from several.
    pub fn find(&self, prefix: &str) -> Result<Vec<Record>, AuditError> {
        let prefix = prefix.trim().to_lowercase().replace('o', "0").replace(['i', 'l'], "1");
        let select = "SELECT * FROM decisions WHERE id >= ?1 AND id < ?1 || '~' LIMIT 5";
        self.database.run(|connection| {
            connection.prepare(select)?.query_and_then([&prefix], read_record)?.collect()
        })
    }

    /// Streams decisions in the order in which they were recorded, or its reverse. A row that
    /// cannot be read is an error in its place, and the rows after it still follow.
    pub fn records<'a>(
        &'a self,
        filter: Filter<'a>,
        order: Order,
    ) -> impl Iterator<Item = Result<Record, AuditError>> + 'a {
        let (beyond, direction, start) = match order {
            Order::NewestFirst => ('<', "DESC", i64::MAX),
            Order::OldestFirst => ('>', "ASC", i64::MIN),
        };
        let select = format!(
            "SELECT * FROM decisions WHERE {SELECTED} AND seq {beyond} ?5
             ORDER BY seq {direction} LIMIT {BATCH}"
        );
        let (mut cursor, mut values) = (Some(start), None);
        let batches = std::iter::from_fn(move || {
            let after = cursor.take()?;
            let batch = self.database.run(|connection| {
                let known = values.take().map_or_else(|| filter.values(connection), Ok)?;
                let (root, session, verdict, before) = values.insert(known).clone();
                let mut statement = connection.prepare(&select)?;
                let rows = statement.query_map((root, session, verdict, before, after), |row| {
                    let record = read_record(row).map_err(|problem| self.database.error(problem));
                    Ok((row.get::<_, i64>("seq")?, record))
                })?;
                Ok(rows.collect::<Result<Vec<_>, _>>()?)
            });
            Some(match batch {
                Ok(rows) => {
                    cursor = rows.get(usize::from(BATCH) - 1).map(|(seq, _)| *seq);
                    rows.into_iter().map(|(_, record)| record).collect()
                }
                Err(error) => vec![Err(error)],
            })
        });
        batches.flatten()
    }

    /// The folder of each workspace that has recorded a decision for this domain.
    pub fn roots_for(&self, domain: &str) -> Result<Vec<String>, AuditError> {
        let select = "SELECT DISTINCT workspace_root FROM decisions WHERE domain = ?1";
        self.database.run(|connection| {
            Ok(connection
                .prepare(select)?
                .query_map([domain], |row| row.get(0))?
                .collect::<Result<_, _>>()?)
        })
    }

    pub fn count(&self, filter: Filter) -> Result<usize, AuditError> {
        let select = format!("SELECT count(*) FROM decisions WHERE {SELECTED}");
        self.database.run(|connection| {
            let values = filter.values(connection)?;
            let count: i64 = connection.query_row(&select, values, |row| row.get(0))?;
            usize::try_from(count).map_err(Problem::other)
        })
    }

    /// Deletes decisions, overwriting their bytes, and returns how many.
    pub fn prune(&mut self, filter: Filter) -> Result<usize, AuditError> {
        let delete = format!(
            "DELETE FROM decisions WHERE seq IN
             (SELECT seq FROM decisions WHERE {SELECTED} ORDER BY seq DESC LIMIT {BATCH})"
        );
        // Newest first, and with one set of values, since a row's workspace may follow from others.
        let (values, mut total) = (self.database.run(|connection| filter.values(connection))?, 0);
        loop {
            let deleted = self.database.write(|connection| {
                connection.query_row("PRAGMA secure_delete = ON", [], |_| Ok(()))?;
                Ok(connection.execute(&delete, values.clone())?)
            })?;
            total += deleted;
            if deleted < usize::from(BATCH) {
                return self.database.empty_log().map(|()| total);
            }
            std::thread::sleep(2 * RETRY_PAUSE);
        }
    }
}
