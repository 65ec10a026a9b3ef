//! Masks the string values in SQL of any dialect.

use super::cursor::{Cursor, among, is_name, is_quote, span};

/// After these words, double quotes hold a name. Elsewhere MySQL and BigQuery may mean a string.
const BEFORE_A_NAME: &str =
    "from join into update table view schema database exists use by set where on truncate column";

pub(super) fn mask(sql: &str) -> String {
    mask_after("", sql)
}

/// For SQL whose first word has been read.
pub(super) fn mask_after<'a>(mut word: &'a str, sql: &'a str) -> String {
    let mut cursor = Cursor::new(sql);
    let mut rows_follow = false;
    while let Some(next) = cursor.peek() {
        if is_name(next) {
            word = cursor.keep_while(is_name);
            if among(word, "q nq") && cursor.peek() == Some('\'') {
                mask_oracle_string(&mut cursor);
            } else if among(word, "stdin") {
                rows_follow = true;
            }
            continue;
        }
        if next == '\n' && std::mem::take(&mut rows_follow) {
            // The data of a COPY … FROM STDIN.
            cursor.keep(1);
            cursor.mask(cursor.until("\n\\."));
        } else if ["--", "# ", "// "].iter().any(|opening| cursor.rest.starts_with(opening)) {
            cursor.keep_comment("\n");
        } else if cursor.rest.starts_with("/*") {
            cursor.keep_comment("*/");
        } else if let Some(length) = quoted_name(&cursor, word) {
            cursor.keep(length);
        } else if is_quote(next) {
            mask_string(&mut cursor, next);
        } else if let Some(length) = dollar_tag(cursor.rest) {
            let tag = cursor.keep(length);
            cursor.mask_through(tag);
        } else if cursor.rest.starts_with("\\'") {
            // The quotes are escaped for a shell or a heredoc.
            cursor.keep(2);
            cursor.mask_through("\\'");
        } else if cursor.rest.starts_with("\\$\\$") {
            cursor.keep(4);
            cursor.mask_through("\\$\\$");
        } else {
            cursor.keep(1);
        }
        if !next.is_whitespace() {
            word = "";
        }
    }
    cursor.out
}

/// The length of the double-quoted name that starts here, if it can only be a name.
fn quoted_name(cursor: &Cursor, previous_word: &str) -> Option<usize> {
    let (name, after) = cursor.rest.strip_prefix('"')?.split_once('"')?;
    let is_name_here =
        among(previous_word, BEFORE_A_NAME) || cursor.out.ends_with('.') || after.starts_with('.');
    let is_plain = name.chars().all(|c| is_name(c) || " .-$".contains(c));
    (is_name_here && is_plain).then_some(name.len() + 2)
}

fn mask_string(cursor: &mut Cursor, quote: char) {
    let (single, triple) = if quote == '"' { ("\"", "\"\"\"") } else { ("'", "'''") };
    // BigQuery's '''text''', or standard SQL's way to begin a string with a quote.
    let mut is_ambiguous = cursor.rest.starts_with(triple);
    cursor.keep(1);
    let mut string = Cursor { rest: cursor.rest, out: String::new() };
    while !is_ambiguous {
        // Some dialects escape a quote with a backslash, and in others it ends the string.
        is_ambiguous = string.take(string.until(single)).ends_with('\\');
        if !string.rest.get(1..).is_some_and(|after| after.starts_with(quote)) {
            break;
        }
        string.take(2);
    }
    let mut length = cursor.rest.len() - string.rest.len();
    if is_ambiguous {
        let last_quote = cursor.rest.rfind(is_quote).filter(|last| *last > length + 1);
        length = last_quote.unwrap_or(cursor.rest.len());
    }
    cursor.mask(length);
    cursor.keep(1);
}

/// `q'[it's]'`, with a delimiter of the writer's choice.
fn mask_oracle_string(cursor: &mut Cursor) {
    cursor.keep(1);
    let closing = match cursor.keep(1) {
        "[" => "]",
        "(" => ")",
        "{" => "}",
        "<" => ">",
        same => same,
    };
    cursor.mask_through(&format!("{closing}'"));
}

/// The length of the `$$` or `$tag$` that starts `text`.
fn dollar_tag(text: &str) -> Option<usize> {
    let tag = text.strip_prefix('$')?;
    let length = span(tag, is_name);
    tag.get(length..)?.starts_with('$').then_some(length + 2)
}
