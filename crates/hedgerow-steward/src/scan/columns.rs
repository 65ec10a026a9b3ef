//! The column names that must wait until every upstream has been read. They are most of what a
//! scan keeps, so those of a large catalog wait in a temporary file that has no name.

use std::io::{self, BufReader, BufWriter, Seek};
use std::path::Path;

use tempfile::SpooledTempFile;

use super::compact::Node;

const MOST_BYTES_IN_MEMORY: usize = 8 << 20;

/// The file, or the first failure to write it.
pub(super) struct WaitingColumns(io::Result<BufWriter<SpooledTempFile>>);

impl WaitingColumns {
    pub(super) fn new(folder: &Path) -> Self {
        // Without the folder the file fails, if it is ever needed, and says so.
        hedgerow_disk::create_private_dir(folder).ok();
        Self(Ok(BufWriter::new(SpooledTempFile::new_in(MOST_BYTES_IN_MEMORY, folder))))
    }

    pub(super) fn add(&mut self, dataset: Node, names: &[&str]) {
        if let Ok(file) = &mut self.0
            && let Err(cause) = serde_json::to_writer(file, &(dataset, names))
        {
            self.0 = Err(cause.into());
        }
    }

    pub(super) fn for_each(self, mut visit: impl FnMut(Node, &[String])) -> io::Result<()> {
        let mut file = self.0?.into_inner()?;
        file.rewind()?;
        for entry in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter() {
            let (dataset, names): (Node, Vec<String>) = entry?;
            visit(dataset, &names);
        }
        Ok(())
    }
}
