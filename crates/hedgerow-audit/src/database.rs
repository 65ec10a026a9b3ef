//! The SQLite file: its schema, and sharing it between many short-lived processes.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::backup::Backup;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use crate::{AuditError, Problem};

/// The statements at index `n` take a file from format `n` to `n + 1`. Only ever append.
const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE decisions (
        seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time_ms INTEGER NOT NULL,
        host TEXT NOT NULL, session_id TEXT, tool_use_id TEXT, fingerprint INTEGER NOT NULL,
        workspace_id TEXT NOT NULL, workspace_root TEXT NOT NULL, policy_hash TEXT,
        verdict TEXT NOT NULL, policy_verdict TEXT NOT NULL, rule_id TEXT,
        outcome TEXT, outcome_ms INTEGER,
        seal TEXT, refused INTEGER NOT NULL DEFAULT 0,
        approval_id TEXT, approved_by TEXT, approved_ms INTEGER, used_ms INTEGER,
        excerpt TEXT NOT NULL, action TEXT NOT NULL, decision TEXT NOT NULL,
        UNIQUE (session_id, tool_use_id, workspace_root, fingerprint)
    )",
    // It rewrites no row, so that a hook can do it in time. Those of format 1 are redacted when read.
    "ALTER TABLE decisions ADD format INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE decisions ADD client TEXT;
    ALTER TABLE decisions ADD domain TEXT",
    // `action` and `decision` may be compressed, which an earlier release would take for damage.
    "",
];
const FORMAT: i64 = MIGRATIONS.len() as i64;

/// A process that opens the file alone reads the whole log, so past this size it is worth emptying.
pub(crate) const LONG_LOG: u64 = 256 * 1024;
/// Emptying the log syncs the disk, so a write does that itself only if nobody else has.
pub(crate) const LOG_LIMIT: u64 = 4 * LONG_LOG;

/// How long to wait for a lock while nobody writes, and how long while others take their turns.
const STALLED: Duration = Duration::from_millis(400);
const QUEUED: Duration = Duration::from_millis(1_500);
pub(crate) const RETRY_PAUSE: Duration = Duration::from_millis(2);

pub(crate) struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Database {
    pub(crate) fn open(path: &Path) -> Result<Self, AuditError> {
        let connection = connect(path).map_err(|problem| problem.at(path))?;
        let database = Self { connection, path: path.to_owned() };
        // Creating the file syncs the disk, during which its log does not grow.
        match database.retry(QUEUED, prepare) {
            Err(AuditError { problem: Problem::ReadOnly, .. }) => database.migrated_copy(),
            prepared => prepared.map(|()| database),
        }
    }

    /// An older trail that cannot be written can still be read.
    fn migrated_copy(self) -> Result<Self, AuditError> {
        let connection = self.run(|original| {
            // An empty name is a temporary file, which SQLite removes.
            let mut copy = Connection::open("")?;
            Backup::new(original, &mut copy)?.step(-1)?;
            prepare(&copy)?;
            copy.execute_batch("PRAGMA query_only = ON")?;
            Ok(copy)
        })?;
        Ok(Self { connection, ..self })
    }

    /// Runs `step`, again if need be while another process holds the lock.
    ///
    /// SQLite's own busy handler backs off too far for a hook, and is not called for every lock.
    pub(crate) fn run<T>(
        &self,
        step: impl FnMut(&Connection) -> Result<T, Problem>,
    ) -> Result<T, AuditError> {
        self.retry(STALLED, step)
    }

    fn retry<T>(
        &self,
        stalled: Duration,
        mut step: impl FnMut(&Connection) -> Result<T, Problem>,
    ) -> Result<T, AuditError> {
        let start = Instant::now();
        let (mut last_write, mut log_size) = (start, 0);
        loop {
            match step(&self.connection) {
                Err(Problem::Locked)
                    if last_write.elapsed() < stalled && start.elapsed() < QUEUED => {}
                result => return result.map_err(|problem| self.error(problem)),
            }
            let size = self.log_size();
            if size != log_size {
                (last_write, log_size) = (Instant::now(), size);
            }
            std::thread::sleep(RETRY_PAUSE);
        }
    }

    /// Like [`Self::run`], for a step that writes.
    pub(crate) fn write<T>(
        &self,
        step: impl FnMut(&Connection) -> Result<T, Problem>,
    ) -> Result<T, AuditError> {
        // Beforehand, so that a failure here is never reported for a write that succeeded.
        if self.log_size() > LOG_LIMIT {
            self.empty_log()?;
        }
        self.run(step)
    }

    /// Empties the log, and keeps writers waiting for as few syncs of the disk as it can.
    pub(crate) fn tidy(&self) -> Result<(), AuditError> {
        // These copies lock nobody out. The second takes what was written during the first.
        let copy = "PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(PASSIVE)";
        self.run(|connection| Ok(connection.execute_batch(copy)?))?;
        self.empty_log()?;
        // The first write to an empty log syncs the disk too, so this one changes nothing.
        self.run(|connection| Ok(connection.execute_batch("PRAGMA application_id = 0")?))
    }

    /// If the file is in use this does nothing, and the next write tries again.
    ///
    /// Only truncation will do: a new process cannot tell that a log was already copied.
    pub(crate) fn empty_log(&self) -> Result<(), AuditError> {
        self.run(|connection| {
            Ok(connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
        })
    }

    pub(crate) fn error(&self, problem: Problem) -> AuditError {
        problem.at(&self.path)
    }

    pub(crate) fn log_size(&self) -> u64 {
        let mut log = self.path.clone().into_os_string();
        log.push("-wal");
        fs::metadata(log).map_or(0, |log| log.len())
    }
}

fn connect(path: &Path) -> Result<Connection, Problem> {
    let mut access = OpenFlags::SQLITE_OPEN_READ_WRITE;
    match fs::metadata(path) {
        // The system would let root write to it all the same.
        Ok(found) if found.is_file() && found.permissions().readonly() => {
            access = OpenFlags::SQLITE_OPEN_READ_ONLY;
        }
        Ok(found) if found.is_file() => {}
        Ok(_) => return Err(Problem::other("it is not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            hedgerow_disk::create_private(path).map_err(Problem::other)?
        }
        Err(error) => return Err(Problem::other(error)),
    }
    let flags = access | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(Duration::ZERO)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Ok(connection)
}

fn prepare(connection: &Connection) -> Result<(), Problem> {
    connection.execute_batch("PRAGMA synchronous = NORMAL")?;
    if pending_migrations(connection)?.is_empty() {
        return Ok(());
    }
    connection.query_row("PRAGMA journal_mode = WAL", [], |_| Ok(()))?;
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    // Asked again under the lock, since another process may have got here first.
    for migration in pending_migrations(&transaction)? {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", FORMAT)?;
    Ok(transaction.commit()?)
}

fn pending_migrations(connection: &Connection) -> Result<&'static [&'static str], Problem> {
    const UNVERSIONED_TABLES: &str =
        "SELECT count(*) FROM sqlite_schema, pragma_user_version WHERE user_version = 0";
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i64>(0));
    let found = number("PRAGMA user_version")?;
    if found == 0 && number(UNVERSIONED_TABLES)? > 0 {
        return Err(Problem::Foreign);
    }
    let applied = usize::try_from(found).map_err(|_| Problem::Foreign)?;
    MIGRATIONS.get(applied..).ok_or(Problem::Newer { found, known: FORMAT })
}
