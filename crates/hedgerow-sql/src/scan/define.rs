//! `CREATE`, `ALTER` and `DROP`.

use hedgerow_model::{Intent, Target};

use super::{Scanner, Verb};
use crate::Dialect::*;
use crate::keywords::is_object_modifier;
use crate::name::Name;
use crate::tokens::Kind;

pub(super) struct Defined {
    /// The index into `found` of the object, if it is one that holds data.
    pub(super) found: usize,
    altered: bool,
}

/// What a kind of object means for the name after it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Object {
    Table,
    Database,
    Schema,
    /// An index, a trigger or the like, which belongs to the table after `ON`.
    Attachment,
    Routine,
    Other,
}

/// Words that end the clauses of one definition.
const DEFINITION_ENDS: [&str; 9] =
    ["select", "create", "insert", "merge", "begin", "exec", "declare", "if", "alter"];

impl Scanner<'_, '_> {
    pub(super) fn is_altering(&self) -> bool {
        self.defined.as_ref().is_some_and(|defined| defined.altered)
    }

    pub(super) fn object(&self, word: &str) -> Object {
        match word {
            "table" | "tables" | "view" | "dictionary" => Object::Table,
            "database" if self.session.has_databases() => Object::Database,
            "catalog" | "project" => Object::Database,
            "database" | "schema" | "namespace" | "dataset" => Object::Schema,
            "index" | "trigger" | "policy" | "rule" | "stream" | "statistics" => Object::Attachment,
            "function" | "procedure" | "proc" | "macro" | "package" => Object::Routine,
            _ => Object::Other,
        }
    }

    /// The index of the word that says what kind of object this is.
    pub(super) fn kind_of_object(&self, from: usize) -> usize {
        let tokens = self.tokens;
        let mut at = from;
        // MySQL puts `ALGORITHM = x`, `DEFINER = y` and `SQL SECURITY z` first.
        loop {
            match tokens.key(at) {
                "algorithm" | "definer" | "sql" => {
                    return tokens
                        .find(at, &["view", "procedure", "function", "trigger", "event"])
                        .unwrap_or(at);
                }
                "table" if tokens.key(at + 1) == "function" && tokens.name(at + 2).is_some() => {
                    return at + 1;
                }
                "row" if tokens.key(at + 1) == "access" => return at + 2,
                word if is_object_modifier(word) && at < from + 8 => at += 1,
                _ => return at,
            }
        }
    }

    pub(super) fn definition(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let verb = tokens.key(at);
        let kind = self.kind_of_object(at + 1);
        let object = self.object(tokens.key(kind));
        let is_clause = self.is_altering()
            && verb != "create"
            && (matches!(object, Object::Other | Object::Attachment)
                || matches!(tokens.key(1), "publication" | "extension" | "datashare")
                || self.session.dialect != Tsql && tokens.key(kind) != "table");
        if is_clause || tokens.before(at) == "on" && self.session.dialect != Tsql {
            return None;
        }
        self.expect_sql(kind);
        let has = |word| (at + 1..kind).any(|at| tokens.key(at) == word);
        let intent = match verb {
            "drop" => Intent::Destructive,
            "alter" => Intent::Mutate,
            _ if has("replace") || has("alter") || has("refresh") => Intent::Mutate,
            _ => Intent::Write,
        };
        self.begin(Verb::None);
        self.defined = Some(Defined { found: self.found.len(), altered: verb == "alter" });
        let name = tokens.skip_condition(kind + 1);
        let has_statements = matches!(tokens.key(kind), "task" | "alert" | "pipe");
        match object {
            Object::Table if tokens.key(name) == "log" && tokens.key(name + 1) == "on" => {
                self.table(name + 2, Intent::Mutate)
            }
            Object::Table if tokens.key(name) == "all" && tokens.key(name + 1) == "in" => {
                self.gap("it changes every table in a tablespace");
                None
            }
            Object::Table if verb == "drop" => self.drop_tables(name),
            Object::Table => {
                let name = tokens.skip(name, &["only"]);
                let next = if has("dynamic") {
                    self.tables(name, intent)
                } else {
                    self.required_table(name, intent)
                }?;
                if ["temp", "temporary", "volatile"].into_iter().any(has) {
                    self.make_latest_temporary();
                }
                if verb == "alter" {
                    self.alter_table(next)
                } else {
                    self.create_table(next)
                }
                Some(next)
            }
            Object::Database | Object::Schema => {
                self.define_namespace(verb, name, object == Object::Database, intent)
            }
            Object::Attachment => self.attachment(kind),
            Object::Routine if verb != "drop" => self.routine(kind),
            Object::Other if has_statements || verb == "alter" && tokens.key(kind) == "session" => {
                self.defined = None;
                Some(kind)
            }
            Object::Other if matches!(tokens.key(kind), "stage" | "volume" | "location") => {
                self.paths(tokens.level(kind).take(16), Intent::Read);
                Some(kind)
            }
            Object::Other if matches!(tokens.key(kind), "synonym" | "publication") => {
                let source =
                    tokens.find(kind, &["for", "add"]).filter(|at| tokens.key(at + 1) != "all")?;
                self.tables(tokens.skip(source + 1, &["table"]), Intent::Read)
            }
            _ => Some(kind + 1),
        }
    }

