//! Tells SQL from English that happens to start with one of its verbs.

use crate::Dialect;
use crate::keywords::{follows_table, is_object_modifier, starts_statement};
use crate::lexer::Lexer;
use crate::tokens::{Kind, Tokens};

/// The rest of a long text is examined only if this much of it could be the start of SQL.
const SAMPLE: usize = 16 << 10;

/// Whether a string from source code is SQL that names data.
///
/// It must have a statement's shape. If it is also capitalised like a sentence, as in
/// "Delete from cart", it needs a mark of code too, such as a dotted name or an operator.
pub fn looks_like_sql(text: &str) -> bool {
    let start = text.get(..text.floor_char_boundary(SAMPLE)).unwrap_or_default();
    has_statement(start) || (start.len() < text.len() && may_begin(start) && has_statement(text))
}

/// Whether it holds only comments, or opens with a statement's first word.
fn may_begin(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let mut lexer = Lexer::new(text, &lower, Dialect::Generic);
    let first = std::iter::from_fn(|| lexer.statement()).find(|tokens| !tokens.list.is_empty());
    text.trim_start().starts_with("/*")
        || first.is_none_or(|tokens| starts_statement(tokens.key(tokens.skip(0, &["("]))))
}

fn has_statement(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let mut lexer = Lexer::new(text, &lower, Dialect::Generic);
    std::iter::from_fn(|| lexer.statement())
        .filter(|tokens| !tokens.list.is_empty())
        .take_while(|tokens| starts_statement(tokens.key(tokens.skip(0, &["("]))))
        .any(|tokens| is_statement(&tokens))
}

fn is_statement(tokens: &Tokens<'_>) -> bool {
    let preamble = ["(", "explain", "analyze", "verbose", "begin"];
    let at = tokens.skip(0, &preamble);
    let spelling = tokens.spelling(at);
    let shouted = !spelling.contains(char::is_lowercase);
    let marked = (at..tokens.list.len()).any(|at| is_mark_of_code(tokens, at));
    let is_sentence = !shouted && spelling.starts_with(char::is_uppercase);
    let ends_like_prose = matches!(tokens.before(tokens.list.len()), "." | "!" | ":");
    let has_subquery = || {
        (1..tokens.list.len()).any(|at| {
            tokens.before(at) == "(" && tokens.key(at) == "select" && shape(tokens, at).is_some()
        })
    };
    let Some(needs_mark) = shape(tokens, at).or_else(|| has_subquery().then_some(true)) else {
        return false;
    };
    !ends_like_prose && (marked || (!is_sentence && (shouted || !needs_mark)))
}

fn is_mark_of_code(tokens: &Tokens<'_>, at: usize) -> bool {
    match tokens.key(at) {
        "*" | "=" | "<" | ">" => true,
        "." => tokens.is_attached(at) && tokens.is_attached(at + 1),
        "(" => tokens.is_attached(at) || tokens.before(at) == "values",
        word => tokens.kind(at) == Kind::Word && word.contains('_') && !tokens.is_hole(at),
    }
}

