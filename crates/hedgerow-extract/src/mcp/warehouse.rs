//! Any tool that is given SQL to run.

use hedgerow_sql::{Dialect, Session, looks_like_sql};

use super::McpCall;
use crate::sql;
use crate::text::{Text, listed};
use crate::walker::Walker;

/// These keys hold SQL whatever it looks like.
const SQL_KEYS: &str = "sql sql_query sql_statement sql_text sql_script ddl";
/// These may as well hold a search or GraphQL.
const QUERY_KEYS: &str =
    "query queries statement statements query_text query_string stmt command script q";

/// By a word in the name of the server or the tool.
const DIALECTS: &[(&str, Dialect)] = &[
    ("snowflake", Dialect::Snowflake),
    ("bigquery", Dialect::BigQuery),
    ("postgres", Dialect::Postgres),
    ("redshift", Dialect::Redshift),
    ("databricks", Dialect::Databricks),
    ("mssql", Dialect::Tsql),
    ("duckdb", Dialect::DuckDb),
    ("mysql", Dialect::MySql),
    ("trino", Dialect::Trino),
    ("clickhouse", Dialect::ClickHouse),
    ("sqlite", Dialect::Sqlite),
];

pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    let strings = call.strings();
    let setting = |keys| {
        strings
            .iter()
            .find(|(key, value)| listed(keys, key) && !value.is_empty())
            .map(|(_, value)| value.to_lowercase())
    };
    let named =
        DIALECTS.iter().find(|(word, _)| call.server.contains(word) || call.tool.contains(word));
    let mut session = Session::new(named.map_or(Dialect::Generic, |(_, dialect)| *dialect));
    session.local = session.dialect == Dialect::Sqlite;
    session.database = setting("database database_name db catalog");
    if session.dialect == Dialect::BigQuery {
        session.database = setting("project project_id");
    }
    session.schema = setting("schema schema_name dataset dataset_id");
    // A search of the web or of documents runs nothing, though it may quote a query.
    let searches = call.says("search grep docs documentation") && !call.says("sql");
    let mut found = false;
    for (key, value) in &strings {
        if listed(SQL_KEYS, key)
            || (listed(QUERY_KEYS, key)
                && !searches
                && (call.says("sql") && key != "command" || looks_like_sql(value)))
        {
            sql::judge(
                walker,
                &mut session,
                &sql::without_jinja(&Text::source(None, value), &Default::default()),
            );
            found = true;
        }
    }
    found
}
