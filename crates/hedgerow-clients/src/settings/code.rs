//! Settings that are code: JavaScript, JSON, PHP, Elixir, HCL and Prisma's schema.
//!
//! They all write `key: value` or `key = value` inside brackets, so one reader serves, and what it
//! does not understand it passes over.

use super::expression::Token::{self, Mark, Text, Word};
use super::expression::{Evaluator, tokens};
use super::{Setting, Variables};

/// Of an expression, in tokens, and of a path, in names.
const LONGEST: usize = 100;

pub(super) fn read(code: &str, is_elixir: bool, variables: Variables<'_>) -> Vec<Setting> {
    let (tokens, mut evaluator) = (tokens(code), Evaluator::new(variables));
    let (mut rest, mut settings) = (tokens.as_slice(), Vec::new());
    // The words before each open bracket, those of this line so far, and those after Elixir's `config`.
    let (mut open, mut line, mut heading) = (Vec::<Vec<&str>>::new(), Vec::new(), Vec::new());
    while let Some((first, after)) = rest.split_first() {
        let assigned = match rest {
            [Word("config"), Mark(':'), Word(_), Mark(','), Word(module), ..] if is_elixir => {
                heading = Vec::from_iter(module.rsplit('.').take(1));
                None
            }
            [_, Mark('='), Mark('='), ..] | [_, Mark(':'), Mark(':'), ..] => None,
            [Word(key) | Text(key), Mark('='), Mark('>'), value @ ..]
            | [Word(key) | Text(key), Mark(':' | '='), value @ ..]
            | [Text(key), Mark(']'), Mark('='), value @ ..] => Some((*key, value)),
            // JavaScript's `{ url }`.
            [Word(key), Mark(',' | '}'), ..] if line.is_empty() => Some((*key, rest)),
            _ => None,
        };
        rest = after;
        if let Some((key, value)) = assigned {
            let key = key.rsplit('.').next().unwrap_or(key);
            line = vec![key];
            let Some((expression, after)) = expression(value) else { continue };
            if let Some(value) = evaluator.assign(key, expression) {
                let path =
                    open.iter().take(LONGEST).flatten().take(LONGEST).chain(&heading).copied();
                settings.push(Setting::new(path.chain([key]), &value));
            }
            rest = after;
            continue;
        }
        match first {
            Mark('{' | '[' | '(') | Word("do") => open.push(std::mem::take(&mut line)),
            Mark('}' | ']' | ')') | Word("end") => drop(open.pop()),
            Mark('\n' | ',' | ';') => line.clear(),
            Word(name) | Text(name) => line.push(name),
            Mark(_) => {}
        }
    }
    settings
}

/// The expression that starts here, and what follows it. `None` if it holds further settings.
fn expression<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    let (mut depth, mut previous) = (0_usize, &Mark('='));
    for (at, token) in tokens.iter().enumerate().take(LONGEST) {
        let goes_on = matches!(previous, Mark('=' | '|' | '?' | '+' | ':'))
            || matches!(tokens.get(at + 1), Some(Mark('|' | '?' | '+' | ':')));
        match (previous, token) {
            (_, Mark('{')) | (Mark(_), Mark('[')) | (Word("array"), Mark('(')) => return None,
            (_, Mark('(' | '[')) => depth += 1,
            (_, Mark(')' | ']')) if depth > 0 => depth -= 1,
            (_, Mark('\n')) if goes_on => continue,
            (_, Mark(')' | ']' | '}' | ',' | ';' | '\n')) if depth == 0 => {
                return tokens.split_at_checked(at);
            }
            _ => {}
        }
        previous = token;
    }
    (tokens.len() <= LONGEST).then_some((tokens, &[]))
}
