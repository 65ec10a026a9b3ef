//! SQL as it is safe to store: its keywords and identifiers, and none of its values or comments.
//!
//! A bare word can be a password, as in `IDENTIFIED BY word`. So identifiers are kept only in a
//! statement that parses as one about tables. Any other keeps its opening keywords, and the names
//! that the caller already knows.

mod pieces;

use std::collections::HashSet;

use sqlparser::ast::Statement;
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;

use self::pieces::{Kind, Piece, pieces};
use crate::keywords::{follows_table, is_object_kind, is_object_modifier, starts_statement};
use crate::parser::{MAX_DEPTH, MAX_TOKENS};

/// Stands for whatever is not kept.
pub const MASK: &str = "***";

/// `None` unless the text begins as SQL does. `is_known` says whether a name is harmless.
pub fn outline(sql: &str, is_known: &dyn Fn(&str) -> bool) -> Option<String> {
    let pieces = pieces(sql);
    let mut words = pieces.iter().filter(|it| it.is_code() && it.text != "(");
    let first = words.next()?.text.to_lowercase();
    if !starts_statement(&first) && !first.starts_with('\\') {
        return None;
    }
    let mut shown = String::new();
    for statement in pieces.split_inclusive(|it| it.text == ";") {
        let code: Vec<&Piece> = statement.iter().filter(|it| it.is_code()).collect();
        let kept = match is_about_tables(&code) {
            true => keep_identifiers(&code, is_known),
            false => keep_keywords(&code, is_known),
        };
        let mut kept = kept.into_iter();
        for piece in statement {
            match piece.kind {
                Kind::Space => shown.push_str(piece.text),
                Kind::Comment => push_mask(&mut shown),
                _ if kept.next() == Some(true) => shown.push_str(piece.text),
                _ => push_mask(&mut shown),
            }
        }
    }
    Some(shown)
}

/// One mask stands for a whole run, so that it does not tell how many words were in it.
pub fn push_mask(shown: &mut String) {
    match shown.trim_end().ends_with(MASK) {
        true => shown.truncate(shown.trim_end().len()),
        false => shown.push_str(MASK),
    }
}

/// The parser is given no value, so it cannot disagree with us about where one ends.
fn is_about_tables(code: &[&Piece]) -> bool {
    let mut depth = 0_usize;
    let is_too_deep = code.iter().any(|piece| {
        depth += usize::from(matches!(piece.text, "(" | "["));
        depth = depth.saturating_sub(usize::from(matches!(piece.text, ")" | "]")));
        depth > MAX_DEPTH
    });
    if is_too_deep || code.len() > MAX_TOKENS {
        return false;
    }
    let plain = code.iter().map(|piece| match piece.kind {
        Kind::Text => "''",
        Kind::Number => "0",
        Kind::Other => "x",
        _ => piece.text,
    });
    let parsed = Parser::parse_sql(&GenericDialect, &Vec::from_iter(plain).join(" "));
    matches!(
        parsed.as_deref(),
        Ok([Statement::Query(_)
            | Statement::Insert(_)
            | Statement::Update(_)
            | Statement::Delete(_)
            | Statement::Merge(_)
            | Statement::CreateTable(_)
            | Statement::CreateView(_)
            | Statement::CreateIndex(_)
            | Statement::AlterTable(_)
            | Statement::Truncate(_)
            | Statement::Drop { .. }])
    )
}

/// A word that stands where a value does may be one that lost its quotes on the way.
fn keep_identifiers(code: &[&Piece], is_known: &dyn Fn(&str) -> bool) -> Vec<bool> {
    let compares = |piece: &Piece| piece.kind == Kind::Symbol && piece.text.contains(COMPARISONS);
    let (mut seen, mut in_value) = (HashSet::new(), false);
    let keep = |(at, piece): (usize, &&Piece)| {
        let word = piece.text.to_lowercase();
        let qualifier = word.split('.').next().unwrap_or_default().to_owned();
        let is_operand = code.get(at + 1).is_some_and(|next| next.text == "(" || compares(next));
        match piece.kind {
            Kind::Symbol => in_value |= compares(piece),
            Kind::Word if BEFORE_A_VALUE.contains(&word.as_str()) => in_value = true,
            Kind::Word if follows_table(&word) => in_value = false,
            Kind::Word if !in_value || is_operand => drop(seen.insert(qualifier)),
            Kind::Word => return seen.contains(&qualifier) || is_known(piece.text),
            Kind::Other => return is_known(piece.text),
            _ => return false,
        }
        true
    };
    code.iter().enumerate().map(keep).collect()
}

const COMPARISONS: [char; 4] = ['=', '<', '>', '~'];
const BEFORE_A_VALUE: &[&str] = &["like", "ilike", "in", "values", "between", "default", "comment"];

fn keep_keywords(code: &[&Piece], is_known: &dyn Fn(&str) -> bool) -> Vec<bool> {
    let is_name = |at: usize| {
        code.get(at)
            .is_some_and(|it| matches!(it.kind, Kind::Word | Kind::Other) && is_known(it.text))
    };
    let mut is_opening = true;
    let keep = |(at, piece): (usize, &&Piece)| {
        let word = piece.text.to_lowercase();
        let is_command = word.strip_prefix('\\').is_some_and(|it| it.len() < 3 || is_keyword(it));
        is_opening &= is_keyword(&word) || word == "*" || (at == 0 && is_command);
        let is_beside_name = is_name(at + 1) || is_name(at.wrapping_sub(1));
        let is_kept = is_opening || is_name(at) || (is_beside_name && is_keyword(&word));
        // The name of the object comes next, and after that anything may.
        is_opening &= !is_object_kind(&word);
        is_kept || word == ";"
    };
    code.iter().enumerate().map(keep).collect()
}

fn is_keyword(word: &str) -> bool {
    starts_statement(word)
        || follows_table(word)
        || is_object_modifier(word)
        || is_object_kind(word)
}
