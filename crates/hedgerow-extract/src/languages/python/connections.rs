//! Connections, and the database and schema that they start in.

use hedgerow_clients::connection_string::{known, pairs, search_path, url_parts};
use hedgerow_clients::{Field, Found, profiles};
use hedgerow_model::{HOLE, ServerKind};
use hedgerow_sql::{Dialect, Session};

use super::Python;
use super::value::{Args, Foreign, Value};
use crate::base::{Text, listed};
use crate::connections::{self, View};

const OPENERS: &str = "connect Connection create_engine create_async_engine create_pool ConnectionPool \
    get_client MongoClient AsyncIOMotorClient configs URL SnowflakeHook PostgresHook MySqlHook";
/// Calls whose result uses the connection that they are given.
const BORROWERS: &str = "Session sessionmaker scoped_session AsyncSession MetaData inspect";

const DIALECTS: &[(&str, Dialect)] = &[
    ("snowflake snowpark", Dialect::Snowflake),
    ("bigquery", Dialect::BigQuery),
    ("redshift", Dialect::Redshift),
    ("postgres psycopg asyncpg pg8000", Dialect::Postgres),
    ("mysql mariadb", Dialect::MySql),
    ("mssql sqlserver", Dialect::Tsql),
    ("databricks", Dialect::Databricks),
    ("clickhouse", Dialect::ClickHouse),
    ("trino presto athena", Dialect::Trino),
    ("duckdb", Dialect::DuckDb),
    ("sqlite", Dialect::Sqlite),
];

fn dialect_of(trail: &str) -> Option<Dialect> {
    let trail = Foreign::named(trail);
    DIALECTS.iter().find(|(words, _)| trail.is_within(words)).map(|(_, dialect)| *dialect)
}

pub(super) fn configure(session: &mut Session, key: &str, value: &str) {
    let key = key.trim().to_lowercase();
    if listed("database dbname db catalog project project_id sfdatabase", &key) {
        session.database = known(value);
    } else if listed("schema sfschema currentschema", &key) {
        session.schema = known(value);
    } else if let Some(schema) = search_path(value) {
        session.schema = known(&schema);
    }
}

/// Applies a URL, or `key=value` pairs. Nothing else of them is kept.
pub(super) fn apply_address(session: &mut Session, address: &str) {
    if let Some((scheme, _)) = address.split_once("://") {
        session.dialect = dialect_of(scheme).unwrap_or(session.dialect);
        let mut parts = url_parts(address);
        if session.dialect != Dialect::BigQuery {
            parts.next();
        }
        (session.database, session.schema) =
            (parts.next().and_then(known), parts.next().and_then(known));
    }
    for (key, value) in pairs(address) {
        configure(session, key, value);
    }
}

/// A SQLite or DuckDB database is a file, unless it is MotherDuck's.
fn settle(session: &mut Session, address: &str) {
    if matches!(session.dialect, Dialect::Sqlite | Dialect::DuckDb) {
        let remote = address.rsplit('/').next().and_then(|it| it.strip_prefix("md:"));
        session.local = remote.is_none();
        (session.database, session.schema) =
            (remote.and_then(|it| known(it.split('?').next()?)), None);
    }
}

impl Python<'_, '_> {
    pub(super) fn open_session(&mut self, session: Session) -> usize {
        self.sessions.push(session);
        self.sessions.len() - 1
    }

    /// The session of a connection, or of a URL that stands in for one.
    pub(super) fn session_of(&mut self, connection: &Value) -> Option<usize> {
        let Some(address) = connection.options().iter().find_map(Value::string) else {
            return connection.foreign()?.session;
        };
        let mut session = Session::default();
        apply_address(&mut session, address);
        settle(&mut session, address);
        self.locate(&mut session, &address.clone(), Found::default());
        Some(self.open_session(session))
    }

