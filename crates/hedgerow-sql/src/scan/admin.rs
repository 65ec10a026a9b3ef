//! Commands that inspect or maintain a table: `SHOW`, `DESCRIBE`, `GRANT`, `VACUUM` and the like.

use hedgerow_model::{Intent, Target};

use super::define::Object;
use super::{Scanner, Verb};
use crate::Dialect::*;
use crate::keywords::starts_statement;
use crate::tokens::Kind;

/// Words between a command and its table.
#[rustfmt::skip]
const OPTIONS: [&str; 31] = [
    "table", "tables", "view", "materialized", "foreign", "streaming", "concurrently", "only",
    "verbose", "full", "freeze", "analyze", "extended", "formatted", "detail", "history", "lazy",
    "local", "no_write_to_binlog", "repair", "sort", "delete", "reindex", "recluster", "to",
    "compression", "delta", "external", "dynamic", "iceberg", "query",
];

impl Scanner<'_, '_> {
    /// A word that is a keyword only at the start of a statement.
    pub(super) fn command(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        match tokens.key(at) {
            "show" => self.show(at),
            "describe" | "desc" | "summarize" | "exists" => self.describe(at),
            "explain" if self.session.dialect == MySql && tokens.ends_with_name(at + 1) => {
                self.describe(at)
            }
            "pivot" | "unpivot" => {
                self.begin(Verb::Select);
                self.frame.table_at = Some(at + 1);
                None
            }
            "comment" if tokens.key(at + 1) == "on" || tokens.key(at + 1) == "if" => {
                self.securable(tokens.skip_condition(at + 1) + 1, false)
            }
            "rename" | "exchange" => self.rename(at),
            "cache" if tokens.find(at, &["as", "select"]).is_some() => {
                let next = self.maintain(at, Intent::Write);
                self.make_latest_temporary();
                next
            }
            "analyze" | "analyse" | "cache" | "uncache" | "check" | "checksum" | "lock"
            | "handler" => self.maintain(at, Intent::Read),
            "refresh"
                if matches!(self.session.dialect, Spark | Databricks)
                    && tokens.key(at + 1) != "materialized" =>
            {
                self.maintain(at, Intent::Read)
            }
            "vacuum" if self.session.dialect == Sqlite => None,
            "vacuum" | "optimize" | "refresh" | "reindex" | "cluster" | "msck" | "repair"
            | "fsck" | "reorg" | "convert" | "flashback" => self.maintain(at, Intent::Mutate),
            "restore" | "backup" => {
                let intent = if tokens.key(at) == "backup" { Intent::Read } else { Intent::Mutate };
                match tokens.key(at + 1) {
                    "database" | "log" => self.namespace(at + 2, true, Target::Contents, intent),
                    _ => self.maintain(at, intent),
                }
            }
            "attach" | "detach" if matches!(tokens.key(at + 1), "table" | "view") => {
                self.maintain(at, Intent::Mutate)
            }
            "attach" => self.attach(at),
            "do" | "prepare" => self.quoted_statement(at),
            "unload" | "export" | "import" | "load" | "put" | "get" | "list" | "ls" | "remove"
            | "rm" => self.transfer(at),
            _ if tokens.key(at + 1) == "(" => self.function(at),
            _ => self.assignment(at, at + 1),
        }
    }

    /// The index of the name after a command and its options.
    fn operand(&self, command: usize) -> usize {
        let tokens = self.tokens;
        let mut at = command + 1;
        if tokens.key(at) == "(" {
            at = tokens.after(at);
        }
        while OPTIONS.contains(&tokens.key(at)) && tokens.key(at + 1) != "." {
            at += 1;
            if matches!(tokens.before(at), "table" | "view") && tokens.key(at) != "extended" {
                break;
            }
        }
        tokens.skip_condition(tokens.skip(at, &["concurrently", "only"]))
    }

    fn maintain(&mut self, command: usize, intent: Intent) -> Option<usize> {
        let tokens = self.tokens;
        let at = self.operand(command);
        let names_other = matches!(
            tokens.key(at),
            "index" | "function" | "system" | "database" | "schema" | "in" | "compute" | "instance"
        );
        if names_other || (tokens.name(at).is_none() && tokens.kind(at) != Kind::Text) {
            return Some(at);
        }
        self.tables(at, intent)
    }

    /// Records that the database or schema that is named here is listed or described.
    fn search(&mut self, at: usize, is_database: bool) -> Option<usize> {
        self.namespace(at, is_database, Target::Namespace, Intent::Search)
    }

    fn describe(&mut self, command: usize) -> Option<usize> {
        let tokens = self.tokens;
        let at = self.operand(command);
        let named =
            tokens.name(tokens.skip(at + 1, &["extended"])).filter(|_| tokens.key(at + 1) != ".");
        let is_table = matches!(tokens.before(at), "table" | "view" | "extended" | "formatted");
        let is_query = starts_statement(tokens.key(at))
            && tokens.kind(at + 1) != Kind::Nothing
            && tokens.key(at + 1) != ".";
        match (self.object(tokens.key(at)), named) {
            (Object::Database, Some(name)) => self.search(name.at, true),
            (Object::Schema, Some(name)) => self.search(name.at, false),
            // `DESCRIBE WAREHOUSE w` and the like.
            (_, Some(_)) if !is_table && self.session.dialect != MySql => None,
            _ if is_query || tokens.kind(at + 1) == Kind::Text => None,
            _ => self.table(at, Intent::Read),
        }
    }

