//! A recording of a server's catalog, in one file.
//!
//! It is a JSON list with one record to a line. The first is the stamp, in every version. The rest
//! are DataHub metadata records in the order of their URNs, cut down to the fields that we read.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use hedgerow_datahub::Client;
use serde_json::{Value, json};

use crate::stamp::{StampError, VERSION};
use crate::store::ServerCopy;
use crate::{CopyError, CopySummary, Copying};

const STAMP_BYTES: u64 = 64 << 10;

/// All that a server held, read to the end before any of it is written out.
pub struct Recording {
    copy: ServerCopy,
    pub summary: CopySummary,
}

impl Recording {
    /// Fails if the file is a newer version's fixture, which is not ours to replace.
    pub fn may_replace(path: &Path) -> Result<(), StampError> {
        let lines = File::open(path).map(|file| BufReader::new(file.take(STAMP_BYTES)).lines());
        let line = lines.ok().and_then(|mut lines| lines.nth(1)?.ok()).unwrap_or_default();
        let record: Value = serde_json::from_str(line.trim_end_matches(',')).unwrap_or_default();
        let version = record.pointer("/hedgerowFixture/version").and_then(Value::as_u64);
        version.filter(|it| *it > VERSION).map_or(Ok(()), |it| Err(StampError::Newer(it)))
    }

    pub fn take(client: &Client, progress: &mut dyn FnMut(Copying)) -> Result<Self, CopyError> {
        let copy = ServerCopy::temporary()?;
        Ok(Self { summary: copy.fill(client, progress)?, copy })
    }

    /// Two recordings of one catalog differ only in the stamp's line.
    pub fn write(&self, out: &mut dyn Write) -> Result<(), CopyError> {
        let CopySummary { origin, read_at, .. } = &self.summary;
        let stamp = json!({ "version": VERSION, "origin": origin, "recorded_at": read_at });
        write!(out, "[\n{}", json!({ "hedgerowFixture": stamp }))?;
        self.copy.for_each(|urn, aspects| {
            if aspects.is_empty() {
                write!(out, ",\n{}", json!({ "entityUrn": urn }))?;
            }
            for (name, mut value) in aspects {
                value.sort_all_objects();
                let aspect = json!({ "json": value });
                let record = json!({ "entityUrn": urn, "aspectName": name, "aspect": aspect });
                write!(out, ",\n{record}")?;
            }
            Ok::<_, CopyError>(())
        })?;
        out.write_all(b"\n]\n")?;
        Ok(out.flush()?)
    }
}
