//! Strings and quoted names. An opener with no end is counted and then read as a symbol, so that
//! the tables after it are still seen.

use std::ops::Range;

use super::{Lexer, MAX_UNTERMINATED, is_word_byte};
use crate::Dialect::*;
use crate::tokens::{Kind, Token};

/// Whether a backslash keeps the next quote from closing the string.
#[derive(Clone, Copy, PartialEq)]
enum Backslash {
    Escapes,
    Plain,
    /// Either is possible: `'it\'s'` escapes, and `'C:\'` does not.
    Guess,
}

impl<'a> Lexer<'a> {
    pub(super) fn quoted(&mut self, start: usize, previous: &str) -> Option<Token<'a>> {
        let backslash = match self.dialect {
            Generic => Backslash::Guess,
            Postgres | Tsql | DuckDb | Trino | Sqlite | Oracle => Backslash::Plain,
            _ => Backslash::Escapes,
        };
        let has_double_quoted_strings =
            matches!(self.dialect, Generic | BigQuery | MySql | Spark | Databricks | Hive);
        match self.byte(start) {
            b'\'' => self.string(start, Kind::Text, backslash),
            b'"' if has_double_quoted_strings => self.string(start, Kind::Quoted, backslash),
            b'"' | b'`' => self.string(start, Kind::Quoted, Backslash::Plain),
            b'[' => self.bracketed(start, previous),
            _ => self.dollar_quoted(start),
        }
    }

    /// `N'..'`, `E'..'`, `r'..'` and Oracle's `q'[..]'`.
    pub(super) fn prefixed_string(&mut self, start: usize) -> Option<Token<'a>> {
        let quote = start + 1;
        if !matches!(self.byte(quote), b'\'' | b'"') {
            return None;
        }
        let token = match (self.byte(start), self.byte(quote), self.dialect) {
            (b'e', b'\'', _) => self.string(quote, Kind::Text, Backslash::Escapes),
            (b'r', _, Spark | Databricks) => self.string(quote, Kind::Text, Backslash::Plain),
            (b'n' | b'r' | b'b', b'\'', _) | (b'r' | b'b', b'"', BigQuery) => {
                self.quoted(quote, "")
            }
            (b'q', b'\'', Oracle | Generic) => {
                let closer = match self.byte(quote + 1) {
                    b'[' => ']',
                    b'(' => ')',
                    b'{' => '}',
                    b'<' => '>',
                    other if other.is_ascii_punctuation() => char::from(other),
                    _ => return None,
                };
                self.verbatim(quote, quote + 2, &format!("{closer}'"))
            }
            _ => None,
        };
        token.map(|token| Token { start, ..token })
    }

    fn string(&mut self, quote: usize, kind: Kind, mut backslash: Backslash) -> Option<Token<'a>> {
        let mark = self.byte(quote);
        if self.byte(quote + 1) == mark && self.byte(quote + 2) == mark {
            let triple = self.lower.get(quote..quote + 3)?;
            if self.dialect == BigQuery || (self.dialect == Generic && mark == b'"') {
                return self.verbatim(quote, quote + 3, triple);
            }
        }
        let mut at = quote + 1;
        while self.unterminated < MAX_UNTERMINATED
            && let Some(&byte) = self.bytes.get(at)
        {
            if byte == b'\\' && backslash != Backslash::Plain {
                if self.byte(at + 1) == mark && self.continues_after(at + 2, mark) {
                    backslash = Backslash::Escapes;
                }
                at += usize::from(backslash == Backslash::Escapes || self.byte(at + 1) != mark);
            } else if byte == mark {
                if self.byte(at + 1) != mark {
                    return self.enclosed(kind, quote..at + 1, quote + 1..at);
                }
                at += 1;
            }
            at += 1;
        }
        self.unterminated += 1;
        None
    }

    /// Whether what follows a quote could only be more of the same string.
    fn continues_after(&self, at: usize, mark: u8) -> bool {
        let next = self.byte(at);
        is_word_byte(next) || (next == mark && !is_word_byte(self.byte(at + 1)))
    }

    fn bracketed(&mut self, start: usize, previous: &str) -> Option<Token<'a>> {
        if !matches!(self.dialect, Tsql | Sqlite | Generic | Redshift | BigQuery) {
            return None;
        }
        let mut end = self.nearby("]")? - 1;
        let inside = self.lower.get(start + 1..end)?;
        let is_name = match self.dialect {
            Tsql | Sqlite => true,
            _ if matches!(previous, "from" | "join" | ".") => true,
            // Legacy BigQuery writes `[project:dataset.table]`.
            BigQuery => false,
            _ => !inside.contains(['\'', '"', '(', '[', ',']),
        };
        while self.dialect == Tsql && self.byte(end + 1) == b']' {
            self.at = end + 2;
            end = self.nearby("]")? - 1;
        }
        if is_name { self.enclosed(Kind::Quoted, start..end + 1, start + 1..end) } else { None }
    }

    fn dollar_quoted(&mut self, start: usize) -> Option<Token<'a>> {
        let mut end = start + 1;
        while matches!(self.byte(end), b'a'..=b'z' | b'_' | b'0'..=b'9') {
            end += 1;
        }
        let tagged = self.byte(end) == b'$' && !self.byte(start + 1).is_ascii_digit();
        if !tagged || matches!(self.dialect, MySql | Tsql | Oracle) {
            return None;
        }
        self.verbatim(start, end + 1, self.lower.get(start..=end)?)
    }

    /// A string that runs to the first `closer`.
    fn verbatim(&mut self, start: usize, from: usize, closer: &str) -> Option<Token<'a>> {
        let rest = self.lower.get(from..).filter(|_| self.unterminated < MAX_UNTERMINATED);
        let Some(length) = rest.and_then(|rest| rest.find(closer)) else {
            self.unterminated += 1;
            return None;
        };
        self.enclosed(Kind::Verbatim, start..from + length + closer.len(), from..from + length)
    }

    fn enclosed(&mut self, kind: Kind, all: Range<usize>, text: Range<usize>) -> Option<Token<'a>> {
        let text = self.lower.get(text)?;
        self.at = all.end;
        Some(Token { kind, key: "", text, start: all.start, end: all.end, closed_at: usize::MAX })
    }
}
