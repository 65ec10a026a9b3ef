//! Statements that change what later names mean: `USE`, `SET` and `ATTACH`.

use hedgerow_model::Intent;

use super::{Scanner, Verb};
use crate::Dialect::*;
use crate::HOLE;
use crate::keywords::starts_statement;
use crate::name::Name;
use crate::resolve::Attached;
use crate::tokens::Kind;

impl Scanner<'_, '_> {
    pub(super) fn use_namespace(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let is_hint = matches!(tokens.key(at + 1), "index" | "key" | "hint" | "plan") && at > 0;
        if is_hint || !(self.at_start(at) || self.session.dialect == Tsql && self.outer.is_empty())
        {
            return None;
        }
        let is_named = tokens.key(at + 2) != "." && tokens.kind(at + 2) != Kind::Nothing;
        match tokens.key(at + 1) {
            "role" | "warehouse" | "secondary" if is_named => None,
            "catalog" if is_named => self.switch_to(at + 2, true),
            "database" if is_named => self.switch_to(at + 2, self.session.has_databases()),
            "schema" | "namespace" if is_named => self.switch_to(at + 2, false),
            _ => self
                .switch_to(at + 1, self.session.has_databases() && self.session.dialect != Trino),
        }
    }

    fn switch_to(&mut self, at: usize, is_database: bool) -> Option<usize> {
        let name = self
            .name(at)
            .or_else(|| Some(Name::from_text(&self.tokens.string(at)?, at, at + 1)))?;
        let session = &mut *self.session;
        let last = Some(name.leaf().to_owned());
        (session.database, session.schema) = match name.parts.as_slice() {
            [.., database, _] => (Some(database.clone()), last),
            _ if is_database || session.dialect.is_two_level() => (last, None),
            _ => (session.database.take(), last),
        };
        Some(name.next)
    }

    pub(super) fn set(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        if self.frame.verb == Verb::UpdateTargets {
            self.assignments(at);
            return None;
        }
        self.frame.in_list = false;
        let is_variable = tokens.kind(at + 1) == Kind::Variable;
        let is_statement =
            self.at_start(at) || tokens.before(at) == "session" || tokens.key(at) == "declare";
        if !is_statement && !is_variable {
            return None;
        }
        self.context.procedural |= tokens.key(at) == "declare";
        self.begin(Verb::None);
        let name = tokens.skip(at + 1, &["session", "local", "variable", "var", "or", "replace"]);
        let value = tokens.skip(name + 1, &["=", "to"]);
        match tokens.key(name) {
            "search_path" => self.search_path(value),
            "schema" | "current_schema" | "@@dataset_id" => return self.switch_to(value, false),
            "catalog" | "@@dataset_project_id" => return self.switch_to(value, true),
            "identity_insert" => return self.table(name + 1, Intent::Read),
            "(" => self.forget_variables(name + 1),
            _ => {
                let is_declaration = tokens.key(at) != "set";
                let ends =
                    ["=", ":", "default", ",", "select", "set", "declare", "begin", "exec", "for"];
                let operator =
                    if is_declaration { tokens.find(name + 1, &ends)? } else { name + 1 };
                self.assign(name, operator);
                return Some(name + 1);
            }
        }
        None
    }

    /// A bare name may be in any schema on the path, so only a path of one gives a default.
    pub(super) fn search_path(&mut self, at: usize) {
        let tokens = self.tokens;
        let listed = tokens.items(at).flat_map(|at| tokens.get(at).text.split(','));
        let mut schemas = listed.map(|schema| schema.trim_matches([' ', '"'])).filter(|it| {
            !matches!(*it, "" | "$user" | "pg_catalog" | "pg_temp" | "default" | "true" | "false")
        });
        let first = schemas.next();
        let is_ambiguous = schemas.any(|schema| schema != "public");
        self.session.schema = first
            .filter(|_| !is_ambiguous)
            .map(|schema| if tokens.is_hole(at) { HOLE } else { schema }.to_owned());
    }

    /// `name := value` in a block, perhaps with a type between.
    pub(super) fn assignment(&mut self, name: usize, next: usize) -> Option<usize> {
        let tokens = self.tokens;
        let starts = name == 0 || matches!(tokens.before(name), "begin" | "then" | "else" | "loop");
        let operator = (next..next + 5).find(|at| {
            tokens.key(*at) == ":" && tokens.key(at + 1) == "=" || tokens.key(*at) == "default"
        });
        if starts
            && !starts_statement(tokens.key(name))
            && let Some(operator) = operator
        {
            self.assign(name, operator);
        }
        None
    }

