//! Takes quotes, expansions and heredocs out of a script, and leaves its grammar to `brush-parser`.
//!
//! That parser refuses an unterminated heredoc and `case` inside `$(…)`, and takes exponential time
//! on nested substitutions. So it sees only an outline, in which each such piece is `%<index>%`.

use std::mem;

use super::pieces::{Piece, Scanner};
use crate::base::{Text, listed, tail};

/// Brackets and `case` make the parser backtrack. Other nesting only uses its stack.
const MAX_BACKTRACKING: usize = 8;
const MAX_NESTING: usize = 24;
const MAX_DESCRIPTOR_DIGITS: usize = 9;
const WORD_ENDS: &str = " \t\r\n;&|()<>";

#[derive(Default)]
pub(super) struct Outline {
    /// ASCII, so that the parser's character counts are byte offsets.
    pub(super) text: Text,
    pub(super) pieces: Vec<Piece>,
    /// Nested beyond what is safe to hand to the parser.
    pub(super) too_deep: bool,
    /// A quote or a substitution is never closed.
    pub(super) broken: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Opened {
    Bracket,
    Case,
    Block,
}

struct Heredoc {
    piece: usize,
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
}

struct Lexer<'a, 'b> {
    scanner: &'b mut Scanner<'a>,
    outline: Outline,
    opened: Vec<Opened>,
    heredocs: Vec<Heredoc>,
    starts_command: bool,
    after_for: bool,
    /// Inside `[[ … ]]`, which becomes a plain `test`.
    in_test: bool,
}

pub(super) fn outline(script: &Text) -> Outline {
    let mut scanner = Scanner::new(script);
    let outline = scanner.commands(false);
    Outline { broken: scanner.broken, too_deep: outline.too_deep || scanner.too_deep, ..outline }
}

impl Lexer<'_, '_> {
    fn token(&mut self, c: char) {
        match c {
            '#' => {
                self.scanner.take_until(|c| c == '\n');
            }
            '\\' if self.scanner.eat("\\\n") || self.scanner.eat("\\\r\n") => {}
            '\r' => self.replace(1, " "),
            '\n' | '(' | ')' | '&' | '|' | '<' | '>' if self.in_test => self.replace(1, " "),
            '\n' => {
                self.copy(1);
                self.starts_command = true;
                self.heredoc_bodies();
            }
            '(' if self.starts_command || self.after_for => match self.scanner.arithmetic() {
                Some(piece) => {
                    self.outline.text.push_str(if self.after_for { " _ in " } else { " test " });
                    self.add(piece);
                    let bare_do = self.scanner.rest().trim_start_matches(' ').starts_with("do");
                    self.outline.text.push_str(if mem::take(&mut self.after_for) && bare_do {
                        ";"
                    } else {
                        ""
                    });
                }
                None => self.open_bracket(),
            },
            '(' => self.open_bracket(),
            '<' if self.scanner.rest().starts_with("<<<") => self.copy(3),
            '<' if self.scanner.eat("<<") => self.heredoc(),
            ';' | '&' | '|' | ')' => {
                self.copy(1);
                self.starts_command = true;
            }
            ' ' | '\t' | '<' | '>' => self.copy(1),
            _ => self.word(),
        }
    }

    fn word(&mut self) {
        let rest = self.scanner.rest();
        let short = rest.bytes().take(8).position(|byte| WORD_ENDS.contains(char::from(byte)));
        let keyword = rest
            .get(..short.unwrap_or(rest.len()))
            .filter(|word| word.len() < 8)
            .unwrap_or_default();
        let first = mem::take(&mut self.starts_command);
        self.after_for = first && keyword == "for";
        match keyword {
            "]]" if self.in_test => {
                self.in_test = false;
                return self.replace(2, "");
            }
            "[[" if first => {
                self.in_test = true;
                return self.replace(2, "test");
            }
            "select" if first && rest.split_ascii_whitespace().nth(2) == Some("in") => {
                self.open(Opened::Block);
                return self.replace(6, "for");
            }
            "{" => self.open(Opened::Block),
            "case" if first => self.open(Opened::Case),
            "if" | "for" | "while" | "until" | "coproc" if first => self.open(Opened::Block),
            "esac" if first => self.close(Opened::Case),
            "}" | "fi" | "done" if first => self.close(Opened::Block),
            _ => {}
        }
        self.starts_command = listed("{ do", keyword)
            || (first
                && listed("if then elif else while until coproc time ! } fi done esac", keyword));
        while let Some(c) = self.scanner.peek().filter(|c| !WORD_ENDS.contains(*c)) {
            if self.scanner.eat("\\\n") || self.scanner.eat("\\\r\n") {
                continue;
            }
            let is_plain =
                |c: char| c.is_ascii_graphic() && !"%'\"\\$`".contains(c) && !WORD_ENDS.contains(c);
            if is_plain(c) {
                self.outline.text.push(&self.scanner.take_until(|c| !is_plain(c)));
            } else {
                let piece = self.scanner.piece();
                self.add(piece);
            }
        }
        // Before `<` or `>` the parser takes any number for a descriptor, and panics on a large one.
        let digits = self.outline.text.bytes().rev().take_while(u8::is_ascii_digit).count();
        if digits > MAX_DESCRIPTOR_DIGITS && self.scanner.rest().starts_with(['<', '>']) {
            self.outline.text.push_str(" ");
        }
    }

