//! Finds the records in a file, holding only a window of its text in memory.

use std::io::Read;
use std::path::Path;

use hedgerow_model::encoding::NOT_TEXT;
use serde::de::IgnoredAny;

use super::limits::{self, LARGEST_RECORD, PastLimit};
use super::{CHUNK, Entry, Place, Record, Subject, record, unreadable, without_position};
use crate::ImportError;

pub(super) struct Window<'a, R> {
    path: &'a Path,
    input: R,
    text: String,
    /// Bytes that follow `text` and are not, or not yet, UTF-8.
    undecoded: Vec<u8>,
    /// How much of `text` has been dealt with.
    at: usize,
    /// A point in `text`, never past `at`, and its place in the file.
    known: (usize, Place),
    is_list: bool,
}

impl<'a, R: Read> Window<'a, R> {
    /// The file is a list of records, or one or more records on their own.
    pub(super) fn open(path: &'a Path, input: R) -> Result<Self, ImportError> {
        let (text, undecoded) = Default::default();
        let known = (0, Place { line: 1, column: 1, record: 1 });
        let mut window = Self { path, input, text, undecoded, at: 0, known, is_list: false };
        match window.peek()? {
            Some(b'[') => (window.is_list, window.at) = (true, window.at + 1),
            Some(b'{') => {}
            _ => return Err(window.invalid(0, "expected a JSON list of DataHub metadata records")),
        }
        Ok(window)
    }

    pub(super) fn next_record(&mut self) -> Result<Option<Record>, ImportError> {
        let next = self.peek()?;
        if next == self.is_list.then_some(b']') {
            self.at += usize::from(self.is_list);
            return match self.peek()? {
                None => Ok(None),
                Some(_) => Err(self.invalid(0, "there is more text after the list's end")),
            };
        }
        if self.is_list && self.known.1.record > 1 {
            match next {
                Some(b',') => self.at += 1,
                Some(_) => return Err(self.invalid(0, "expected `,` or `]`")),
                None => return Err(self.invalid(0, "the file ends before its list does")),
            }
        }
        if self.peek()?.is_some_and(|byte| byte != b'{') {
            return Err(self.invalid(0, "expected a record, which is a JSON object"));
        }
        let (entries, length) = self.entries()?;
        entries
            .iter()
            .try_for_each(check_names)
            .map_err(|fault| self.invalid(0, &fault.to_string()))?;
        let place = self.place(0);
        self.known = (self.at, Place { record: place.record + 1, ..place });
        self.at += length;
        Ok(Some(Record { place, length, entries }))
    }

    fn entries(&mut self) -> Result<(Vec<Entry>, usize), ImportError> {
        loop {
            let rest = self.rest();
            let mut records = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            match records.next() {
                Some(Ok(_)) => {
                    let text = rest.get(..records.byte_offset()).unwrap_or(rest);
                    let entries =
                        record::entries(text).map_err(|it| self.invalid(it.at, &it.message))?;
                    return Ok((entries, text.len()));
                }
                Some(Err(error)) if !error.is_eof() => {
                    return Err(
                        self.invalid(record::offset(rest, &error), &without_position(&error))
                    );
                }
                _ => {}
            }
            if !self.advance()? {
                let end = self.rest().len();
                return Err(self.invalid(end, "the file ends in the middle of a record"));
            }
        }
    }

    fn rest(&self) -> &str {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Skips white space, and shows the byte after it.
    fn peek(&mut self) -> Result<Option<u8>, ImportError> {
        loop {
            self.at = self.text.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || !self.advance()? {
                return Ok(self.rest().bytes().next());
            }
        }
    }

    /// Drops what has been dealt with and reads more. False at the end of the file.
    fn advance(&mut self) -> Result<bool, ImportError> {
        self.known = (0, self.place(0));
        self.text.drain(..self.at);
        self.at = 0;
        let held = self.text.len();
        if held >= LARGEST_RECORD {
            return Err(self.invalid(0, &PastLimit::RecordSize.to_string()));
        }
        // Doubling keeps the repeated attempts at one large record linear in its size.
        let wanted = CHUNK.max(held.min(LARGEST_RECORD - held));
        self.text.shrink_to(2 * (held + wanted));
        self.text.reserve_exact(wanted + size_of::<char>());
        while self.text.len() < held + wanted && self.read_chunk()? {}
        match self.text.len() > held {
            false if !self.undecoded.is_empty() => Err(self.invalid(held, NOT_TEXT)),
            has_grown => Ok(has_grown),
        }
    }

    /// False if no text follows.
    fn read_chunk(&mut self) -> Result<bool, ImportError> {
        let room = (self.text.capacity() - self.text.len()).min(CHUNK);
        let wanted = room.max(size_of::<char>()).saturating_sub(self.undecoded.len());
        let read = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.undecoded);
        read.map_err(|cause| unreadable(self.path, cause))?;
        let valid = str::from_utf8(&self.undecoded).unwrap_or_else(|_| {
            self.undecoded.utf8_chunks().next().map_or("", |chunk| chunk.valid())
        });
        let length = valid.len();
        self.text.push_str(valid);
        self.undecoded.drain(..length);
        Ok(length > 0)
    }

    fn invalid(&self, ahead: usize, message: &str) -> ImportError {
        // A NUL is no part of JSON, and is what UTF-16 without its byte-order mark looks like.
        let message = if self.rest().contains('\0') { NOT_TEXT } else { message };
        self.place(ahead).invalid(self.path, message)
    }

    /// The place of the byte that lies this far ahead.
    fn place(&self, ahead: usize) -> Place {
        let (from, Place { line, column, record }) = self.known;
        let end = self.text.floor_char_boundary(self.at + ahead);
        let passed = self.text.get(from..end).unwrap_or_default();
        let lines = memchr::memchr_iter(b'\n', passed.as_bytes()).count() as u64;
        let (column, last_line) = match lines {
            0 => (column, passed),
            _ => (1, passed.rsplit('\n').next().unwrap_or_default()),
        };
        Place { line: line + lines, column: column + last_line.chars().count() as u64, record }
    }
}

fn check_names(entry: &Entry) -> Result<(), PastLimit> {
    let Entry::Change(change) = entry else { return Ok(()) };
    if let Subject::Unused(name) = &change.subject {
        limits::check_aspect_name(name)?;
    }
    limits::check_urn(&change.urn)
}
