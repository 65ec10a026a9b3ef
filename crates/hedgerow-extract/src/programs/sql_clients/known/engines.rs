//! The clients of SQL Server, Oracle, the query engines and the cloud CLIs.

use hedgerow_clients::profiles;
use hedgerow_sql::Dialect;

use crate::programs::grammar::{AWS, Grammar};
use crate::programs::sql_clients::table::{CLIENT, Client, Role, Style};

const CLICKHOUSE: Client = Client {
    dialect: Dialect::ClickHouse,
    secret_options: "--password",
    options: &[
        ("-q --query", Role::Sql),
        ("--queries-file", Role::File),
        ("-d --database", Role::Schema),
        ("-h --host --connection", Role::Server),
    ],
    valued: "-u --user --port -f --format -C --config-file --input-format -S --structure",
    operands: &[Role::Evident],
    ..CLIENT
};

const HIVE: Client = Client { dialect: Dialect::Hive, style: Style::Hive, ..CLIENT };

const DATABRICKS: Client = Client {
    names: "databricks",
    locator: Some(&profiles::DATABRICKS_CLI),
    dialect: Dialect::Databricks,
    options: &[
        ("-e -q --execute --query --sql --statement", Role::Sql),
        ("-f --file", Role::File),
        ("--json", Role::Request),
        ("--catalog", Role::Database),
        ("--schema", Role::Schema),
    ],
    valued: "-p --profile -o --output -w --warehouse --warehouse-id -t --target",
    interactive: false,
    harmless: "--help -h",
    operands: &[Role::Evident],
    ..CLIENT
};

#[rustfmt::skip]
pub(super) const CLIENTS: &[Client] = &[
    Client {
        names: "sqlcmd mssql-cli osql", locator: Some(&profiles::SQLCMD),
        dialect: Dialect::Tsql,
        style: Style::SqlCmd,
        options: &[
            ("-Q --query", Role::Sql),
            ("-q --initial-query", Role::FirstSql),
            ("-i --input-file --input_file", Role::Files),
            ("-d --database --database-name", Role::Database),
            ("-v --variables", Role::Variable),
            ("-o --output-file --output_file", Role::Output),
            ("-S --server", Role::Server),
        ],
        valued: "-U -P -H -s -h -w -t -l -m -V -y -Y -a -c -f -K --username --password",
        harmless: "--help -? --version -L",
        operands: &[Role::Evident],
        environment: &[("SQLCMDDBNAME", Role::Database), ("MSSQL_CLI_DATABASE", Role::Database)],
        ..CLIENT
    },
    Client {
        names: "invoke-sqlcmd invoke-dbaquery", locator: Some(&profiles::SQLCMD),
        dialect: Dialect::Tsql,
        style: Style::SqlCmd,
        options: &[
            ("-query", Role::Sql),
            ("-inputfile -file", Role::File),
            ("-database -connectionstring", Role::Database),
            ("-variable", Role::Variable),
            ("-serverinstance -sqlinstance", Role::Server),
        ],
        valued: "-username -password -credential -accesstoken -querytimeout -outputas -encrypt \
            -erroraction",
        grammar: Grammar { whole_words: true, ..CLIENT.grammar },
        harmless: "-?",
        operands: &[Role::Evident],
        ..CLIENT
    },
    Client {
        names: "sqlplus sqlcl",
        dialect: Dialect::Oracle,
        style: Style::SqlPlus,
        valued: "-m -markup",
        grammar: Grammar { whole_words: true, ..CLIENT.grammar },
        harmless: "-h -help -v -version",
        operands: &[Role::Evident],
        ..CLIENT
    },
    Client { names: "clickhouse-client", locator: Some(&profiles::CLICKHOUSE), ..CLICKHOUSE },
    Client { names: "clickhouse", verbs: "client", locator: Some(&profiles::CLICKHOUSE), ..CLICKHOUSE },
    Client { names: "clickhouse-local", local: true, ..CLICKHOUSE },
    Client { names: "clickhouse", verbs: "local", local: true, ..CLICKHOUSE },
    Client {
        names: "trino trino-cli presto presto-cli", locator: Some(&profiles::TRINO),
        dialect: Dialect::Trino,
        options: &[
            ("-e --execute", Role::Sql),
            ("-f --file", Role::File),
            ("--catalog", Role::Database),
            ("--schema", Role::Schema),
            ("--server", Role::Server),
        ],
        valued: "--user --output-format --session --source --access-token --extra-credential",
        operands: &[Role::Evident],
        ..CLIENT
    },
    Client {
        names: "spark-sql hive",
        options: &[
            ("-e", Role::Sql),
            ("-f", Role::File),
            ("-i", Role::FirstFile),
            ("--database", Role::Schema),
            ("-d --define --hivevar -hivevar --hiveconf -hiveconf", Role::Variable),
            ("--master", Role::Server),
            ("-c --conf", Role::Settings),
        ],
        valued: "--name --jars --packages --queue",
        dialect: Dialect::Spark,
        harmless: "--help -H --version",
        ..HIVE
    },
    Client {
        names: "beeline",
        options: &[
            ("-e", Role::Sql),
            ("-f", Role::File),
            ("-i", Role::FirstFile),
            ("-u", Role::Schema),
            ("--hivevar --hiveconf", Role::Variable),
        ],
        valued: "-n -p -d -w",
        ..HIVE
    },
    Client {
        names: "impala-shell",
        options: &[
            ("-q --query", Role::Sql),
            ("-f --query_file", Role::File),
            ("-d --database", Role::Schema),
            ("--var", Role::Variable),
            ("-i --impalad", Role::Server),
            ("-o --output_file", Role::Output),
        ],
        ..HIVE
    },
    Client {
        names: "dbsqlcli", locator: Some(&profiles::DATABRICKS),
        dialect: Dialect::Databricks,
        options: &[
            ("-e --execute", Role::SqlOrFile),
            ("--hostname --http-path", Role::Server),
        ],
        valued: "--access-token --table-format --clirc",
        operands: &[Role::Schema],
        ..CLIENT
    },
    Client { verbs: "sql", ..DATABRICKS },
    Client { verbs: "api post */sql/statements*", ..DATABRICKS },
    Client { verbs: "statement-execution execute-statement", ..DATABRICKS },
    Client {
        names: "aws", locator: Some(&profiles::AWS),
        verbs: "athena start-query-execution",
        dialect: Dialect::Trino,
        options: &[
            ("--query-string", Role::SqlOrFile),
            ("--query-execution-context --cli-input-json", Role::Request),
        ],
        grammar: AWS,
        interactive: false,
        ..CLIENT
    },
    Client {
        names: "aws", locator: Some(&profiles::AWS),
        verbs: "redshift-data|rds-data execute-statement|batch-execute-statement",
        dialect: Dialect::Redshift,
        options: &[
            ("--sql --sqls", Role::SqlOrFile),
            ("--database", Role::Database),
            ("--cli-input-json", Role::Request),
        ],
        grammar: AWS,
        interactive: false,
        operands: &[Role::Evident],
        ..CLIENT
    },
    Client {
        names: "gcloud",
        verbs: "sql connect",
        style: Style::Any,
        options: &[("-d --database", Role::Database), ("-u --user --project", Role::Server)],
        ..CLIENT
    },
];