    /// `given` holds the keyword arguments, which beat the address.
    fn locate(&mut self, session: &mut Session, address: &str, mut given: Found) {
        let by_scheme =
            address.split_once("://").and_then(|(scheme, _)| ServerKind::of_scheme(scheme));
        let kind = by_scheme.or(match session.dialect {
            Dialect::Postgres | Dialect::Redshift => Some(ServerKind::Postgres),
            Dialect::MySql => Some(ServerKind::Mysql),
            Dialect::Tsql => Some(ServerKind::Sqlserver),
            Dialect::Snowflake => Some(ServerKind::Snowflake),
            Dialect::BigQuery => Some(ServerKind::Bigquery),
            Dialect::Databricks => Some(ServerKind::Databricks),
            Dialect::ClickHouse => Some(ServerKind::Clickhouse),
            Dialect::Trino => Some(ServerKind::Trino),
            _ => None,
        });
        let Some(kind) = kind.filter(|it| it.is_database() && !session.local) else { return };
        given.fill(Found::of_string(address));
        let found = profiles::of_driver(kind)
            .locate(given, &mut View { walker: self.walker, call: &self.call });
        session.connections = self.walker.reach(&self.call, kind, &found);
        if kind == ServerKind::Postgres && found.get(Field::Database).is_some() {
            session.database = None;
        }
        connections::complete(session, &found);
    }

    /// None for a call that neither opens a connection nor changes its defaults.
    pub(super) fn connection(&mut self, owner: &Foreign, name: &str, args: &Args) -> Option<Value> {
        let mut result = owner.then(name);
        let borrowed = args.all().find_map(|arg| arg.foreign()?.session);
        let key = match name {
            "use_database" | "select_db" | "setCurrentCatalog" => "database",
            "use_schema" | "setCurrentDatabase" => "schema",
            _ => "",
        };
        let opens = listed(OPENERS, name)
            || (name == "Client" && owner.is_within("bigquery clickhouse"))
            || (name == "create" && owner.trail.ends_with("URL"));
        if !key.is_empty() {
            configure(self.sessions.get_mut(owner.session.unwrap_or(0))?, key, &args.text("0")?);
        } else if (opens || listed(BORROWERS, name)) && borrowed.is_some() {
            result.session = borrowed;
        } else if name == "SQLContext" && owner.is_within("polars") {
            result.session = Some(self.open_session(Session { local: true, ..Session::default() }));
        } else if !opens {
            return None;
        } else if owner.session.is_none() || args.all().next().is_some() {
            let mut session = Session::new(dialect_of(&result.trail).unwrap_or_default());
            let first = args.value("0 dsn url conninfo database");
            let address =
                first.options().iter().find_map(Value::string).cloned().unwrap_or_default();
            let driver = args.text("0 drivername").filter(|_| name == "create");
            if let Some(driver) = &driver {
                session.dialect = dialect_of(driver).unwrap_or(session.dialect);
            }
            if session.dialect == Dialect::BigQuery {
                session.database = known(&address);
            }
            apply_address(&mut session, &address);
            let mut given = Found::default();
            let for_the_driver = args.value("connect_args");
            for (key, value) in
                first.entries().iter().chain(&args.named).chain(for_the_driver.entries())
            {
                let text = if let [only] = value.options() { only.text() } else { Text::hole() };
                configure(&mut session, key, &text);
                given.set_all([(&**key, text.as_str())]);
            }
            settle(&mut session, &address);
            // What cannot be read may name any server, so no default stands in for it.
            if args.open
                || address.is_empty() && !args.positional.is_empty() && first.entries().is_empty()
            {
                given.set(Field::Hidden, HOLE);
            }
            self.locate(&mut session, if driver.is_some() { "" } else { &address }, given);
            // An orchestrator gives a hook its connection.
            let is_given = name.ends_with("Hook")
                && self.sessions.first().is_some_and(|it| !it.connections.is_empty());
            result.session = Some(if is_given { 0 } else { self.open_session(session) });
        }
        Some(result.into())
    }
}
