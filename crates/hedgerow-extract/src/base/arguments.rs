//! Command lines as `getopt` and its relatives read them.

use crate::base::{Text, listed, tail};

#[derive(Default)]
pub(crate) struct Arguments {
    /// In order, each with its dashes. `-abc` is three of them.
    pub(crate) options: Vec<(String, Option<Text>)>,
    pub(crate) operands: Vec<Text>,
}

/// How a program reads its options. Each list is written as `"-c --command"`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Syntax<'a> {
    /// Options that take a value.
    pub(crate) valued: &'a str,
    /// Options that take a value only if it is joined to them, as in `-psecret`.
    pub(crate) joined: &'a str,
    /// `-csv` is one option, and the same as `--csv`.
    pub(crate) whole_words: bool,
    /// Options end at the operand with this index.
    pub(crate) ends_at: Option<usize>,
}

impl Arguments {
    pub(crate) fn parse(args: &[Text], valued: &str) -> Self {
        Syntax { valued, ..Syntax::default() }.parse(args)
    }

    /// For a program whose first operand starts another command line.
    pub(crate) fn parse_leading(args: &[Text], valued: &str) -> Self {
        Syntax { valued, ends_at: Some(0), ..Syntax::default() }.parse(args)
    }

    pub(crate) fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| listed(names, name))
    }

    pub(crate) fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Text> {
        self.options
            .iter()
            .filter(|(name, _)| listed(names, name))
            .filter_map(|(_, value)| value.as_ref())
    }

    pub(crate) fn value<'a>(&'a self, names: &'a str) -> Option<&'a Text> {
        self.values(names).last()
    }
}

impl Syntax<'_> {
    pub(crate) fn parse(&self, args: &[Text]) -> Arguments {
        let (mut parsed, mut args) = (Arguments::default(), args.iter());
        while let Some(arg) = args.next() {
            let (name, value) = arg
                .split_once('=')
                .map_or((arg.as_str(), None), |(name, value)| (name, Some(value)));
            let is_long = arg.starts_with("--")
                || self.whole_words
                || (name.len() > 2 && listed(self.valued, name));
            // SQL may start with a `--` comment.
            let is_option = arg.starts_with('-')
                && arg.len() > 1
                && !(is_long && name.contains(char::is_whitespace));
            if arg.as_str() == "--" {
                parsed.operands.extend(args.by_ref().cloned());
            } else if !is_option {
                parsed.operands.push(arg.clone());
                if self.ends_at.is_some_and(|index| parsed.operands.len() > index) {
                    parsed.operands.extend(args.by_ref().cloned());
                }
            } else if is_long {
                let name = if self.whole_words {
                    format!("-{}", name.trim_start_matches('-'))
                } else {
                    name.into()
                };
                let next = || listed(self.valued, &name).then(|| args.next().cloned()).flatten();
                let value = value.map(|value| arg.part(value)).or_else(next);
                parsed.options.push((name, value));
            } else {
                self.bundle(arg, &mut args, &mut parsed);
            }
        }
        parsed
    }

    fn bundle<'t>(
        &self,
        arg: &Text,
        args: &mut impl Iterator<Item = &'t Text>,
        parsed: &mut Arguments,
    ) {
        for (at, letter) in arg.char_indices().skip(1) {
            let (name, rest) = (format!("-{letter}"), tail(arg, at + letter.len_utf8()));
            let value = match (listed(self.valued, &name), listed(self.joined, &name)) {
                (false, false) => None,
                (true, _) if rest.is_empty() => args.next().cloned(),
                _ => Some(arg.part(rest)),
            };
            let ends = value.is_some();
            parsed.options.push((name, value));
            if ends {
                break;
            }
        }
    }
}
