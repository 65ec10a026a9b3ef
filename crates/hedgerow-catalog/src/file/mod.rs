//! Reads a DataHub metadata file on a thread of its own, a little ahead of whoever stores it.

mod entry;
pub(crate) mod limits;

mod record;
mod window;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};

use hedgerow_model::text::clip;
use hedgerow_model::{Urn, encoding};

use crate::{ImportError, StoreError};
use window::Window;

pub(crate) use entry::{Change, ChangeType, Content, Entry, Subject};

const CHUNK: usize = 256 << 10;
/// How many chunks the reader may be ahead.
const LEAD: usize = 8;

/// Why a record was not taken.
pub(crate) enum Refusal {
    Invalid(String),
    Store(StoreError),
}

/// All three start at 1.
#[derive(Clone, Copy)]
struct Place {
    line: u64,
    column: u64,
    record: u64,
}

struct Record {
    place: Place,
    length: usize,
    entries: Vec<Entry>,
}

/// Some records, and how many of the file's bytes had been read by then.
type Batch = (Vec<Record>, u64);

/// Hands each entry to `take`, with its share of its record's length, and reports how many of the
/// file's bytes have been read. Returns the number of records.
pub(crate) fn read(
    path: &Path,
    progress: &mut dyn FnMut(u64),
    take: &mut dyn FnMut(Entry, usize) -> Result<(), Refusal>,
) -> Result<u64, ImportError> {
    std::thread::scope(|scope| {
        let (sender, batches) = sync_channel(LEAD);
        let reader = std::thread::Builder::new()
            .spawn_scoped(scope, move || send_records(path, &sender))
            .map_err(|cause| unreadable(path, cause))?;
        let mut count = 0;
        for (records, bytes_read) in batches.into_iter().filter(|batch| !batch.0.is_empty()) {
            for Record { place, length, entries } in records {
                let weight = length / entries.len().max(1);
                match entries.into_iter().try_for_each(|entry| take(entry, weight)) {
                    Ok(()) => count += 1,
                    Err(Refusal::Invalid(message)) => return Err(place.invalid(path, &message)),
                    Err(Refusal::Store(error)) => return Err(error.into()),
                }
            }
            progress(bytes_read);
        }
        let crashed = |_| unreadable(path, io::Error::other("its reader crashed"));
        reader.join().map_err(crashed)?.map(|()| count)
    })
}

/// It stops early, and well, if nobody listens any more.
fn send_records(path: &Path, sender: &SyncSender<Batch>) -> Result<(), ImportError> {
    let bytes_read = Cell::new(0);
    let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
    // The file as UTF-8, unless it is not text. A byte-order mark is honoured.
    let input = encoding::reader(Counted { file, count: &bytes_read });
    let mut window = Window::open(path, input)?;
    loop {
        let (mut records, mut length, mut end) = (Vec::new(), 0, None);
        while length < CHUNK && end.is_none() {
            match window.next_record() {
                Ok(Some(record)) => {
                    length += record.length;
                    records.push(record);
                }
                other => end = Some(other.map(drop)),
            }
        }
        // A large batch takes up as many places in the queue as it has chunks.
        let fillers = std::iter::repeat_with(Vec::new).take((length / CHUNK).saturating_sub(1));
        let mut batches = std::iter::once(records).chain(fillers);
        if batches.any(|records| sender.send((records, bytes_read.get())).is_err()) {
            return Ok(());
        }
        if let Some(end) = end {
            return end;
        }
    }
}

impl Place {
    fn invalid(self, path: &Path, message: &str) -> ImportError {
        let (Self { line, column, record }, message) = (self, clip(message, 400).into_owned());
        ImportError::Invalid { path: path.to_owned(), line, column, record, message }
    }
}

impl<E: Into<StoreError>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Store(error.into())
    }
}

pub(crate) fn invalid(message: impl ToString) -> Refusal {
    Refusal::Invalid(message.to_string())
}

/// The words for a fault in one aspect.
pub(crate) fn about(name: &str, urn: &Urn, error: &serde_json::Error) -> String {
    format!("`{name}` of {}: {}", clip(urn.as_str(), 200), without_position(error))
}

pub(crate) fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    message.strip_suffix(&position).unwrap_or(&message).to_owned()
}

pub(crate) fn unreadable(path: &Path, cause: io::Error) -> ImportError {
    ImportError::Read { path: path.to_owned(), cause }
}

struct Counted<'a> {
    file: File,
    count: &'a Cell<u64>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        self.count.set(self.count.get() + read as u64);
        Ok(read)
    }
}
