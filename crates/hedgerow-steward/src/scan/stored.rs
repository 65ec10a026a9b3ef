//! The JSON files that scans keep: versioned, private, and replaced in one step.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::Path;

use hedgerow_model::text::decode;
use hedgerow_workspace::Draft;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::StewardError;

/// The version of each of these files, and of what `scan --json` prints.
pub const SCAN_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Header {
    version: u32,
}

/// `None` if there is no such file.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StewardError> {
    let mut text = match Text::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| StewardError::stored(path, error))?,
    };
    let foreign = |error: serde_json::Error| match error.is_io() {
        true => StewardError::stored(path, error),
        false => StewardError::stored(path, format!("not what a scan wrote: {error}")),
    };
    let Header { version } = text.parse().map_err(foreign)?;
    if version > SCAN_VERSION {
        let problem = format!("version {version} is newer than this hedgerow reads; upgrade it");
        return Err(StewardError::stored(path, problem));
    }
    text.parse().map_err(foreign)
}

/// A large catalog's baseline is hundreds of megabytes, of which only the ids are wanted.
enum Text {
    Streamed(File),
    /// A pipe, or a file that a shell or an editor has put into another encoding.
    Decoded(String),
}

impl Text {
    fn open(path: &Path) -> io::Result<Self> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        (&file).take(2).read_to_end(&mut bytes)?;
        if matches!(bytes.as_slice(), [b'{', 1..=u8::MAX]) && file.metadata()?.is_file() {
            return Ok(Self::Streamed(file));
        }
        file.read_to_end(&mut bytes)?;
        Ok(Self::Decoded(decode(&bytes).into_owned()))
    }

    fn parse<T: DeserializeOwned>(&mut self) -> serde_json::Result<T> {
        match self {
            Self::Streamed(file) => {
                file.rewind().map_err(serde_json::Error::io)?;
                serde_json::from_reader(io::BufReader::new(file))
            }
            Self::Decoded(text) => serde_json::from_str(text),
        }
    }
}

pub(super) fn write(path: &Path, body: &impl Serialize) -> Result<(), StewardError> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        body: T,
    }
    let replace = || -> io::Result<()> {
        let mut draft = Draft::private(path)?;
        serde_json::to_writer(&mut draft, &Versioned { version: SCAN_VERSION, body })?;
        draft.replace()
    };
    replace().map_err(|error| StewardError::stored(path, error))
}

/// Keeps other processes from changing the file until the result is dropped.
pub(super) fn lock(path: &Path) -> Result<File, StewardError> {
    let path = path.with_extension("lock");
    let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
    locked.map_err(|error| StewardError::stored(path, error))
}
