//! A data client's subcommand that no table has, by what it is plainly given.

use hedgerow_model::{Confidence, Intent, TableName, Target};
use hedgerow_sql::{looks_like_sql, object_path};

use crate::Walker;
use crate::base::{Finding, Invocation, Text, is_name_char};
use crate::languages::embedded;

/// The words of a subcommand that say what it does. Any other reads.
const VERBS: &[(&[&str], Intent)] = &[
    (&["delete", "drop", "rm", "remove", "purge", "truncate"], Intent::Destructive),
    (&["update", "alter", "set", "put", "restore", "rename", "undrop"], Intent::Mutate),
];
/// Options whose value is a remark for people, or a filter on the client's own output.
const PROSE: &[&str] = &["--description", "--comment", "--message", "--body", "--text"];

pub(super) fn read(walker: &mut Walker<'_>, call: &Invocation) {
    if call.guessed || call.args.iter().any(|arg| matches!(arg.as_str(), "--help" | "help")) {
        return;
    }
    let subcommand = call.args.iter().take_while(|arg| !arg.starts_with('-'));
    let mut words = subcommand.flat_map(|arg| arg.split('-'));
    let verb = words.find_map(|word| VERBS.iter().find(|(verbs, _)| verbs.contains(&word)));
    let intent = verb.map_or(Intent::Read, |(_, intent)| *intent);
    let (mut previous, mut values) = ("", Vec::new());
    for arg in &call.args {
        let joined = arg.split_once('=').filter(|_| arg.starts_with("--"));
        let (option, value) = joined.unwrap_or((previous, arg));
        values.extend((!PROSE.contains(&option)).then(|| (option, arg.part(value))));
        previous = arg;
    }
    let given = |names: &[&str]| values.iter().find(|(option, _)| names.contains(option));
    let container = given(&["--database-name", "--database", "--dataset", "--schema"]);
    for (option, value) in &values {
        if looks_like_sql(value) {
            embedded::judge_qualified(walker, value);
            continue;
        }
        if value.starts_with('{') {
            super::request::judge_json(walker, value);
        }
        let is_name = value.chars().all(|c| is_name_char(c) || "-.:".contains(c));
        let found = match (*option, container) {
            _ if value.has_hole() || value.starts_with('-') => None,
            ("--bucket" | "--s3-bucket" | "--bucket-name", _) if is_name => {
                object_path(&format!("s3://{}", value.as_str()))
                    .map(|it| (Target::Path(it), intent))
            }
            ("--table" | "--table-name", Some((_, container))) if is_name => {
                Some((table(&Text::join([container, value], ".")), intent))
            }
            _ if is_name && value.contains('.') && value.starts_with(char::is_alphabetic) => {
                Some((table(value), intent))
            }
            // A command that changes something else may be given an address to read from.
            _ => object_path(value).map(|path| (Target::Path(path), Intent::Read)),
        };
        // It may as well be a file, a host or a deployment's bucket, so only a catalog's own counts.
        if let Some((target, intent)) = found {
            walker.touch(Finding::new(target, intent, Confidence::Low, "shell"), value);
        }
    }
}

fn table(name: &str) -> Target {
    Target::Table(TableName::dotted(&name.to_lowercase().replace(':', ".")))
}
