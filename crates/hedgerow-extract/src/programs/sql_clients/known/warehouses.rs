//! The clients of Snowflake and BigQuery.

use hedgerow_clients::profiles;
use hedgerow_sql::Dialect;

use crate::programs::grammar::Grammar;
use crate::programs::sql_clients::table::{CLIENT, Client, Role, Style};

pub(super) const CLIENTS: &[Client] = &[
    Client {
        names: "snowsql",
        locator: Some(&profiles::SNOWSQL),
        dialect: Dialect::Snowflake,
        style: Style::Snowflake,
        options: &[
            ("-q --query", Role::Sql),
            ("-f --filename", Role::File),
            ("-d --dbname", Role::Database),
            ("-s --schemaname", Role::Schema),
            ("-D --variable", Role::Variable),
            ("-a --accountname -c --connection -h --host", Role::Server),
        ],
        valued: "-u --username -r --rolename -w --warehouse -p --port -o --option --config -m \
            --mfa-passcode --authenticator --private-key-path --token --region --query_tag",
        harmless: "--help -? --version -v --versions",
        environment: &[("SNOWSQL_DATABASE", Role::Database), ("SNOWSQL_SCHEMA", Role::Schema)],
        ..CLIENT
    },
    Client {
        names: "snow",
        locator: Some(&profiles::SNOW),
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
        ],
        valued: "--user --username --password --role --rolename --warehouse --port --format \
            --config-file --authenticator --private-key-file -p --project --env",
        harmless: "--help -h --version",
        environment: &[("SNOWFLAKE_DATABASE", Role::Database), ("SNOWFLAKE_SCHEMA", Role::Schema)],
        ..CLIENT
    },
    Client {
        names: "bq",
        locator: Some(&profiles::BIGQUERY),
        verbs: "query",
        dry_run: "-dry_run",
        dialect: Dialect::BigQuery,
        options: &[
            ("-project_id", Role::Database),
            ("-dataset_id", Role::Dataset),
            ("-destination_table", Role::Destination),
            ("-flagfile", Role::File),
        ],
        valued: "-destination_schema -job_property -api -time_partitioning_expiration -format \
            -location -n -max_rows -parameter -label -job_id -maximum_bytes_billed \
            -display_name -schedule -time_partitioning_field -time_partitioning_type \
            -clustering_fields",
        grammar: Grammar { whole_words: true, ..CLIENT.grammar },
        harmless: "-help -version",
        operands: &[Role::Sql],
        environment: &[("CLOUDSDK_CORE_PROJECT", Role::Database)],
        ..CLIENT
    },
];
