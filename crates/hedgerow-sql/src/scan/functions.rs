//! Functions whose arguments name data or hold SQL.

use hedgerow_model::{Intent, Namespace, Target};

use super::Scanner;
use super::state::database_of;
use crate::name::Name;
use crate::tokens::Kind;
use crate::{Dialect, Session};

/// PostgreSQL's functions that change a database from inside a `SELECT`.
const CHANGING: [&str; 6] = [
    "setval",
    "pg_terminate_backend",
    "pg_cancel_backend",
    "pg_drop_replication_slot",
    "lo_unlink",
    "drop_chunks",
];

impl Scanner<'_, '_> {
    /// A call anywhere in an expression.
    pub(super) fn function(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let word = tokens.key(at);
        let matters = matches!(
            word,
            "dblink"
                | "dblink_exec"
                | "get_ddl"
                | "set_config"
                | "query_to_xml"
                | "postgres_execute"
                | "mysql_execute"
        );
        if matters && tokens.key(at + 1) == "(" {
            self.function_arguments(word, at + 1, Intent::Read);
        } else if CHANGING.contains(&word) && tokens.key(at + 1) == "(" {
            self.change_by_function(at);
        }
        None
    }

    /// Counts as a change to the schema of a sequence or a table that it names, or else to the session's.
    fn change_by_function(&mut self, at: usize) {
        let name = Name::from_text(&self.tokens.string(at + 2).unwrap_or("-".into()), at, at + 1);
        let namespace = self.session.complete(&name).0.namespace();
        let written = Name { parts: vec![self.tokens.key(at).to_owned()], ..name };
        let intent =
            if written.leaf() == "drop_chunks" { Intent::Destructive } else { Intent::Mutate };
        if namespace == Namespace::default() {
            return self.keep(written, Target::Server("the database".to_owned()), intent, false);
        }
        self.keep_namespace(written, namespace, Target::Namespace, intent);
    }

    /// A call in the place of a table.
    pub(super) fn table_function(&mut self, name: &Name) {
        let open = name.next;
        // Nested calls are scanned in their turn, so only this call's own strings are read here.
        let tokens = self.tokens;
        let own = tokens.level(open + 1).flat_map(|at| {
            if tokens.key(at) == "[" { tokens.level(at + 1).collect() } else { vec![at] }
        });
        self.paths(own, Intent::Read);
        if !matches!(name.leaf(), "s3" | "gcs") {
            self.function_arguments(name.leaf(), open, Intent::Read);
        }
    }

    pub(super) fn function_arguments(&mut self, function: &str, open: usize, intent: Intent) {
        let tokens = self.tokens;
        let arguments = tokens.arguments(open);
        let argument = |index: usize| arguments.get(index).copied();
        match (function, argument(0), argument(1), argument(2)) {
            ("s3" | "gcs", Some(url), ..) => self.paths(url..url + 1, intent),
            ("set_config", Some(setting), Some(value), _)
                if tokens.get(setting).text == "search_path" =>
            {
                self.search_path(value)
            }
            ("get_ddl", Some(kind), Some(name), _) => {
                let name = Name::from_text(&self.text(name).0, name, name + 1);
                match tokens.get(kind).text {
                    "table" | "view" => {
                        self.record(name, intent);
                    }
                    kind @ ("schema" | "database") => {
                        let namespace = self.session.namespace(&name.parts, kind == "database");
                        self.keep_namespace(name, namespace, Target::Namespace, Intent::Search);
                    }
                    _ => {}
                }
            }
            ("query" | "query_to_xml", Some(sql), ..) => {
                let sql = if tokens.key(sql + 1) == "=" { sql + 3 } else { sql };
                self.run_text(sql);
            }
            ("query_table" | "table_changes" | "to_query", Some(at), ..) => {
                let text = self.text(at).0;
                if text.contains(' ') {
                    self.run_text(at);
                } else {
                    self.record(Name::from_text(&text, at, at + 1), intent);
                }
            }
            ("changetable", Some(at), ..) => {
                self.table(at + 1, intent);
            }
            ("containstable" | "freetexttable", Some(at), ..) => {
                self.table(at, intent);
            }
            ("openrowset", Some(provider), _, Some(source)) if tokens.key(provider) != "bulk" => {
                if tokens.kind(source) == Kind::Text {
                    self.run_remotely(source, None, Dialect::Generic);
                } else {
                    self.table(source, intent);
                }
            }
            ("openquery" | "external_query", _, Some(sql), _) => {
                self.run_remotely(sql, None, Dialect::Generic)
            }
            ("dblink" | "dblink_exec", Some(sql), None, _) => {
                self.run_remotely(sql, None, Dialect::Postgres)
            }
            (
                "dblink" | "dblink_exec" | "postgres_query" | "postgres_execute" | "mysql_query"
                | "mysql_execute",
                Some(server),
                Some(sql),
                _,
            ) => {
                let server = self.text(server).0;
                let database =
                    self.session.attached_database(&server).or_else(|| database_of(&server));
                let dialect =
                    if function.starts_with("mysql") { Dialect::MySql } else { Dialect::Postgres };
                self.run_remotely(sql, database, dialect);
            }
            (
                "postgres_scan" | "postgres_scan_pushdown" | "mysql_scan",
                Some(server),
                Some(schema),
                Some(table),
            ) => {
                let database =
                    database_of(&self.text(server).0).filter(|_| function != "mysql_scan");
                self.remote_table(&[schema, table], database, intent);
            }
            (
                "remote" | "remotesecure" | "cluster" | "clusterallreplicas" | "mysql"
                | "postgresql",
                _,
                Some(first),
                second,
            ) => {
                let is_whole = tokens.key(first + 1) == "." || tokens.get(first).text.contains('.');
                let parts: Vec<usize> =
                    std::iter::once(first).chain(second.filter(|_| !is_whole)).collect();
                self.remote_table(&parts, None, intent);
            }
            _ => {}
        }
    }

    /// A table on another server, whose parts are given as arguments.
    fn remote_table(&mut self, arguments: &[usize], database: Option<String>, intent: Intent) {
        let Some(&at) = arguments.first() else { return };
        let mut parts = Vec::new();
        for &argument in arguments {
            let name = self.tokens.name(argument);
            parts.extend(
                name.unwrap_or_else(|| Name::from_text(&self.text(argument).0, at, at)).parts,
            );
        }
        let name = Name { parts, at, next: at + 1 };
        let (target, private) = Session { database, ..Session::default() }.table(&name);
        self.keep(name, target, intent, private);
    }
}
