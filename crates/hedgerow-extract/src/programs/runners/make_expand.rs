//! Make's variables and functions. A function that is not known gives a hole.

use hedgerow_model::wildcard::matches;
use itertools::Itertools;

use super::makefile::{Makefile, first_word, split_outside, stem};
use super::output_of;
use crate::Walker;
use crate::base::{HOLE, Text, listed, tail};

impl Makefile {
    pub(super) fn expand(&mut self, walker: &mut Walker<'_>, text: &Text) -> Text {
        let (mut result, mut rest) = (Text::default(), text.as_str());
        while let Some((plain, after)) = rest.split_once('$') {
            result.push(&text.part(plain));
            let Some(first) = after.chars().next() else { return result };
            let inside = tail(after, first.len_utf8());
            let reference = match first {
                '(' => split_outside(inside, ')'),
                '{' => split_outside(inside, '}'),
                _ => after.split_at_checked(first.len_utf8()),
            };
            let (reference, after) = reference.unwrap_or((inside, ""));
            rest = after;
            if first == '$' {
                result.push_str("$");
            } else if walker.spend_bytes(reference.len()) && walker.descend() {
                let value = self.reference(walker, &text.part(reference));
                walker.ascend();
                result.push(&if walker.spend_value(value.weight()) { value } else { Text::hole() });
            } else {
                result.push(&Text::hole());
            }
        }
        result.push(&text.part(rest));
        result
    }

    pub(super) fn unexpanded(&self, walker: &Walker<'_>, name: &str) -> Option<Text> {
        let own = self.variables.get(name).filter(|_| !self.overrides.contains(name));
        own.cloned().or_else(|| match self.env.get(name) {
            Some(value) => value.as_deref().cloned(),
            None => walker.context.env.get(name).map(|value| value.as_str().into()),
        })
    }

    pub(super) fn value(&mut self, walker: &mut Walker<'_>, name: &str) -> Text {
        match (self.unexpanded(walker, name), name) {
            (Some(value), _) => self.expand(walker, &value),
            (None, "MAKE") => "make".into(),
            (None, "RM") => "rm -f".into(),
            (None, "CURDIR") => walker.cwd.as_path().into(),
            (None, _) if walker.executes && !name.contains(HOLE) => Text::default(),
            (None, _) => Text::hole(),
        }
    }

    fn reference(&mut self, walker: &mut Walker<'_>, reference: &Text) -> Text {
        let (function, rest) = first_word(reference);
        if !rest.is_empty() && !function.contains(['$', ':']) {
            return self
                .function(walker, function, &reference.part(rest))
                .unwrap_or_else(Text::hole);
        }
        let name = self.expand(walker, reference);
        let Some((name, (from, to))) =
            name.split_once(':').and_then(|(name, rule)| Some((name, rule.split_once('=')?)))
        else {
            return self.value(walker, &name);
        };
        let wild = if from.contains('%') { "" } else { "%" };
        substitute(&self.value(walker, name), &[wild, from].concat(), &[wild, to].concat())
    }

    fn function(&mut self, walker: &mut Walker<'_>, name: &str, arguments: &Text) -> Option<Text> {
        let (mut parts, mut rest) = (Vec::new(), arguments.as_str());
        while let Some((part, after)) =
            split_outside(rest, ',').filter(|_| !listed("shell eval", name))
        {
            parts.push(arguments.part(part));
            rest = after;
        }
        parts.push(arguments.part(rest));
        if let ("foreach", [variable, list, body]) = (name, parts.as_slice()) {
            let list = self.expand(walker, list);
            let each = list.split_whitespace().map(|item| {
                self.set(variable.trim(), list.part(item));
                self.expand(walker, body)
            });
            return Some(Text::join(each, " "));
        }
        let values: Vec<Text> = parts.iter().map(|part| self.expand(walker, part)).collect();
        Some(match (name, values.as_slice()) {
            _ if listed("info warning error", name) => Text::default(),
            ("shell", [command]) => {
                output_of(walker, command, &self.env).replaced("\n", &" ".into())
            }
            ("eval", [code]) => {
                self.read(walker, code);
                Text::default()
            }
            ("call", [function, ..]) => {
                let outer = self.variables.clone();
                for (index, value) in values.iter().enumerate() {
                    self.set(&index.to_string(), value.clone());
                }
                let result = self.value(walker, function.trim());
                self.variables = outer;
                result
            }
            ("strip" | "sort", [text]) => text.part(text.trim()),
            ("subst", [from, to, text]) => text.replaced(from, to),
            ("patsubst", [from, to, text]) => substitute(text, from.trim(), to.trim()),
            ("addprefix", [prefix, text]) => substitute(text, "%", &format!("{}%", prefix.trim())),
            ("addsuffix", [suffix, text]) => substitute(text, "%", &format!("%{}", suffix.trim())),
            (_, [first, ..]) if first.has_hole() => return None,
            ("wildcard", [patterns]) => {
                patterns.split_whitespace().flat_map(|it| walker.glob(it)).join(" ").into()
            }
            ("filter" | "filter-out", [patterns, text]) if !text.has_hole() => {
                let patterns = patterns.replace('%', "*");
                let fits = |word: &str| patterns.split_whitespace().any(|it| matches(it, word));
                text.split_whitespace().filter(|it| fits(it) == (name == "filter")).join(" ").into()
            }
            ("if", [condition, branches @ ..]) => {
                branches.get(usize::from(condition.trim().is_empty())).cloned().unwrap_or_default()
            }
            ("or", all) => all.iter().find(|it| !it.trim().is_empty()).cloned().unwrap_or_default(),
            _ => return None,
        })
    }
}

fn substitute(words: &str, from: &str, to: &str) -> Text {
    let mut replaced = words.split_whitespace().map(|word| {
        let stem = stem(from, word).or((word == from).then_some(""));
        stem.map_or(word.into(), |stem| to.replacen('%', stem, 1))
    });
    replaced.join(" ").into()
}
