//! The expressions that settings are made of: texts, variables, defaults and choices.

use std::collections::HashMap;

use hedgerow_model::HOLE;

use self::Token::{Mark, Text, Word};
use super::Variables;

const LONGEST_VALUE: usize = 2_000;
const DEEPEST: usize = 12;
/// How the names end of the functions that read a variable, and of those that only convert a value.
const READERS: [&str; 6] = ["env", "env_var", ".fetch", ".get", ".getorthrow", "env.str"];
const CONVERTERS: [&str; 5] = ["number", "int", "string", "integer", "require_env"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    /// With its dots, as in `process.env.HOST`.
    Word(&'a str),
    /// Without its quotes.
    Text(&'a str),
    Mark(char),
}

/// In what it gives, `None` is a variable that is not set, and a hole is what cannot be told.
pub(super) struct Evaluator<'v> {
    variables: Variables<'v>,
    named: HashMap<String, Option<String>>,
    depth: usize,
}

pub(super) fn tokens(code: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(first) = rest.chars().next() {
        let after = rest.get(first.len_utf8()..).unwrap_or_default();
        let word_ends =
            rest.find(|c: char| !c.is_alphanumeric() && !"_.$".contains(c)).unwrap_or(rest.len());
        let (word, after_word) = rest.split_at_checked(word_ends).unwrap_or_default();
        rest = match first {
            '/' if after.starts_with('*') => after.split_once("*/").map_or("", |(_, it)| it),
            '#' | '/' if first == '#' || after.starts_with('/') => {
                after.trim_start_matches(|c| c != '\n')
            }
            '"' | '\'' | '`' => {
                let (text, after) = after
                    .split_once(|c| c == first || c == '\n' && first != '`')
                    .unwrap_or((after, ""));
                tokens.push(Text(text));
                after
            }
            _ if !word.is_empty() => {
                tokens.extend(if word == "or" { vec![Mark('|'); 2] } else { vec![Word(word)] });
                after_word
            }
            _ => {
                let is_noise = first != '\n' && first.is_whitespace()
                    || first == '!' && !after.starts_with('=');
                tokens.extend((!is_noise).then_some(Mark(first)));
                after
            }
        };
    }
    tokens
}

/// Replaces whatever lies between each pair of marks.
pub(super) fn filled(
    text: &str,
    (open, close): (&str, &str),
    mut value: impl FnMut(&str) -> String,
) -> String {
    let mut parts = text.split(open);
    let mut whole = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(close) {
            Some((inside, rest)) => whole.extend([value(inside).as_str(), rest]),
            None => whole.extend([open, part]),
        }
    }
    whole
}

impl<'v> Evaluator<'v> {
    pub(super) fn new(variables: Variables<'v>) -> Self {
        Self { variables, named: HashMap::new(), depth: 0 }
    }

    pub(super) fn of_code(&mut self, code: &str) -> Option<String> {
        if code.len() > LONGEST_VALUE { Some(HOLE.to_owned()) } else { self.value(&tokens(code)) }
    }

