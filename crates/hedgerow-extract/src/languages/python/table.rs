//! The library calls that reach a database. Arguments are given by position and by keyword.

use Effect::{Schema, Sql, SqlOrTable, Table, TemporaryView};
use hedgerow_model::Intent::{self, Destructive, Mutate, Read, Write};

use crate::base::{is_name_char, listed};

#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// Runs SQL.
    Sql,
    /// Runs SQL, or reads a table if it is given only a name.
    SqlOrTable,
    Table(Intent),
    /// A whole schema or dataset.
    Schema(Intent),
    /// Gives a name to a data frame.
    TemporaryView,
}

pub(super) struct Sink {
    pub(super) names: &'static str,
    /// If not empty, the receiver's trail has one of these words, or the name has a dot.
    pub(super) within: &'static str,
    pub(super) effect: Effect,
    /// The arguments with the SQL or the name, the schema, and the connection.
    pub(super) subject: &'static str,
    pub(super) schema: &'static str,
    pub(super) connection: &'static str,
}

const fn sink(names: &'static str, effect: Effect, subject: &'static str) -> Sink {
    Sink { names, within: "", effect, subject, schema: "schema schema_name", connection: "" }
}

/// Every row that has a call's name applies, so that a copy can read one table and write another.
#[rustfmt::skip]
pub(super) const SINKS: &[Sink] = &[
    sink("execute executemany executescript execute_string execute_async execute_stream exec_driver_sql \
          copy_expert sql raw_sql query query_and_wait query_df query_arrow query_dataframe command fetch fetchrow \
          fetchval scalar scalars get_records get_first get_pandas_df execute_statement start_query_execution sqldf",
         Sql, "sql query operation statement command sqlQuery Sql QueryString 0"),
    Sink { connection: "0", ..sink("execute_values execute_batch", Sql, "1 sql") },
    Sink { connection: "1 con connection uri", ..sink("read_sql read_sql_query read_database read_database_uri", SqlOrTable, "0 sql query") },
    sink("read_gbq", SqlOrTable, "0 query query_or_table"),
    Sink { connection: "1 con", schema: "2 schema", ..sink("read_sql_table", Table(Read), "0 table_name table") },
    Sink { connection: "con 1", schema: "schema", ..sink("to_sql", Table(Write), "name table 0") },
    Sink { connection: "1 connection", ..sink("write_database", Table(Write), "0 table_name") },
    sink("to_gbq", Table(Write), "destination_table 1 0"),
    Sink { connection: "0 conn", ..sink("write_pandas", Table(Write), "table_name 2 1") },
    Sink { within: "spark session snowpark ibis", ..sink("table", Table(Read), "0 name tableName") },
    Sink { within: "spark", ..sink("read_table", Table(Read), "0 name") },
    Sink { within: "delta", ..sink("forName", Table(Read), "1 tableOrViewName") },
    Sink { within: "sqlalchemy", connection: "autoload_with", ..sink("Table", Table(Read), "0") },
    sink("saveAsTable save_as_table insertInto writeTo toTable copy_into_table", Table(Write), "0 name tableName table_name"),
    sink("createOrReplaceTempView createTempView registerTempTable create_or_replace_temp_view", TemporaryView, "0 name"),
    Sink { within: "bigquery bq", ..sink("list_rows get_table", Table(Read), "0 table") },
    Sink { within: "bigquery bq", ..sink("extract_table copy_table", Table(Read), "0 source sources") },
    Sink { within: "bigquery bq", ..sink("copy_table load_table_from_dataframe load_table_from_uri load_table_from_file load_table_from_json", Table(Write), "1 destination") },
    Sink { within: "bigquery bq ibis", ..sink("create_table insert_rows insert_rows_json insert_rows_from_dataframe", Table(Write), "0 table") },
    Sink { within: "bigquery bq", ..sink("update_table", Table(Mutate), "0 table") },
    Sink { within: "bigquery bq ibis", ..sink("delete_table drop_table truncate_table", Table(Destructive), "0 table") },
    Sink { within: "bigquery bq", ..sink("QueryJobConfig", Table(Write), "destination") },
    Sink { within: "bigquery bq", ..sink("list_tables get_dataset", Schema(Read), "0 dataset dataset_ref") },
    Sink { within: "bigquery bq", ..sink("delete_dataset", Schema(Destructive), "0 dataset") },
    Sink { within: "clickhouse", ..sink("insert insert_df", Table(Write), "0 table") },
    Sink { within: "psycopg cur", ..sink("copy_from", Table(Write), "1 table") },
    Sink { within: "psycopg cur", ..sink("copy_to", Table(Read), "1 table") },
];

/// Methods that change the table that their receiver stands for.
pub(super) const TABLE_METHODS: &[(&str, Intent)] = &[
    ("delete drop_table truncate vacuum", Destructive),
    ("update merge restoreToVersion", Mutate),
    ("insert", Write),
];

/// Calls that show, compare or parse their arguments.
pub(super) const QUIET_CALLS: &str = "print pprint debug info warning warn error exception critical \
    log echo secho exit len repr isinstance input display markdown Markdown skip fail raises \
    param ArgumentParser add_parser add_argument_group urlparse urlsplit startswith endswith";
pub(super) const QUIET_MODULES: &str = "re logging warnings sqlglot sqlparse sqlfluff sql_metadata \
    hashlib json yaml pytest unittest mock rich streamlit textwrap difflib argparse click typer sys";

/// Whether code has a call by a name that runs SQL or names a table.
pub(crate) fn calls_sink(code: &str) -> bool {
    let is_sink = |name: &str| {
        let mut sinks = SINKS.iter().filter(|it| listed(it.names, name));
        sinks.any(|it| it.within.is_empty() || it.names == "table")
    };
    code.split('(').filter_map(|it| it.rsplit(|c| !is_name_char(c)).next()).any(is_sink)
}
