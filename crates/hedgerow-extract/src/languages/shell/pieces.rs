//! The parts of a shell word: quotes, escapes and expansions.

use crate::base::{Text, delimited, leading_name, tail};
use crate::programs::unescape;

const MAX_DEPTH: usize = 24;
/// How far to look for the `))` that tells arithmetic from two subshells.
const MAX_ARITHMETIC_BYTES: usize = 1_000;

pub(super) enum Piece {
    /// Quoted or escaped text.
    Literal(Text),
    /// Between double quotes.
    Quoted(Vec<Piece>),
    /// The body of a heredoc in which `$` works.
    Template(Text),
    /// What follows `$`, without its braces.
    Parameter(Text),
    Command(Text),
    Arithmetic(Text),
}

pub(super) struct Scanner<'a> {
    text: &'a Text,
    at: usize,
    pub(super) depth: usize,
    /// Something was never closed, or was nested too deeply.
    pub(super) broken: bool,
    pub(super) too_deep: bool,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a Text) -> Self {
        Self { text, at: 0, depth: 0, broken: false, too_deep: false }
    }

    pub(super) fn rest(&self) -> &'a str {
        tail(self.text, self.at)
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub(super) fn advance(&mut self, bytes: usize) {
        self.at = self.text.len().min(self.at + bytes);
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.advance(if found { prefix.len() } else { 0 });
        found
    }

    pub(super) fn take(&mut self, bytes: usize) -> Text {
        let start = self.at;
        self.advance(bytes);
        self.text.slice(start..self.at)
    }

    pub(super) fn take_char(&mut self) -> Text {
        self.take(self.peek().map_or(0, char::len_utf8))
    }

    pub(super) fn take_until(&mut self, stop: impl FnMut(char) -> bool) -> Text {
        self.take(self.rest().find(stop).unwrap_or(self.rest().len()))
    }

    /// Up to a quote that no backslash escapes.
    fn take_escaped(&mut self, quote: char) -> Text {
        let rest = self.rest();
        self.take(delimited(rest, quote).map_or(rest, |(inside, _)| inside).len())
    }

    fn close<T>(&mut self, content: T, closer: &str) -> T {
        self.broken |= !self.eat(closer);
        content
    }

    /// The next piece outside quotes. It takes at least one character.
    pub(super) fn piece(&mut self) -> Piece {
        if self.eat("'") {
            let content = self.take_until(|c| c == '\'');
            Piece::Literal(self.close(content, "'"))
        } else if self.eat("$'") {
            let content = unescape(&self.take_escaped('\''));
            Piece::Literal(self.close(content, "'"))
        } else if self.eat("\"") || self.eat("$\"") {
            let pieces = self.interpolated(true);
            Piece::Quoted(self.close(pieces, "\""))
        } else if self.eat("\\") {
            Piece::Literal(self.take_char())
        } else {
            self.expansion()
        }
    }

    /// The inside of double quotes, or else of a heredoc.
    pub(super) fn interpolated(&mut self, in_quotes: bool) -> Vec<Piece> {
        let special = |c: char| matches!(c, '$' | '`' | '\\') || (in_quotes && c == '"');
        let mut pieces = Vec::new();
        while let Some(c) = self.peek().filter(|c| !(in_quotes && *c == '"')) {
            if self.eat("\\\n") {
                continue;
            }
            pieces.push(if c == '\\' {
                self.advance(usize::from(tail(self.rest(), 1).starts_with(special)));
                Piece::Literal(self.take_char())
            } else if special(c) {
                self.expansion()
            } else {
                Piece::Literal(self.take_until(special))
            });
        }
        pieces
    }

    /// `((…))`, if that is what comes next.
    pub(super) fn arithmetic(&mut self) -> Option<Piece> {
        let (inside, mut depth) = (self.rest().strip_prefix("((")?, 1);
        let length = inside.bytes().take(MAX_ARITHMETIC_BYTES).position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        })?;
        tail(inside, length).starts_with("))").then(|| {
            let whole = self.take(length + 4);
            Piece::Arithmetic(whole.slice(2..length + 2))
        })
    }

    /// What starts with `$` or a backquote. Anything else is one literal character.
    fn expansion(&mut self) -> Piece {
        if self.eat("`") {
            let escaped = self.take_escaped('`');
            let script = ["`", "$", "\\"]
                .iter()
                .fold(escaped, |text, c| text.replaced(&format!("\\{c}"), &(*c).into()));
            return Piece::Command(self.close(script, "`"));
        }
        let Some(after) = self.rest().strip_prefix('$') else {
            return Piece::Literal(self.take_char());
        };
        let length = match after.chars().next() {
            Some('(' | '{') => return self.bracketed(),
            Some('0'..='9' | '@' | '*' | '#' | '?' | '$' | '!' | '-') => 1,
            _ => leading_name(after).len(),
        };
        let dollar = self.take_char();
        if length == 0 { Piece::Literal(dollar) } else { Piece::Parameter(self.take(length)) }
    }

    fn bracketed(&mut self) -> Piece {
        self.advance(1);
        if self.depth >= MAX_DEPTH {
            (self.broken, self.too_deep) = (true, true);
            self.at = self.text.len();
            return Piece::Literal(Text::hole());
        }
        if let Some(arithmetic) = self.arithmetic() {
            return arithmetic;
        }
        let is_command = self.take_char().as_str() == "(";
        let start = self.at;
        self.depth += 1;
        if is_command {
            self.commands(true);
        } else {
            while self.peek().is_some_and(|c| c != '}') {
                self.piece();
            }
        }
        self.depth -= 1;
        if self.too_deep {
            return Piece::Literal(Text::hole());
        }
        let inside = self.text.slice(start..self.at);
        if is_command {
            Piece::Command(self.close(inside, ")"))
        } else {
            Piece::Parameter(self.close(inside, "}"))
        }
    }
}
