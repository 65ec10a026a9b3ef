//! The tables of programs and languages, as rows for the documentation.

use itertools::Itertools;

use crate::programs::{bulk, sql_clients};
use crate::{languages, programs};

/// The programs that reach data, and what is read of them.
pub fn client_reference() -> Vec<[String; 2]> {
    let row = |lists: Vec<&str>, role: &str| {
        [lists.iter().flat_map(|it| it.split_whitespace()).sorted().dedup().join(" "), role.into()]
    };
    vec![
        row(sql_clients::names().collect(), "Run SQL"),
        row(bulk::tools().map(|tool| tool.names).collect(), "Dump, copy, list or drop"),
    ]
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

/// The programs that show no SQL, where each looks for its connection, and the commands that destroy.
pub fn framework_reference() -> Vec<[String; 3]> {
    programs::frameworks::reference()
}
