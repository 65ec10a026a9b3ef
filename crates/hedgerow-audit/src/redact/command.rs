//! A shell command, with each word masked unless its place and its form show it to be harmless.

use hedgerow_sql::{MASK, outline, push_mask};

use super::known::Known;
use super::words::{Token, Word, tokens};
use super::{address, vocabulary};

const MOST_LEVELS: usize = 6;

pub(super) fn command(text: &str, known: &Known) -> String {
    Reader { known, level: 0, is_shell: true }.script(text)
}

/// An argument of a tool that is no shell. It may be a command, a list of names, or anything else.
pub(super) fn argument(text: &str, known: &Known) -> String {
    match text.split_whitespace().all(|name| known.has_name(name)) {
        true => text.to_owned(),
        false => Reader { known, level: 0, is_shell: false }.script(text).trim_end().to_owned(),
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    known: &'a Known,
    level: usize,
    /// False inside an argument or a heredoc, which may be in any language or in none.
    is_shell: bool,
}

/// What the word before says about the next one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NextWord {
    Program,
    Argument,
    /// Perhaps the value of a flag that we know nothing about.
    AfterFlag,
    /// The value of a flag that names a server, a database or the like.
    Name,
}

impl Reader<'_> {
    fn script(self, text: &str) -> String {
        let tokens = tokens(text);
        let ends_command = |it: &Token| matches!(it, Token::Operator("\n" | ";" | "&&" | "||"));
        let mut shown = String::new();
        for command in tokens.split_inclusive(ends_command) {
            let is_relevant = |token: &Token| match token {
                Token::Word(word) => {
                    let mut texts = word.substitutions.iter().copied().chain([word.text.as_str()]);
                    texts.any(|it| self.known.is_run_in(it))
                }
                Token::HeredocBody(body) => self.known.is_run_in(body),
                _ => false,
            };
            if self.is_shell || command.iter().any(is_relevant) {
                self.command(command, &mut shown);
            } else {
                push_mask(&mut shown);
                shown.push(if matches!(command.last(), Some(Token::Operator("\n"))) {
                    '\n'
                } else {
                    ' '
                });
            }
        }
        shown
    }

    fn command(self, tokens: &[Token], shown: &mut String) {
        let (mut place, mut tokens) = (NextWord::Program, tokens.iter().peekable());
        while let Some(token) = tokens.next() {
            match token {
                Token::Space(text) => shown.push_str(text),
                Token::Comment => shown.extend(["# ", MASK]),
                Token::Heredoc => shown.push_str("<<EOF"),
                Token::HeredocBody(body) => {
                    let code = self.code(body).unwrap_or_else(|| MASK.to_owned());
                    shown.extend([code.trim_end(), "\nEOF"]);
                }
                Token::Operator(operator) => {
                    shown.push_str(operator);
                    let redirects = operator.contains(['<', '>']);
                    place = if redirects { NextWord::AfterFlag } else { NextWord::Program };
                }
                Token::Word(word) => {
                    // In `PW=ab&cd`, the shell takes the rest of the value for a program.
                    let is_rest = shown
                        .strip_suffix(['&', ';', '|', '(', ')'])
                        .is_some_and(|it| it.ends_with(MASK));
                    let is_call = !self.is_shell
                        && tokens.peek().is_some_and(|it| matches!(it, Token::Operator("(")));
                    let method = word
                        .text
                        .rsplit(['.', '='])
                        .next()
                        .filter(|it| is_call && vocabulary::is_method(it));
                    match (method, self.word(word, &mut place, is_rest)) {
                        (Some(method), _) => shown.push_str(method),
                        (_, text) if text == MASK => push_mask(shown),
                        (_, text) => shown.push_str(&text),
                    }
                }
            }
        }
    }

    fn word(self, word: &Word, next: &mut NextWord, may_be_value: bool) -> String {
        let (text, place) = (word.text.as_str(), std::mem::replace(next, NextWord::Argument));
        let bare = text.get(..word.quoted_from.unwrap_or(text.len())).unwrap_or_default();
        if let Some((flag, value)) = flag(text, place) {
            let role =
                if vocabulary::takes_name(flag) { NextWord::Name } else { NextWord::AfterFlag };
            if value.is_empty() {
                *next = if flag == "--" { NextWord::Argument } else { role };
                return flag.to_owned();
            }
            let (sign, value) = value.strip_prefix('=').map_or(("", value), |it| ("=", it));
            let role = if sign.is_empty() { NextWord::AfterFlag } else { role };
            return format!("{flag}{sign}{}", self.value(value, word, role));
        }
        if place == NextWord::Program {
            if let Some((name, _)) =
                bare.split_once('=').filter(|(name, _)| is_variable(name) && !may_be_value)
            {
                // In `PW= secret`, the value has strayed.
                let value = text.get(name.len() + 1..).unwrap_or_default();
                *next = if value.is_empty() { NextWord::Argument } else { NextWord::Program };
                let value = self.value(value, word, NextWord::AfterFlag);
                return format!("{}={value}", if self.is_shell { name } else { MASK });
            }
            if vocabulary::precedes_program(text) {
                *next = NextWord::Program;
                return text.to_owned();
            }
            let is_name = |c: char| c.is_ascii_lowercase() || "-_./".contains(c);
            if self.is_shell
                && !may_be_value
                && word.quoted_from.is_none()
                && text.chars().all(is_name)
            {
                return text.to_owned();
            }
        }
        match self.value(text, word, place) {
            // The prefix of a string in another language, or a keyword argument.
            masked if masked == MASK && !bare.is_empty() && bare != text => {
                let code = self.quoted_code(text.get(bare.len()..).unwrap_or_default(), word);
                masked + &code.unwrap_or_default()
            }
            shown => shown,
        }
    }

    fn value(self, text: &str, word: &Word, place: NextWord) -> String {
        let is_kept = vocabulary::is_program(text)
            || (place != NextWord::AfterFlag && vocabulary::is_subcommand(text))
            || (place == NextWord::Name && address::is_name(text))
            || text.strip_prefix('$').is_some_and(is_upper_case_name)
            || self.known.has_name(text)
            || self.known.has_path(text);
        if is_kept {
            return text.to_owned();
        }
        let substituted = || {
            let inner = self.deeper(self.is_shell).filter(|_| !word.substitutions.is_empty())?;
            Some(word.substitutions.iter().map(|it| format!("$({})", inner.script(it))).collect())
        };
        (address::outline(text, self.known)
            .or_else(|| self.quoted_code(text, word))
            .or_else(substituted))
        .unwrap_or_else(|| MASK.to_owned())
    }

    fn quoted_code(self, text: &str, word: &Word) -> Option<String> {
        let code = self.code(text).filter(|code| code != MASK)?;
        let quote = if word.is_single_quoted { '\'' } else { '"' };
        Some(format!("{quote}{code}{quote}"))
    }

    /// `None` unless it is SQL, or code around SQL, that this call runs.
    fn code(self, text: &str) -> Option<String> {
        if !text.trim().contains(char::is_whitespace) {
            return None;
        }
        let sql = self.known.may_run(text).then(|| outline(text, &|it| self.known.has_name(it)));
        // Python may begin as SQL does, and then its query is masked as a string.
        let shows_query = |it: &String| self.known.is_run_in(it) == self.known.is_run_in(text);
        sql.flatten().filter(shows_query).or_else(|| {
            let inner = self.deeper(false).filter(|_| self.known.is_run_in(text))?;
            Some(inner.script(text).trim_end().to_owned())
        })
    }

    fn deeper(self, is_shell: bool) -> Option<Self> {
        (self.level < MOST_LEVELS).then_some(Self { level: self.level + 1, is_shell, ..self })
    }
}

/// A flag's name, and whatever is attached to it. After `-p`, even letters may be a password.
fn flag(text: &str, place: NextWord) -> Option<(&str, &str)> {
    let name = text.split('=').next().unwrap_or_default();
    let is_lower_case = |c: char| c.is_ascii_lowercase() || "-_".contains(c);
    let length = match name.strip_prefix("--") {
        Some(long) => long.chars().all(is_lower_case).then_some(name.len())?,
        None if vocabulary::is_flag(name) => name.len(),
        None => {
            let mut letters = name.strip_prefix('-')?.chars();
            // This may be the value of the flag before it, of which no letter is to be kept.
            let is_doubtful = place == NextWord::AfterFlag && name.contains(char::is_numeric);
            (letters.next()?.is_ascii_alphabetic() && !is_doubtful).then_some(2)?
        }
    };
    text.split_at_checked(length)
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_upper_case_name(name: &str) -> bool {
    name.len() > 1 && name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
}
