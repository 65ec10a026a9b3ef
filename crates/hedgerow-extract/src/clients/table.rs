//! The SQL clients. Supporting another is a row here and a test.

use hedgerow_sql::Dialect;

use super::grammar::Grammar;
use super::script::Style;

/// What an option, an operand or an environment variable gives a client.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Sql,
    /// A file of SQL, or `-` for the input.
    File,
    /// Several of those, with commas between.
    Files,
    /// SQL, or a file of it named as `x.sql` or `file://x`.
    SqlOrFile,
    /// An operand that shows what it is: SQL, `@file`, a URL or `name=value`.
    Evident,
    /// JSON or `Key=value` pairs that hold SQL or its defaults.
    Request,
    /// SQL that runs first, after which the client still reads its input.
    FirstSql,
    FirstFile,
    /// A name, a URL, or `key=value` pairs.
    Database,
    /// As above, for a system whose databases hold tables directly.
    Schema,
    /// What AWS calls a database, which in Athena is a schema.
    Container,
    /// `project:dataset`, or a dataset alone.
    Dataset,
    /// The file of an embedded database.
    LocalFile,
    /// Server settings, which may hold `search_path=…`.
    Settings,
    /// `name=value`, for use in the SQL.
    Variable,
    /// A file that it writes its results to.
    Output,
    /// A table that it writes its results to.
    Destination,
    /// A host, an account or a saved connection.
    Server,
    /// Any other value.
    Other,
}

pub(super) struct Client {
    pub(super) names: &'static str,
    /// The first operands, for a program that has other commands too.
    pub(super) verbs: &'static str,
    pub(super) dialect: Dialect,
    pub(super) style: Style,
    /// Its tables are in a file on this machine.
    pub(super) local: bool,
    /// Each option that takes a value.
    pub(super) options: &'static [(&'static str, Role)],
    /// Options that take the next word for a secret, and ask for one if an option follows.
    pub(super) secret_options: &'static str,
    pub(super) grammar: Grammar<'static>,
    /// Given no SQL, it reads its input.
    pub(super) interactive: bool,
    /// With one of these it only checks its SQL.
    pub(super) dry_run: &'static str,
    /// With one of these it runs no SQL.
    pub(super) harmless: &'static str,
    /// The last role also serves any further operands.
    pub(super) operands: &'static [Role],
    pub(super) environment: &'static [(&'static str, Role)],
}

pub(super) const CLIENT: Client = Client {
    names: "",
    verbs: "",
    dialect: Dialect::Generic,
    style: Style::Plain,
    local: false,
    options: &[],
    secret_options: "",
    grammar: Grammar::valued(""),
    interactive: true,
    dry_run: "",
    harmless: "--help --version",
    operands: &[Role::Other],
    environment: &[],
};

const EMBEDDED: Client = Client {
    style: Style::Dot,
    local: true,
    options: &[
        ("-c -s", Role::Sql),
        ("-f", Role::File),
        ("-cmd", Role::FirstSql),
        ("-init", Role::FirstFile),
        ("-separator -newline -nullvalue -vfs -mmap -storage-version", Role::Other),
    ],
    grammar: Grammar { whole_words: true, ..CLIENT.grammar },
    harmless: "-help -h -version",
    operands: &[Role::LocalFile, Role::Sql],
    ..CLIENT
};

const MYSQL: Client = Client {
    names: "mysql mariadb mycli",
    dialect: Dialect::MySql,
    style: Style::MySql,
    options: &[
        ("-e --execute", Role::Sql),
        ("--init-command", Role::FirstSql),
        ("-D --database", Role::Schema),
        ("--tee", Role::Output),
        ("-h --host -S --socket --login-path", Role::Server),
        ("-u --user -P --port --protocol --defaults-file --defaults-extra-file", Role::Other),
        ("--default-character-set --ssl-mode --ssl-ca --connect-timeout", Role::Other),
    ],
    grammar: Grammar { joined: "-p", ..CLIENT.grammar },
    harmless: "--help -? -I --version -V",
    operands: &[Role::Schema, Role::Other],
    ..CLIENT
};

