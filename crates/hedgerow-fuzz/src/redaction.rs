use hedgerow_audit::redact;
use hedgerow_model::text::clip;

use crate::{quoted, split};

/// Stands at both ends of the secret.
const MARK: &str = "Zq7";

type Place = fn(&str) -> String;

/// Commands that hold a secret, given a text whose ends are marked.
const PLACES: &[(&str, Place)] = &[
    ("variable", |secret| format!("PGPASSWORD={} psql", quoted(secret))),
    ("double", |secret| format!("PGPASSWORD={} psql", double_quoted(secret))),
    ("escaped", |secret| format!("PGPASSWORD={} psql", escaped(secret))),
    ("flag", |secret| format!("trino --password {} --catalog hive", quoted(secret))),
    ("attached", |secret| format!("mysql -u root -p{} shop", quoted(secret))),
    ("address", |secret| {
        let password = secret.replace(|c: char| !c.is_alphanumeric() && !"@:!*".contains(c), "%2F");
        format!("psql postgresql://ada:{}@db/shop", clip(&password, 400))
    }),
    ("value", |secret| format!("psql -c {}", quoted(&query(secret)))),
    ("double value", |secret| format!("psql -c {}", double_quoted(&query(secret)))),
    ("heredoc", |secret| format!("psql <<'Q7_END'\n{};\nQ7_END", query(secret))),
    ("after", |text| format!("echo {}; PGPASSWORD='{MARK}' psql", quoted(&text.replace(MARK, "")))),
];

/// The first line says where the secret stands, and the rest is the secret.
pub fn redaction(input: &[u8]) {
    let (choice, body) = split(input);
    for kept in [redact::command(&body), redact::sql(&body)] {
        assert!(kept.chars().count() <= 2_000, "an excerpt is too long");
    }
    redact::text(&body);
    // Without its quotes, harmless text could spell the mark.
    if body.contains('7') {
        return;
    }
    let secret = format!("{MARK}{body}{MARK}");
    let named = PLACES.iter().find(|(name, _)| *name == choice);
    let (_, place) = named.unwrap_or(&PLACES[choice.len() % PLACES.len()]);
    let command = place(&secret);
    for kept in [redact::command(&command), redact::sql(&query(&secret))] {
        assert!(!kept.contains(MARK), "a secret survived in {command} as {kept}");
    }
}

fn query(value: &str) -> String {
    format!("select * from t where a = '{}'", value.replace('\'', "''"))
}

fn double_quoted(text: &str) -> String {
    format!("\"{}\"", with_backslashes(text, |c| "\"\\$`".contains(c)))
}

fn escaped(text: &str) -> String {
    with_backslashes(text, |c| !c.is_alphanumeric())
}

fn with_backslashes(text: &str, is_special: fn(char) -> bool) -> String {
    text.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c])).collect()
}