/// `None` unless it has a statement's shape, and `Some(true)` if English often has that shape too.
fn shape(tokens: &Tokens<'_>, at: usize) -> Option<bool> {
    let next = tokens.key(at + 1);
    let table = |at| is_table(tokens, at);
    let has = |keys| tokens.level(at + 1).find(|at| <[&str]>::contains(keys, &tokens.key(*at)));
    let (fits, needs_mark) = match tokens.key(at) {
        "select" => {
            let from = has(&["from"])?;
            (from > at + 1 && !is_article(tokens, at + 1) && table(from + 1), false)
        }
        "with" => {
            let name = tokens.name(tokens.skip(at + 1, &["recursive"]))?;
            let as_at =
                if tokens.key(name.next) == "(" { tokens.after(name.next) } else { name.next };
            let body = tokens.skip(as_at + 1, &["not", "materialized"]);
            (tokens.key(as_at) == "as" && tokens.key(body) == "(", false)
        }
        "insert" | "replace" | "merge" | "upsert" => {
            let lead = ["or", "replace", "ignore", "into", "overwrite", "table", "all", "first"];
            let name = tokens.skip(at + 1, &lead);
            let body = has(&["values", "select", "using", "set", "("]);
            (
                next != "table" && (name > at + 1 || has(&["matched"]).is_some()) && table(name),
                body.is_none(),
            )
        }
        "update" => (table(at + 1) && has(&["set"]).is_some(), true),
        "delete" => {
            let name = if next == "from" { at + 2 } else { at + 1 };
            (has(&["from", "where"]).is_some() && table(name), next != "from")
        }
        "create" | "drop" | "alter" | "undrop" => {
            let kind = tokens.level(at + 1).find(|at| !is_object_modifier(tokens.key(*at)))?;
            let kinds = ["table", "view", "schema", "database", "index", "procedure", "function"];
            let name = tokens.name(tokens.skip_condition(kind + 1))?;
            let is_bare = tokens.kind(name.next) == Kind::Nothing;
            (
                kinds.contains(&tokens.key(kind)) && !is_article(tokens, name.at),
                !(is_bare && tokens.key(at) == "drop"
                    || name.at > kind + 1
                    || matches!(tokens.key(name.next), "(" | "as" | "add" | "drop" | "rename")),
            )
        }
        "truncate" => {
            (table(tokens.skip_condition(tokens.skip(at + 1, &["table"]))), next != "table")
        }
        "copy" => {
            let source = has(&["from", "to"])? + 1;
            let is_file = matches!(tokens.kind(source), Kind::Text | Kind::Variable);
            (is_file || next == "into" || matches!(tokens.key(source), "stdin" | "stdout"), true)
        }
        "from" => (table(at + 1) && has(&["select", "|"]).is_some(), true),
        "rename" => (next == "table" && has(&["to"]).is_some() && table(at + 2), true),
        "unload" => (next == "(", false),
        "export" | "load" => {
            (next == "data" && has(&["options", "into", "overwrite"]).is_some(), true)
        }
        "grant" | "revoke" => (has(&["on"]).is_some() && has(&["to", "from"]).is_some(), true),
        "execute" | "exec" | "call" | "use" | "describe" | "desc" | "show" | "refresh"
        | "vacuum" | "optimize" => {
            let lead = [
                "table",
                "tables",
                "schemas",
                "columns",
                "in",
                "from",
                "database",
                "schema",
                "catalog",
                "materialized",
                "view",
            ];
            let name = tokens.skip(at + 1, &lead);
            let shouted = !tokens.spelling(at).contains(char::is_lowercase);
            (next == "immediate" || ((shouted || name > at + 1) && table(name)), true)
        }
        _ => return None,
    };
    fits.then_some(needs_mark)
}

/// A determiner followed by its noun.
fn is_article(tokens: &Tokens<'_>, at: usize) -> bool {
    matches!(
        tokens.key(at),
        "a" | "an" | "the" | "your" | "my" | "our" | "this" | "these" | "which"
    ) && tokens.kind(at + 1) == Kind::Word
        && !follows_table(tokens.key(at + 1))
}

/// A table, with at most an alias before the next clause.
fn is_table(tokens: &Tokens<'_>, at: usize) -> bool {
    let Some(name) = tokens.name(at) else {
        return matches!(tokens.kind(at), Kind::Open | Kind::Text | Kind::Variable);
    };
    let is_plain_word = |at| tokens.kind(at) == Kind::Word && !follows_table(tokens.key(at));
    let has_hint = matches!(tokens.key(name.next), "force" | "use" | "ignore" | "format");
    let joins =
        tokens.find(name.next, &["join"]).is_some_and(|join| tokens.find(join, &["on"]).is_some());
    name.parts.len() > 1
        || has_hint
        || joins
        || !(is_article(tokens, at) || is_plain_word(name.next) && is_plain_word(name.next + 1))
}