    pub(super) fn make_latest_temporary(&mut self) {
        if let Some(found) = self.found.last_mut()
            && let Target::Table(table) = &found.reference.target
        {
            found.reference.private = true;
            self.temporary.push(table.clone());
        }
    }

    fn drop_tables(&mut self, at: usize) -> Option<usize> {
        let first = self.found.len();
        let is_temporary = self.tokens.key(1) == "temporary";
        let next = self.tables(at, Intent::Destructive);
        for found in self.found.iter_mut().skip(first) {
            found.reference.private |= is_temporary;
            if let Target::Table(table) = &found.reference.target {
                self.session.memory.temporary.remove(table);
            }
        }
        self.defined = None;
        next
    }

    /// The indexes of a definition's own clauses, outside brackets.
    fn clauses(&self, from: usize) -> Vec<usize> {
        let tokens = self.tokens;
        let ends = |at: usize| {
            DEFINITION_ENDS.contains(&tokens.key(at))
                && (self.session.dialect == Tsql || !matches!(tokens.key(at), "if" | "alter"))
                || (tokens.key(at) == "table" && matches!(tokens.before(at), "alter" | "drop"))
        };
        tokens.level(from).take_while(|at| !ends(*at)).collect()
    }

    fn create_table(&mut self, from: usize) {
        let tokens = self.tokens;
        let any_order = self.session.dialect == ClickHouse;
        let follows_name =
            |at: usize| any_order || at == from || tokens.key(at.wrapping_sub(2)) == "cluster";
        for at in self.clauses(from) {
            match (tokens.key(at), tokens.key(at + 1)) {
                ("partition" | "replica" | "clone", "of") => {
                    self.table(at + 2, Intent::Read);
                }
                ("like" | "clone" | "copy", _)
                    if !matches!(tokens.key(at + 1), "grants" | "tags" | "current")
                        && tokens.kind(at + 1) != Kind::Text =>
                {
                    self.table(self.skip_table_keyword(at + 1), Intent::Read);
                }
                ("to", next) if follows_name(at) && !matches!(next, "disk" | "volume") => {
                    self.table(at + 1, Intent::Write);
                }
                ("inherits", "(") => {
                    self.tables(at + 2, Intent::Read);
                }
                // ClickHouse copies a table's shape with `AS other`.
                ("as", next)
                    if matches!(self.session.dialect, ClickHouse | Generic) && follows_name(at) =>
                {
                    let is_keyword = matches!(
                        next,
                        "table"
                            | "execute"
                            | "node"
                            | "edge"
                            | "filetable"
                            | "replica"
                            | "clone"
                            | "pivot"
                            | "unpivot"
                    );
                    if let Some(name) = tokens
                        .name(at + 1)
                        .filter(|name| !is_keyword && tokens.key(name.next) != "(")
                    {
                        self.record(name, Intent::Read);
                    }
                }
                ("location", _) => {
                    self.paths(at + 1..tokens.after(tokens.skip(at + 1, &["="])), Intent::Read)
                }
                ("options" | "with", "(") => self.paths(at + 1..tokens.after(at + 1), Intent::Read),
                ("(", _) if at == from => {
                    let likes = tokens.level(at + 1).filter(|at| {
                        tokens.key(*at) == "like" && matches!(tokens.before(*at), "(" | ",")
                    });
                    for like in likes {
                        self.table(like + 1, Intent::Read);
                    }
                }
                _ => {}
            }
        }
    }

