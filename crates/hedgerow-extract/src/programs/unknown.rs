//! A program that no table names. It is no reason to ask, but it may wrap one that is.

use hedgerow_sql::{Session, looks_like_sql};

use super::{Reach, reach};
use crate::Walker;
use crate::base::{HOLE, Invocation, Stream, Text, ends_in, listed, program_name};
use crate::languages::{embedded, shell, sql};

const INTERPRETERS: &str = "node ruby perl php deno bun";
/// They give a command variables from a service, or run it there.
const INJECTORS: &str = "doppler infisical op railway heroku vercel chamber sops teller";
const WRITING_CALLS: &[&str] = &[
    "write", "unlink", "remove", "rmtree", "rmsync", "rename", "chmod", "truncate", "'w", "\"w",
    "'a'", "\"a\"",
];

pub(crate) fn unknown(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    // It may be one that hands its command a login, as `doppler run` does.
    let outer = std::mem::replace(&mut walker.has_unseen_variables, true);
    let output = look_inside(walker, call);
    walker.has_unseen_variables = outer;
    output
}

fn look_inside(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    if call.program.ends_with(HOLE) {
        // `$PSQL -c "select …"`.
        for query in call.args.iter().filter(|arg| looks_like_sql(arg)) {
            sql::judge(walker, &mut Session::default(), query);
        }
    }
    for (index, arg) in call.args.iter().enumerate() {
        let name = program_name(arg);
        let (before, rest) = call.args.split_at_checked(index)?;
        let follows_dashes = before.last().is_some_and(|word| word.as_str() == "--");
        let is_framework = super::frameworks::knows(&name);
        let is_known = (super::reader(&name).is_some() || is_framework)
            && !listed("install test help info patch task", &name)
            && !arg.contains(' ');
        let is_started = is_framework
            && (listed(INJECTORS, &call.name())
                || before.last().is_some_and(|it| listed("run exec", it)));
        let runs =
            (matches!(reach(&name), Some(Reach::Data | Reach::Code)) || is_started) && is_known;
        // `which prisma` and `code manage.py` start nothing.
        let is_first = index == 0
            && (super::reader(&name).is_some() || name == "artisan" && call.name() == "sail");
        if runs
            || (is_known && (is_first || follows_dashes))
            || (follows_dashes && arg.starts_with("./") && ends_in(arg, ".sh"))
        {
            check_paths(walker, &call.with_args(before));
            let mut inner = Invocation { guessed: true, ..call.with_words(rest)? };
            // A variable with no name stands for any that the program may have set.
            inner.env.extend(listed(INJECTORS, &call.name()).then(|| (HOLE.to_owned(), None)));
            super::run(walker, &inner);
            return None;
        }
        // `tmux new 'psql -c …'`.
        let joined = arg.split_once('=').filter(|_| arg.starts_with("--"));
        let command = joined.map_or(arg.as_str(), |(_, value)| value);
        if command.split_once(' ').is_some_and(|(first, rest)| {
            reach(&program_name(first)) == Some(Reach::Data)
                && rest.contains(['-', '<'])
                && !first.ends_with(':')
        }) {
            shell::run(walker, &arg.part(command), &call.with_args(&[]));
        }
    }
    queries(walker, call);
    crate::languages::python::flagged_notebooks(walker, call);
    check_paths(walker, call);
    None
}

/// SQL that the command line itself calls a query, as in `cockroach sql -e …` or `tool --sql …`.
fn queries(walker: &mut Walker<'_>, call: &Invocation) {
    let (mut previous, mut is_about_sql) = ("", call.name().contains("sql"));
    for arg in &call.args {
        let joined = arg.split_once('=').filter(|_| arg.starts_with("--"));
        let (option, value) = joined.unwrap_or((previous, arg));
        let is_named = listed("--sql --execute query sql", option)
            || (is_about_sql && listed("-c -e -q -Q --command --query", option));
        if is_named && looks_like_sql(value) {
            embedded::judge_qualified(walker, &arg.part(value));
        }
        is_about_sql |=
            arg.ends_with("sql") && !arg.contains(['.', '/', ' ']) && !previous.starts_with('-');
        previous = arg;
    }
}

/// Such a program may change any file that it is given.
pub(super) fn check_paths(walker: &mut Walker<'_>, call: &Invocation) {
    if listed(INTERPRETERS, call.name().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
    {
        return check_code(walker, call);
    }
    check_words(walker, &call.args);
}

fn check_words(walker: &mut Walker<'_>, args: &[Text]) {
    let excludes = |word: &str| {
        word.starts_with('-')
            && ["exclude", "ignore", "skip"].iter().any(|verb| word.contains(verb))
    };
    let mut previous = "";
    for arg in args {
        let value = arg.split_once('=').map_or(arg.as_str(), |(_, value)| value);
        let is_excluded = excludes(arg) || (excludes(previous) && !previous.contains('='));
        let is_path = !value.is_empty()
            && !value.contains("://")
            && !value.starts_with('-')
            && value.len() < 4_096;
        if is_path && !is_excluded && walker.step() {
            let path = walker.path(value);
            // Anything else with a blank in it is a sentence.
            if !value.contains(char::is_whitespace) || walker.exists(&path) {
                walker.check_write(&path);
            }
        }
        previous = arg;
    }
}

/// Code in a language that we do not read counts if it names a guarded path and writes something.
fn check_code(walker: &mut Walker<'_>, call: &Invocation) {
    let mut rest = call.args.iter().skip_while(|arg| !listed("-c -e -E -r -p --eval eval", arg));
    let inline = rest.nth(1).cloned();
    let reads_stdin = call.args.iter().all(|arg| arg.starts_with('-'));
    let piped = || call.stdin.as_ref().filter(|_| reads_stdin).map(|input| walker.load(input).text);
    let Some(code) = inline.or_else(piped) else {
        return check_words(walker, &call.args);
    };
    let lower = code.to_lowercase().replace("stdout.write", "");
    if WRITING_CALLS.iter().any(|name| lower.contains(name)) {
        walker.check_settings_code(&code);
        let strings = code.split(['\'', '"']).filter(|part| walker.names_guarded_path(part));
        let paths: Vec<Text> = strings.map(Text::from).chain(call.args.iter().cloned()).collect();
        check_words(walker, &paths);
    }
}
