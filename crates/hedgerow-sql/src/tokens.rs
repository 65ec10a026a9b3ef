//! One statement's tokens, and ways to look at them that cannot go out of bounds.

use std::ops::Range;

use crate::{Dialect, HOLE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// A word that starts with a digit, or a run of rows of plain values.
    Number,
    /// In double quotes, backticks or brackets: a name, or in some dialects a string.
    Quoted,
    /// In single quotes.
    Text,
    /// A string with no escapes, such as `$$..$$`.
    Verbatim,
    /// `@name`: a variable or a stage.
    Variable,
    /// `?`, `:x`, `$1`, `%s`, `${x}` and the like.
    Parameter,
    Open,
    Close,
    Symbol,
    /// Past either end of the statement.
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    /// What to compare with keywords and symbols. Empty for values and quoted names.
    pub(crate) key: &'a str,
    /// Lower-cased, without its quotes.
    pub(crate) text: &'a str,
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// For an opening bracket, the index of the one that closes it.
    pub(crate) closed_at: usize,
}

const NOTHING: Token<'static> =
    Token { kind: Kind::Nothing, key: "", text: "", start: usize::MAX, end: 0, closed_at: 0 };

pub(crate) struct Tokens<'a> {
    pub(crate) source: &'a str,
    pub(crate) list: Vec<Token<'a>>,
    /// The deepest nesting of brackets.
    pub(crate) depth: usize,
    pub(crate) dialect: Dialect,
}

/// How many tokens a search for a clause reads. It keeps a script with no semicolons linear.
pub(crate) const LOOKAHEAD: usize = 64;

impl<'a> Tokens<'a> {
    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "checked here; `get` is slow when unoptimised")]
    pub(crate) fn get(&self, at: usize) -> &Token<'a> {
        let list = self.list.as_slice();
        if at < list.len() { &list[at] } else { &NOTHING }
    }

    pub(crate) fn key(&self, at: usize) -> &'a str {
        self.get(at).key
    }

    pub(crate) fn kind(&self, at: usize) -> Kind {
        self.get(at).kind
    }

    pub(crate) fn before(&self, at: usize) -> &'a str {
        self.key(at.wrapping_sub(1))
    }

    pub(crate) fn span(&self) -> Range<usize> {
        match self.list.as_slice() {
            [] => 0..0,
            [.., last] => self.get(0).start..last.end,
        }
    }

    /// As it is written, with its capitals and its quotes.
    pub(crate) fn spelling(&self, at: usize) -> &'a str {
        self.source.get(self.get(at).start..self.get(at).end).unwrap_or_default()
    }

    /// No space comes between this token and the one before.
    pub(crate) fn is_attached(&self, at: usize) -> bool {
        self.get(at).start == self.get(at.wrapping_sub(1)).end
    }

    /// The index after this token, or after all that it brackets.
    pub(crate) fn after(&self, at: usize) -> usize {
        match self.get(at) {
            Token { kind: Kind::Open, closed_at, .. } => self.list.len().min(*closed_at) + 1,
            _ => at + 1,
        }
    }

    /// The indexes from here to the end of the enclosing brackets, passing over inner ones.
    pub(crate) fn level(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |at| Some(self.after(*at)))
            .take_while(|at| !matches!(self.kind(*at), Kind::Close | Kind::Nothing))
    }

    /// Where each item is, in a list of single tokens with commas between.
    pub(crate) fn items(&self, from: usize) -> impl Iterator<Item = usize> {
        self.level(from).step_by(2).take_while(move |at| *at == from || self.before(*at) == ",")
    }

    /// The first of these keys that comes soon, at this level.
    pub(crate) fn find(&self, from: usize, keys: &[&str]) -> Option<usize> {
        self.level(from).take(LOOKAHEAD).find(|at| keys.contains(&self.key(*at)))
    }

    /// The index after any run of these keys.
    pub(crate) fn skip(&self, mut at: usize, keys: &[&str]) -> usize {
        while keys.contains(&self.key(at)) {
            at += 1;
        }
        at
    }

    /// The index after `IF [NOT] EXISTS`.
    pub(crate) fn skip_condition(&self, at: usize) -> usize {
        if self.key(at) == "if" { self.skip(at + 1, &["not", "exists"]) } else { at }
    }

    /// Where each argument starts, given the opening bracket.
    pub(crate) fn arguments(&self, open: usize) -> Vec<usize> {
        let commas = self.level(open + 1).filter(|at| self.key(*at) == ",");
        std::iter::once(open).chain(commas).map(|at| at + 1).collect()
    }

    /// The value of a string, lower-cased.
    pub(crate) fn string(&self, at: usize) -> Option<String> {
        let token = self.get(at);
        let mark = self.source.get(..token.end)?.chars().next_back()?;
        match token.kind {
            Kind::Verbatim => Some(token.text.to_owned()),
            Kind::Text | Kind::Quoted if matches!(mark, '\'' | '"') => {
                Some(self.unescape(token, mark))
            }
            _ => None,
        }
    }

    fn unescape(&self, token: &Token<'_>, mark: char) -> String {
        use Dialect::*;
        let prefixed = self.source.get(token.start..).is_some_and(|s| s.starts_with(['e', 'E']));
        let escapes =
            prefixed || !matches!(self.dialect, Postgres | Tsql | DuckDb | Trino | Sqlite | Oracle);
        let mut value = String::with_capacity(token.text.len());
        let mut characters = token.text.chars();
        while let Some(character) = characters.next() {
            value.push(match character {
                '\\' if escapes => match characters.next() {
                    Some('n' | 'r' | 't') => '\n',
                    other => other.unwrap_or('\\'),
                },
                _ if character == mark => characters.next().unwrap_or(mark),
                _ => character,
            });
        }
        value
    }

    pub(crate) fn is_hole(&self, at: usize) -> bool {
        self.kind(at) == Kind::Parameter || self.key(at).contains(HOLE)
    }
}
