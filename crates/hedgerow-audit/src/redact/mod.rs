//! Takes secrets and SQL string values out of text, and leaves the rest readable.
//!
//! [`quoting`] finds the SQL inside a command, [`values`] masks its strings, and [`secrets`] masks
//! credentials wherever they are. Where text can be read two ways, more is masked.

mod cursor;
mod parameters;
mod quoting;
mod secrets;
#[cfg(test)]
mod tests;
mod values;

use hedgerow_model::Urn;
use hedgerow_model::text::clip;

const MASK: &str = "***";

/// How many characters of a call are kept, and how many bytes are read to get them.
const EXCERPT_LIMIT: usize = 2_000;
const WINDOW: usize = 16_000;

/// The start of a shell command.
pub fn command(text: &str) -> String {
    excerpt(text, |text| parameters::mask(&quoting::mask_command(text), text))
}

/// The start of a SQL script.
pub fn sql(text: &str) -> String {
    excerpt(text, values::mask)
}

/// All of a name, a path or a sentence, in which most apostrophes open no string.
pub fn text(text: &str) -> String {
    if text.starts_with("urn:li:") {
        return urn(text);
    }
    let opens_value = |(at, _)| {
        let before = text.get(..at).unwrap_or_default().trim_end_matches([' ', '\\']);
        let last_four = before.get(before.len().saturating_sub(4)..).unwrap_or_default();
        before.ends_with(['=', '(', '<', '>']) || last_four.eq_ignore_ascii_case("like")
    };
    if text.match_indices('\'').any(opens_value) {
        secrets::mask(&quoting::mask_fragment(text))
    } else {
        secrets::mask(text)
    }
}

/// Part by part, because a URN that lost a bracket to a mask could not be read back.
fn urn(text: &str) -> String {
    let punctuation = ['(', ',', ')'];
    let marks = text.matches(punctuation).chain([""]);
    let parts = text.split(punctuation).zip(marks);
    let masked: String = parts.map(|(part, mark)| secrets::mask(part) + mark).collect();
    // Even its type can look like a secret, and a row that holds half a URN could not be read.
    let is_broken = masked != text && Urn::parse(text).is_ok() && Urn::parse(&masked).is_err();
    if is_broken { format!("urn:li:redacted:{MASK}") } else { masked }
}

fn excerpt(text: &str, mask_values: fn(&str) -> String) -> String {
    let (mut window, mut ellipsis) = (text, "");
    if text.len() > WINDOW {
        // Half a secret would not be recognised, so the word that the cut falls in goes too.
        let start = text.get(..text.floor_char_boundary(WINDOW)).unwrap_or_default();
        (window, ellipsis) = (start.trim_end_matches(|c: char| !c.is_whitespace()), "…");
    }
    clip(&(secrets::mask(&mask_values(window)) + ellipsis), EXCERPT_LIMIT).into_owned()
}
