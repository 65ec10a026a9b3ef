//! Cuts SQL of an unknown dialect into pieces.
//!
//! The lexer guesses where dialects disagree about the end of a string or a comment, so as to see
//! the tables after it. Here a wrong guess would show a value, so all the rest becomes one.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Space,
    /// A comment, or the rows that follow a `COPY`.
    Comment,
    /// A keyword, or a plain name with its dots.
    Word,
    /// A quoted name, which some dialects take for a string, or a variable or a client's command.
    Other,
    Number,
    Text,
    Symbol,
}

pub(super) struct Piece<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
}

impl Piece<'_> {
    pub(super) fn is_code(&self) -> bool {
        !matches!(self.kind, Kind::Space | Kind::Comment)
    }
}

pub(super) fn pieces(sql: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut rest, mut rows_follow) = (Vec::new(), sql, false);
    while let Some(first) = rest.chars().next() {
        let (kind, length) = match first {
            '\n' | '\r' if std::mem::take(&mut rows_follow) => {
                (Kind::Comment, rest.find("\n\\.").map(|end| end + 3))
            }
            _ => piece(rest, first),
        };
        let (text, after) = length.and_then(|it| rest.split_at_checked(it)).unwrap_or((rest, ""));
        rows_follow |= ["stdin", "pstdin"].iter().any(|it| it.eq_ignore_ascii_case(text));
        pieces.push(Piece { kind: if length.is_some() { kind } else { Kind::Text }, text });
        rest = after;
    }
    pieces
}

/// The length is `None` if the piece has no end, or dialects disagree about where that is.
fn piece(rest: &str, first: char) -> (Kind, Option<usize>) {
    let line = rest.split('\n').next().unwrap_or_default();
    if first.is_whitespace() {
        (Kind::Space, Some(first.len_utf8()))
    } else if rest.starts_with("-- ") {
        (Kind::Comment, Some(line.len()))
    } else if ["--", "#", "//"].iter().any(|it| rest.starts_with(it)) {
        let may_open = line.contains(['\'', '"', '`', '$']) || line.contains("/*");
        (Kind::Comment, (!may_open).then_some(line.len()))
    } else if let Some(inside) = rest.strip_prefix("/*") {
        let comment = inside.split_once("*/").map(|(comment, _)| comment);
        let may_nest = |it: &&str| it.contains("/*") || it.ends_with('/');
        (Kind::Comment, comment.filter(|it| !may_nest(it)).map(|it| it.len() + 4))
    } else if first == '\'' {
        (Kind::Text, quoted(rest, first))
    } else if let Some(tag) = dollar_tag(rest) {
        let inside = rest.get(tag.len()..).unwrap_or_default();
        (Kind::Text, inside.find(tag).map(|length| length + 2 * tag.len()))
    } else if is_name(first) || "\"`$@\\".contains(first) {
        name(rest, first)
    } else {
        let operator = OPERATORS.iter().find(|it| rest.starts_with(**it));
        (Kind::Symbol, Some(operator.map_or(first.len_utf8(), |it| it.len())))
    }
}

const OPERATORS: &[&str] = &["->>", "->", "=>", "<=", ">=", "<>", "!=", "||", "::"];

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn name(text: &str, first: char) -> (Kind, Option<usize>) {
    let mut rest = text.strip_prefix('\\').unwrap_or(text);
    while let Some(next) = rest.chars().next() {
        let length = match next {
            '"' | '`' => quoted(rest, next),
            '-' if rest.get(1..).is_some_and(|it| it.starts_with(is_name)) => Some(1),
            '$' if rest.starts_with("$$") => None,
            _ if is_name(next) || ".$@".contains(next) => Some(next.len_utf8()),
            _ => break,
        };
        let Some(after) = length.and_then(|it| rest.get(it..)) else { return (Kind::Text, None) };
        rest = after;
    }
    let word = text.strip_suffix(rest).unwrap_or(text);
    if rest.starts_with('\'') {
        // After `q`, Oracle lets the writer choose how the string ends.
        let length = quoted(rest, '\'').filter(|_| !word.ends_with(['q', 'Q', '\\']));
        return (Kind::Text, length.map(|length| word.len() + length));
    }
    let kind = match first {
        _ if first.is_numeric() && !word.contains(char::is_alphabetic) => Kind::Number,
        _ if !first.is_numeric() && word.chars().all(|c| is_name(c) || c == '.') => Kind::Word,
        _ => Kind::Other,
    };
    (kind, Some(word.len()))
}

/// The length of the quoted text that starts here, in which a doubled quote stands for one.
fn quoted(text: &str, quote: char) -> Option<usize> {
    let mut rest = text.get(1..)?;
    // BigQuery reads three quotes as one delimiter.
    if rest.chars().take(2).eq([quote, quote]) {
        return None;
    }
    loop {
        let (inside, after) = rest.split_once(quote).filter(|(it, _)| !it.ends_with('\\'))?;
        let Some(more) = after.strip_prefix(quote) else {
            // `'it's'` has lost an escape, and its end may be anywhere.
            let runs_on = quote == '\'' && after.starts_with(is_name) && !inside.is_empty();
            return (!runs_on).then_some(text.len() - after.len());
        };
        rest = more;
    }
}

/// The `$$` or `$tag$` that starts the text.
fn dollar_tag(text: &str) -> Option<&str> {
    let after = text.strip_prefix('$')?.trim_start_matches(is_name).strip_prefix('$')?;
    text.strip_suffix(after)
}
