//! Any tool that is given SQL to run, or the names of tables.

use hedgerow_clients::{Found, mcp};
use hedgerow_model::{Address, Connection, Intent, ServerKind};
use hedgerow_sql::{Dialect, Session, looks_like_sql};

use super::{McpCall, objects};
use crate::Walker;
use crate::base::{Invocation, Text, ends_in, listed};
use crate::connections::{self, View};
use crate::languages::sql;

/// These keys hold SQL whatever it looks like.
const SQL_KEYS: &str = "sql sqls sql_query sql_queries sql_statement sql_statements sql_text \
    sql_string sql_script sql_command migration_sql raw_sql ddl dml";
/// These may as well hold a search or GraphQL.
const QUERY_KEYS: &str = "query queries statement statements query_text query_string query_str \
    stmt command commands script q code text input migration native";

pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    // These work on the text alone.
    if call.is_about_something_else() || call.says("format lint transpile translate parse") {
        return false;
    }
    let mut session = session(call);
    let is_data = call.dialect().is_some() || call.says("sql");
    let runs = is_data
        || call.says(
            "query queries run execute exec migration statement select db database warehouse",
        );
    let searches = call.says("search grep") && !call.says("sql");
    let mut scripts = Vec::new();
    for (key, value) in call.strings() {
        let may_be_sql = listed(QUERY_KEYS, &key) && !searches;
        let is_query = key.starts_with("quer") || key.starts_with("statement");
        let is_code = call.is_hosts_own() && listed("code script command stmt", &key);
        if listed(SQL_KEYS, &key)
            || (may_be_sql && is_query && call.says("sql") && !call.says("generate to"))
            || (may_be_sql && (runs || is_query || is_code) && looks_like_sql(value))
        {
            scripts.push(Text::source(None, value));
        } else if runs && listed("file path file_path sql_file", &key) && ends_in(value, ".sql") {
            let path = walker.path(value);
            walker.visit(&path);
            scripts.extend(walker.read(&path).map_err(|cause| walker.unreadable(cause)));
        }
    }
    // Finding the server's settings costs several reads, which most tools of most servers do not need.
    let names_tables =
        call.says("table tables schema schemas") || call.argument(objects::TABLE_KEYS).is_some();
    if !session.local && (runs || !scripts.is_empty() || names_tables) {
        connect(walker, call, &mut session);
    }
    scripts.iter().filter(|_| session.local).for_each(|script| walker.use_quoted(script));
    let found = objects::read(walker, call, &session, !scripts.is_empty());
    let mut judge = |walker: &mut Walker<'_>| {
        for script in &scripts {
            sql::judge(walker, &mut session, &sql::without_jinja(script, &Default::default()));
        }
    };
    let only_plans = call.says("explain validate estimate dry indexes") && !call.flag("analyze");
    if only_plans || call.flag("dry_run") {
        // It changes nothing, and still shows what the tables are like.
        walker.written(judge);
    } else {
        judge(walker);
    }
    // A tool that names nothing still lists or shows what its server holds.
    for connection in walker.connections.clone().iter().filter(|_| !found && scripts.is_empty()) {
        walker.touch_if_foreign(connection, Intent::Search, &Text::default());
    }
    found || !scripts.is_empty()
}

fn connect(walker: &mut Walker<'_>, call: &McpCall<'_>, session: &mut Session) {
    let program = Invocation::default();
    let in_call = call
        .all("connection connection_string connection_url dsn url uri database_url")
        .into_iter()
        .find_map(mcp::in_url);
    let name = call
        .argument("connection connection_name connection_id source source_id data_source profile");
    let start = walker.start;
    let located = in_call.or_else(|| name.is_none().then(|| of_server(walker, call))?);
    if let Some((kind, found)) = located {
        walker.connections = walker.reach(&program, kind, &found);
        if session.dialect == Dialect::Generic {
            session.dialect = kind.into_str().parse().unwrap_or_default();
        }
        connections::complete(session, &found);
    } else if name.is_none()
        && !is_claimed(walker, &call.server)
        && let Some(file) =
            mcp::database_file(&call.server, start, &mut View { walker, call: &program })
    {
        walker.use_file(&file, Intent::Read, false, false);
        session.local = true;
        session.dialect = if file.contains(".sqlite") { Dialect::Sqlite } else { Dialect::DuckDb };
        return;
    }
    let Some(server) = Address::new(ServerKind::Mcp, &call.server) else { return };
    let path =
        Vec::from_iter(name.and_then(|it| Address::new(ServerKind::Mcp, it)).map(|it| it.place));
    if walker.connections.is_empty() {
        walker.connections = vec![
            Connection { route: vec![Address { path, ..server }], ..Connection::default() }.into(),
        ];
    }
}

/// The database that the server works on. A claim on its name says more than an address that nobody claims.
fn of_server(walker: &mut Walker<'_>, call: &McpCall<'_>) -> Option<(ServerKind, Found)> {
    let (clients, start) = (&walker.context.clients, walker.start);
    let has_owner = |(kind, found): &(ServerKind, Found)| {
        found.addresses(*kind).iter().flatten().any(|it| clients.claim_on(it).is_some())
    };
    let project = call
        .argument("project_id project_ref")
        .map(|it| (ServerKind::Postgres, mcp::of_supabase(it)));
    let project = project.filter(|it| call.mentions("supabase") || has_owner(it));
    let located = project.or_else(|| {
        mcp::locate(&call.server, start, &mut View { walker, call: &Invocation::default() })
    })?;
    (has_owner(&located) || !is_claimed(walker, &call.server)).then_some(located)
}

fn is_claimed(walker: &Walker<'_>, server: &str) -> bool {
    Address::new(ServerKind::Mcp, server)
        .is_some_and(|it| walker.context.clients.claim_on(&it).is_some())
}

fn session(call: &McpCall<'_>) -> Session {
    let setting = |keys| call.argument(keys).map(str::to_lowercase);
    let mut session = Session::new(call.dialect().unwrap_or_default());
    let project =
        setting("project project_id default_project").filter(|name| match session.dialect {
            Dialect::Generic => name.contains('-'),
            dialect => dialect == Dialect::BigQuery,
        });
    let database = setting(objects::DATABASE_KEYS).or(project);
    let is_file = |name: &String| mcp::is_database_file(name);
    session.local = (call.mentions("sqlite duckdb chdb") && !call.mentions("motherduck"))
        || database.iter().chain(&setting("db_path database_path")).any(is_file);
    session.schema = setting(objects::SCHEMA_KEYS);
    match session.schema.clone().as_deref().and_then(|it| it.split_once(['.', ':'])) {
        Some((database, schema)) => {
            (session.database, session.schema) = (Some(database.into()), Some(schema.into()));
        }
        None if session.dialect.is_two_level() => session.schema = session.schema.or(database),
        None => session.database = database.filter(|name| !is_file(name)),
    }
    session
}