pub(super) const CLIENTS: &[Client] = &[
    Client {
        names: "psql pgcli",
        dialect: Dialect::Postgres,
        style: Style::Psql,
        options: &[
            ("-c --command", Role::Sql),
            ("-f --file", Role::File),
            ("-d --dbname", Role::Database),
            ("-v --set --variable", Role::Variable),
            ("-o --output -L --log-file", Role::Output),
            ("-h --host -D --dsn", Role::Server),
            (
                "-p --port -U -u --username --user -F --field-separator -R --record-separator",
                Role::Other,
            ),
            ("-P --pset -T --table-attr", Role::Other),
        ],
        harmless: "--help -? --version -V -l --list",
        operands: &[Role::Database, Role::Other],
        environment: &[("PGDATABASE", Role::Database), ("PGOPTIONS", Role::Settings)],
        ..CLIENT
    },
    Client {
        names: "snowsql",
        dialect: Dialect::Snowflake,
        style: Style::Snowflake,
        options: &[
            ("-q --query", Role::Sql),
            ("-f --filename", Role::File),
            ("-d --dbname", Role::Database),
            ("-s --schemaname", Role::Schema),
            ("-D --variable", Role::Variable),
            ("-a --accountname -c --connection -h --host", Role::Server),
            (
                "-u --username -r --rolename -w --warehouse -p --port -o --option --config",
                Role::Other,
            ),
            (
                "-m --mfa-passcode --authenticator --private-key-path --token --region --query_tag",
                Role::Other,
            ),
        ],
        harmless: "--help -? --version -v --versions",
        environment: &[("SNOWSQL_DATABASE", Role::Database), ("SNOWSQL_SCHEMA", Role::Schema)],
        ..CLIENT
    },
    Client {
        names: "snow",
        verbs: "sql",
        dialect: Dialect::Snowflake,
        style: Style::Snowflake,
        options: &[
            ("-q --query", Role::Sql),
            ("-f --filename", Role::File),
            ("--database --dbname", Role::Database),
            ("--schema --schemaname", Role::Schema),
            ("-D --variable", Role::Variable),
            ("-c --connection --environment --account --accountname --host", Role::Server),
            (
                "--user --username --password --role --rolename --warehouse --port --format",
                Role::Other,
            ),
            ("--config-file --authenticator --private-key-file -p --project --env", Role::Other),
        ],
        harmless: "--help -h --version",
        environment: &[("SNOWFLAKE_DATABASE", Role::Database), ("SNOWFLAKE_SCHEMA", Role::Schema)],
        ..CLIENT
    },
    Client {
        names: "bq",
        verbs: "query",
        dry_run: "-dry_run",
        dialect: Dialect::BigQuery,
        options: &[
            ("-project_id", Role::Database),
            ("-dataset_id", Role::Dataset),
            ("-destination_table", Role::Destination),
            ("-flagfile", Role::File),
            ("-destination_schema -job_property -api -time_partitioning_expiration", Role::Other),
            (
                "-format -location -n -max_rows -parameter -label -job_id -maximum_bytes_billed",
                Role::Other,
            ),
            (
                "-display_name -schedule -time_partitioning_field -time_partitioning_type -clustering_fields",
                Role::Other,
            ),
        ],
        grammar: Grammar { whole_words: true, ..CLIENT.grammar },
        harmless: "-help -version",
        operands: &[Role::Sql],
        environment: &[("CLOUDSDK_CORE_PROJECT", Role::Database)],
        ..CLIENT
    },
    Client { names: "duckdb", dialect: Dialect::DuckDb, ..EMBEDDED },
    Client { names: "sqlite3 sqlite", dialect: Dialect::Sqlite, ..EMBEDDED },
    MYSQL,
    Client {
        names: "mysqlsh",
        options: &[
            ("-e --execute", Role::Sql),
            ("-f --file", Role::File),
            ("-D --database --schema --uri", Role::Schema),
            ("-h --host -S --socket", Role::Server),
            ("-u --user -P --port --result-format", Role::Other),
        ],
        ..MYSQL
    },
    Client {
        names: "sql2csv",
        options: &[
            ("--query", Role::Sql),
            ("--db", Role::Database),
            ("-e --encoding", Role::Other),
        ],
        harmless: "--help -h --version -V",
        operands: &[Role::File],
        ..CLIENT
    },
    Client {
        names: "usql",
        style: Style::Psql,
        options: &[
            ("-c --command", Role::Sql),
            ("-f --file", Role::File),
            ("-v --set --variable", Role::Variable),
            ("-o --out", Role::Output),
        ],
        operands: &[Role::Database],
        ..CLIENT
    },
];
