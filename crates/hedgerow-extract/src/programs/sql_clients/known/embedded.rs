//! Databases that are a file on this machine.

use hedgerow_sql::Dialect;

use crate::programs::grammar::Grammar;
use crate::programs::sql_clients::table::{CLIENT, Client, Role, Style};

const EMBEDDED: Client = Client {
    style: Style::Dot,
    local: true,
    options: &[
        ("-c -s", Role::Sql),
        ("-f", Role::File),
        ("-cmd", Role::FirstSql),
        ("-init", Role::FirstFile),
    ],
    valued: "-separator -newline -nullvalue -vfs -mmap -storage-version",
    grammar: Grammar { whole_words: true, ..CLIENT.grammar },
    harmless: "-help -h -version",
    operands: &[Role::LocalFile, Role::Sql],
    ..CLIENT
};

pub(super) const CLIENTS: &[Client] = &[
    Client { names: "duckdb", dialect: Dialect::DuckDb, ..EMBEDDED },
    Client { names: "sqlite3 sqlite", dialect: Dialect::Sqlite, ..EMBEDDED },
];
