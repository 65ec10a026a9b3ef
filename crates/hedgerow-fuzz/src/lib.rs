//! What must hold for any input to our parsers. Each function panics if its property fails.
//!
//! The targets in `fuzz/` call these with generated input, and this crate's test calls them with
//! the inputs under `found/`, each of which once failed.
#![expect(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::string_slice,
    reason = "a panic is how a fuzzer learns of a failure"
)]

mod aspect_patch;
mod call;
mod file_patch;
mod logins;
mod names;
mod payload;
mod planted;
mod redaction;
mod settings;
mod shell;
mod sources;
mod sql;

pub use aspect_patch::aspect_patch;
pub use file_patch::file_patch;
pub use logins::logins;
pub use names::names;
pub use payload::payload;
pub use planted::{Planted, templates};
pub use redaction::redaction;
pub use settings::settings;
pub use shell::shell;
pub use sources::sources;
pub use sql::sql;

/// A table that no input is expected to name.
const PLANTED: &str = "zq7.planted.rows";

/// An input's first line chooses how the rest is used.
fn split(input: &[u8]) -> (String, String) {
    let text = String::from_utf8_lossy(input);
    let (choice, body) = text.split_once('\n').unwrap_or(("", &text));
    (choice.to_owned(), body.to_owned())
}

/// One word of a shell command.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
