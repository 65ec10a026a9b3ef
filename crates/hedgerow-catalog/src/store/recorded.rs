//! The index of a fixture: one source, with the recording's origin as its name and its date.

use std::path::Path;

use super::sources::{self, Files, NewSource};
use super::writer::Writer;
use super::{Progress, Snapshot, Store, index, up_to_date};
use crate::ImportError;
use crate::file::{self, Entry};
use crate::stamp::{Stamp, StampError};

/// The index of this fixture, brought up to date first if the file has changed.
pub(crate) fn indexed_fixture(
    file: &Path,
    index: &Path,
    progress: &mut dyn FnMut(Progress),
) -> Result<Snapshot, ImportError> {
    let inspected = Files::inspect(&[file.to_owned()])?;
    up_to_date(index, &inspected.stamp, |store| store.load_fixture(file, &inspected, progress))
}

impl Store {
    fn load_fixture(
        &mut self,
        path: &Path,
        inspected: &Files,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(), ImportError> {
        let transaction = self.begin()?;
        for earlier in sources::all(&transaction)? {
            sources::delete(&transaction, earlier.id)?;
        }
        let total = inspected.sizes.iter().sum();
        let mut writer = Writer::new(&transaction, 1)?;
        let mut stamp = None;
        let mut report = |done: u64| progress(Progress { done: done.min(total), total });
        let read = file::read(path, &mut report, &mut |entry, weight| match (entry, &stamp) {
            (Entry::Stamp(json), None) => {
                let parsed = stamp.insert(Stamp::parse(&json));
                parsed.as_ref().map(drop).map_err(file::invalid)
            }
            (Entry::Stamp(_), Some(_)) => Err(file::invalid("a fixture has only one stamp")),
            (_, None) => Err(file::invalid(StampError::Missing)),
            (entry, Some(_)) => writer.take(entry, weight),
        });
        let refuse = |cause| ImportError::NotFixture { path: path.to_owned(), cause };
        let (records, stamp) = match (read, stamp) {
            (_, Some(Err(cause))) => return Err(refuse(cause)),
            (Ok(_) | Err(ImportError::Invalid { .. }), None) => {
                return Err(refuse(StampError::Missing));
            }
            (Err(error), _) => return Err(error),
            (Ok(records), Some(Ok(stamp))) => (records, stamp),
        };
        writer.flush()?;
        let (name, at) = (stamp.origin.as_str(), stamp.recorded_at);
        NewSource { id: 1, name, named: true, files: Some(inspected), at, records }
            .add(&transaction)?;
        index::rebuild(&transaction)?;
        transaction.commit()?;
        self.fold_log();
        Ok(())
    }
}
