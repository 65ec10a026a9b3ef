//! Hands SQL to `hedgerow-sql`, and records what it finds.

use std::collections::BTreeMap;

use hedgerow_model::Target;
use hedgerow_sql::Session;

use crate::Walker;
use crate::base::{Finding, HOLE, Text, TextPlace, leading_name, tail};

/// Judges plain SQL. `USE` and the like stay in force in `session`.
pub(crate) fn judge(walker: &mut Walker<'_>, session: &mut Session, sql: &Text) {
    walker.report_cut(sql);
    if sql.trim().is_empty() || !walker.step() {
        return;
    }
    let analysis = session.analyze(sql);
    for reference in analysis.references.into_iter().filter(|reference| !reference.private) {
        if reference.target == Target::Unknown && !reference.intent.changes() && walker.executes {
            let place =
                TextPlace { text: sql, offset: reference.offset, statement: reference.statement };
            walker.unreadable_at("a table's name is known only at run time", place);
            continue;
        }
        let finding = Finding {
            target: reference.target,
            raw: reference.written.replace(HOLE, "…"),
            intent: reference.intent,
            confidence: reference.confidence,
            extractor: "sql",
        };
        walker.touch(
            finding,
            TextPlace { text: sql, offset: reference.offset, statement: reference.statement },
        );
    }
    for gap in analysis.unreadable {
        let blank = tail(sql, gap.statement.start).find(|c: char| !c.is_whitespace()).unwrap_or(0);
        let offset = gap.statement.start + blank;
        walker.unreadable_at(gap.cause, TextPlace { text: sql, offset, statement: gap.statement });
    }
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
        changes.push((
            at..done,
            if open == "{{" && name != "config" {
                variables.get(&name.to_lowercase()).cloned().unwrap_or_else(Text::hole)
            } else {
                " ".into()
            },
        ));
    }
    sql.spliced(changes)
}
