//! Each case is a line of the form `dialect: SQL => what it touches`.
//!
//! A touch is `intent target`. `~` marks a private table, `ns:` a namespace and `gap` a gap.

mod inputs;
mod names;
mod statements;

use hedgerow_model::Target;
use hedgerow_sql::{Analysis, HOLE, Session};

fn describe(analysis: &Analysis) -> String {
    let touches = analysis.references.iter().map(|reference| {
        let target = match &reference.target {
            Target::Namespace(namespace) => format!("ns:{namespace}"),
            Target::Path(path) => format!("{}:{}", path.platform, reference.target),
            Target::Unknown => "?".into(),
            other => other.to_string(),
        };
        let private = if reference.private { "~" } else { "" };
        format!("{} {private}{target}", reference.intent.into_str())
    });
    let gap = analysis.unreadable.first().map(|_| "gap".to_owned());
    touches.chain(gap).collect::<Vec<_>>().join(", ")
}

/// In the SQL, `§` stands for a hole and `¶` for a line break. `local` is a local DuckDB.
fn check(cases: &str) {
    let mut failures = Vec::new();
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (input, wanted) = case.rsplit_once(" =>").unwrap_or((case, "a case with an arrow"));
        let (dialect, sql) = input.split_once(": ").unwrap_or_default();
        let session = match dialect {
            "local" => "duckdb".parse().map(|d| Session { local: true, ..Session::new(d) }),
            name => name.parse().map(Session::new),
        };
        let sql = sql.replace('§', HOLE).replace('¶', "\n");
        let got = session.map(|mut session| describe(&session.analyze(&sql)));
        if got.as_deref() != Ok(wanted.trim()) {
            failures.push(format!("{case}\n    got {got:?}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
