//! The tables that SQL reads, changes and destroys.

use std::ops::Range;

use hedgerow_model::{Confidence, Intent, Target};

/// Stands in SQL text for a value that only running the call would reveal, such as `$(date)`.
pub const HOLE: &str = "__unknown__";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Not stated: any dialect's syntax may appear.
    #[default]
    Generic,
    Snowflake,
    BigQuery,
    Postgres,
    Redshift,
    Databricks,
    Spark,
    Hive,
    Tsql,
    DuckDb,
    MySql,
    Trino,
    ClickHouse,
    Sqlite,
    Oracle,
}

/// What a connection remembers from one statement to the next.
#[derive(Clone, Debug, Default)]
pub struct Session {
    pub dialect: Dialect,
    /// The default database, catalog or project, lower-cased. `USE` changes it.
    pub database: Option<String>,
    /// The default schema or dataset, lower-cased.
    pub schema: Option<String>,
    /// Tables are in a local SQLite or DuckDB database, unless they are in an attached one.
    pub local: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Analysis {
    pub references: Vec<Reference>,
    pub unreadable: Vec<Gap>,
}

#[derive(Clone, Debug)]
pub struct Reference {
    /// Completed from the session.
    pub target: Target,
    /// Lower-cased, unquoted and dot-joined, qualified as in the SQL.
    pub written: String,
    pub intent: Intent,
    pub confidence: Confidence,
    /// A temporary table, a local one, or a system view of no named database: nobody's asset.
    pub private: bool,
    /// The byte offset of the name.
    pub offset: usize,
    /// The bytes of the statement that holds it.
    pub statement: Range<usize>,
}

/// SQL whose tables cannot all be told.
#[derive(Clone, Debug)]
pub struct Gap {
    /// A clause that quotes no query text.
    pub cause: String,
    pub statement: Range<usize>,
}

impl Session {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, ..Self::default() }
    }

    /// Reads a script, and applies its `USE` statements and the like to this session.
    pub fn analyze(&mut self, sql: &str) -> Analysis {
        let gap = Gap { cause: "not written yet".into(), statement: 0..sql.len() };
        Analysis { references: Vec::new(), unreadable: vec![gap] }
    }
}
