//! Cuts a script into statements of tokens, without copying it.

use crate::Dialect::{self, *};
use crate::tokens::{Kind, Token, Tokens};

/// Each search for a missing end reads the rest of the script, so only a few are allowed.
const MAX_UNTERMINATED: usize = 8;
/// How far to look for the end of a bracketed name or a placeholder.
const MAX_BRACKETED: usize = 256;

pub(crate) struct Lexer<'a> {
    source: &'a str,
    /// The source with ASCII letters lower-cased, so that offsets agree.
    lower: &'a str,
    bytes: &'a [u8],
    at: usize,
    dialect: Dialect,
    /// MySQL's replacement for the semicolon.
    delimiter: &'a [u8],
    /// How many quotes and comments were never closed.
    pub(crate) unterminated: usize,
}

#[inline(always)]
const fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'$' | b'#' | 0x80..)
}

/// Constants, and functions that reach no table.
#[rustfmt::skip]
fn is_plain_value(word: &[u8]) -> bool {
    matches!(
        word,
        b"null" | b"true" | b"false" | b"default" | b"now" | b"getdate" | b"sysdate" | b"current_date"
            | b"current_timestamp" | b"date" | b"to_date" | b"to_timestamp" | b"str_to_date" | b"to_number"
            | b"uuid" | b"newid" | b"gen_random_uuid" | b"uuid_string" | b"lower" | b"upper" | b"trim"
            | b"concat" | b"replace" | b"coalesce" | b"nullif" | b"round" | b"md5" | b"chr" | b"char"
            | b"unhex" | b"parse_json"
    )
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(source: &'a str, lower: &'a str, dialect: Dialect) -> Self {
        let bytes = lower.as_bytes();
        Self { source, lower, bytes, at: 0, dialect, delimiter: b";", unterminated: 0 }
    }

    /// The next statement, which may be empty, or `None` at the end of the script.
    pub(crate) fn statement(&mut self) -> Option<Tokens<'a>> {
        let mut list: Vec<Token<'a>> = Vec::with_capacity(16);
        let mut open = Vec::new();
        let mut depth = 0;
        self.bytes.get(self.at)?;
        let mut previous = "";
        while let Some(token) = self.token(previous) {
            match token.kind {
                Kind::Open => {
                    open.push(list.len());
                    depth = depth.max(open.len());
                }
                Kind::Close => {
                    let here = list.len();
                    if let Some(opener) = open.pop().and_then(|index| list.get_mut(index)) {
                        opener.closed_at = here;
                    }
                }
                Kind::Word if list.is_empty() && token.key == "delimiter" => {
                    let line = self.rest().lines().next().unwrap_or_default();
                    self.delimiter = line.split_whitespace().next().unwrap_or(";").as_bytes();
                    self.at += line.len();
                    continue;
                }
                _ => {}
            }
            previous = token.key;
            list.push(token);
        }
        Some(Tokens { source: self.source, list, depth, dialect: self.dialect })
    }

    /// Passes over the rows that follow `COPY ... FROM stdin` in a dump.
    pub(crate) fn skip_inline_rows(&mut self) {
        if self.unterminated < MAX_UNTERMINATED {
            match self.rest().find("\n\\.") {
                Some(end) => self.at += end + 3,
                None => self.unterminated += 1,
            }
        }
    }

    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "checked here; `get` is slow when unoptimised")]
    fn byte(&self, at: usize) -> u8 {
        if at < self.bytes.len() { self.bytes[at] } else { 0 }
    }

    fn rest(&self) -> &'a str {
        self.lower.get(self.at..).unwrap_or_default()
    }

    fn at_delimiter(&self, at: usize) -> bool {
        self.bytes.get(at..).is_some_and(|rest| rest.starts_with(self.delimiter))
    }

    /// The next token, or `None` at the end of the statement.
    fn token(&mut self, previous: &str) -> Option<Token<'a>> {
        loop {
            let start = self.at;
            if start >= self.bytes.len() {
                return None;
            }
            let byte = self.byte(start);
            self.at += 1;
            if byte <= b' ' {
                continue;
            }
            if byte == b';' {
                return None;
            }
            if matches!(self.delimiter, [first, ..] if *first == byte) && self.at_delimiter(start) {
                self.at = start + self.delimiter.len();
                return None;
            }
            let kind = match byte {
                b'(' if previous == "values" && self.skip_literal_rows() => Kind::Number,
                b'(' => Kind::Open,
                b')' | b']' | b'}' => Kind::Close,
                b',' | b'.' | b'+' | b'=' => Kind::Symbol,
                b'0'..=b'9' => self.word(Kind::Number),
                b'g' | b'/' if self.is_batch_separator(start) => {
                    self.skip_line();
                    return None;
                }
                b'-' | b'/' | b'#' | 0x80.. if self.skip_blank(start) => continue,
                b'a'..=b'z' | b'_' | 0x80.. => match self.prefixed_string(start) {
                    Some(token) => return Some(token),
                    None => self.word(Kind::Word),
                },
                b'\'' | b'"' | b'`' | b'[' | b'$' => match self.quoted(start, previous) {
                    Some(token) => return Some(token),
                    None => self.sigil(start),
                },
                _ => self.sigil(start),
            };
            let text = self.lower.get(start..self.at).unwrap_or_default();
            let key = if matches!(kind, Kind::Number | Kind::Parameter) { "" } else { text };
            return Some(Token { kind, key, text, start, end: self.at, closed_at: usize::MAX });
        }
    }

    fn word(&mut self, kind: Kind) -> Kind {
        loop {
            let byte = self.byte(self.at);
            let ends = match byte {
                b'$' => matches!(self.byte(self.at + 1), b'{' | b'(') || self.at_delimiter(self.at),
                b'#' => matches!(self.dialect, MySql | BigQuery),
                0xc2 => self.byte(self.at + 1) == 0xa0,
                _ => !is_word_byte(byte),
            };
            if ends {
                return kind;
            }
            self.at += 1;
        }
    }

    /// Passes over rows that hold only plain values, which are most of a dump.
    fn skip_literal_rows(&mut self) -> bool {
        let first = self.at;
        let (mut at, mut depth, mut previous) = (first, 1_usize, b'(');
        loop {
            let byte = self.byte(at);
            at += 1;
            match (byte, depth > 0, previous) {
                (b' ' | b'\t' | b'\r' | b'\n', ..) => continue,
                (b'0'..=b'9' | b'.' | b',', true, _)
                | (b'-', true, b'(' | b',')
                | (b',', false, b')') => {}
                (b'a'..=b'z', true, b'(' | b',') => {
                    let start = at - 1;
                    while is_word_byte(self.byte(at)) {
                        at += 1;
                    }
                    if !self.bytes.get(start..at).is_some_and(is_plain_value) {
                        break;
                    }
                }
                (b'(', true, b'a'..=b'z') | (b'(', false, b',') => depth += 1,
                (b'\'', true, b'(' | b',') => {
                    while !matches!(self.byte(at), b'\'' | b'\\' | 0) {
                        at += 1;
                    }
                    if self.byte(at) != b'\'' {
                        break;
                    }
                    at += 1;
                }
                (b')', true, _) if depth > 1 => depth -= 1,
                (b')', true, _) => (self.at, depth) = (at, 0),
                _ => break,
            }
            previous = byte;
        }
        self.at > first
    }

    /// Variables, stages, placeholders and the remaining symbols.
    fn sigil(&mut self, start: usize) -> Kind {
        let before = self.byte(start.wrapping_sub(1));
        let attached = is_word_byte(before) || matches!(before, b':' | b')' | b']' | b'"' | b'`');
        match (self.byte(start), self.byte(self.at)) {
            (b'[', _) => Kind::Open,
            (b'{', b'{') => self.placeholder("}}"),
            (b'{', _) if self.is_format_field() => self.placeholder("}"),
            (b'{', _) => Kind::Open,
            (b'$', b'{') => self.placeholder("}"),
            (b'$', b'(') => self.placeholder(")"),
            (b'%', b'(') if self.nearby(")").is_some_and(|end| self.byte(end) == b's') => {
                self.placeholder(")s")
            }
            (b'%', b's' | b'i') if !is_word_byte(self.byte(self.at + 1)) => {
                self.word(Kind::Parameter)
            }
            (b'?', _) => Kind::Parameter,
            (b':', b'/') if self.byte(self.at + 1) == b'/' => self.path(Kind::Symbol),
            (b':' | b'&', next) if is_word_byte(next) && !attached => self.word(Kind::Parameter),
            (b'$', next) if is_word_byte(next) => self.word(Kind::Parameter),
            (b'#', next) if is_word_byte(next) => self.word(Kind::Word),
            (b'@', next) if is_word_byte(next) || matches!(next, b'~' | b'%' | b'@' | b'"') => {
                while matches!(self.byte(self.at), b'~' | b'%' | b'@' | b'.')
                    || (self.byte(self.at) == b'"' && self.dialect != MySql)
                {
                    self.at += 1;
                    self.word(Kind::Variable);
                }
                self.word(Kind::Variable);
                let staged = matches!(self.dialect, Snowflake | Generic);
                match self.byte(self.at) {
                    b'.' | b'/' if staged => self.path(Kind::Variable),
                    _ => Kind::Variable,
                }
            }
            _ => Kind::Symbol,
        }
    }

    /// An unquoted path, in which `/*` and `//` open no comment.
    fn path(&mut self, kind: Kind) -> Kind {
        while !matches!(self.byte(self.at), 0..=b' ' | b';' | b',' | b'(' | b')' | b'\'') {
            self.at += 1;
        }
        kind
    }

    /// The offset after `closer`, if it comes soon and on this line.
    fn nearby(&self, closer: &str) -> Option<usize> {
        let rest = self.rest();
        let near = rest.get(..rest.floor_char_boundary(MAX_BRACKETED))?;
        let length = near.find(closer)?;
        (!near.get(..length)?.contains('\n')).then_some(self.at + length + closer.len())
    }

    fn is_format_field(&self) -> bool {
        let inside = self.nearby("}").and_then(|end| self.bytes.get(self.at..end - 1));
        inside.is_some_and(|name| name.iter().all(|byte| is_word_byte(*byte) || *byte == b'.'))
    }

    fn placeholder(&mut self, closer: &str) -> Kind {
        self.at = self.nearby(closer).unwrap_or(self.at);
        Kind::Parameter
    }

    /// `GO`, with an optional count, or `/`, alone on its line.
    fn is_batch_separator(&self, start: usize) -> bool {
        let is_go = self.byte(start) == b'g' && self.byte(self.at) == b'o';
        let is_slash = self.byte(start) == b'/' && matches!(self.dialect, Oracle | Generic);
        if !(is_slash || is_go && matches!(self.dialect, Tsql | Generic)) {
            return false;
        }
        let (before, after) = self.lower.split_at_checked(start).unwrap_or_default();
        let before = if is_go { before.trim_end_matches([' ', '\t']) } else { before };
        let after = after.get(1 + usize::from(is_go)..).unwrap_or_default();
        let after = after.trim_start_matches(|c: char| {
            matches!(c, ' ' | '\t' | '\r') || (is_go && c.is_ascii_digit())
        });
        (before.is_empty() || before.ends_with(['\n', ';']))
            && (after.is_empty() || after.starts_with(['\n', ';']) || after.starts_with("--"))
    }

    fn skip_line(&mut self) {
        while !matches!(self.bytes.get(self.at), None | Some(b'\n' | b'\r')) {
            self.at += 1;
        }
    }

    /// Passes over a comment, a byte-order mark or a no-break space.
    fn skip_blank(&mut self, start: usize) -> bool {
        let (next, third) = (self.byte(start + 1), self.byte(start + 2));
        match (self.byte(start), next, self.dialect) {
            (0xef, 0xbb, _) if third == 0xbf => self.at += 2,
            (0xc2, 0xa0, _) => self.at += 1,
            (b'-', b'-', _)
            | (b'/', b'/', Snowflake)
            | (b'#', _, MySql | BigQuery)
            | (b'#', b' ' | b'!', Generic | ClickHouse) => self.skip_line(),
            (b'/', b'/', Generic) if matches!(self.byte(start.wrapping_sub(1)), 0 | b'\n') => {
                self.skip_line();
            }
            (b'/', b'*', _) => self.skip_block_comment(start),
            _ => return false,
        }
        true
    }

    fn skip_block_comment(&mut self, start: usize) {
        self.at = start + 2;
        // MySQL runs what is in `/*!50001 ... */`.
        if self.byte(self.at) == b'!' && matches!(self.dialect, MySql | Generic) {
            self.at += 1;
            while self.byte(self.at).is_ascii_digit() {
                self.at += 1;
            }
            return;
        }
        let nests = matches!(
            self.dialect,
            Postgres | Redshift | DuckDb | Tsql | Spark | Databricks | ClickHouse
        );
        let (mut at, mut depth) = (self.at, 1);
        while at < self.bytes.len() && self.unterminated < MAX_UNTERMINATED {
            match (self.byte(at), self.byte(at + 1)) {
                (b'*', b'/') => (at, depth) = (at + 2, depth - 1),
                (b'/', b'*') if nests => (at, depth) = (at + 2, depth + 1),
                _ => at += 1,
            }
            if depth == 0 {
                self.at = at;
                return;
            }
        }
        self.unterminated += 1;
    }
}

mod quotes;
