//! What `catalog import` can read. Each importer turns one kind of file into DataHub's aspects.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use hedgerow_model::Urn;
use hedgerow_model::encoding::decode_lossy;

use crate::ImportError;
use crate::store::Writer;

hedgerow_model::register! {
    /// The first that recognises the files reads them. DataHub's own format takes whatever is left.
    static IMPORTERS: [Open] = OPEN of {
        dbt,
        datahub_file,
    }
}

/// `None` if the files are not of this importer's kind.
type Open = fn(&[PathBuf], &Placement) -> Result<Option<Box<dyn Importer>>, ImportError>;

/// The files of one command, which become one source.
pub(crate) trait Importer {
    /// Gives every entity to the writer, and returns the number of records. `progress` takes bytes.
    fn read(
        &self,
        writer: &mut Writer<'_>,
        progress: &mut dyn FnMut(u64),
    ) -> Result<u64, ImportError>;

    /// For a source that its paths alone do not identify.
    fn identity(&self) -> Result<Option<SourceIdentity>, ImportError> {
        Ok(None)
    }
}

/// From `--domain` and `--env`, for files that do not say this themselves.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub domain: Option<Urn>,
    pub environment: Option<String>,
}

/// An earlier import of the same file is replaced if it has this name, or holds one of these tables.
pub(crate) struct SourceIdentity {
    pub name: String,
    /// Its place among the files.
    pub file: usize,
    /// How the URN of each table begins, in any environment.
    pub prefixes: Vec<String>,
    pub environment: String,
}

pub(crate) fn open(
    files: &[PathBuf],
    placement: &Placement,
) -> Result<Box<dyn Importer>, ImportError> {
    files.iter().try_for_each(|path| refuse_unusable(path))?;
    let mut opened = IMPORTERS.iter().filter_map(|open| open(files, placement).transpose());
    opened.next().unwrap_or(Err(ImportError::NoFiles))
}

/// The usual reasons why a file holds no catalog of any kind. A pipe can be read only once, and is not looked at.
fn refuse_unusable(path: &Path) -> Result<(), ImportError> {
    const LOOKED_AT: usize = 1_024;
    let mut start = Vec::new();
    let read = |file: File| file.take(LOOKED_AT as u64).read_to_end(&mut start);
    if !path.is_file() || File::open(path).and_then(read).is_err() {
        return Ok(());
    }
    let cause = match start.as_slice() {
        [0x1f, 0x8b, ..] => "it is packed with gzip; unpack it first, with `gunzip`",
        [b'P', b'K', 3, 4, ..] => "it is a zip archive; unpack it first",
        _ if start.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer, and not the file itself; run `git lfs pull`"
        }
        _ if start.len() < LOOKED_AT && decode_lossy(&start).trim().is_empty() => "it is empty",
        _ => return Ok(()),
    };
    Err(ImportError::refused(path, cause))
}
