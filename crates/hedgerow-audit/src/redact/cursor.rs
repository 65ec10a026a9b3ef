//! One pass over a text, in which each piece is either kept or masked.

use super::MASK;

pub(super) struct Cursor<'a> {
    pub(super) rest: &'a str,
    pub(super) out: String,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text, out: String::with_capacity(text.len()) }
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    /// Drops the next `length` bytes, or all that are left, and returns them.
    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.ceil_char_boundary(length));
        self.rest = rest;
        taken
    }

    pub(super) fn keep(&mut self, length: usize) -> &'a str {
        let kept = self.take(length);
        self.out.push_str(kept);
        kept
    }

    pub(super) fn keep_while(&mut self, holds: impl Fn(char) -> bool) -> &'a str {
        self.keep(span(self.rest, holds))
    }

    pub(super) fn mask(&mut self, length: usize) {
        if !self.take(length).is_empty() {
            self.out.push_str(MASK);
        }
    }

    /// The length of the text before `end`, or of all of it.
    pub(super) fn until(&self, end: &str) -> usize {
        self.rest.find(end).unwrap_or(self.rest.len())
    }

    /// Masks up to `end` and keeps that.
    pub(super) fn mask_through(&mut self, end: &str) {
        self.mask(self.until(end));
        self.keep(end.len());
    }

    /// Keeps a comment, but for whatever it quotes. Its apostrophes need not pair up.
    pub(super) fn keep_comment(&mut self, end: &str) {
        let mut comment = Cursor::new(self.take(self.until(end)));
        comment.keep_while(|c| !is_quote(c));
        comment.keep(1);
        comment.mask(comment.rest.rfind(is_quote).unwrap_or(0));
        self.out.push_str(&comment.out);
        self.out.push_str(comment.rest);
    }
}

/// The length of the start of `text` in which every character passes.
pub(super) fn span(text: &str, holds: impl Fn(char) -> bool) -> usize {
    text.find(|c| !holds(c)).unwrap_or(text.len())
}

pub(super) fn is_quote(c: char) -> bool {
    matches!(c, '\'' | '"')
}

pub(super) fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `word` is among the space-separated `words`, in any letter case.
pub(super) fn among(word: &str, words: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
}
