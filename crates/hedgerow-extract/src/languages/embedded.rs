//! Strings inside a program: their escapes, and the SQL that they hold.

use std::collections::BTreeMap;

use hedgerow_model::{Confidence, Target};
use hedgerow_sql::{Session, looks_like_sql};

use crate::Walker;
use crate::base::{Text, TextPlace, tail};
use crate::languages::sql::{record, without_jinja};

/// How a program's SQL is to be taken.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) extractor: &'static str,
    /// The most that a finding can have.
    pub(crate) confidence: Confidence,
    /// The program uses SQLite or DuckDB, so a name with no schema is taken to be a local table.
    pub(crate) has_local_tables: bool,
}

/// Judges a program's SQL. A read of an unknown table asks only if it surely runs on a server.
pub(crate) fn judge(walker: &mut Walker<'_>, session: &mut Session, sql: &Text, reading: Reading) {
    let outer = std::mem::replace(&mut walker.connections, session.connections.clone());
    judge_connected(walker, session, sql, reading);
    walker.connections = outer;
}

fn judge_connected(walker: &mut Walker<'_>, session: &mut Session, sql: &Text, reading: Reading) {
    if !walker.step() || !walker.spend(sql) {
        return;
    }
    let text = &without_jinja(sql, &BTreeMap::new());
    let analysis = session.analyze(text);
    let is_sent = reading.confidence >= Confidence::High
        && walker.executes
        && !session.local
        && !reading.has_local_tables;
    for mut reference in analysis.references {
        let counts = match &reference.target {
            Target::Unknown if !reference.intent.changes() => is_sent,
            Target::Table(name) if reading.has_local_tables && name.parts.len() == 1 => false,
            _ => !reference.private,
        };
        if counts {
            reference.confidence = reference.confidence.min(reading.confidence);
            record(walker, text, reference, reading.extractor);
        }
    }
    let is_certain = reading.confidence >= Confidence::High && !session.local && !text.has_hole();
    if is_certain && !analysis.unreadable.is_empty() && looks_like_sql(text) {
        for gap in analysis.unreadable {
            let place = TextPlace { text, offset: gap.statement.start, statement: gap.statement };
            walker.unreadable_at(gap.cause, place);
        }
    }
}

/// Judges SQL for a tool whose connection we know nothing of. Names with no schema are left out.
pub(crate) fn judge_qualified(walker: &mut Walker<'_>, sql: &Text) {
    let reading =
        Reading { extractor: "literal", confidence: Confidence::Medium, has_local_tables: true };
    judge(walker, &mut Session::default(), sql, reading);
}

/// The backslash escapes that Python, JSON and the C family share. Others are left as they are.
pub(crate) fn unescaped(text: &Text) -> Text {
    text.spliced(text.match_indices('\\').filter_map(|(at, _)| {
        let rest = tail(text, at + 1);
        let coded = |digits: usize| {
            let code = u32::from_str_radix(rest.get(1..=digits)?, 16).ok()?;
            Some((digits + 1, char::from_u32(code).unwrap_or('\u{fffd}').to_string()))
        };
        let (length, value) = match rest.chars().next()? {
            'n' => (1, "\n".into()),
            't' => (1, "\t".into()),
            'r' => (1, "\r".into()),
            '\n' => (1, String::new()),
            '\r' if rest.starts_with("\r\n") => (2, String::new()),
            'x' => coded(2)?,
            'u' => coded(4)?,
            '\\' | '\'' | '"' | '/' | '`' => return Some((at..at + 2, text.slice(at + 1..at + 2))),
            _ => return None,
        };
        Some((at..at + 1 + length, value.as_str().into()))
    }))
}

/// Fills each `{field}`, and undoes doubled braces.
pub(crate) fn fill_braces(text: &Text, mut value: impl FnMut(&str) -> Text) -> Text {
    let mut done = 0;
    text.spliced(text.match_indices(['{', '}']).filter_map(|(at, brace)| {
        let rest = tail(text, at + 1);
        if at < done {
            return None;
        }
        if rest.starts_with(brace) {
            done = at + 2;
            return Some((at..done, brace.into()));
        }
        let end = rest.find(['{', '}', '\n']).filter(|_| brace == "{")?;
        let field = rest.get(..end).filter(|_| tail(rest, end).starts_with('}'))?;
        done = at + end + 2;
        Some((at..done, value(field.split([':', '!']).next().unwrap_or_default().trim())))
    }))
}

/// Fills each `$name` and `${name}` that `value` knows.
pub(crate) fn fill_dollars(text: &Text, mut value: impl FnMut(&str) -> Option<Text>) -> Text {
    text.spliced(text.match_indices('$').filter_map(|(at, _)| {
        let rest = tail(text, at + 1);
        let (name, length) = match rest.strip_prefix('{') {
            Some(inside) => {
                let name = inside.get(..inside.find(['}', '$', '\n'])?)?;
                tail(inside, name.len()).starts_with('}').then_some((name, name.len() + 2))?
            }
            None => {
                let name = crate::base::leading_name(rest);
                name.starts_with(|c: char| !c.is_ascii_digit()).then_some((name, name.len()))?
            }
        };
        Some((at..at + 1 + length, value(name.trim())?))
    }))
}

/// Fills each `%s`, `%d`, `%v` and `%(name)s`. The name is empty where there is none.
pub(crate) fn fill_percents(text: &Text, mut value: impl FnMut(&str) -> Text) -> Text {
    let mut done = 0;
    text.spliced(text.match_indices('%').filter_map(|(at, _)| {
        let rest = Some(tail(text, at + 1)).filter(|_| at >= done)?;
        if rest.starts_with('%') {
            done = at + 2;
            return Some((at..done, "%".into()));
        }
        let name = rest.strip_prefix('(').map(crate::base::leading_name);
        let rest = tail(rest, name.map_or(0, |name| name.len() + 2));
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        done = text.len() - rest.strip_prefix(['s', 'd', 'r', 'f', 'i', 'v'])?.len();
        Some((at..done, value(name.unwrap_or_default())))
    }))
}
