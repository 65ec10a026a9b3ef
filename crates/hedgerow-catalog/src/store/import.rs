//! Applies the records of metadata files, in order, as one source and in one transaction.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::sources::{self, Files, NewSource};
use super::writer::Writer;
use super::{Store, index};
use crate::{ImportError, file};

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
        let inspected = Files::inspect(files)?;
        let transaction = self.begin()?;
        let (replaced, others): (Vec<_>, Vec<_>) = sources::all(&transaction)?
            .into_iter()
            .partition(|source| inspected.replace(name, source));
        for source in &replaced {
            sources::delete(&transaction, source.id)?;
        }
        let chosen = name.or(replaced.iter().find(|it| it.named).map(|it| it.info.name.as_str()));
        let source = chosen.map_or_else(|| inspected.readable_name(&others), str::to_owned);
        let id = others.iter().map(|other| other.id).max().unwrap_or(0) + 1;

        let mut writer = Writer::new(&transaction, id);
        let (total, mut before, mut records) = (inspected.sizes.iter().sum(), 0, 0);
        for (path, size) in files.iter().zip(&inspected.sizes) {
            let mut report =
                |read: u64| progress(Progress { done: before + read.min(*size), total });
            records += file::read(path, &mut report, &mut |entry| writer.take(entry))?;
            before += size;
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
        transaction.commit()?;
        self.fold_log();
        progress(Progress { done: total, total });
        let replaced = replaced.into_iter().map(|source| source.info.name).collect();
        Ok(ImportSummary { source, datasets, records, skipped, replaced })
    }
}
