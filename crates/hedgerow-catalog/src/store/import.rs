//! Stores what an importer reads, as one source and in one transaction.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::Serialize;

use super::snapshot::after;
use super::sources::{self, Files, NewSource, StoredSource};
use super::writer::Writer;
use super::{Store, commit, index};
use crate::import::{self, SourceIdentity};
use crate::{ImportError, Placement};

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
    /// The environment of a dbt manifest's target. `None` for DataHub's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dbt_environment: Option<String>,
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
        self.import_placed(name, files, &Placement::default(), progress)
    }

    /// The same, with a domain and an environment for a dbt manifest.
    pub fn import_placed(
        &mut self,
        name: Option<&str>,
        files: &[PathBuf],
        placement: &Placement,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<ImportSummary, ImportError> {
        self.import_as(name, (files, true), placement, progress)
    }

    /// The same for a file that was made for this import alone, and is not remembered.
    pub fn import_generated(
        &mut self,
        name: &str,
        file: &Path,
        placement: &Placement,
    ) -> Result<ImportSummary, ImportError> {
        self.import_as(Some(name), (&[file.to_owned()], false), placement, &mut |_| {})
    }

    fn import_as(
        &mut self,
        name: Option<&str>,
        (files, are_lasting): (&[PathBuf], bool),
        placement: &Placement,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<ImportSummary, ImportError> {
        let inspected = Files::inspect(files)?;
        let importer = import::open(files, placement)?;
        let identity = importer.identity()?;
        let transaction = self.begin()?;
        let (mut replaced, mut others) = (Vec::new(), Vec::new());
        for source in sources::all(&transaction)? {
            let is_replaced = match &identity {
                None => inspected.replace(name, &source),
                Some(_) if name.is_some() && source.named => name == Some(&source.info.name),
                Some(identity) => {
                    name == Some(&source.info.name)
                        || is_same_source(&transaction, identity, &inspected, &source)?
                }
            };
            if is_replaced { &mut replaced } else { &mut others }.push(source);
        }
        for source in &replaced {
            sources::delete(&transaction, source.id)?;
        }
        let chosen = name.or(replaced.iter().find(|it| it.named).map(|it| it.info.name.as_str()));
        let source = match (chosen, &identity) {
            (Some(name), _) => name.to_owned(),
            (None, Some(identity)) => sources::unused_name(identity.name.clone(), &others),
            (None, None) => inspected.readable_name(&others),
        };
        let id = others.iter().map(|other| other.id).max().unwrap_or(0) + 1;

        let mut writer = Writer::new(&transaction, id)?;
        let total = inspected.sizes.iter().sum();
        let records = importer
            .read(&mut writer, &mut |done| progress(Progress { done: done.min(total), total }))?;
        writer.flush()?;
        let skipped = writer.skipped;

        let (named, files, at) =
            (chosen.is_some(), are_lasting.then_some(&inspected), Timestamp::now());
        let datasets =
            NewSource { id, name: &source, named, files, at, records }.add(&transaction)?;
        if let Some(lost) = replaced.iter().find(|it| datasets == 0 && it.info.datasets > 0) {
            return Err(ImportError::WouldEmpty(lost.info.name.clone()));
        }
        index::rebuild(&transaction)?;
        commit(transaction)?;
        self.fold_log();
        progress(Progress { done: total, total });
        let replaced = replaced.into_iter().map(|source| source.info.name).collect();
        let dbt_environment = identity.map(|identity| identity.environment);
        Ok(ImportSummary { source, datasets, records, skipped, replaced, dbt_environment })
    }
}

fn is_same_source(
    connection: &Connection,
    identity: &SourceIdentity,
    files: &Files,
    source: &StoredSource,
) -> Result<bool, ImportError> {
    if !files.canonical.get(identity.file).is_some_and(|path| source.info.files.contains(path)) {
        return Ok(false);
    }
    let mut holds =
        connection.prepare("SELECT 1 FROM entities WHERE urn > ?1 AND urn < ?2 AND source = ?3")?;
    for prefix in &identity.prefixes {
        if holds.exists(params![prefix, after(prefix), source.id])? {
            return Ok(true);
        }
    }
    Ok(source.info.name == identity.name)
}
