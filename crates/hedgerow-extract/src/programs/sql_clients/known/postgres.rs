//! PostgreSQL's clients, and the general ones that imitate them.

use hedgerow_clients::profiles;
use hedgerow_sql::Dialect;

use crate::programs::sql_clients::table::{CLIENT, Client, Role, Style};

pub(super) const CLIENTS: &[Client] = &[
    Client {
        names: "psql pgcli",
        locator: Some(&profiles::LIBPQ),
        dialect: Dialect::Postgres,
        style: Style::Psql,
        options: &[
            ("-c --command", Role::Sql),
            ("-f --file", Role::File),
            ("-d --dbname", Role::Database),
            ("-v --set --variable", Role::Variable),
            ("-o --output -L --log-file", Role::Output),
            ("-h --host -D --dsn", Role::Server),
        ],
        valued: "-p --port -U -u --username --user -F --field-separator -R --record-separator -P \
            --pset -T --table-attr",
        harmless: "--help -? --version -V",
        lists: "-l --list",
        operands: &[Role::Database, Role::Other],
        environment: &[("PGDATABASE", Role::Database), ("PGOPTIONS", Role::Settings)],
        ..CLIENT
    },
    Client {
        names: "sql2csv",
        options: &[("--query", Role::Sql), ("--db", Role::Database)],
        valued: "-e --encoding",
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
