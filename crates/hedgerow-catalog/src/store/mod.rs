//! The embedded catalog: a SQLite file whose rows are keyed by source and URN.
//!
//! It uses a write-ahead log, so a reader sees the last finished import and never waits for one.

mod copy;
mod editor;
mod import;
mod index;
mod links;
mod postings;
mod recorded;
mod repairs;
mod schemas;
mod snapshot;
mod sources;
mod writer;

use std::path::{Path, PathBuf};
use std::time::Duration;

use hedgerow_disk::create_private;
use hedgerow_model::Urn;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use crate::error::cause_of;
use crate::{ImportError, StoreError};

pub(crate) use copy::ServerCopy;
pub(crate) use editor::StoreEditor;
pub use import::{ImportSummary, Progress};
pub(crate) use recorded::indexed_fixture;
pub(crate) use snapshot::Snapshot;
pub use sources::SourceInfo;
pub(crate) use writer::Writer;

const FORMAT: i64 = 1;
const PATIENCE: Duration = Duration::from_secs(10);

/// The kinds of row in the `links` table.
const ATTACHED: u8 = 0;
const DOWNSTREAM: u8 = 1;
const ASSERTED: u8 = 2;

const DATASETS: &str = "urn:li:dataset:";

/// The embedded catalog, open for changes.
#[derive(Debug)]
pub struct Store {
    connection: Connection,
}

impl Store {
    /// Opens the store, creating it and its folder for the user alone if need be.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let path = path.as_ref();
        create_private(path).map_err(|cause| cannot_open(path, cause))?;
        let (connection, format) = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let mut store = Self { connection };
        store.connection.execute_batch("PRAGMA cache_size = -65536")?;
        if format == 0 {
            store.create_tables(path)?;
        }
        Ok(store)
    }

    /// Whether anything has been imported. Creates no store.
    pub fn is_filled(path: impl AsRef<Path>) -> Result<bool, StoreError> {
        Ok(Snapshot::open_if_filled(path.as_ref())?.is_some())
    }

    /// By name.
    pub fn sources(&self) -> Result<Vec<SourceInfo>, StoreError> {
        Ok(sources::all(&self.connection)?.into_iter().map(|source| source.info).collect())
    }

    pub fn remove(&mut self, name: &str) -> Result<SourceInfo, StoreError> {
        let transaction = self.begin()?;
        let found = sources::all(&transaction)?.into_iter().find(|source| source.info.name == name);
        let source = found.ok_or_else(|| StoreError::NoSuchSource(name.to_owned()))?;
        sources::delete(&transaction, source.id)?;
        index::rebuild(&transaction)?;
        commit(transaction)?;
        self.fold_log();
        Ok(source.info)
    }

    /// Erases these entities from every source, with their columns, lineage and repairs, and then
    /// each source that they leave with no dataset.
    pub fn erase(&mut self, urns: &[Urn]) -> Result<(), StoreError> {
        let transaction = self.begin()?;
        let before = sources::all(&transaction)?;
        for urn in urns {
            let of_columns = format!("urn:li:schemaField:({urn},");
            let own = "urn = ?1 OR urn > ?2 AND urn < ?2 || x'ff'";
            for statement in [
                format!(
                    "DELETE FROM schemas WHERE entity IN (SELECT id FROM entities WHERE {own})"
                ),
                format!("DELETE FROM entities WHERE {own}"),
                format!("DELETE FROM repairs WHERE {own}"),
                "DELETE FROM links WHERE origin = ?1 OR origin = ?2".to_owned(),
            ] {
                transaction.prepare_cached(&statement)?.execute([urn.as_str(), &of_columns])?;
            }
        }
        transaction.execute(
            "DELETE FROM links WHERE target IN (SELECT value FROM json_each(?1))",
            [serde_json::to_string(urns)?],
        )?;
        transaction.execute_batch("UPDATE sources SET datasets = (SELECT count(*) FROM entities WHERE source = sources.id AND live_dataset)")?;
        for (earlier, now) in before.iter().zip(sources::all(&transaction)?) {
            if now.info.datasets == 0 && earlier.info.datasets > 0 {
                sources::delete(&transaction, now.id)?;
            }
        }
        index::rebuild(&transaction)?;
        commit(transaction)?;
        // Or the names would stay in the file's free pages.
        self.connection.execute_batch("VACUUM")?;
        self.fold_log();
        Ok(())
    }

    fn begin(&mut self) -> rusqlite::Result<Transaction<'_>> {
        self.connection.transaction_with_behavior(TransactionBehavior::Immediate)
    }

    fn create_tables(&mut self, path: &Path) -> Result<(), StoreError> {
        let state =
            "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version";
        let is_blank = |connection: &Connection| match connection
            .query_row(state, [], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?)))?
        {
            (0, 1..) => Err(cannot_open(path, "it is another program's database")),
            (format, _) => Ok(format == 0),
        };
        if !is_blank(&self.connection)? {
            return Ok(());
        }
        self.start_log()?;
        let transaction = self.begin()?;
        // Another process may have got here first.
        if is_blank(&transaction)? {
            lay_out(&transaction)?;
        }
        Ok(transaction.commit()?)
    }

    /// SQLite does not wait for the lock that this needs, so two first uses at once must retry.
    fn start_log(&self) -> Result<(), StoreError> {
        let started = std::time::Instant::now();
        loop {
            let set =
                self.connection.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL");
            match set.map_err(StoreError::from) {
                Err(StoreError::Busy) if started.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(2));
                }
                outcome => return outcome,
            }
        }
    }

    /// Empties the log into the main file, so that readers start quickly. The change is already
    /// committed, so a failure here costs only speed, until the next change tries again.
    fn fold_log(&self) {
        let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    }
}

