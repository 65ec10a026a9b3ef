//! From a name as written to what it means in a session.

use std::collections::{HashMap, HashSet};

use hedgerow_model::{Namespace, ServerKind, TableName, Target};

use crate::name::Name;
use crate::{Dialect, HOLE, Session};

/// What earlier statements left behind.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub(crate) temporary: HashSet<TableName>,
    pub(crate) variables: HashMap<String, String>,
    pub(crate) attached: HashMap<String, Attached>,
    /// The latest `INSERT` of plain values that the parser confirmed, without its rows.
    pub(crate) confirmed_insert: String,
}

/// What an alias from `ATTACH` stands for.
#[derive(Clone, Debug)]
pub(crate) enum Attached {
    File,
    /// A database on a server, with its real name if that is known.
    Server {
        database: Option<String>,
        two_level: bool,
        kind: Option<ServerKind>,
        source: String,
    },
    /// MotherDuck as a whole, after which any database may be a remote one.
    Account,
}

fn is_system_schema(schema: &str) -> bool {
    matches!(
        schema,
        "information_schema"
            | "pg_catalog"
            | "pg_temp"
            | "sys"
            | "account_usage"
            | "organization_usage"
            | "performance_schema"
    )
}

/// System views that need no schema.
fn is_system_table(name: &str, dialect: Dialect) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    name == "dual"
        || starts(&["#", "pg_", "sqlite_", "duckdb_", "stl_", "stv_", "svl_", "svv_", "v$", "gv$"])
        || match dialect {
            Dialect::Redshift => starts(&["sys_"]),
            Dialect::Oracle => starts(&["dba_", "all_tab", "user_tab", "all_obj", "user_obj"]),
            Dialect::Tsql => matches!(name, "inserted" | "deleted" | "sysobjects" | "syscolumns"),
            _ => false,
        }
}

impl Session {
    /// The name with the defaults that apply, and whether it is in a local database.
    pub(crate) fn complete(&self, name: &Name) -> (TableName, bool) {
        let mut table = TableName {
            parts: name.parts.clone(),
            database: self.database.clone(),
            schema: self.schema.clone(),
        };
        if self.dialect.is_two_level() {
            table.schema = table.database.take().or(table.schema);
        }
        match name.parts.as_slice() {
            [.., database, schema, leaf] if schema.is_empty() => {
                let database = Some(database.clone());
                table = TableName { parts: vec![leaf.clone()], database, schema: None };
            }
            // The first of four parts is a linked server, or the domain of a BigQuery project.
            [_, .., database, schema, leaf] if !is_system_schema(schema) => {
                table.parts = vec![database.clone(), schema.clone(), leaf.clone()];
            }
            _ => {}
        }
        // A partition, a snapshot or a metadata table belongs to its table.
        if let Some(leaf) = table.parts.last_mut()
            && let Some(cut) = leaf.find(['$', '@']).filter(|cut| *cut > 0)
            && (matches!(self.dialect, Dialect::BigQuery | Dialect::Trino)
                || leaf.get(cut + 1..).is_some_and(|s| s.starts_with(char::is_numeric)))
        {
            leaf.truncate(cut);
        }
        let local = self.follow_attachment(&mut table);
        (table, local)
    }

    /// Replaces an attached database's alias by its real name. True for a local table.
    fn follow_attachment(&self, table: &mut TableName) -> bool {
        let attached = &self.memory.attached;
        if attached.is_empty() {
            return self.local;
        }
        let written = table.parts.first().filter(|_| table.parts.len() > 1);
        let written = written.and_then(|alias| attached.get(alias));
        let default = table.database.as_ref().filter(|_| table.parts.len() < 3);
        match written.or_else(|| attached.get(default?)) {
            Some(Attached::File) => true,
            Some(Attached::Server { database, two_level, .. }) => {
                if written.is_some() {
                    table.parts.remove(0);
                    table.schema = None;
                }
                if *two_level {
                    (table.database, table.schema) = (None, database.clone());
                } else {
                    table.database.clone_from(database);
                }
                false
            }
            _ => self.local && (table.parts.len() == 1 || !attached.contains_key("")),
        }
    }

