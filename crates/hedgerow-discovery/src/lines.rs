//! The few lines of a file that may name a server, with the file's own constants filled in.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

const TELLING: &str = ":// @tcp thin:@ server= source= host= psql pg_ pgcli mysql mariadb sqlcmd bcp mongo trino snow bq clickhouse helm \
    kube service connection databricks suffix aws profile -context configuration cloudsdk ssh scp rsync";
const LONGEST_LINE: usize = 2_000;

/// A variable with a default, or a name in one of the forms that shells, Make and f-strings use.
static USE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$\{\w+:-([\w.:/@-]+)\}|\$?\{(\w+)\}|\$\((\w+)\)|\$(\w+)"));
/// What stands for a user or a password may hold quotes.
static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^ /@]*[{$][^ /@]*@"));

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub(crate) fn telling(text: &str) -> Vec<String> {
    let (lower, constants) = (
        text.to_ascii_lowercase(),
        LazyCell::new(|| HashMap::<_, _>::from_iter(text.lines().filter_map(constant))),
    );
    let words = Vec::from_iter(TELLING.split(' ').filter(|it| lower.contains(it)));
    let lines = text.lines().zip(lower.lines()).filter(|(line, lower)| {
        line.len() < LONGEST_LINE && words.iter().any(|it| lower.contains(it))
    });
    let value = |found: &Captures<'_>| {
        let (whole, [name]) = found.extract();
        if whole.contains(":-") { name } else { constants.get(name).copied().unwrap_or(whole) }
            .to_owned()
    };
    let filled = |line: &str| {
        if line.contains('$') || line.contains('{') && line.contains('@') {
            LOGIN.replace_all(&USE.replace_all(line, &value), "://u@").into_owned()
        } else {
            line.to_owned()
        }
    };
    lines.map(|(line, _)| filled(line.trim())).collect()
}

/// Such as `HOST = "db.example"`, `export HOST=${HOST:-db.example}` or `HOST ?= db.example`.
fn constant(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once('=').filter(|_| !line.starts_with([' ', '\t', '#']))?;
    let name = name.trim_end_matches([' ', ':', '?']).rsplit(' ').next()?;
    let value = value.rsplit(":-").next()?.trim_matches([' ', '"', '\'', ';', '}']);
    value.chars().all(|c| c.is_alphanumeric() || "_.:/@-".contains(c)).then_some((name, value))
}
