//! From a word as written to the arguments that a program gets.

use std::rc::Rc;

use brush_parser::ast::Word;

use super::Shell;
use super::pieces::{Piece, Scanner};
use crate::base::paths::is_glob;
use crate::base::{Text, tail};

/// Words that braces may make of one word. Beyond this they are unknown.
const MAX_BRACE_WORDS: usize = 256;
/// The memory that each word of an expansion takes besides its text.
const WORD_BYTES: usize = 128;

/// The arguments that one word has made so far.
#[derive(Default)]
struct Fields {
    done: Vec<(Text, bool)>,
    current: Option<Text>,
    /// The current one has a wildcard outside quotes.
    is_pattern: bool,
}

impl Fields {
    fn push(&mut self, text: &Text, quoted: bool) {
        self.is_pattern |= !quoted && is_glob(text);
        self.current.get_or_insert_default().push(text);
    }

    fn split(&mut self) {
        let is_pattern = std::mem::take(&mut self.is_pattern);
        self.done.extend(self.current.take().map(|text| (text, is_pattern)));
    }

    fn push_values(&mut self, values: &[Text], quoted: bool) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.split();
            }
            if quoted {
                self.push(value, true);
                continue;
            }
            for (index, part) in value.split([' ', '\t', '\r', '\n']).enumerate() {
                if index > 0 {
                    self.split();
                }
                if !part.is_empty() {
                    self.push(&value.part(part), false);
                }
            }
        }
    }

    fn joined(mut self) -> Text {
        self.split();
        Text::join(self.done.iter().map(|(text, _)| text), " ")
    }
}

impl Shell<'_, '_> {
    /// Every expansion, with splitting and globs.
    pub(super) fn fields(&mut self, word: &Word) -> Vec<Text> {
        let mut fields = Fields::default();
        let written = self.located(word);
        let had_hole = written.has_hole();
        for word in braces(written) {
            if word.has_hole() && !had_hole {
                self.walker.leave_out(format_args!(
                    "a brace expansion is over the limit of {MAX_BRACE_WORDS} words"
                ));
            }
            self.word(&word, false, &mut fields);
            fields.split();
        }
        let expand = |(text, is_pattern): (Text, bool)| {
            let found = if is_pattern { self.walker.glob(&text) } else { Vec::new() };
            if found.is_empty() {
                vec![text]
            } else {
                found.iter().map(|name| name.as_str().into()).collect()
            }
        };
        fields.done.into_iter().flat_map(expand).collect()
    }

    /// One value, as in an assignment.
    pub(super) fn joined(&mut self, word: &Word) -> Text {
        self.joined_text(&self.located(word))
    }

    pub(super) fn joined_text(&mut self, word: &Text) -> Text {
        let mut fields = Fields::default();
        self.word(word, true, &mut fields);
        fields.joined()
    }

    /// A word of the outline, with its origins.
    pub(super) fn located(&self, word: &Word) -> Text {
        let start = word.loc.as_ref().map_or(0, |span| span.start.index);
        let found = |text: &Text| {
            let from = tail(text, start).trim_start();
            from.get(..word.value.len())
                .filter(|there| *there == word.value)
                .map(|there| text.part(there))
        };
        // A salvaged command is parsed apart from its outline.
        found(&self.outline.text)
            .or_else(|| found(&self.walker.here))
            .unwrap_or_else(|| word.value.as_str().into())
    }

    /// Text that was not prepared by the lexer, such as the default in `${A:-default}`.
    pub(super) fn operand(&mut self, text: &Text) -> Text {
        let (mut scanner, mut fields) = (Scanner::new(text), Fields::default());
        while scanner.peek().is_some() {
            fields.push(&scanner.take_until(|c| "'\"\\$`".contains(c)), true);
            self.piece(&scanner.piece(), true, &mut fields);
        }
        self.check_depth(&scanner, text);
        fields.joined()
    }

    fn check_depth(&mut self, scanner: &Scanner<'_>, text: &Text) {
        if scanner.too_deep {
            self.report_unparsed(text, true);
        }
    }

