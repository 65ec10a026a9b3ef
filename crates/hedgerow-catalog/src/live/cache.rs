//! One server's replies on disk, shared by every hook that is running.
//!
//! Everything here can be read from the server again. So any fault is a miss, and a damaged file is
//! thrown away.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};
use sha2::{Digest, Sha256};

/// The format's version is in the name, so that no release reads the file of another.
pub(super) const FILE: &str = "evidence-v2.db";
/// Its keys are plain text, and nothing else would expire them.
const EARLIER_FILE: &str = "evidence-v1.db";
/// Another hook's write takes about a millisecond. Beyond this, the server is the quicker way.
const PATIENCE: Duration = Duration::from_millis(50);
/// Old evidence is kept because it can still deny.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS entries (
        key BLOB PRIMARY KEY, at INTEGER NOT NULL, value TEXT NOT NULL, checksum INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS entries_by_time ON entries (at)";

#[derive(Clone)]
pub(super) struct Entry {
    pub at: Timestamp,
    pub value: String,
}

#[derive(Default)]
pub(super) struct Cache(Option<(Connection, PathBuf)>);

/// A time in the future proves nothing about age.
pub(super) fn is_younger(at: Timestamp, limit: Duration, now: Timestamp) -> bool {
    Duration::try_from(now.duration_since(at)).is_ok_and(|age| age < limit)
}

impl Cache {
    pub(super) fn open(dir: &Path) -> Self {
        let path = dir.join(FILE);
        let open = || {
            if !path.exists() {
                hedgerow_disk::create_private(&path).ok()?;
                fs::remove_file(dir.join(EARLIER_FILE)).ok();
            }
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(&path, flags).ok()?;
            connection.busy_timeout(PATIENCE).ok()?;
            Some((connection, path.clone()))
        };
        Self(open())
    }

    /// One for each key, in order.
    pub(super) fn get_all(&self, keys: &[&str]) -> Vec<Option<Entry>> {
        let found = self.attempt(|connection| {
            let transaction = connection.unchecked_transaction()?;
            let mut select = transaction
                .prepare_cached("SELECT at, value, checksum FROM entries WHERE key = ?1")?;
            let get = |key: &&str| {
                let row = select.query_row([stored(key)], |row| row.try_into()).optional()?;
                Ok(row.and_then(|(at, value, sum): (i64, String, i64)| {
                    let intact = sum == checksum(key, at, &value);
                    let at = Timestamp::from_microsecond(at).ok()?;
                    intact.then_some(Entry { at, value })
                }))
            };
            keys.iter().map(get).collect()
        });
        found.unwrap_or_else(|| vec![None; keys.len()])
    }

    pub(super) fn get(&self, key: &str) -> Option<Entry> {
        self.get_all(&[key]).pop().flatten()
    }

    pub(super) fn put_all(&self, at: Timestamp, entries: &[(&str, &str)]) {
        if entries.is_empty() {
            return;
        }
        let expired = at.as_microsecond().saturating_sub(KEPT_FOR.as_secs() * 1_000_000);
        self.change(|connection| {
            connection.execute("DELETE FROM entries WHERE at < ?1", [expired])?;
            let write = |(key, value): &(&str, &str)| insert(connection, "REPLACE", key, at, value);
            entries.iter().try_for_each(|entry| write(entry).map(drop))
        });
    }

    /// Whether this caller was the first of all processes to set the key.
    pub(super) fn claim(&self, key: &str, at: Timestamp) -> bool {
        self.get(key).is_none()
            && self.change(|connection| insert(connection, "IGNORE", key, at, "")) == Some(1)
    }

    pub(super) fn remove(&self, keys: &[&str]) {
        self.change(|connection| {
            let delete =
                |key: &str| connection.execute("DELETE FROM entries WHERE key = ?1", [stored(key)]);
            keys.iter().try_for_each(|key| delete(key).map(drop))
        });
    }

    fn change<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Option<T> {
        self.attempt(|connection| {
            // Waiting for the disk would cost more than the request that a lost entry costs.
            connection.execute_batch("PRAGMA synchronous = OFF")?;
            let immediate = rusqlite::TransactionBehavior::Immediate;
            let transaction = rusqlite::Transaction::new_unchecked(connection, immediate)?;
            transaction.execute_batch(TABLES)?;
            let outcome = work(&transaction)?;
            transaction.commit().map(|()| outcome)
        })
    }

    fn attempt<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Option<T> {
        let (connection, path) = self.0.as_ref()?;
        let outcome = work(connection);
        let code = outcome.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
            // If this fails too, the file goes on being ignored.
            let _ = fs::remove_file(path);
        }
        outcome.ok()
    }
}

fn insert(
    connection: &Connection,
    on_conflict: &str,
    key: &str,
    at: Timestamp,
    value: &str,
) -> rusqlite::Result<usize> {
    let at = at.as_microsecond();
    let sql = format!("INSERT OR {on_conflict} INTO entries VALUES (?1, ?2, ?3, ?4)");
    let row = (stored(key), at, value, checksum(key, at, value));
    connection.prepare_cached(&sql)?.execute(row)
}

/// A key may hold a word of a search, which may be a person's name.
fn stored(key: &str) -> [u8; 32] {
    Sha256::digest(key).into()
}

/// SQLite does not notice a changed byte inside a value, which could lose a tag.
fn checksum(key: &str, at: i64, value: &str) -> i64 {
    hedgerow_disk::stable_hash(key.bytes().chain(at.to_le_bytes()).chain(value.bytes()))
}
