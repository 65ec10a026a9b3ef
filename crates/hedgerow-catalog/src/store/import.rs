//! Applies the records of metadata files in order, or a dbt manifest, as one source and in one transaction.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::Serialize;

use super::snapshot::after;
use super::sources::{self, Files, NewSource, StoredSource};
use super::writer::Writer;
use super::{Store, commit, index};
use crate::dbt::Project;
use crate::{ImportError, Placement, file};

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
        let inspected = Files::inspect(files)?;
        let project = Project::read(files, placement)?;
        let transaction = self.begin()?;
        let (mut replaced, mut others) = (Vec::new(), Vec::new());
        for source in sources::all(&transaction)? {
            let is_replaced = match &project {
                None => inspected.replace(name, &source),
                Some(_) if name.is_some() && source.named => name == Some(&source.info.name),
                Some(project) => {
                    name == Some(&source.info.name)
                        || is_same_target(&transaction, project, &inspected, &source)?
                }
            };
            if is_replaced { &mut replaced } else { &mut others }.push(source);
        }
        for source in &replaced {
            sources::delete(&transaction, source.id)?;
        }
        let chosen = name.or(replaced.iter().find(|it| it.named).map(|it| it.info.name.as_str()));
        let source = match (chosen, &project) {
            (Some(name), _) => name.to_owned(),
            (None, Some(project)) => sources::unused_name(project.source_name(), &others),
            (None, None) => inspected.readable_name(&others),
        };
        let id = others.iter().map(|other| other.id).max().unwrap_or(0) + 1;

        let mut writer = Writer::new(&transaction, id)?;
        let (total, mut before, mut records) = (inspected.sizes.iter().sum(), 0, 0);
        if let Some(project) = &project {
            for (urn, aspects) in project.entities()? {
                writer.put(&urn, aspects)?;
                records += 1;
            }
        } else {
            for (path, size) in files.iter().zip(&inspected.sizes) {
                let mut report =
                    |read: u64| progress(Progress { done: before + read.min(*size), total });
                records +=
                    file::read(path, &mut report, &mut |entry, weight| writer.take(entry, weight))?;
                before += size;
            }
        }
        writer.flush()?;
        let skipped = writer.skipped;

        let (named, files, at) = (chosen.is_some(), Some(&inspected), Timestamp::now());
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
        let dbt_environment = project.map(|project| project.environment().to_owned());
        Ok(ImportSummary { source, datasets, records, skipped, replaced, dbt_environment })
    }
}

/// dbt writes every target's manifest to one path, so the path alone does not identify a source.
fn is_same_target(
    connection: &Connection,
    project: &Project<'_>,
    files: &Files,
    source: &StoredSource,
) -> Result<bool, ImportError> {
    if !files.canonical.get(project.file).is_some_and(|path| source.info.files.contains(path)) {
        return Ok(false);
    }
    let mut holds =
        connection.prepare("SELECT 1 FROM entities WHERE urn > ?1 AND urn < ?2 AND source = ?3")?;
    for prefix in project.model_prefixes()? {
        if holds.exists(params![prefix, after(&prefix), source.id])? {
            return Ok(true);
        }
    }
    Ok(source.info.name == project.source_name())
}
