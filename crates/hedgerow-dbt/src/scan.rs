//! What can be told of a template without rendering it, on every branch at once.

use std::ops::Range;

/// A dependency, as the code names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Ref { package: Option<String>, name: String, version: Option<String> },
    Source { source: String, table: String },
}

/// The calls and strings in the tags of a template, or in a Python model. Offsets are in bytes.
#[derive(Debug, Default)]
pub struct Scan {
    pub uses: Vec<(Use, usize)>,
    /// The inside of each string that is not a message.
    pub strings: Vec<Range<usize>>,
    /// Each whole `config(…)`.
    pub(crate) configs: Vec<Range<usize>>,
}

/// Such as `{% macro name() %}…{% endmacro %}`.
pub(crate) struct Block<'a> {
    pub(crate) name: &'a str,
    pub(crate) whole: Range<usize>,
    pub(crate) body: Range<usize>,
}

const MESSAGES: [&str; 4] = ["log", "print", "warn", "raise_compiler_error"];

impl Use {
    pub(crate) fn of(
        function: &str,
        arguments: &[String],
        version: Option<String>,
    ) -> Option<Self> {
        match (function, arguments) {
            ("ref", [name]) => Some(Self::Ref { package: None, name: name.clone(), version }),
            ("ref", [package, name]) => {
                Some(Self::Ref { package: Some(package.clone()), name: name.clone(), version })
            }
            ("source", [source, table]) => {
                Some(Self::Source { source: source.clone(), table: table.clone() })
            }
            _ => None,
        }
    }
}

impl Scan {
    pub fn of_template(code: &str) -> Self {
        let mut scan = Self::default();
        for tag in tags(code).filter(|tag| !part(code, tag.clone()).starts_with("{#")) {
            scan.read(code, tag, "");
        }
        scan
    }

    pub fn of_python(code: &str) -> Self {
        let mut scan = Self::default();
        scan.read(code, 0..code.len(), "dbt.");
        // Python's strings are for a reader of Python.
        Self { strings: Vec::new(), ..scan }
    }

    /// `owner` is what the names of dbt's functions start with.
    fn read(&mut self, code: &str, range: Range<usize>, owner: &str) {
        // Each open call: its name, where that starts, and its arguments while all are literal.
        let mut open: Vec<(&str, usize, Option<Vec<String>>)> = Vec::new();
        let (mut at, mut word) = (range.start, 0..0);
        while let Some(c) = part(code, at..range.end).chars().next() {
            let (rest, mut next) = (part(code, at..range.end), at + c.len_utf8());
            match c {
                '\'' | '"' => {
                    let (inside, length) = string(rest);
                    let inside = at + inside.start..at + inside.end;
                    next = at + length;
                    let is_version = matches!(part(code, word.clone()), "v" | "version");
                    if let Some((.., Some(arguments))) = open.last_mut().filter(|_| !is_version) {
                        arguments.push(part(code, inside.clone()).to_owned());
                    }
                    let is_message = |name: &str| MESSAGES.iter().any(|end| name.ends_with(end));
                    if !open.last().is_some_and(|(name, ..)| is_message(name)) {
                        self.strings.push(inside);
                    }
                }
                '#' if !owner.is_empty() => next = at + rest.find('\n').unwrap_or(rest.len()),
                '(' => open.push((part(code, word.clone()), word.start, Some(Vec::new()))),
                ')' => {
                    if let Some((name, start, arguments)) = open.pop() {
                        let name = name.strip_prefix(owner).unwrap_or_default();
                        let version = || {
                            Some(
                                part(code, start..at)
                                    .split_once('=')?
                                    .1
                                    .trim_matches([' ', '"', '\''])
                                    .to_owned(),
                            )
                        };
                        let found = arguments.and_then(|arguments| {
                            Use::of(name, &arguments, (name == "ref").then(version).flatten())
                        });
                        self.uses.extend(found.map(|found| (found, start)));
                        self.configs.extend((name == "config").then(|| start + owner.len()..next));
                    }
                }
                '~' | '+' | '%' => open.last_mut().into_iter().for_each(|call| call.2 = None),
                c if is_name(c) => {
                    next = at + rest.find(|c| !is_name(c)).unwrap_or(rest.len());
                    word = at..next;
                    let is_keyword = part(code, next..range.end).trim_start().starts_with('=');
                    if let Some(call) = open.last_mut().filter(|_| !is_keyword && !c.is_numeric()) {
                        call.2 = None;
                    }
                }
                _ => {}
            }
            if !is_name(c) && !c.is_whitespace() && c != '=' {
                word = next..next;
            }
            at = next;
        }
    }
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.')
}

