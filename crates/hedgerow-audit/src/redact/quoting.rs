//! Finds SQL inside shell words, heredocs and the strings of inline scripts.
//!
//! In a command, quotes wrap SQL; in SQL, they wrap values. So each quoted word is unwrapped and
//! read again, and from its first SQL keyword on it goes to [`values`].

use super::cursor::{Cursor, among, is_name, is_quote, span};
use super::{MASK, secrets, values};

/// Anything wrapped more deeply than this is masked whole.
const MAX_DEPTH: usize = 6;

/// Words that begin SQL even among a command's own arguments, and those that do so inside quotes.
const CLAUSES: &str = "where values";
const VERBS: &str = "select insert update delete merge upsert replace create alter drop truncate \
    copy unload load call exec execute declare do set comment grant show put attach pragma \
    optimize vacuum restore backup notify describe list use";

/// What follows one of these in quotes is SQL, even if its first word is mistyped.
const SQL_FLAGS: &str = "--where -w --filter -q --query --execute --sql";
const SQL_CLIENTS: &str = "psql mysql mariadb duckdb sqlite3 sqlcmd";

pub(super) fn mask_command(text: &str) -> String {
    mask(text, 0)
}

/// For text that may be SQL from its first word.
pub(super) fn mask_fragment(text: &str) -> String {
    mask(text, 1)
}

fn mask(text: &str, depth: usize) -> String {
    if depth > MAX_DEPTH {
        return MASK.to_owned();
    }
    let mut cursor = Cursor::new(text);
    let (mut heredocs, mut word, mut has_client) = (Vec::new(), "", false);
    while let Some(next) = cursor.peek() {
        let starts_word = cursor.out.chars().next_back().is_none_or(char::is_whitespace);
        let is_assigned =
            depth == 0 && cursor.out.ends_with('=') && (is_name(next) || next == '\\');
        if (is_quote(next) || is_assigned) && secrets::value_follows(&cursor.out, word) {
            // Only here is it known that a quote opens, and a secret must not be read as code.
            secrets::mask_value(&mut cursor);
        } else if is_quote(next) {
            let is_sql = among(word, SQL_FLAGS) || has_client && among(word, "-c -e --command");
            mask_quoted(&mut cursor, |inner| {
                if is_sql { values::mask(inner) } else { mask(inner, depth + 1) }
            });
        } else if starts_word && next == '#' || depth > 0 && opens_line_comment(&cursor) {
            cursor.keep_comment("\n");
        } else if starts_word && cursor.rest.starts_with("/* ") {
            cursor.keep_comment("*/");
        } else if cursor.rest.starts_with("<<") {
            heredocs.extend(keep_heredoc_opening(&mut cursor));
        } else if next == '\n' {
            cursor.keep(1);
            for delimiter in heredocs.drain(..) {
                mask_heredoc(&mut cursor, delimiter, depth);
            }
        } else if is_word(next) {
            word = cursor.keep_while(is_word);
            has_client |= among(word, SQL_CLIENTS);
            if begins_sql(word, cursor.rest, depth) {
                return cursor.out + &values::mask_after(word, cursor.rest);
            }
        } else {
            cursor.keep(if next == '\\' && cursor.rest.starts_with("\\'") { 2 } else { 1 });
        }
    }
    cursor.out
}

/// Flags, paths and method calls are one word, so that `--select` and `.execute` are not SQL.
fn is_word(c: char) -> bool {
    is_name(c) || matches!(c, '-' | '.' | '/')
}

/// A `--` that follows other words on its line more likely ends a program's options.
fn opens_line_comment(cursor: &Cursor) -> bool {
    cursor.rest.starts_with("--")
        && cursor.out.trim_end_matches(' ').chars().next_back().is_none_or(|c| c == '\n')
}

fn begins_sql(word: &str, after: &str, depth: usize) -> bool {
    if among(word, CLAUSES) {
        return after.starts_with(|c: char| c.is_whitespace() || c == '(');
    }
    let is_shell_option = after.starts_with(" -") && !after.starts_with(" --");
    let stands_alone = after.starts_with(|c: char| c.is_whitespace() || matches!(c, '*' | '\''));
    depth > 0 && stands_alone && among(word, VERBS) && !(is_shell_option && word == "set")
}