    /// Each attached server that a name may be on, with the text that attached it, which may hold a password.
    pub fn attached_servers(&self, written: &str) -> Vec<(ServerKind, &str)> {
        let named = written.split_once('.').and_then(|(alias, _)| self.memory.attached.get(alias));
        let all = self.memory.attached.values().filter(|_| named.is_none() && self.local);
        named
            .into_iter()
            .chain(all)
            .filter_map(|it| match it {
                Attached::Server { kind, source, .. } => Some(((*kind)?, source.as_str())),
                _ => None,
            })
            .collect()
    }

    pub(crate) fn attached_database(&self, alias: &str) -> Option<String> {
        match self.memory.attached.get(alias)? {
            Attached::Server { database, .. } => database.clone(),
            _ => None,
        }
    }

    /// What a table's name refers to, and whether that is nobody's asset.
    pub(crate) fn table(&self, name: &Name) -> (Target, bool) {
        let (mut table, local) = self.complete(name);
        let mut qualifiers = name.parts.iter().rev().skip(1);
        let private = local
            || self.memory.temporary.contains(&table)
            || name.bare().is_some_and(|bare| is_system_table(bare, self.dialect))
            || qualifiers.any(|part| is_system_schema(part))
            || name.bare().and(self.schema.as_deref()).is_some_and(is_system_schema)
            || (name.parts.len() > 1 && name.parts.first().is_some_and(|p| self.is_system(p)));
        let namespace = table.namespace();
        let target = if has_hole(&namespace) {
            Target::Unknown
        } else if table.leaf().contains(HOLE) {
            let pattern = table.leaf().replace(HOLE, "*");
            // Unknown text may hold dots, and so may supply a schema and a database of its own.
            let unanchored = name.parts.len() == 1
                && (pattern.starts_with('*') || namespace == Namespace::default());
            if unanchored {
                Target::Unknown
            } else if pattern.contains(|c| c != '*') {
                table.parts.pop();
                table.parts.push(pattern);
                Target::Table(table)
            } else {
                Target::Namespace(namespace)
            }
        } else {
            Target::Table(table)
        };
        (target, private)
    }

    /// A database or schema that this dialect keeps for itself.
    fn is_system(&self, first: &str) -> bool {
        use Dialect::*;
        matches!(
            (self.dialect, first),
            (Tsql | Generic, "tempdb")
                | (MySql, "mysql")
                | (ClickHouse | Databricks | Trino, "system")
                | (BigQuery, "_session")
                | (Spark | Databricks, "global_temp")
        )
    }

    /// The database or dataset whose names `x.information_schema.y` lists.
    pub(crate) fn listed_by(&self, name: &Name) -> Option<Namespace> {
        let at =
            name.parts.iter().position(|part| part == "information_schema" || part == "sys")?;
        let owner = name.parts.get(..at).filter(|_| at + 1 < name.parts.len())?;
        let last = owner.last()?;
        if last.starts_with("region-") || last == "snowflake" || self.is_system(last) {
            return None;
        }
        let is_database = owner.len() == 1 && self.dialect != Dialect::BigQuery;
        Some(self.namespace(owner, is_database))
    }

    /// A database, or else a schema, by its name as written.
    pub(crate) fn namespace(&self, parts: &[String], is_database: bool) -> Namespace {
        use Dialect::*;
        let last = parts.last().cloned();
        match parts {
            [.., database, _] => Namespace { database: Some(database.clone()), schema: last },
            _ if self.dialect.is_two_level() => Namespace { database: None, schema: last },
            _ if is_database => Namespace { database: last, schema: None },
            _ if self.dialect == Sqlite => Namespace::default(),
            _ => Namespace { database: self.database.clone(), schema: last },
        }
    }

    /// Whether `DATABASE` means the top level, and not a schema.
    pub(crate) fn has_databases(&self) -> bool {
        !matches!(self.dialect, Dialect::Spark | Dialect::Databricks | Dialect::Hive)
    }
}

pub(crate) fn has_hole(namespace: &Namespace) -> bool {
    namespace.database.iter().chain(&namespace.schema).any(|part| part.contains(HOLE))
}