pub(crate) fn part(code: &str, range: Range<usize>) -> &str {
    code.get(range).unwrap_or_default()
}

/// The inside and the whole length of the string that `code` starts with.
fn string(code: &str) -> (Range<usize>, usize) {
    let triple = code.starts_with("\"\"\"") || code.starts_with("'''");
    let quote = part(code, 0..if triple { 3 } else { 1 }).as_bytes();
    let mut at = quote.len();
    while let Some(rest @ [first, ..]) = code.as_bytes().get(at..) {
        if rest.starts_with(quote) {
            return (quote.len()..at, at + quote.len());
        }
        at += if *first == b'\\' { 2 } else { 1 };
    }
    (quote.len()..code.len(), code.len())
}

/// Each `{{ }}`, `{% %}` and `{# #}`, with its delimiters. One that is never closed ends the code.
pub(crate) fn tags(code: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + code.get(at..)?.find('{')?;
            at = start + 1;
            let close = match code.as_bytes().get(at)? {
                b'{' => b"}}",
                b'%' => b"%}",
                b'#' => b"#}",
                _ => continue,
            };
            at += 1;
            while let Some(rest @ [first, ..]) = code.as_bytes().get(at..) {
                if rest.starts_with(close) {
                    break;
                }
                let is_string = matches!(first, b'\'' | b'"') && close != b"#}";
                at += if is_string { string(part(code, at..code.len())).1 } else { 1 };
            }
            at = code.len().min(at + 2);
            return Some(start..at);
        }
    })
}

pub(crate) fn blocks<'a>(code: &'a str, keyword: &str) -> Vec<Block<'a>> {
    let (mut found, mut opened) = (Vec::new(), None);
    for tag in tags(code) {
        let Some(inside) = part(code, tag.clone()).strip_prefix("{%") else { continue };
        let mut words = inside.split(|c| !is_name(c)).filter(|word| !word.is_empty());
        match words.next() {
            Some(first) if first == keyword => opened = words.next().map(|name| (name, tag)),
            Some(first) if first.strip_prefix("end") == Some(keyword) => {
                found.extend(opened.take().map(|(name, open): (_, Range<usize>)| Block {
                    name,
                    whole: open.start..tag.end,
                    body: open.end..tag.start,
                }));
            }
            _ => {}
        }
    }
    found
}

/// The code without its comments and layout, to tell whether a change can change any result.
pub fn essence(code: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let comments = [("{#", "#}"), ("/*", "*/"), ("--", "\n")];
        let comment = comments.iter().find(|(open, _)| rest.starts_with(open));
        let length = match comment {
            Some((_, close)) => rest.find(close).map_or(rest.len(), |at| at + close.len()),
            None if matches!(first, '\'' | '"') => string(rest).1,
            None if is_name(first) => rest.find(|c| !is_name(c)).unwrap_or(rest.len()),
            None => first.len_utf8(),
        };
        let word = part(rest, 0..length);
        // Jinja runs inside a comment of SQL.
        let runs = !word.starts_with("{#") && (word.contains("{{") || word.contains("{%"));
        words.extend((comment.is_none() || runs).then_some(word));
        rest = part(rest, length..rest.len()).trim_start();
    }
    words
}