fn keep_heredoc_opening<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    if cursor.keep_while(|c| c == '<').len() != 2 {
        return None;
    }
    cursor.keep_while(|c| matches!(c, '-' | ' ' | '\\') || is_quote(c));
    let delimiter = cursor.keep_while(is_word);
    if cursor.peek().is_some_and(is_quote) {
        cursor.keep(1);
    }
    Some(delimiter)
}

fn mask_heredoc(cursor: &mut Cursor, delimiter: &str, depth: usize) {
    let lines = cursor.rest.split_inclusive('\n').take_while(|line| line.trim() != delimiter);
    let body = cursor.take(lines.map(str::len).sum());
    cursor.out.push_str(&mask(body, depth + 1));
    cursor.keep(cursor.until("\n") + 1);
}

fn mask_quoted(cursor: &mut Cursor, mask_inner: impl Fn(&str) -> String) {
    if let Some(triple) = ["\"\"\"", "'''"].into_iter().find(|q| cursor.rest.starts_with(q)) {
        cursor.keep(triple.len());
        let inner = cursor.take(cursor.until(triple));
        cursor.out.push_str(&mask_inner(inner));
        cursor.keep(triple.len());
        return;
    }
    let (inner, length) = unquote(cursor.rest);
    let masked = mask_inner(&inner);
    if masked == inner {
        cursor.keep(length);
    } else {
        // Shown in double quotes where that reads better than '\''.
        let quote = if masked.contains('"') && !masked.contains('\'') { '\'' } else { '"' };
        cursor.take(length);
        cursor.out.extend([quote].into_iter().chain(masked.chars()).chain([quote]));
    }
}

/// The text of the word that starts with a quote, and the word's length.
///
/// Quotes that only join parts are kept: `'a = 'x''` and `'a = ''x'''` were meant to quote `x`.
fn unquote(text: &str) -> (String, usize) {
    let is_bare = |c: char| !(c.is_whitespace() || is_quote(c) || "\\;|&<>(),:[]{}".contains(c));
    let mut word = Cursor::new(text);
    while let Some(next) = word.peek() {
        if is_quote(next) {
            word.take(1);
            keep_quoted_part(&mut word, next);
            let bare = span(word.rest, is_bare);
            if word.rest.starts_with(next) {
                word.out.push(next);
            } else if bare > 0
                && word.rest.get(bare..).is_some_and(|after| after.starts_with(is_quote))
            {
                word.out.push(next);
                word.keep(bare);
                word.out.push(next);
            }
        } else if word.rest.starts_with("\\'") || word.rest.starts_with("\\\"") {
            word.take(1);
            word.keep(1);
        } else if word.keep_while(is_bare).is_empty() {
            break;
        }
    }
    (word.out, text.len() - word.rest.len())
}

/// Keeps what comes before the closing `quote`, unescaped, and drops that quote.
fn keep_quoted_part(word: &mut Cursor, quote: char) {
    loop {
        word.keep_while(|c| c != quote && c != '\\');
        if word.take(1) != "\\" {
            return;
        }
        let mut ahead = word.rest.chars();
        match (quote, ahead.next(), ahead.next()) {
            ('"', Some('"' | '\\' | '$' | '`'), _) => word.keep(1),
            // Python and $'…' escape a single quote. The shell's plain '…' ends at it.
            ('\'', Some('\''), Some(after))
                if !word.rest.starts_with(r"'\''")
                    && (!ends_shell_word(after) || has_escaped_quote(&word.out)) =>
            {
                word.keep(1)
            }
            (_, Some('n' | 't'), _) => {
                word.out.push(' ');
                word.take(1)
            }
            _ => {
                word.out.push('\\');
                ""
            }
        };
    }
}

fn ends_shell_word(c: char) -> bool {
    c.is_whitespace() || ";|&)".contains(c)
}

/// Whether an escaped single quote came earlier, which shows that this language has them.
fn has_escaped_quote(so_far: &str) -> bool {
    so_far.bytes().rev().any(|byte| byte == b'\'')
}
