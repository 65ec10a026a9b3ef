//! SQL inside strings: `EXECUTE`, `PREPARE`, `DO` and the bodies of routines.

use hedgerow_model::{Intent, Target};

use super::state::variable_key;
use super::{Scanner, Verb};
use crate::keywords::starts_statement;
use crate::name::Name;
use crate::scan::Context;
use crate::tokens::Kind;
use crate::{Analysis, Dialect, Gap, HOLE, Reference, Session, script};

/// How deep strings of SQL may nest, and calls within one string expression.
const MAX_DEPTH: usize = 6;
const MAX_HEADER: usize = 128;

impl Scanner<'_, '_> {
    /// The value of the string expression here, with a [`HOLE`] for each part that cannot be
    /// known, and the index after it.
    pub(super) fn text(&mut self, at: usize) -> (String, usize) {
        self.concatenation(at, 0)
    }

    fn concatenation(&mut self, mut at: usize, depth: usize) -> (String, usize) {
        let tokens = self.tokens;
        let mut value = String::new();
        loop {
            let (term, next) = self.term(at, depth);
            value.push_str(&term);
            at = match (tokens.key(next), tokens.key(next + 1)) {
                ("|", "|") => next + 2,
                ("+", _) => next + 1,
                _ if tokens.kind(next) == Kind::Text && tokens.kind(at) == Kind::Text => next,
                _ => return (value, next),
            };
        }
    }

    fn term(&mut self, at: usize, depth: usize) -> (String, usize) {
        let tokens = self.tokens;
        if let Some(string) = tokens.string(at) {
            return (string, at + 1);
        }
        let open = if tokens.key(at) == "(" { at } else { at + 1 };
        if tokens.key(open) != "(" {
            let next = tokens.name(at).map_or(at + 1, |name| name.next);
            let key = if next == at + 1 { variable_key(tokens.get(at).text) } else { "" };
            return (self.variable(key), next);
        }
        let next = tokens.after(open);
        let function = tokens.key(at);
        if depth > MAX_DEPTH
            || !matches!(
                function,
                "(" | "concat" | "format" | "quotename" | "quote_ident" | "getvariable"
            )
            || tokens.key(open + 1) == "select"
        {
            return (HOLE.into(), next);
        }
        let arguments = tokens.arguments(open).into_iter();
        let values: Vec<String> = arguments.map(|at| self.concatenation(at, depth + 1).0).collect();
        let value = match (function, values.split_first()) {
            ("format", Some((template, values))) => format(template, values),
            ("getvariable", Some((key, _))) => self.variable(key),
            ("concat", _) => values.concat(),
            (_, first) => first.map_or(HOLE, |(first, _)| first).to_owned(),
        };
        (value, next)
    }

    pub(super) fn variable(&mut self, key: &str) -> String {
        let value = self.session.memory.variables.get(key);
        let value =
            value.filter(|value| value.len() <= self.budget.quoted).map_or(HOLE, String::as_str);
        self.budget.quoted = self.budget.quoted.saturating_sub(value.len());
        value.to_owned()
    }

    /// Reads the string expression here as SQL of this session.
    pub(super) fn run_text(&mut self, at: usize) -> usize {
        self.run_quoted(at, None, false)
    }

    /// Reads the string expression here as SQL that another server runs.
    pub(super) fn run_remotely(&mut self, at: usize, database: Option<String>, dialect: Dialect) {
        self.run_quoted(at, Some(Session { database, ..Session::new(dialect) }), false);
    }

    fn run_quoted(&mut self, at: usize, mut remote: Option<Session>, procedural: bool) -> usize {
        let token = self.tokens.get(at);
        let (sql, next) = self.text(at);
        let is_literal =
            next == at + 1 && self.tokens.kind(at) != Kind::Word && token.text.contains(HOLE);
        if sql.contains(HOLE) && !is_literal {
            self.gap("it runs SQL that is put together at run time");
        }
        if self.context.depth >= MAX_DEPTH || sql.len() > self.budget.quoted {
            self.gap(&format!(
                "its quoted SQL is over the limit of {MAX_DEPTH} levels, or is too long"
            ));
            return next;
        }
        if sql == HOLE && !is_literal {
            return next;
        }
        self.budget.quoted -= sql.len();
        let context = Context { depth: self.context.depth + 1, procedural, ..*self.context };
        let session = remote.as_mut().unwrap_or(self.session);
        let Analysis { references, unreadable } = script::read(session, &sql, context, self.budget);
        // Offsets carry over when the string had no escapes.
        let statement = self.tokens.span();
        let quoted = self.tokens.spelling(at).to_ascii_lowercase();
        let inside = quoted.find(&sql).map(|inside| token.start + inside);
        self.nested.references.extend(references.into_iter().map(|reference| Reference {
            offset: inside.map_or(token.start.min(statement.end), |start| start + reference.offset),
            statement: statement.clone(),
            ..reference
        }));
        let gaps = unreadable.into_iter().map(|gap| Gap { statement: statement.clone(), ..gap });
        self.nested.unreadable.extend(gaps);
        next
    }

    /// Notes a gap if a placeholder stands here, where a whole query or clause belongs.
    pub(super) fn expect_sql(&mut self, at: usize) {
        if self.tokens.is_hole(self.tokens.skip(at, &["all", "distinct", "("])) {
            self.gap("part of a statement is known only at run time");
        }
    }

