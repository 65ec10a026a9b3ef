//! Turns bytes into text. They are UTF-8 unless a byte-order mark says UTF-16, and nothing is guessed.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub const NOT_TEXT: &str = "this is not UTF-8 text; save as UTF-8";

/// Where a file stops being text. Both numbers start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {NOT_TEXT}")]
pub struct NotText {
    pub line: u64,
    pub column: u64,
}

/// For a file of our own, in which a misread name would match nothing.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    let is_bad = |c| c == '\0' || is_malformed && c == char::REPLACEMENT_CHARACTER;
    let Some((before, _)) = text.split_once(is_bad) else { return Ok(text) };
    let column = before.chars().rev().take_while(|c| *c != '\n').count() as u64 + 1;
    Err(NotText { line: before.split('\n').count() as u64, column })
}

/// Each bad byte becomes U+FFFD.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// For code that is judged. With the line ends of old Macs, a first comment would hide the rest.
pub fn decode_code(bytes: &[u8]) -> Cow<'_, str> {
    let text = decode_lossy(bytes);
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

/// For a file too large to hold. Bad UTF-8 is passed on, for the parser to report with its place.
pub fn reader(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_decides() {
        let text = "mode: “é” \u{fffd}\n";
        let marked = format!("\u{feff}{text}");
        let wide = |unit: fn(u16) -> [u8; 2]| Vec::from_iter(marked.encode_utf16().flat_map(unit));
        for bytes in
            [text.into(), marked.clone().into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
        {
            assert_eq!(decode(&bytes).unwrap(), text);
            assert_eq!(std::io::read_to_string(reader(bytes.as_slice())).unwrap(), text);
        }
    }

    #[test]
    fn nothing_else_is_guessed() {
        assert_eq!(decode(b"a\r\ncaf\xE9"), Err(NotText { line: 2, column: 4 }));
        assert_eq!(decode(b"a\0b\0"), Err(NotText { line: 1, column: 2 }));
        assert_eq!(decode_code(b"caf\xC3\xA9 # \xE9\rb"), "café # \u{fffd}\nb");
    }
}