    fn alter_table(&mut self, from: usize) {
        let tokens = self.tokens;
        let altered = self.found.len().saturating_sub(1);
        for at in self.clauses(from) {
            match (tokens.key(at), tokens.key(at + 1)) {
                ("rename", "to" | "as") if tokens.key(at + 2) != "partition" => {
                    self.renamed(altered, at + 2);
                    None
                }
                ("rename", _) if tokens.ends_with_name(at + 1) => {
                    self.table(at + 1, Intent::Mutate)
                }
                ("swap", "with") | ("with" | "to", "table") | ("append", "from") => {
                    self.table(at + 2, Intent::Mutate)
                }
                ("attach" | "detach", "partition") if self.session.dialect != ClickHouse => {
                    self.table(at + 2, Intent::Mutate)
                }
                ("switch", _) => {
                    tokens.find(at, &["to"]).and_then(|to| self.table(to + 1, Intent::Mutate))
                }
                ("inherit", _) => self.table(at + 1, Intent::Read),
                ("from", _)
                    if self.session.dialect == ClickHouse && tokens.kind(at + 1) != Kind::Text =>
                {
                    self.table(at + 1, Intent::Read)
                }
                ("drop" | "truncate", _) => {
                    let is_partition = matches!(
                        tokens.key(tokens.skip_condition(at + 1)),
                        "partition" | "partitions" | "subpartition" | "part"
                    );
                    if is_partition
                        && tokens.key(at + 2) != "field"
                        && let Some(found) = self.found.get_mut(altered)
                    {
                        found.reference.intent = Intent::Destructive;
                    }
                    None
                }
                ("location", _) => {
                    self.paths(at + 1..at + 2, Intent::Read);
                    None
                }
                _ => None,
            };
        }
    }

    /// In most dialects a bare new name stays in the old one's schema.
    fn renamed(&mut self, old: usize, at: usize) {
        let Some(name) = self.name(at) else { return };
        let mut parts =
            self.found.get(old).map(|found| found.name.parts.clone()).unwrap_or_default();
        let uses_session =
            matches!(self.session.dialect, Snowflake | MySql) && self.session.database.is_some();
        if name.bare().is_none() || uses_session {
            self.record(name, Intent::Mutate);
            return;
        }
        parts.pop();
        parts.push(name.leaf().to_owned());
        let (target, private) = self.session.table(&Name { parts, ..name });
        self.keep(name, target, Intent::Mutate, private);
    }

    fn define_namespace(
        &mut self,
        verb: &str,
        name: usize,
        is_database: bool,
        intent: Intent,
    ) -> Option<usize> {
        let tokens = self.tokens;
        if matches!(tokens.key(name), "role" | "link" | "scoped" | "audit" | "encryption")
            && tokens.kind(name + 1) == Kind::Word
        {
            return Some(name);
        }
        let name = tokens.skip(name, &["authorization"]);
        // Replacing a database or a schema drops all that was in it.
        let (target, intent): (fn(_) -> _, _) = match (verb, intent) {
            ("drop", _) | ("create", Intent::Mutate) => (Target::Contents, Intent::Destructive),
            _ => (Target::Namespace, intent),
        };
        let mut next = self.namespace(name, is_database, target, intent)?;
        while verb == "drop" && tokens.key(next) == "," {
            next = self.namespace(next + 1, is_database, target, intent)?;
        }
        for at in self.clauses(next) {
            match (tokens.key(at), tokens.key(at + 1)) {
                ("clone" | "template", _) | ("copy" | "replica", "of") => {
                    let source = tokens.skip(at + 1, &["=", "of"]);
                    if !matches!(tokens.key(source), "template0" | "template1") {
                        self.namespace(source, is_database, Target::Contents, Intent::Read);
                    }
                }
                ("rename", "to") | ("swap", "with") => {
                    self.namespace(at + 2, is_database, Target::Namespace, Intent::Mutate);
                }
                ("transfer", _) => {
                    self.table(tokens.skip(at + 1, &["object", ":"]), Intent::Mutate);
                }
                _ => {}
            }
        }
        Some(next)
    }

    fn attachment(&mut self, kind: usize) -> Option<usize> {
        let tokens = self.tokens;
        let word = tokens.key(kind);
        self.context.procedural |= word == "trigger";
        let on = match word {
            "rule" => tokens.find(kind, &["to"]).or_else(|| tokens.find(kind, &["as"])),
            "statistics" if self.session.dialect != Tsql => tokens.find(kind, &["from"]),
            _ => tokens.find(kind, &["on", "as"]),
        }?;
        if tokens.key(on) == "as" {
            return Some(on);
        }
        let name = tokens.skip(on + 1, &["only", "table", "view", "external", "dynamic"]);
        if matches!(tokens.key(name), "database" | "all" | "stage" | "schema" | "cluster") {
            return Some(name);
        }
        self.table(name, if word == "stream" { Intent::Read } else { Intent::Mutate })
    }
}