    fn word(&mut self, word: &Text, quoted: bool, fields: &mut Fields) {
        let outline = Rc::clone(&self.outline);
        let mut rest = word.as_str();
        if rest == "~" || rest.starts_with("~/") {
            fields.push(&self.value("HOME").unwrap_or_else(Text::hole), true);
            rest = tail(rest, 1);
        }
        for (index, part) in rest.split('%').enumerate().filter(|(_, part)| !part.is_empty()) {
            let number = part.parse::<usize>().ok().filter(|_| index % 2 == 1);
            match number.and_then(|number| outline.pieces.get(number)) {
                Some(piece) => self.piece(piece, quoted, fields),
                None => fields.push(&word.part(part), quoted),
            }
        }
    }

    fn piece(&mut self, piece: &Piece, quoted: bool, fields: &mut Fields) {
        let values = match piece {
            Piece::Literal(text) => return fields.push(text, true),
            Piece::Quoted(pieces) if pieces.is_empty() => {
                return fields.push(&Text::default(), true);
            }
            Piece::Quoted(pieces) => {
                return pieces.iter().for_each(|piece| self.piece(piece, true, fields));
            }
            Piece::Template(body) => {
                let mut scanner = Scanner::new(body);
                let pieces = Piece::Quoted(scanner.interpolated(false));
                self.check_depth(&scanner, body);
                return self.piece(&pieces, true, fields);
            }
            _ if !self.walker.descend() => return fields.push(&Text::hole(), true),
            Piece::Parameter(expression) => self.parameter(expression),
            Piece::Command(script) => vec![self.substitute(script)],
            Piece::Arithmetic(expression) => {
                self.operand(expression);
                vec![Text::hole()]
            }
        };
        self.walker.ascend();
        let words = |value: &Text| if quoted { 1 } else { value.split_ascii_whitespace().count() };
        let bytes = values.iter().map(|value| value.weight() + words(value) * WORD_BYTES).sum();
        if self.walker.spend_value(bytes) {
            fields.push_values(&values, quoted);
        } else {
            fields.push(&Text::hole(), true);
        }
    }

    fn substitute(&mut self, script: &Text) -> Text {
        let output = match script.trim_start().strip_prefix('<') {
            Some(file) => self.subshell(|shell| {
                shell.script(&Text::join([&"cat <".into(), &script.part(file)], ""), None)
            }),
            None => self.subshell(|shell| shell.script(script, None)),
        };
        let text = self.walker.load(&output).text;
        text.part(text.trim_end_matches(['\r', '\n']))
    }
}

/// Expands `{a,b}` and `{1..3}`.
fn braces(word: Text) -> Vec<Text> {
    let (mut done, mut pending, mut made) = (Vec::new(), vec![word], 0);
    while let Some(word) = pending.pop() {
        let Some((range, mut choices)) = innermost_braces(&word) else {
            done.push(word);
            continue;
        };
        made += choices.len();
        if made > MAX_BRACE_WORDS {
            choices = vec![Text::hole()];
        }
        if made > 2 * MAX_BRACE_WORDS {
            done.push(Text::hole());
            break;
        }
        pending.extend(
            choices.into_iter().rev().map(|choice| word.spliced([(range.clone(), choice)])),
        );
    }
    done
}

fn innermost_braces(word: &Text) -> Option<(std::ops::Range<usize>, Vec<Text>)> {
    let mut open = None;
    word.match_indices(['{', '}']).find_map(|(at, brace)| {
        let start =
            std::mem::replace(&mut open, (brace == "{").then_some(at)).filter(|_| brace == "}")?;
        let inside = word.get(start + 1..at)?;
        let choices = match inside
            .split_once("..")
            .map(|(from, to)| (from, from.parse::<usize>(), to.parse::<usize>()))
        {
            _ if inside.contains(',') => {
                inside.split(',').map(|choice| word.part(choice)).collect()
            }
            Some((first, Ok(from), Ok(to))) if from.abs_diff(to) < MAX_BRACE_WORDS => {
                let width = if first.starts_with('0') { first.len().min(16) } else { 0 };
                let numbers = from.min(to)..=from.max(to);
                numbers.map(|number| format!("{number:0width$}").into()).collect()
            }
            Some((_, Ok(_), Ok(_))) => vec![Text::hole()],
            _ => return None,
        };
        Some((start..at + 1, choices))
    })
}