    fn show(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let end = Some(tokens.list.len());
        if tokens.key(at + 1) == "create" {
            let kind = self.kind_of_object(at + 2);
            match self.object(tokens.key(kind)) {
                Object::Table => self.table(kind + 1, Intent::Read),
                Object::Database | Object::Schema => self.search(kind + 1, true),
                _ => None,
            };
            return end;
        }
        let of_table = tokens.find(
            at,
            &[
                "columns",
                "fields",
                "index",
                "indexes",
                "keys",
                "partitions",
                "tblproperties",
                "stats",
            ],
        );
        let scope = tokens.find(at, &["in", "from", "on", "for"]);
        let start = match (scope, of_table) {
            (Some(scope), _) => scope + 1,
            (None, Some(subject)) => subject + 1,
            (None, None)
                if matches!(tokens.key(at + 1), "table" | "view")
                    && !matches!(tokens.key(at + 2), "status" | "extended") =>
            {
                at + 1
            }
            (None, None) => return end,
        };
        if tokens.key(start) == "(" {
            return Some(start);
        }
        let word = if tokens.key(start + 1) == "." { "" } else { tokens.key(start) };
        let of_databases = tokens.find(at, &["schemas", "databases", "namespaces"]).is_some();
        let is_preposition = scope.is_none_or(|scope| matches!(tokens.key(scope), "in" | "from"));
        match self.object(word) {
            Object::Table => self.table(start + 1, Intent::Read),
            Object::Database => self.search(start + 1, true),
            Object::Schema => self.search(start + 1, false),
            _ if matches!(tokens.key(start), "account" | "application" | "class") => None,
            _ if of_table.is_some() => {
                let mut name = self.name(start)?;
                if matches!(tokens.key(name.next), "in" | "from")
                    && let Some(database) = tokens.name(name.next + 1)
                {
                    name.parts.splice(..0, database.parts);
                }
                Some(self.record(name, Intent::Read))
            }
            _ if is_preposition => {
                // Snowflake takes a lone name for a schema only when a database is in use.
                let is_database = of_databases
                    || (self.session.dialect == Snowflake && self.session.database.is_none());
                self.search(start, is_database)
            }
            _ => None,
        };
        end
    }

    fn rename(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        if tokens.key(at + 1) == "user" || tokens.key(at + 1) == "column" {
            return None;
        }
        let is_database = tokens.key(at + 1) == "database";
        let mut next = tokens.skip(
            at + 1,
            &["table", "tables", "dictionary", "dictionaries", "database", "object", ":"],
        );
        loop {
            next = if is_database {
                self.namespace(next, true, Target::Namespace, Intent::Mutate)
            } else {
                self.table(tokens.skip_condition(next), Intent::Mutate)
            }?;
            if !matches!(tokens.key(next), "to" | "," | "and") {
                return Some(next);
            }
            next += 1;
        }
    }

    pub(super) fn grant(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        if self.frame.verb != Verb::None && self.session.dialect != Tsql
            || tokens.before(at) == "with"
            || !self.outer.is_empty()
        {
            return None;
        }
        self.begin(Verb::None);
        let on = self.find_or_report(at, &["on", "to", "from"])?;
        if tokens.key(on) == "on" {
            self.securable(on + 1, true);
        }
        tokens.find(on, &["to", "from"]).map(|grantee| grantee + 1)
    }

    /// What follows `ON` in a `GRANT` or a `COMMENT`.
    fn securable(&mut self, from: usize, kind_is_optional: bool) -> Option<usize> {
        let tokens = self.tokens;
        let in_bulk = matches!(tokens.key(from), "all" | "future");
        let kind =
            if in_bulk { tokens.find(from, &["in"])? + 1 } else { self.kind_of_object(from) };
        let name = tokens.skip(kind + 1, &[":"]);
        let word = if tokens.key(kind + 1) == "." { "" } else { tokens.key(kind) };
        match self.object(word) {
            Object::Database => self.namespace(name, true, Target::Namespace, Intent::Mutate),
            Object::Schema => self.namespace(name, false, Target::Namespace, Intent::Mutate),
            Object::Table => self.tables(name, Intent::Mutate),
            _ if word == "object" => self.table(name, Intent::Mutate),
            _ if word == "column" => {
                let mut column = self.name(name).filter(|column| column.parts.len() > 1)?;
                column.parts.pop();
                Some(self.record(column, Intent::Mutate))
            }
            _ => {
                let mut name = self.name(from).filter(|name| {
                    kind_is_optional
                        && word != "account"
                        && matches!(tokens.key(name.next), "to" | "from" | "," | "(")
                })?;
                if name.leaf() != "*" {
                    return self.tables(from, Intent::Mutate);
                }
                name.parts.pop();
                let namespace = self.session.namespace(&name.parts, true);
                self.keep_namespace(name, namespace, Target::Namespace, Intent::Mutate);
                None
            }
        }
    }
}