    /// `EXECUTE`, `EXEC` and `CALL`.
    pub(super) fn execute(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let verb = tokens.key(at);
        let is_column = self.frame.verb != Verb::None
            && self.session.dialect != Dialect::Tsql
            && verb != "exec"
            && tokens.key(at + 1) != "immediate";
        if is_column
            || matches!(tokens.before(at), ">" | "," | "select")
            || matches!(tokens.key(at + 1), "as" | "on" | "," | "function" | "procedure")
            || verb == "call" && !self.outer.is_empty() && tokens.before(at) != "{"
        {
            return None;
        }
        let mut start = if verb.starts_with("sp_") { at } else { at + 1 };
        if tokens.kind(start) == Kind::Variable && tokens.key(start + 1) == "=" {
            start += 2;
        }
        self.frame.in_list = false;
        match tokens.key(start) {
            "immediate" if tokens.key(start + 1) == "from" => {
                self.gap("it runs a file from a stage");
                return Some(start + 2);
            }
            "immediate" => return Some(self.run_text(start + 1)),
            "task" | "alert" => start += 1,
            _ => {}
        }
        let is_text = |name: &Name| {
            verb == "execute"
                && (name.bare().is_some() || self.context.depth > 0)
                && (self.context.procedural && self.session.dialect != Dialect::Tsql
                    || tokens.is_hole(start))
        };
        let Some(name) = tokens.name(start).filter(|name| !is_text(name)) else {
            return (verb != "call").then(|| self.run_text(start));
        };
        let argument = if tokens.key(name.next + 1) == "=" { name.next + 2 } else { name.next };
        match name.leaf() {
            "sp_executesql" => return Some(self.run_text(argument)),
            "sp_rename" => self.table_argument(argument, Intent::Mutate),
            "sp_help" | "sp_columns" | "sp_spaceused" | "sp_helptext" => {
                self.table_argument(argument, Intent::Read)
            }
            "postgres_execute" | "mysql_execute" => return None,
            _ => self.procedure(&name),
        }
        Some(name.next)
    }

    /// Records the table that a system procedure is given, or whose column or index it is given.
    fn table_argument(&mut self, at: usize, intent: Intent) {
        let tokens = self.tokens;
        let text = tokens.string(at).or_else(|| Some(tokens.name(at)?.parts.join(".")));
        let mut table = Name::from_text(&text.unwrap_or_default(), at, at + 1);
        if tokens.level(at).take(12).any(|at| matches!(tokens.get(at).text, "column" | "index")) {
            table.parts.pop();
        }
        if !table.leaf().is_empty() {
            self.record(table, intent);
        }
    }

    /// A procedure may do anything to the tables around it.
    fn procedure(&mut self, name: &Name) {
        let Some((leaf, qualifiers)) = name.parts.split_last() else { return };
        let is_system = |part: &String| {
            matches!(part.as_str(), "sys" | "system" | "bq" | "pg_catalog")
                || part.starts_with("dbms_")
        };
        if qualifiers.is_empty() && leaf.contains(HOLE) {
            self.gap("a procedure's name is known only at run time");
        } else if !qualifiers.is_empty() && !qualifiers.iter().any(is_system) {
            let namespace = self.session.complete(name).0.namespace();
            let written = Name { parts: qualifiers.to_vec(), ..*name };
            self.keep_namespace(written, namespace, Target::Namespace, Intent::Unknown);
        }
    }

    /// `DO '...'` and `PREPARE name FROM '...'`.
    pub(super) fn quoted_statement(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        if tokens.key(at) == "do" {
            let body = tokens
                .level(at)
                .take(4)
                .find(|at| matches!(tokens.kind(*at), Kind::Text | Kind::Verbatim))?;
            return Some(self.body(at, body, true));
        }
        let text = at + 3;
        let is_quoted = tokens.kind(text) != Kind::Word || !starts_statement(tokens.key(text));
        (tokens.key(at + 2) == "from").then(|| if is_quoted { self.run_text(text) } else { text })
    }

    /// A function or a procedure. A body that is not quoted is scanned like any other tokens.
    pub(super) fn routine(&mut self, kind: usize) -> Option<usize> {
        let tokens = self.tokens;
        self.defined = None;
        let is_quoted = |at: &usize| {
            tokens.key(*at) == "as" && matches!(tokens.kind(at + 1), Kind::Text | Kind::Verbatim)
        };
        let mut header =
            tokens.level(kind).take_while(|at| !matches!(tokens.key(*at), "begin" | "select"));
        let Some(body) = header.by_ref().take(MAX_HEADER).find(is_quoted) else {
            let is_long =
                tokens.level(kind).nth(MAX_HEADER).is_some_and(|at| header.next() == Some(at));
            if is_long && tokens.find(kind, &["as", "is", "return"]).is_none() {
                self.gap(&format!("a routine's header is over the limit of {MAX_HEADER} words"));
            }
            self.context.procedural = true;
            return Some(kind + 1);
        };
        Some(self.body(kind, body + 1, tokens.key(kind) != "function"))
    }

    fn body(&mut self, header: usize, body: usize, runs_statements: bool) -> usize {
        let tokens = self.tokens;
        let language =
            tokens.find(header, &["language"]).map_or("sql", |at| tokens.get(at + 1).text);
        if matches!(language, "sql" | "plpgsql") {
            return self.run_quoted(body, None, true);
        }
        if runs_statements {
            self.gap("it holds a routine in a language other than SQL");
        }
        body + 1
    }
}

/// Postgres's and BigQuery's `format`, as far as names are concerned.
fn format(template: &str, values: &[String]) -> String {
    let mut values = values.iter();
    let mut pieces = template.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (code, rest) = piece.split_at_checked(1).unwrap_or(("", piece));
        let value = if code.is_empty() { None } else { values.next() };
        text.push_str(value.filter(|_| matches!(code, "s" | "i")).map_or(HOLE, String::as_str));
        text.push_str(rest);
    }
    text
}
