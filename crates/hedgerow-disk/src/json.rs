//! Our JSON files. Each states its version, is private, and is replaced in one step.

use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, ErrorKind, Read, Seek};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use hedgerow_model::encoding::{self, NotText};
use serde::de::{DeserializeOwned, DeserializeSeed};
use serde::{Deserialize, Serialize};

use crate::{AtomicFile, create_private_dir};

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    NotText(#[from] NotText),
    #[error("it is damaged, or is not what hedgerow wrote ({0})")]
    Damaged(#[from] serde_json::Error),
    #[error("a newer hedgerow wrote it, in version {0}: upgrade")]
    Newer(u32),
}

/// A body with its version beside its own keys.
#[derive(Serialize)]
pub struct Versioned<T> {
    pub version: u32,
    #[serde(flatten)]
    pub body: T,
}

#[derive(Deserialize)]
struct Header {
    #[serde(alias = "format")]
    version: u32,
}

impl FileError {
    pub fn at<P: Into<Problem>>(path: &Path) -> impl Fn(P) -> Self {
        |problem| Self { path: path.to_owned(), problem: problem.into() }
    }
}

/// `None` if there is no such file. A version after `newest` is an error.
pub fn read<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<Option<T>, FileError> {
    read_with(path, newest, PhantomData)
}

/// The same, for a reader that keeps less than the file holds.
pub fn read_with<T>(
    path: &Path,
    newest: u32,
    reader: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<Option<T>, FileError> {
    let read = || match unless_missing(path.metadata())? {
        None => Ok(None),
        // A large catalog's baseline is hundreds of megabytes, so it is not held in memory.
        Some(found) if found.is_file() => parse(&mut File::open(path)?, newest, reader).map(Some),
        Some(_) => parse(&mut Cursor::new(fs::read(path)?), newest, reader).map(Some),
    };
    read().map_err(FileError::at(path))
}

/// Makes the file's folder if need be.
pub fn write(path: &Path, content: &impl Serialize) -> Result<(), FileError> {
    let replace = || -> io::Result<()> {
        path.parent().map_or(Ok(()), create_private_dir)?;
        let mut file = AtomicFile::private(path)?;
        serde_json::to_writer(&mut file, content)?;
        file.replace()
    };
    replace().map_err(FileError::at(path))
}

/// A folder's JSON files, in order. A missing folder has none.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let listed =
        fs::read_dir(folder).and_then(|files| files.map(|file| Ok(file?.path())).collect());
    let mut paths: Vec<PathBuf> =
        unless_missing(listed).map_err(FileError::at(folder))?.unwrap_or_default();
    paths.retain(|path| path.extension().is_some_and(|it| it == "json"));
    paths.sort();
    Ok(paths)
}

pub fn remove(path: &Path) -> Result<(), FileError> {
    unless_missing(fs::remove_file(path)).map(drop).map_err(FileError::at(path))
}

/// Waits for a lock file beside `path`. The lock ends when the result is dropped, or with the process.
pub fn lock(path: &Path) -> Result<File, FileError> {
    let path = path.with_extension("lock");
    let lock = || {
        path.parent().map_or(Ok(()), create_private_dir)?;
        File::create(&path).and_then(|file| file.lock().map(|()| file))
    };
    lock().map_err(FileError::at(&path))
}

pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

fn parse<T>(
    file: &mut dyn Source,
    newest: u32,
    reader: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, Problem> {
    match parse_from_start(file, PhantomData)? {
        Header { version } if version > newest => Err(Problem::Newer(version)),
        _ => parse_from_start(file, reader),
    }
}

fn parse_from_start<T>(
    file: &mut dyn Source,
    reader: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, Problem> {
    file.rewind()?;
    let mut json =
        serde_json::Deserializer::from_reader(BufReader::new(encoding::reader(&mut *file)));
    let parsed = reader.deserialize(&mut json).and_then(|value| json.end().map(|()| value));
    drop(json);
    parsed.or_else(|error| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
        encoding::decode(&bytes)?;
        Err(error.into())
    })
}