    fn open_bracket(&mut self) {
        self.open(Opened::Bracket);
        // The parser would take `( (` for arithmetic.
        let doubled = tail(self.scanner.rest(), 1).trim_start_matches(' ').starts_with('(');
        self.copy(1);
        self.outline.text.push_str(if doubled { "\n" } else { "" });
        self.starts_command = true;
    }

    /// False if nothing here is waiting for a `)`.
    fn close_bracket(&mut self) -> bool {
        let mut innermost = self.opened.iter().enumerate().rev().take(MAX_NESTING + 1);
        match innermost.find(|(_, opened)| **opened != Opened::Block) {
            Some((index, Opened::Bracket)) => self.opened.truncate(index),
            Some(_) => {}
            None => return false,
        }
        true
    }

    fn open(&mut self, kind: Opened) {
        self.opened.push(kind);
        self.outline.too_deep = self.outline.too_deep
            || self.opened.len() > MAX_NESTING
            || self.opened.iter().filter(|kind| **kind != Opened::Block).count() > MAX_BACKTRACKING;
    }

    fn close(&mut self, kind: Opened) {
        self.opened.pop_if(|last| *last == kind);
    }

    /// A heredoc becomes a here-string, whose text is filled in at the end of the line.
    fn heredoc(&mut self) {
        let strips_tabs = self.scanner.eat("-");
        self.scanner.take_until(|c| c != ' ' && c != '\t');
        let mut quote = None;
        let word = self.scanner.take_until(|c| {
            if "'\"".contains(c) && quote.is_none_or(|open| open == c) {
                quote = quote.xor(Some(c));
            }
            c == '\n' || (quote.is_none() && WORD_ENDS.contains(c))
        });
        let delimiter = word.replace(['\'', '"', '\\'], "");
        let (piece, expands) = (self.outline.pieces.len(), delimiter.len() == word.len());
        self.heredocs.push(Heredoc { piece, delimiter, expands, strips_tabs });
        self.outline.text.push_str("<<<");
        self.add(Piece::Literal(Text::default()));
    }

    fn heredoc_bodies(&mut self) {
        for heredoc in mem::take(&mut self.heredocs) {
            let mut body = Text::default();
            while let Some(line) = self.scanner.rest().split_inclusive('\n').next() {
                let content =
                    if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
                self.scanner.advance(line.len() - content.len());
                let after = content.strip_prefix(&heredoc.delimiter);
                // Bash also accepts `EOF)` as the end of a heredoc in a substitution.
                let closes = |after: &str| self.scanner.depth > 0 && after.starts_with(')');
                if after.is_some_and(|after| {
                    after.trim_end_matches(['\r', '\n']).is_empty() || closes(after)
                }) {
                    let unread =
                        tail(content, heredoc.delimiter.len()).trim_start_matches(['\r', '\n']);
                    self.scanner.advance(content.len() - unread.len());
                    break;
                }
                body.push(&self.scanner.take(content.len()));
            }
            // A here-string gets its last line break back when it is used.
            let body = body.part(body.strip_suffix('\n').unwrap_or(&body));
            if let Some(piece) = self.outline.pieces.get_mut(heredoc.piece) {
                *piece = if heredoc.expands { Piece::Template(body) } else { Piece::Literal(body) };
            }
        }
    }

    fn add(&mut self, piece: Piece) {
        self.outline.text.push_str(&format!("%{}%", self.outline.pieces.len()));
        self.outline.pieces.push(piece);
    }

    fn copy(&mut self, bytes: usize) {
        self.outline.text.push(&self.scanner.take(bytes));
    }

    fn replace(&mut self, bytes: usize, with: &str) {
        self.scanner.advance(bytes);
        self.outline.text.push_str(with);
    }
}

impl Scanner<'_> {
    /// Reads to the end, or in a substitution up to its closing bracket.
    pub(super) fn commands(&mut self, in_substitution: bool) -> Outline {
        let mut lexer = Lexer {
            scanner: self,
            outline: Outline::default(),
            opened: Vec::new(),
            heredocs: Vec::new(),
            starts_command: true,
            after_for: false,
            in_test: false,
        };
        while let Some(c) = lexer.scanner.peek() {
            if c == ')' && !lexer.in_test && !lexer.close_bracket() && in_substitution {
                break;
            }
            lexer.token(c);
        }
        lexer.outline
    }
}
