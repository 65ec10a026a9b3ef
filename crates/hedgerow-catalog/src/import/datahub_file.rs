//! What DataHub's `file` sink writes. The records of all the files are applied in order.

use std::path::PathBuf;

use super::{Importer, Open};
use crate::store::Writer;
use crate::{ImportError, file};

pub(super) const OPEN: Open = |files, placement| match files.first() {
    Some(path) if placement.domain.is_some() || placement.environment.is_some() => {
        Err(ImportError::refused(
            path,
            "--domain and --env place a dbt manifest, and this file is not one; DataHub metadata \
         carries its own domains and environments",
        ))
    }
    _ => Ok(Some(Box::new(MetadataFiles(files.to_vec())))),
};

struct MetadataFiles(Vec<PathBuf>);

impl Importer for MetadataFiles {
    fn read(
        &self,
        writer: &mut Writer<'_>,
        progress: &mut dyn FnMut(u64),
    ) -> Result<u64, ImportError> {
        let (mut records, mut done) = (0, 0);
        for path in &self.0 {
            let before = done;
            let mut report = |read| {
                done = before + read;
                progress(done);
            };
            records +=
                file::read(path, &mut report, &mut |entry, weight| writer.take(entry, weight))?;
        }
        Ok(records)
    }
}
