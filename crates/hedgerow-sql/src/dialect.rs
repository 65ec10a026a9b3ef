//! The dialects, by name.

use std::fmt;
use std::str::FromStr;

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

/// Each dialect's own name, then its aliases.
const NAMES: [(Dialect, &str, &[&str]); 15] = [
    (Dialect::Generic, "generic", &["ansi", "sql"]),
    (Dialect::Snowflake, "snowflake", &[]),
    (Dialect::BigQuery, "bigquery", &["bq", "googlesql"]),
    (Dialect::Postgres, "postgres", &["postgresql", "pg", "psql"]),
    (Dialect::Redshift, "redshift", &[]),
    (Dialect::Databricks, "databricks", &[]),
    (Dialect::Spark, "spark", &["sparksql"]),
    (Dialect::Hive, "hive", &["hiveql"]),
    (Dialect::Tsql, "tsql", &["t-sql", "mssql", "sqlserver", "synapse", "fabric"]),
    (Dialect::DuckDb, "duckdb", &["motherduck"]),
    (Dialect::MySql, "mysql", &["mariadb"]),
    (Dialect::Trino, "trino", &["presto", "athena"]),
    (Dialect::ClickHouse, "clickhouse", &[]),
    (Dialect::Sqlite, "sqlite", &["sqlite3"]),
    (Dialect::Oracle, "oracle", &["plsql"]),
];

impl Dialect {
    /// Tables sit directly in a database, with no schema between.
    pub fn is_two_level(self) -> bool {
        matches!(self, Self::MySql | Self::ClickHouse)
    }
}

/// A name that no dialect goes by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownDialect(String);

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let wanted = text.trim().to_lowercase();
        NAMES
            .iter()
            .find(|(_, name, aliases)| *name == wanted || aliases.contains(&wanted.as_str()))
            .map(|(dialect, ..)| *dialect)
            .ok_or_else(|| UnknownDialect(text.to_owned()))
    }
}

impl fmt::Display for UnknownDialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let choices = NAMES.map(|(_, name, _)| name).join(", ");
        write!(f, "unknown SQL dialect {:?}; choose one of {choices}", self.0)
    }
}

impl std::error::Error for UnknownDialect {}
