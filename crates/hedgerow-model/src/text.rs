//! Text as it is safe to show.

use std::borrow::Cow;

use icu_properties::props::{
    BinaryProperty, DefaultIgnorableCodePoint, Emoji, EnumeratedProperty, GeneralCategory,
    JoinControl, PrependedConcatenationMark,
};

/// Advice for a fault on this line of YAML, if a space that nobody can see may be its cause.
pub fn unseen_space(text: &str, line: u64) -> Option<String> {
    let has_one = |written: &str| written.split('#').next().is_some_and(|it| it.contains('\u{a0}'));
    let mut near = (1_u64..).zip(text.lines()).filter(|(number, _)| number.abs_diff(line) <= 1);
    let (number, _) = near.find(|(_, written)| has_one(written))?;
    Some(format!("line {number} has a non-breaking space; type an ordinary one"))
}

/// Keeps text from a catalog or a call on one line, stops it from steering a terminal, and shows
/// what it holds that only a model could read.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    escape_unseen(text, &[], |c, shown| shown.extend(c.escape_default()))
}

/// [`escape_controls`] for text whose lines matter. Its escapes are JSON's, so JSON keeps its value.
pub fn visible(text: &str) -> Cow<'_, str> {
    escape_unseen(text, &['\n', '\r', '\t'], |c, shown| {
        shown.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
    })
}

fn escape_unseen<'a>(text: &'a str, kept: &[char], escape: fn(char, &mut String)) -> Cow<'a, str> {
    let is_suspect = |c: char| is_unseen(c) && !kept.contains(&c);
    if !text.contains(is_suspect) {
        return Cow::Borrowed(text);
    }
    let (mut shown, mut chars) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(c) = chars.next() {
        // An escape ends in ASCII, so only the first of a run can pass for part of a word.
        if is_suspect(c) && !shapes(shown.chars().next_back(), c, chars.peek().copied()) {
            escape(c, &mut shown);
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// Controls, line separators, and whatever Unicode draws as nothing.
fn is_unseen(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    if c.is_ascii() {
        return c.is_ascii_control();
    }
    match GeneralCategory::for_char(c) {
        Control | LineSeparator | ParagraphSeparator => true,
        // Such as the Arabic number sign, which is drawn.
        Format => !PrependedConcatenationMark::for_char(c),
        // The blank Braille cell is a symbol to Unicode.
        _ => DefaultIgnorableCodePoint::for_char(c) || c == '\u{2800}',
    }
}

/// Whether `c` changes how its neighbours are drawn, as Persian, Indic scripts and emoji need.
fn shapes(before: Option<char>, c: char, after: Option<char>) -> bool {
    const KEYCAP: char = '\u{20E3}';
    let is_style = |c| matches!(c, '\u{FE0E}' | '\u{FE0F}');
    let joins = |c: char| !c.is_ascii() && !c.is_whitespace() && !is_unseen(c);
    if is_style(c) {
        before.is_some_and(|it| Emoji::for_char(it) && (!it.is_ascii() || after == Some(KEYCAP)))
    } else {
        JoinControl::for_char(c)
            && before.is_some_and(|it| joins(it) || is_style(it))
            && after.is_some_and(joins)
    }
}

/// Inside a code span, Markdown makes no link, image or HTML of anything.
pub fn code_span(text: &str) -> String {
    format!("`{}`", escape_controls(text).replace('`', "'"))
}

/// At most `limit` characters, ending in `…` if some were cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// `1 table`, `2 tables`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How long ago something happened, in its largest whole unit.
pub fn ago(then: jiff::Timestamp, now: jiff::Timestamp) -> String {
    let seconds = usize::try_from(now.duration_since(then).as_secs()).unwrap_or(0);
    match seconds {
        0..60 => "under a minute ago".to_owned(),
        60..3_600 => format!("{} ago", counted(seconds / 60, "minute")),
        3_600..86_400 => format!("{} ago", counted(seconds / 3_600, "hour")),
        _ => format!("{} ago", counted(seconds / 86_400, "day")),
    }
}

/// Whether `word` is in a list written as `"a b c"`, which keeps tables short.
pub fn listed(list: &str, word: &str) -> bool {
    // Most words are in no list, and the first search is much the quicker.
    list.contains(word) && list.split_ascii_whitespace().any(|entry| entry == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_are_shown_not_obeyed() {
        assert_eq!(escape_controls("a\u{1b}[2J\nb\u{202e}é"), "a\\u{1b}[2J\\nb\\u{202e}é");
    }

    #[test]
    fn what_cannot_be_seen_is_escaped_and_json_keeps_its_value() {
        let unseen = "\u{e0041}\u{e007f}\u{e0100}\u{200b}\u{200c}\u{200d}\u{200e}\u{2060}\u{2062}\
            \u{feff}\u{ad}\u{34f}\u{61c}\u{115f}\u{3164}\u{ffa0}\u{180e}\u{fe00}\u{fe0f}\u{fff9}\
            \u{1d173}\u{7f}\u{85}\u{2028}";
        for c in unseen.chars() {
            for text in [format!("a{c}b"), format!("1{c}"), format!("{c}م"), format!("م{c}{c}م")]
            {
                assert!(!escape_controls(&text).contains(c), "{text:?}");
                let json = serde_json::to_string(&text).unwrap();
                assert!(!visible(&json).contains(c), "{text:?}");
                assert_eq!(serde_json::from_str::<String>(&visible(&json)).unwrap(), text);
            }
        }
        assert_eq!(escape_controls("❤\u{fe0f}\u{fe0f}"), "❤\u{fe0f}\\u{fe0f}");
        assert_eq!(visible("a\n\tb\u{e0041}"), "a\n\tb\\udb40\\udc41");
    }

    #[test]
    fn names_in_any_script_stay_readable() {
        for name in [
            "Socie\u{301}té 東京 한국 \u{600}١٢",
            "می\u{200c}خواهم",
            "क्\u{200d}ष",
            "👩🏽\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3} 🇫🇷",
        ] {
            assert_eq!((&*escape_controls(name), &*visible(name)), (name, name));
        }
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("ééé", 3), "ééé");
        assert_eq!(clip("éééé", 3), "éé…");
    }
}
