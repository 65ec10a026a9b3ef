//! The clients of MySQL and MariaDB.

use hedgerow_clients::profiles;
use hedgerow_sql::Dialect;

use crate::programs::grammar::Grammar;
use crate::programs::sql_clients::table::{CLIENT, Client, Role, Style};

const MYSQL: Client = Client {
    names: "mysql mariadb mycli",
    locator: Some(&profiles::MYSQL),
    dialect: Dialect::MySql,
    style: Style::MySql,
    options: &[
        ("-e --execute", Role::Sql),
        ("--init-command", Role::FirstSql),
        ("-D --database", Role::Schema),
        ("--tee", Role::Output),
        ("-h --host -S --socket --login-path", Role::Server),
    ],
    valued: "-u --user -P --port --protocol --defaults-file --defaults-extra-file \
        --default-character-set --ssl-mode --ssl-ca --connect-timeout",
    grammar: Grammar { joined: "-p", ..CLIENT.grammar },
    harmless: "--help -? -I --version -V",
    operands: &[Role::Schema, Role::Other],
    ..CLIENT
};

pub(super) const CLIENTS: &[Client] = &[
    MYSQL,
    Client {
        names: "mysqlsh",
        options: &[
            ("-e --execute", Role::Sql),
            ("-f --file", Role::File),
            ("-D --database --schema --uri", Role::Schema),
            ("-h --host -S --socket", Role::Server),
        ],
        valued: "-u --user -P --port --result-format",
        ..MYSQL
    },
];
