//! The HTML file. Stops go straight into it, so that a long trail is never held in memory.

use std::io::{self, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use hedgerow_disk::AtomicFile;
use serde_json::Value;
use sha2::{Digest, Sha256};

const HTML: &str = include_str!("page.html");
const CSS: &str = include_str!("page.css");
const JS: &str = concat!(
    include_str!("base.js"),
    include_str!("words.js"),
    include_str!("summary.js"),
    include_str!("chart.js"),
    include_str!("reach.js"),
    include_str!("stops.js"),
    include_str!("catalog.js"),
    include_str!("main.js")
);

/// Private to the user, and in its place only once it is whole.
pub(super) struct Page {
    file: AtomicFile,
    tail: String,
    has_stops: bool,
}

impl Page {
    pub(super) fn begin(path: &Path) -> io::Result<Self> {
        // Renaming over a device or a pipe would remove it.
        if path.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        // A browser hashes the script after it has turned each CRLF into LF.
        let script = JS.replace("\r\n", "\n");
        let source = format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(&script)));
        let fill = |part: &str| {
            part.replace("/*CSP*/", &source).replace("/*CSS*/", CSS).replace("/*JS*/", &script)
        };
        let (head, tail) = (HTML.split_once("/*DATA*/"))
            .ok_or_else(|| io::Error::other("the page has no place for its data"))?;
        let mut file = AtomicFile::private(path)?;
        write!(file, "{}{{\"stops\":[", fill(head))?;
        Ok(Self { file, tail: fill(tail), has_stops: false })
    }

    pub(super) fn add_stop(&mut self, stop: &Value) -> io::Result<()> {
        let comma = if std::mem::replace(&mut self.has_stops, true) { "," } else { "" };
        write!(self.file, "{comma}{}", embedded(stop))
    }

    pub(super) fn finish(mut self, fields: &[(&str, Value)]) -> io::Result<()> {
        write!(self.file, "]")?;
        for (key, value) in fields {
            write!(self.file, ",\"{key}\":{}", embedded(value))?;
        }
        write!(self.file, "}}{}", self.tail)?;
        self.file.replace()
    }
}

/// JSON that cannot end the script element around it.
fn embedded(value: &Value) -> String {
    let escapes = [
        ('<', "\\u003c"),
        ('>', "\\u003e"),
        ('&', "\\u0026"),
        ('\u{2028}', "\\u2028"),
        ('\u{2029}', "\\u2029"),
    ];
    escapes.iter().fold(value.to_string(), |text, (sign, escape)| text.replace(*sign, escape))
}
