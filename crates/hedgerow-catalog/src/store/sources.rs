//! The imported sources: who they are, and which of them an import replaces.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::Serialize;

use crate::aspects::Aspects;
use crate::file::unreadable;
use crate::{ImportError, StoreError};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourceInfo {
    pub name: String,
    pub files: Vec<PathBuf>,
    pub imported_at: Timestamp,
    pub records: u64,
    /// Not counting soft-deleted ones.
    pub datasets: u64,
}

pub(super) struct StoredSource {
    pub id: i64,
    pub named: bool,
    pub stamp: String,
    pub info: SourceInfo,
}

/// A source whose entities have just been written.
pub(super) struct NewSource<'a> {
    pub id: i64,
    pub name: &'a str,
    pub named: bool,
    pub files: Option<&'a Files>,
    /// When its facts were read.
    pub at: Timestamp,
    pub records: u64,
}

impl NewSource<'_> {
    /// Returns how many datasets it has that are not soft-deleted.
    pub(super) fn add(&self, connection: &Connection) -> Result<u64, StoreError> {
        let count = "SELECT count(*) FROM entities WHERE source = ?1 AND live_dataset";
        let datasets: i64 = connection.query_row(count, [self.id], |row| row.get(0))?;
        let paths = self.files.map_or(&[][..], |files| &files.canonical);
        connection.execute(
            "INSERT INTO sources (id, name, named, files, stamp, imported_at, records, datasets)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            params![
                self.id,
                self.name,
                self.named,
                serde_json::to_string(paths)?,
                self.files.map_or("", |files| &files.stamp),
                self.at.as_second(),
                self.records.cast_signed(),
                datasets
            ],
        )?;
        Ok(datasets.unsigned_abs())
    }
}

/// The files of one import, as they were just before it.
pub(super) struct Files {
    pub canonical: Vec<PathBuf>,
    pub sizes: Vec<u64>,
    /// Differs if any file is changed, replaced or put in another order.
    pub stamp: String,
}

impl Files {
    pub(super) fn inspect(paths: &[PathBuf]) -> Result<Self, ImportError> {
        if paths.is_empty() {
            return Err(ImportError::NoFiles);
        }
        // An index is also out of date if it was made from fewer aspects than are read now.
        let stamp = format!("{} aspects\n", Aspects::NAMES.len());
        let mut files = Self { canonical: Vec::new(), sizes: Vec::new(), stamp };
        for path in paths {
            let metadata = path.metadata().map_err(|cause| unreadable(path, cause))?;
            // A pipe has no canonical path.
            let canonical = hedgerow_model::path::canonical(path).unwrap_or_else(|_| path.clone());
            files.stamp +=
                &format!("{} {} {}\n", canonical.display(), metadata.len(), changed(&metadata));
            files.canonical.push(canonical.to_string_lossy().into_owned().into());
            files.sizes.push(metadata.len());
        }
        Ok(files)
    }

    /// Whether importing these files under this name, or under none, replaces the source.
    pub(super) fn replace(&self, name: Option<&str>, source: &StoredSource) -> bool {
        let has_its_files = source.info.files.iter().all(|file| self.canonical.contains(file));
        // Every pipe is read through the same few paths, which so identify nothing.
        let is_on_disk =
            !source.info.files.is_empty() && source.info.files.iter().all(|file| file.is_file());
        let is_same_set = has_its_files && source.info.files.len() == self.canonical.len();
        match name {
            Some(name) if name == source.info.name => true,
            Some(_) => is_on_disk && has_its_files && !source.named,
            None => is_on_disk && if source.named { is_same_set } else { has_its_files },
        }
    }

    /// The first file's own name, made unique with its folder and then with a number.
    pub(super) fn readable_name(&self, others: &[StoredSource]) -> String {
        let first = self.canonical.first().map_or(Path::new(""), PathBuf::as_path);
        let stem = first.file_stem().unwrap_or_default().to_string_lossy();
        let folder = first.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let is_taken = others.iter().any(|other| other.info.name == stem);
        unused_name(if is_taken { format!("{folder}/{stem}") } else { stem.into() }, others)
    }
}

/// The name itself, or else with the first number that makes it unique.
pub(super) fn unused_name(name: String, others: &[StoredSource]) -> String {
    let numbered = (2..=others.len() + 1).map(|number| format!("{name}-{number}"));
    let mut names = std::iter::once(name.clone()).chain(numbered);
    names.find(|name| others.iter().all(|other| other.info.name != *name)).unwrap_or_default()
}

/// The time of the last change, which unlike the modification time cannot be set back.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{}.{}", metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(metadata: &Metadata) -> String {
    format!("{:?}", metadata.modified())
}

pub(super) fn all(connection: &Connection) -> Result<Vec<StoredSource>, StoreError> {
    let mut statement = connection.prepare(
        "SELECT id, named, stamp, name, files, imported_at, records, datasets FROM sources ORDER BY name",
    )?;
    let sources = statement.query_and_then([], |row| {
        let imported_at = Timestamp::from_second(row.get(5)?);
        let info = SourceInfo {
            name: row.get(3)?,
            files: serde_json::from_str(&row.get::<_, String>(4)?)?,
            imported_at: imported_at.map_err(|error| StoreError::Failed(error.to_string()))?,
            records: row.get::<_, i64>(6)?.unsigned_abs(),
            datasets: row.get::<_, i64>(7)?.unsigned_abs(),
        };
        Ok(StoredSource { id: row.get(0)?, named: row.get(1)?, stamp: row.get(2)?, info })
    })?;
    sources.collect()
}

pub(super) fn delete(connection: &Connection, id: i64) -> rusqlite::Result<()> {
    if !connection.prepare("SELECT 1 FROM sources WHERE id <> ?1")?.exists([id])? {
        // Without a condition, SQLite frees whole pages and rewrites none.
        return connection.execute_batch(
            "DELETE FROM schemas; DELETE FROM entities; DELETE FROM links; DELETE FROM sources",
        );
    }
    let schemas = "DELETE FROM schemas WHERE entity IN (SELECT id FROM entities WHERE source = ?1)";
    connection.execute(schemas, [id])?;
    connection.execute("DELETE FROM entities WHERE source = ?1", [id])?;
    connection.execute("DELETE FROM links WHERE source = ?1", [id])?;
    connection.execute("DELETE FROM sources WHERE id = ?1", [id]).map(drop)
}
