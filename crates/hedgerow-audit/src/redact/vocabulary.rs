//! Words that are harmless wherever a command has them. A word that is missing here is masked,
//! which only makes a call a little harder to recognise.

/// A keyword of the shell, or a program whose first argument is another.
#[rustfmt::skip]
pub(super) fn precedes_program(word: &str) -> bool {
    matches!(word,
        "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "!" | "{" | "}" | "time"
        | "sudo" | "env" | "export" | "local" | "exec" | "nohup" | "xargs")
}

/// Needed only for a program that another one runs, or whose name has a digit or a capital.
#[rustfmt::skip]
pub(super) fn is_program(word: &str) -> bool {
    matches!(word,
        "psql" | "pgcli" | "pg_dump" | "pg_restore" | "mysql" | "mysqldump" | "mariadb" | "snowsql"
        | "snow" | "bq" | "sqlcmd" | "sqlplus" | "sqlite3" | "duckdb" | "clickhouse-client"
        | "trino" | "beeline" | "spark-sql" | "databricks" | "dbt" | "datahub" | "aws" | "gcloud"
        | "gsutil" | "s3cmd" | "s5cmd" | "python" | "python3" | "node" | "bash" | "sh" | "pwsh"
        | "hedgerow" | "Invoke-Sqlcmd")
}

/// Kept only where it cannot be a flag's value.
#[rustfmt::skip]
pub(super) fn is_subcommand(word: &str) -> bool {
    matches!(word,
        "run" | "build" | "seed" | "snapshot" | "show" | "compile" | "clone" | "retry" | "source"
        | "run-operation" | "query" | "sql" | "exec" | "execute" | "compose" | "client" | "cp"
        | "mv" | "rm" | "ls" | "cat" | "head" | "sync" | "copy" | "move" | "get" | "put" | "list"
        | "load" | "extract" | "export" | "import" | "create" | "update" | "delete" | "drop"
        | "remove" | "describe" | "truncate" | "search" | "ingest" | "lineage" | "s3" | "s3api"
        | "athena" | "storage" | "blob" | "object" | "tables" | "fs" | "api" | "commit" | "apply"
        | "init" | "install" | "uninstall" | "approve" | "catalog" | "audit" | "prune" | "mend"
        | "in" | "-" | "." | "..")
}

/// Kept where code that runs a query calls it.
#[rustfmt::skip]
pub(super) fn is_method(word: &str) -> bool {
    matches!(word, "connect" | "create_engine" | "cursor" | "execute" | "executemany" | "query"
        | "sql" | "text" | "table" | "read_sql" | "read_sql_query" | "read_sql_table" | "to_sql"
        | "read_csv" | "to_csv" | "read_parquet" | "to_parquet" | "read_gbq" | "to_gbq" | "print"
        | "saveAsTable" | "delete_table" | "fetchall" | "run" | "system")
}

/// Has one dash and more than one letter, of which only the first would otherwise be kept.
#[rustfmt::skip]
pub(super) fn is_flag(word: &str) -> bool {
    matches!(word,
        "-rf" | "-it" | "-lc" | "-At" | "-tA" | "-Atc" | "-tAc" | "-tc" | "-Query" | "-Command"
        | "-Database" | "-ServerInstance" | "-InputFile" | "-name" | "-exec")
}

/// A flag whose value says where a call goes, or what it builds.
#[rustfmt::skip]
pub(super) fn takes_name(flag: &str) -> bool {
    matches!(flag,
        "-h" | "--host" | "--hostname" | "-S" | "--server" | "-ServerInstance" | "--dbname"
        | "--database" | "-Database" | "--schema" | "--catalog" | "--project" | "--project_id"
        | "--warehouse" | "--connection" | "--profile" | "--target" | "--select" | "--exclude")
}

/// A flag after which a client expects a database or a schema.
pub(super) fn takes_namespace(flag: &str) -> bool {
    takes_name(flag) || matches!(flag, "-d" | "-D" | "-s" | "-n" | "-B" | "--db" | "--databases")
}

/// A word such as `dbname` or `PGDATABASE`, in lower case, to which a database's name is joined.
pub(super) fn is_namespace_key(word: &str) -> bool {
    const ENDINGS: [&str; 9] =
        ["db", "dbname", "database", "schema", "catalog", "project", "_id", "search_path", "md"];
    takes_namespace(word) || ENDINGS.iter().any(|ending| word.ends_with(ending))
}

#[rustfmt::skip]
pub(super) fn is_extension(word: &str) -> bool {
    matches!(word,
        "sql" | "py" | "sh" | "ps1" | "ipynb" | "js" | "ts" | "yml" | "yaml" | "json" | "jsonl"
        | "toml" | "csv" | "tsv" | "parquet" | "xlsx" | "txt" | "log" | "md" | "dump" | "gz" | "zip")
}

/// It may name its driver too, as in `jdbc:mysql` or `postgresql+psycopg`.
#[rustfmt::skip]
pub(super) fn is_scheme(text: &str) -> bool {
    text.split([':', '+']).all(|word| matches!(word,
        "http" | "https" | "ssh" | "s3" | "s3a" | "gs" | "abfs" | "abfss" | "wasbs" | "az" | "jdbc"
        | "postgres" | "postgresql" | "redshift" | "mysql" | "mariadb" | "sqlserver" | "mssql"
        | "oracle" | "snowflake" | "bigquery" | "databricks" | "clickhouse" | "trino" | "hive2"
        | "mongodb" | "srv" | "psycopg" | "psycopg2" | "pymysql" | "pyodbc"))
}
