//! Reads a script statement by statement.

use crate::keywords::{is_control_flow, starts_statement};
use crate::lexer::Lexer;
use crate::scan::{Budget, Context, Scanner};
use crate::tokens::{Kind, Tokens};
use crate::{Analysis, Gap, Reference, Session};

pub(crate) fn read(
    session: &mut Session,
    sql: &str,
    mut context: Context,
    budget: &mut Budget,
) -> Analysis {
    let lower = sql.to_ascii_lowercase();
    let mut lexer = Lexer::new(sql, &lower, session.dialect);
    let mut analysis = Analysis::default();
    let mut unterminated = 0;
    let mut previous_head = None;
    while let Some(tokens) = lexer.statement() {
        let head = insert_head(&tokens).filter(|_| lexer.unterminated == unterminated);
        if head.is_some()
            && head == previous_head
            && let Some(last) = analysis.references.last()
        {
            let statement = tokens.span();
            let offset = statement.start + (last.offset - last.statement.start);
            analysis.references.push(Reference { offset, statement, ..last.clone() });
            continue;
        }
        let before = (analysis.references.len(), analysis.unreadable.len());
        let mut gap = |cause: &str, statement| {
            analysis.unreadable.push(Gap { cause: cause.into(), statement });
        };
        if lexer.unterminated > unterminated {
            let start = tokens.span().start;
            gap("a quote or a comment is never closed", start..sql.len());
        }
        if !tokens.list.is_empty() {
            let opening = tokens.skip(0, &["("]);
            let first = tokens.key(opening);
            let is_transaction = first == "end"
                || (first == "begin" && !starts_statement(tokens.key(1)) && tokens.list.len() < 3);
            context.procedural |= is_control_flow(first) && !is_transaction;
            let start = if matches!(first, "begin" | "explain") { opening + 1 } else { opening };
            if tokens.is_hole(start) && !is_assignment(&tokens) {
                gap("a whole statement is known only at run time", tokens.span());
            } else if !context.procedural && !starts_statement(first) && !is_other_start(&tokens) {
                gap("some of the text is not SQL that hedgerow knows", tokens.span());
            }
            Scanner::new(&tokens, session, &mut context, budget).run(&mut analysis);
            if first == "copy" && tokens.find(0, &["stdin"]).is_some() {
                lexer.skip_inline_rows();
            }
        }
        unterminated = lexer.unterminated;
        let after = (analysis.references.len(), analysis.unreadable.len());
        previous_head = head.filter(|_| after == (before.0 + 1, before.1));
    }
    analysis
}

/// All but the rows of an `INSERT` of plain values. A dump repeats it, and it is scanned once.
pub(crate) fn insert_head<'a>(tokens: &Tokens<'a>) -> Option<&'a str> {
    let rows = tokens.list.len().checked_sub(1)?;
    let is_plain = tokens.key(0) == "insert"
        && tokens.before(rows) == "values"
        && tokens.kind(rows) == Kind::Number;
    tokens.source.get(tokens.get(0).start..tokens.get(rows).start).filter(|_| is_plain)
}

fn is_assignment(tokens: &Tokens<'_>) -> bool {
    tokens.key(1) == ":" && tokens.key(2) == "="
}

/// A label, a system procedure called without `EXEC`, or ODBC's `{call ...}`.
fn is_other_start(tokens: &Tokens<'_>) -> bool {
    let is_label = tokens.kind(0) == Kind::Word && tokens.key(1) == ":";
    (is_label && starts_statement(tokens.key(2)))
        || tokens.key(0).starts_with("sp_")
        || (tokens.key(0) == "{" && tokens.key(1) == "call")
}
