//! The tables of programs and languages, as rows for the documentation.

use std::collections::BTreeMap;

use crate::programs::{bulk, sql_clients};
use crate::{languages, programs};

/// Each program that reaches data, and the subcommands that are read.
pub fn client_reference() -> Vec<[String; 3]> {
    let queries = sql_clients::commands().map(|(names, verbs)| (names, 0, verbs));
    let others = bulk::tools()
        .flat_map(|tool| tool.commands.iter().map(|(verbs, _)| (tool.names, 1, *verbs)));
    let mut programs: BTreeMap<&str, [Vec<String>; 2]> = BTreeMap::new();
    for (names, column, verbs) in queries.chain(others) {
        let cell = if verbs.is_empty() { "yes".into() } else { format!("`{verbs}`") };
        if let Some(cells) = programs.entry(names).or_default().get_mut(column) {
            cells.push(cell);
        }
    }
    let row = |(names, [queries, others]): (&str, [Vec<String>; 2])| {
        [words(names), queries.join(", "), others.join(", ")]
    };
    programs.into_iter().map(row).collect()
}

/// The other programs that are known by name, and what they are taken to do.
pub fn program_reference() -> Vec<[String; 2]> {
    let row = |(role, names): (&str, Vec<&str>)| [words(&names.join(" ")), role.into()];
    programs::families().into_iter().map(row).collect()
}

/// The extensions of the files that are read as code, and the interpreters that `#!` may name.
pub fn language_reference() -> Vec<[String; 2]> {
    languages::names().map(|names| names.map(words)).collect()
}

fn words(list: &str) -> String {
    list.split_whitespace().collect::<Vec<_>>().join(" ")
}
