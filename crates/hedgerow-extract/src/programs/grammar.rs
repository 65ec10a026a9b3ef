//! How the data programs read their options and subcommands.

use hedgerow_model::wildcard;

use crate::base::{Arguments, Syntax, Text, listed};

#[derive(Clone, Copy)]
pub(crate) struct Grammar<'a> {
    /// Options that take a value.
    pub(crate) valued: &'a str,
    pub(crate) also_valued: &'a str,
    /// Options whose value is optional, and so must be joined to them.
    pub(crate) joined: &'a str,
    /// `-csv` is one option, and the same as `--csv` and `-CSV`.
    pub(crate) whole_words: bool,
    /// For a program with too many options to list: every long one takes a value, except these.
    pub(crate) switches: Option<&'a str>,
    /// The word after `fs` or `dfs` is a subcommand, though it starts with a dash.
    pub(crate) dashed_verbs: bool,
}

pub(crate) const AWS: Grammar<'static> = Grammar {
    switches: Some(
        "--recursive --dryrun --delete --force --quiet --debug --human-readable --summarize \
         --only-show-errors --size-only --exact-timestamps --follow-symlinks --with-event --help",
    ),
    ..Grammar::valued("--endpoint-url --copy-source")
};

impl<'a> Grammar<'a> {
    pub(crate) const fn valued(valued: &'a str) -> Self {
        Self {
            valued,
            also_valued: "",
            joined: "",
            whole_words: false,
            switches: None,
            dashed_verbs: false,
        }
    }

    /// `more` lists further options that take a value.
    pub(crate) fn parse(&self, args: &[Text], more: &[&str]) -> Arguments {
        let mut valued = [&[self.valued, self.also_valued], more].concat();
        if let Some(switches) = self.switches {
            let takes_value = |option: &str, next: &str| {
                option.starts_with("--")
                    && !option.starts_with("--no-")
                    && !option.contains([' ', '='])
                    && !listed(switches, option)
                    // A switch that is not listed must not swallow an option or an address.
                    && !next.starts_with("--")
                    && !next.contains("://")
            };
            let pairs = args.iter().zip(args.iter().skip(1));
            let found = pairs.filter(|(option, next)| takes_value(option, next));
            valued.extend(found.map(|(option, _)| option.as_str()).take(MAX_OPTIONS));
        }
        let valued = valued.join(" ");
        let Self { joined, whole_words, .. } = *self;
        let syntax = Syntax { valued: &valued, joined, whole_words, ..Syntax::default() };
        let lowered = |arg: &Text| {
            let is_option = arg.starts_with('-') && !arg.contains([' ', '=', '\n']);
            if whole_words && is_option { arg.to_lowercase().into() } else { arg.clone() }
        };
        let args: Vec<Text> = args.iter().map(lowered).collect();
        let start = args.iter().position(|arg| self.dashed_verbs && listed("fs dfs", arg));
        let (verbs, rest) =
            start.and_then(|at| args.split_at_checked(at + 2)).unwrap_or((&[], &args));
        let mut parsed = syntax.parse(rest);
        parsed.operands.splice(..0, verbs.iter().skip(start.unwrap_or(0)).cloned());
        parsed
    }
}

/// Keeps the time to parse a command line linear in its length.
const MAX_OPTIONS: usize = 64;

/// The operands that follow a subcommand written as `"tables get|list-*"`, if they start with it.
pub(crate) fn after_verbs<'t>(verbs: &str, operands: &'t [Text]) -> Option<&'t [Text]> {
    let is_track = operands.first().is_some_and(|first| listed("alpha beta", first));
    let operands = operands.get(usize::from(is_track && !verbs.is_empty())..)?;
    verbs.split_whitespace().try_fold(operands, |operands, choices| {
        let (first, rest) = operands.split_first()?;
        choices.split('|').any(|choice| wildcard::matches(choice, first)).then_some(rest)
    })
}

/// Whether a switch is given, and not as `--switch=false`.
pub(crate) fn is_set(args: &Arguments, names: &str) -> bool {
    args.has(names) && !args.value(names).is_some_and(|it| listed("false 0", &it.to_lowercase()))
}