/// The index of these files, brought up to date first if they have changed.
pub(crate) fn indexed(
    files: &[PathBuf],
    index: &Path,
    progress: &mut dyn FnMut(Progress),
) -> Result<Snapshot, ImportError> {
    up_to_date(index, &sources::Files::inspect(files)?.stamp, |store| {
        store.import(Some("files"), files, progress).map(drop)
    })
}

/// `None` if there is no index yet, or the files have changed since it was made.
pub(crate) fn current_index(
    files: &[PathBuf],
    index: &Path,
) -> Result<Option<Snapshot>, ImportError> {
    Ok(stamped(index, &sources::Files::inspect(files)?.stamp)?)
}

fn stamped(index: &Path, stamp: &str) -> Result<Option<Snapshot>, StoreError> {
    Ok(Snapshot::open_if_filled(index)?.filter(|it| it.has_stamp(stamp)))
}

/// The index, which `fill` is first made to fill unless it already has this stamp.
fn up_to_date(
    index: &Path,
    stamp: &str,
    fill: impl FnOnce(&mut Store) -> Result<(), ImportError>,
) -> Result<Snapshot, ImportError> {
    if let Some(snapshot) = stamped(index, stamp)? {
        return Ok(snapshot);
    }
    let mut store = Store::open(index)?;
    // Another process may be doing this very work, which is then not done twice.
    let turn = store.begin().map(drop);
    if let Some(snapshot) = stamped(index, stamp)? {
        return Ok(snapshot);
    }
    turn?;
    fill(&mut store)?;
    Ok(Snapshot::open(index)?)
}

/// The log is written in full before it is synced, so a reader may find a commit whose sync failed.
fn commit(transaction: Transaction<'_>) -> Result<(), StoreError> {
    transaction.commit().map_err(commit_failure)
}

fn commit_failure(error: rusqlite::Error) -> StoreError {
    use rusqlite::ffi::{SQLITE_IOERR_DIR_FSYNC, SQLITE_IOERR_FSYNC};
    match error.sqlite_error().map(|it| it.extended_code.get()) {
        Some(SQLITE_IOERR_FSYNC | SQLITE_IOERR_DIR_FSYNC) => {
            StoreError::Unconfirmed(error.to_string())
        }
        _ => error.into(),
    }
}

fn lay_out(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(include_str!("schema.sql"))?;
    connection.pragma_update(None, "user_version", FORMAT)
}

/// Also gives the store's format, which is 0 before its tables exist.
fn connect(path: &Path, access: OpenFlags) -> Result<(Connection, i64), StoreError> {
    let open = |access: OpenFlags| {
        let connection =
            Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        keep_plans(&connection)?;
        connection.busy_timeout(PATIENCE)?;
        let format = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        Ok::<_, rusqlite::Error>((connection, format))
    };
    let opened = open(access).or_else(|error| match error.sqlite_error_code() {
        // A process was killed while it made the store, and only a writer can roll that back.
        Some(rusqlite::ErrorCode::ReadOnly) => open(OpenFlags::SQLITE_OPEN_READ_WRITE),
        _ => Err(error),
    });
    match opened.map_err(|error| cannot_open(path, cause_of(&error)))? {
        (_, found) if found > FORMAT => {
            Err(StoreError::Newer { path: path.to_owned(), found, supported: FORMAT })
        }
        opened => Ok(opened),
    }
}

/// SQLite would otherwise compile some statements again for each new value that is bound to them.
fn keep_plans(connection: &Connection) -> rusqlite::Result<()> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map(drop)
}

pub(crate) fn cannot_open(path: &Path, cause: impl ToString) -> StoreError {
    StoreError::Open { path: path.to_owned(), cause: cause.to_string() }
}

/// The segments in reverse order, each followed by a dot.
fn reversed(name: &str) -> String {
    name.rsplit('.').flat_map(|segment| [segment, "."]).collect()
}

#[cfg(test)]
mod tests {
    use rusqlite::ffi::{Error, SQLITE_FULL, SQLITE_IOERR_FSYNC};

    use super::*;

    #[test]
    fn only_a_failed_sync_leaves_a_commit_in_doubt() {
        let failure = |code| commit_failure(rusqlite::Error::SqliteFailure(Error::new(code), None));
        assert!(matches!(failure(SQLITE_IOERR_FSYNC), StoreError::Unconfirmed(_)));
        assert!(matches!(failure(SQLITE_FULL), StoreError::Failed(_)));
    }
}
