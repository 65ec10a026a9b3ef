//! Hands SQL to `hedgerow-sql`, and records what it finds.

use std::collections::BTreeMap;

use hedgerow_model::{Namespace, Target};
use hedgerow_sql::{Dialect, Reference, Session};

use crate::Walker;
use crate::base::{Finding, HOLE, Text, TextPlace, leading_name, tail};

/// Judges plain SQL. `USE` and the like stay in force in `session`.
pub(crate) fn judge(walker: &mut Walker<'_>, session: &mut Session, sql: &Text) {
    walker.report_cut(sql);
    if sql.trim().is_empty() || !walker.step() {
        return;
    }
    let mut analysis = session.analyze(sql);
    for mut reference in analysis.references.into_iter().filter(|reference| !reference.private) {
        // A name that the server itself works out stays in a PostgreSQL connection's database.
        if reference.target == Target::Unknown
            && reference.intent.changes()
            && session.dialect == Dialect::Postgres
            && session.database.is_some()
            && !sql.has_hole()
            && !walker.connections.is_empty()
        {
            reference.target =
                Target::Namespace(Namespace { database: session.database.clone(), schema: None });
            analysis.unreadable.retain(|gap| gap.statement != reference.statement);
        }
        let servers = session.attached_servers(&reference.written);
        let outer = (!servers.is_empty()).then(|| walker.connect_attached(&servers));
        record(walker, sql, reference, "sql");
        if let Some(outer) = outer {
            walker.connections = outer;
        }
    }
    for gap in analysis.unreadable {
        let blank = tail(sql, gap.statement.start).find(|c: char| !c.is_whitespace()).unwrap_or(0);
        let offset = gap.statement.start + blank;
        walker.unreadable_at(gap.cause, TextPlace { text: sql, offset, statement: gap.statement });
    }
}

/// Records a name found in `text`. A read of an unknown table is reported in code that runs.
pub(crate) fn record(
    walker: &mut Walker<'_>,
    text: &Text,
    found: Reference,
    extractor: &'static str,
) {
    let Reference { target, written, intent, confidence, offset, statement, .. } = found;
    let place = TextPlace { text, offset, statement };
    if target == Target::Unknown && !intent.changes() && walker.executes {
        return walker.unreadable_at("a table's name is known only at run time", place);
    }
    let raw = written.replace(HOLE, "…");
    walker.touch(Finding { target, raw, intent, confidence, extractor }, place);
}

/// Turns each Jinja expression into a variable's value or a hole, and drops comments and tags.
pub(crate) fn without_jinja(sql: &Text, variables: &BTreeMap<String, Text>) -> Text {
    let (mut changes, mut done) = (Vec::new(), 0);
    let mut delimiters = vec![("{{", "}}"), ("{%", "%}"), ("{#", "#}")];
    for (at, _) in sql.match_indices('{') {
        let rest = tail(sql, at);
        let opened = delimiters.iter().find(|(open, _)| at >= done && rest.starts_with(open));
        let Some(&(open, close)) = opened else { continue };
        let Some(length) = tail(rest, 2).find(close) else {
            delimiters.retain(|(other, _)| *other != open);
            continue;
        };
        let name = leading_name(tail(rest, 2).trim_start_matches(['-', ' ', '\t', '\r', '\n']));
        done = at + length + 4;
        let value = match open {
            "{{" if name != "config" => variables.get(&name.to_lowercase()).cloned(),
            _ => Some(" ".into()),
        };
        changes.push((at..done, value.unwrap_or_else(Text::hole)));
    }
    sql.spliced(changes)
}
