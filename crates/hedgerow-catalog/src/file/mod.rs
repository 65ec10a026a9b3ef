//! Reads a DataHub metadata file record by record, holding only a window of it in memory.

mod record;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{ImportError, StoreError};
pub(crate) use record::{Change, ChangeType, Entry, invalid};

const CHUNK: usize = 1 << 20;
const LARGEST_RECORD: usize = 256 << 20;

/// Why a record was not taken.
pub(crate) enum Refusal<'a> {
    /// `within` is the part of the file's text to blame, and `at` a line and column in it.
    Invalid {
        message: String,
        within: Option<&'a str>,
        at: (usize, usize),
    },
    Store(StoreError),
}

/// Hands each record to `take`, and reports how many of the file's bytes have been read.
/// The file is a list of records, or one or more records on their own. Returns their number.
pub(crate) fn read(
    path: &Path,
    progress: &mut dyn FnMut(u64),
    take: &mut dyn for<'a> FnMut(Entry<'a>) -> Result<(), Refusal<'a>>,
) -> Result<u64, ImportError> {
    let bytes_read = Cell::new(0);
    let input = decoded(path, &bytes_read).map_err(|cause| unreadable(path, cause))?;
    let mut window = Window { path, input, text: Vec::new(), at: 0, origin: (1, 1), record: 1 };
    let is_list = match window.peek()? {
        Some(b'[') => true,
        Some(b'{') => false,
        _ => {
            return Err(
                window.invalid(window.at, "expected a JSON list of DataHub metadata records")
            );
        }
    };
    window.at += usize::from(is_list);
    let closing = is_list.then_some(b']');
    let mut reported = 0;
    while window.peek()? != closing {
        if is_list && window.record > 1 {
            match window.peek()? {
                Some(b',') => window.at += 1,
                Some(_) => return Err(window.invalid(window.at, "expected `,` or `]`")),
                None => return Err(window.invalid(window.at, "the file ends before its list does")),
            }
        }
        window.take_record(take)?;
        if bytes_read.get() != reported {
            reported = bytes_read.get();
            progress(reported);
        }
    }
    window.at += usize::from(is_list);
    match window.peek()? {
        None => Ok(window.record - 1),
        Some(_) => Err(window.invalid(window.at, "there is more text after the list's end")),
    }
}

struct Window<'a, R> {
    path: &'a Path,
    input: R,
    text: Vec<u8>,
    /// How much of `text` has been dealt with.
    at: usize,
    /// The line and column at which `text` begins.
    origin: (u64, u64),
    record: u64,
}

impl<R: Read> Window<'_, R> {
    fn rest(&self) -> &[u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Skips white space, and shows the byte after it.
    fn peek(&mut self) -> Result<Option<u8>, ImportError> {
        loop {
            self.at = self.text.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || !self.advance()? {
                return Ok(self.rest().first().copied());
            }
        }
    }

    /// Drops what has been dealt with and reads more. False at the end of the file.
    fn advance(&mut self) -> Result<bool, ImportError> {
        self.origin = self.position(self.at);
        self.text.drain(..self.at);
        self.at = 0;
        if self.text.len() >= LARGEST_RECORD {
            return Err(self.invalid(0, "the record is larger than 256 MiB"));
        }
        // Doubling keeps the repeated attempts at one large record linear in its size.
        let wanted = CHUNK.max(self.text.len());
        self.text.reserve(wanted);
        let read = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.text);
        Ok(read.map_err(|cause| unreadable(self.path, cause))? > 0)
    }

    fn take_record(
        &mut self,
        take: &mut dyn for<'a> FnMut(Entry<'a>) -> Result<(), Refusal<'a>>,
    ) -> Result<(), ImportError> {
        if self.peek()?.is_some_and(|byte| byte != b'{') {
            return Err(self.invalid(self.at, "expected a record, which is a JSON object"));
        }
        loop {
            let mut records = serde_json::Deserializer::from_slice(self.rest()).into_iter();
            match records.next() {
                Some(Ok(record)) => {
                    let length = records.byte_offset();
                    record::entries(record, take).map_err(|refusal| self.refused(refusal))?;
                    self.at += length;
                    self.record += 1;
                    return Ok(());
                }
                Some(Err(error)) if !error.is_eof() => {
                    let at = self.at + offset(self.rest(), (error.line(), error.column()));
                    return Err(self.invalid(at, &without_position(&error)));
                }
                _ => {}
            }
            if !self.advance()? {
                return Err(
                    self.invalid(self.text.len(), "the file ends in the middle of a record")
                );
            }
        }
    }

    fn refused(&self, refusal: Refusal<'_>) -> ImportError {
        match refusal {
            Refusal::Store(error) => error.into(),
            Refusal::Invalid { message, within: None, .. } => self.invalid(self.at, &message),
            Refusal::Invalid { message, within: Some(part), at } => {
                let start = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
                self.invalid(start + offset(part.as_bytes(), at), &message)
            }
        }
    }

    fn invalid(&self, at: usize, message: &str) -> ImportError {
        let (line, column) = self.position(at);
        let message = hedgerow_model::text::clip(message, 400).into_owned();
        ImportError::Invalid {
            path: self.path.to_owned(),
            line,
            column,
            record: self.record,
            message,
        }
    }

    fn position(&self, at: usize) -> (u64, u64) {
        let before = self.text.get(..at).unwrap_or(&self.text);
        let lines = memchr::memchr_iter(b'\n', before).count() as u64;
        let last_line = memchr::memrchr(b'\n', before).and_then(|end| before.get(end + 1..));
        let is_continuation = |byte: u8| byte & 0xC0 == 0x80;
        let characters = last_line.unwrap_or(before).iter().filter(|byte| !is_continuation(**byte));
        let first_column = if last_line.is_some() { 1 } else { self.origin.1 };
        (self.origin.0 + lines, first_column + characters.count() as u64)
    }
}

/// The byte that a JSON error's line and column point at.
fn offset(text: &[u8], (line, column): (usize, usize)) -> usize {
    let earlier_lines = text.split_inclusive(|byte| *byte == b'\n').take(line.saturating_sub(1));
    earlier_lines.map(<[u8]>::len).sum::<usize>() + column.saturating_sub(1)
}

pub(crate) fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    message.strip_suffix(&position).unwrap_or(&message).to_owned()
}

pub(crate) fn unreadable(path: &Path, cause: io::Error) -> ImportError {
    ImportError::Read { path: path.to_owned(), cause }
}

/// The file as UTF-8, whether it was saved as that or as UTF-16, with or without a mark.
fn decoded<'a>(path: &Path, count: &'a Cell<u64>) -> io::Result<impl Read + use<'a>> {
    let mut file = BufReader::new(Counted { file: File::open(path)?, count });
    let unmarked = match file.fill_buf()? {
        [1..=0x7F, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..=0x7F, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(unmarked)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file))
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