    fn assign(&mut self, name: usize, operator: usize) {
        let tokens = self.tokens;
        let key = variable_key(tokens.get(name).text);
        let value = match (tokens.key(operator), tokens.key(operator + 1)) {
            (":", "=") => self.text(operator + 2).0,
            ("=" | "default" | "to", _) => self.text(operator + 1).0,
            ("+", "=") => self.variable(key) + &self.text(operator + 2).0,
            _ => return,
        };
        let variables = &mut self.session.memory.variables;
        let is_uncertain =
            self.context.branched && variables.get(key).is_some_and(|old| *old != value);
        variables.insert(key.to_owned(), if is_uncertain { HOLE.into() } else { value });
    }

    /// `SELECT @x = ...`, `@x := ...` and `@x OUTPUT` give a variable a value that cannot be known.
    pub(super) fn variable_in_query(&mut self, at: usize) {
        let tokens = self.tokens;
        let is_assigned = match tokens.key(at + 1) {
            "=" => !matches!(tokens.before(at), "if" | "where" | "and" | "or" | "when" | "("),
            next => {
                matches!(next, ":" | "out" | "output") || (next == "+" && tokens.key(at + 2) == "=")
            }
        };
        if is_assigned {
            self.session.memory.variables.remove(tokens.key(at));
        }
    }

    /// The variables in this list take values that only running the query would reveal.
    pub(super) fn forget_variables(&mut self, from: usize) {
        let tokens = self.tokens;
        for at in tokens.items(from) {
            self.session.memory.variables.remove(variable_key(tokens.get(at).text));
        }
    }

    /// DuckDB's and SQLite's `ATTACH 'source' AS alias (TYPE kind)`.
    pub(super) fn attach(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let (source, next) =
            self.text(tokens.skip_condition(tokens.skip(at + 1, &["or", "replace", "database"])));
        let options = tokens.find(next, &["("]).and_then(|open| tokens.find(open + 1, &["type"]));
        let prefix = source.split_once(':').map_or("", |(prefix, _)| prefix);
        let kind = options.map_or(prefix, |at| tokens.get(at + 1).text);
        let database = match kind {
            "md" | "motherduck" => {
                source.split([':', '?']).nth(1).filter(|name| !name.is_empty()).map(str::to_owned)
            }
            _ => database_of(&source),
        };
        let alias = if tokens.key(next) == "as" {
            Some(tokens.get(next + 1).text.to_owned())
        } else {
            database.clone()
        };
        self.path(&source, at, Intent::Read);
        let attached = match kind {
            "md" | "motherduck" if alias.is_none() => Attached::Account,
            "md" | "motherduck" | "postgres" | "postgresql" | "postgres_scanner" | "mysql"
            | "mysql_scanner" | "snowflake" | "bigquery" | "iceberg" => {
                let two_level = kind.starts_with("mysql");
                let kind = hedgerow_model::ServerKind::of_scheme(kind.trim_end_matches("_scanner"));
                Attached::Server { database, two_level, kind, source: source.clone() }
            }
            _ => Attached::File,
        };
        let key = alias.or_else(|| matches!(attached, Attached::Account).then(String::new))?;
        self.session.memory.attached.insert(key, attached);
        Some(next)
    }
}

/// One variable is `x` where it is set, and may be `$x` or `:x` where it is used.
pub(super) fn variable_key(text: &str) -> &str {
    text.trim_start_matches(['$', ':'])
}

/// The database in a connection string or URL.
pub(super) fn database_of(connection: &str) -> Option<String> {
    let mut settings =
        connection.split([' ', ';', '?', '&', ':']).filter_map(|pair| pair.split_once('='));
    let named = settings.find(|(key, _)| matches!(*key, "dbname" | "database" | "db" | "project"));
    let in_url =
        || connection.split_once("://")?.1.split('?').next()?.rsplit('@').next()?.split('/').nth(1);
    let database = named.map(|(_, value)| value).or_else(in_url)?.trim_matches('\'');
    (!database.is_empty()).then(|| database.to_owned())
}