    pub(super) fn assign(&mut self, name: &str, expression: &[Token<'_>]) -> Option<String> {
        let expression = Vec::from_iter(expression.iter().copied().filter(|it| *it != Mark('\n')));
        let value = match expression.as_slice() {
            // TypeScript's `url: string = …`.
            [Word(_), Mark('='), rest @ ..] if !matches!(rest.first(), Some(Mark('=' | '>'))) => {
                self.value(rest)
            }
            whole => self.value(whole),
        };
        self.named.insert(name.to_owned(), value.clone());
        value
    }

    fn value(&mut self, tokens: &[Token<'_>]) -> Option<String> {
        self.depth += 1;
        let value =
            if self.depth > DEEPEST { Some(HOLE.to_owned()) } else { self.operation(tokens) };
        self.depth -= 1;
        value.map(|it| if it.len() > LONGEST_VALUE { HOLE.to_owned() } else { it })
    }

    fn operation(&mut self, tokens: &[Token<'_>]) -> Option<String> {
        let around = |operators: &[&str]| operators.iter().find_map(|it| around(tokens, it));
        if let Some((condition, rest)) =
            around(&["?"]).filter(|(_, rest)| !matches!(rest.first(), Some(Mark('?' | ':'))))
            && let Some((yes, no)) = self::around(rest, ":")
        {
            return match self.value(condition).as_deref() {
                Some(HOLE) => Some(HOLE.to_owned()),
                None | Some("" | "false") => self.value(no),
                Some(_) => self.value(yes),
            };
        }
        if let Some((first, second)) = around(&["||", "??", "?:"]) {
            return self.value(first).filter(|it| !it.is_empty()).or_else(|| self.value(second));
        }
        if let Some((left, right)) = around(&["===", "!==", "==", "!="]) {
            let (left, right) = (self.value(left), self.value(right));
            let is_known = !left.iter().chain(&right).any(|it| it.contains(HOLE));
            let is_true = (left == right) != tokens.contains(&Mark('!'));
            return Some(if is_known { is_true.to_string() } else { HOLE.to_owned() });
        }
        match around(&["+", "<>"]) {
            Some(([], number)) => self.value(number),
            Some((left, right)) => Some(
                self.value(left).unwrap_or(HOLE.to_owned())
                    + self.value(right).as_deref().unwrap_or(HOLE),
            ),
            None => self.term(tokens),
        }
    }

    fn term(&mut self, tokens: &[Token<'_>]) -> Option<String> {
        let ends_in =
            |name: &str, ends: &[&str]| ends.iter().any(|end| name.to_lowercase().ends_with(end));
        match tokens {
            [] | [Word("nil" | "null" | "undefined")] => None,
            [Text(text), ..] => {
                let mut inner = |code: &str| self.of_code(code).unwrap_or(HOLE.to_owned());
                Some(filled(&filled(text, ("${", "}"), &mut inner), ("#{", "}"), &mut inner))
            }
            [Word(name), Mark('(' | '['), rest @ ..] => {
                let (inside, after) =
                    around(rest, ")").or_else(|| around(rest, "]")).unwrap_or((rest, &[]));
                let (first, second) = around(inside, ",").unwrap_or((inside, &[]));
                // `config.get("db.host")` reads no variable.
                if ends_in(name, &READERS)
                    && !matches!(first, [Text(key)] if key.contains(char::is_lowercase))
                {
                    // Ruby gives the default in a block.
                    let default =
                        if let [Mark('{'), block @ .., Mark('}')] = after { block } else { second };
                    self.value(first)
                        .and_then(|name| (self.variables)(&name))
                        .or_else(|| self.value(default))
                } else if ends_in(name, &CONVERTERS) {
                    self.value(first)
                } else {
                    Some(HOLE.to_owned())
                }
            }
            [Mark('('), rest @ ..] => {
                self.value(around(rest, ")").map_or(rest, |(inside, _)| inside))
            }
            [Word(word), ..] => self.word(word),
            [Mark(':'), Word(atom)] => Some((*atom).to_owned()),
            _ => Some(HOLE.to_owned()),
        }
    }

    fn word(&mut self, word: &str) -> Option<String> {
        let (owner, name) = word.rsplit_once('.').unwrap_or(("", word));
        if word.parse::<u32>().is_ok() || ["true", "false"].contains(&word) {
            Some(word.to_owned())
        } else if owner.to_lowercase().ends_with("env") {
            (self.variables)(name)
        } else if let Some(value) = self.named.get(word) {
            value.clone()
        } else if owner == "Ecto.Adapters" {
            Some(name.to_owned())
        } else {
            Some((self.variables)(word).unwrap_or(HOLE.to_owned()))
        }
    }
}

/// The tokens before and after an operator's first use outside brackets.
fn around<'t, 'a>(
    tokens: &'t [Token<'a>],
    operator: &str,
) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    let (marks, mut depth) = (Vec::from_iter(operator.chars().map(Mark)), 0_usize);
    (0..tokens.len()).find_map(|at| {
        let (before, rest) = tokens.split_at_checked(at)?;
        let after = rest.strip_prefix(marks.as_slice()).filter(|_| depth == 0);
        match rest.first()? {
            Mark('(' | '[') => depth += 1,
            Mark(')' | ']') => depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((before, after?))
    })
}
