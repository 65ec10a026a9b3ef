//! Where an application or its tests would connect, by the variables that applications usually read.

use std::collections::VecDeque;
use std::path::Path;

use hedgerow_clients::settings::{self, Server, kind_named};
use hedgerow_clients::{Field, Found};
use hedgerow_model::{HOLE, ServerKind};

use super::run::Run;
use super::table::{Effect, LAYERED};
use crate::base::listed;

/// Variables that hold a whole address, the likeliest first.
const ADDRESSES: &str = "DATABASE_URL DB_URL DATABASE_URI DB_URI SQLALCHEMY_DATABASE_URI SQLALCHEMY_DATABASE_URL SQLALCHEMY_URL \
    POSTGRES_URL POSTGRES_PRISMA_URL POSTGRES_URI POSTGRES_DSN PG_URL MYSQL_URL MONGODB_URI MONGODB_URL MONGO_URL MONGO_URI \
    DATABASE_DSN DB_DSN DB_CONNECTION_STRING SPRING_DATASOURCE_URL JDBC_DATABASE_URL";
const FOR_TESTS: &str = "TEST_DATABASE_URL DATABASE_URL_TEST DATABASE_TEST_URL TEST_DB_URL";
/// How the names begin of variables that hold an address in parts.
const PARTS: &str = "DB_ DATABASE_ POSTGRES_ MYSQL_ MONGO_ PG SNOWFLAKE_";
/// Files in which a test suite sets variables of its own.
const TEST_SETTINGS: &str = "pytest.ini pyproject.toml setup.cfg tox.ini conftest.py tests/conftest.py test/conftest.py phpunit.xml phpunit.xml.dist \
    vitest.config.ts vitest.config.js vitest.setup.ts jest.setup.js jest.setup.ts tests/setup.ts test/setup.ts";
/// A project that has one of these words loads `.env`.
const LOADERS: [&str; 11] = [
    "dotenv",
    "read_env",
    "decouple",
    "env_file",
    "envfile",
    "@prisma/client",
    "\"next\"",
    "\"nuxt\"",
    "@sveltejs/kit",
    "@nestjs/config",
    "loadenv",
];
/// Code that has one of these words uses a database.
pub(super) const DRIVERS: [&str; 25] = [
    "config/environment",
    "'pg'",
    "\"pg\"",
    "postgres",
    "psycopg",
    "asyncpg",
    "sqlalchemy",
    "django",
    "mysql",
    "mariadb",
    "mssql",
    "mongo",
    "knex",
    "sequelize",
    "typeorm",
    "prisma",
    "drizzle",
    "kysely",
    "@neondatabase",
    "active_record",
    "sequel",
    "new pdo",
    "database/sql",
    "pgx",
    "sqlx",
];
const SKIPPED: &str =
    "node_modules vendor target dist build venv __pycache__ site-packages dbt_packages";
const MOST_FILES: usize = 400;

pub(super) fn servers(run: &mut Run<'_, '_>) -> Vec<Server> {
    if run.environment.is_empty() {
        run.environment =
            run.chosen("NODE_ENV APP_ENV").unwrap_or_else(|| "development".to_owned());
    }
    let given = Vec::from_iter(run.call.env.keys().cloned());
    run.load(
        if run.effect == Effect::Tests {
            ".env.test.local .env.test .env.testing .env"
        } else {
            LAYERED
        },
        false,
    );
    let usual = in_variables(run).map(|it| (it, true));
    // A variable of any other name counts only if the project mentions it.
    let loaded = Vec::from_iter(
        run.origins
            .keys()
            .chain(&given)
            .filter(|it| !is_for_elsewhere(it, &run.environment))
            .cloned(),
    );
    let others = loaded
        .into_iter()
        .filter(|_| usual.is_none())
        .filter_map(|name| Some(((name.clone(), in_url(run, &name)?), false)));
    let mut servers = Vec::new();
    for ((name, server), is_usual) in Vec::from_iter(others).into_iter().chain(usual) {
        let has = |words: &[&str]| project_mentions(run, words);
        let lower = name.to_lowercase();
        let is_read = match (given.contains(&name), run.origins.contains_key(&name)) {
            _ if is_usual && is_on_this_machine(&server) => true,
            (true, false) => is_usual || has(&[&lower]),
            (_, true) => (given.contains(&name) || has(&LOADERS)) && (is_usual || has(&[&lower])),
            (false, false) => has(&[DRIVERS.as_slice(), &[&lower]].concat()),
        };
        servers.extend(is_read.then_some(server));
    }
    servers
}

/// Such as `PROD_DATABASE_URL` in development.
fn is_for_elsewhere(name: &str, environment: &str) -> bool {
    name.to_lowercase()
        .split('_')
        .any(|word| listed("prod production live staging", word) && !environment.starts_with(word))
}

/// A port on this machine that is not the usual one may be a tunnel, or another client's container.
fn is_on_this_machine(server: &Server) -> bool {
    let Server::At(kind, found) = server else { return true };
    found
        .addresses(*kind)
        .iter()
        .flatten()
        .all(|it| it.is_loopback() && it.port.is_none_or(|port| Some(port) == kind.usual_port()))
}

pub(super) fn in_url(run: &mut Run<'_, '_>, name: &str) -> Option<Server> {
    run.variable(name).filter(|it| it.contains("://"))?;
    run.in_variable(name).filter(Server::is_known)
}

/// With the variable that names the server.
pub(super) fn in_variables(run: &mut Run<'_, '_>) -> Option<(String, Server)> {
    let engine =
        run.chosen("DB_CONNECTION DB_ENGINE DB_DIALECT DB_CLIENT DB_TYPE").unwrap_or_default();
    if engine.contains("sqlite") {
        return Some(("DB_CONNECTION".to_owned(), Server::Local));
    }
    let for_tests = if run.effect == Effect::Tests { FOR_TESTS } else { "" };
    let mut names = for_tests.split_whitespace().chain(ADDRESSES.split_whitespace());
    names
        .find_map(|name| Some((name.to_owned(), run.in_variable(name)?)))
        .or_else(|| PARTS.split(' ').find_map(|prefix| in_parts(run, prefix, &engine)))
}

fn in_parts(run: &mut Run<'_, '_>, prefix: &str, engine: &str) -> Option<(String, Server)> {
    let parts = run.prefixed(prefix);
    let (host, _) = parts.iter().find(|(name, _)| Field::named(name) == Some(Field::Host))?;
    let mut found = Found::default();
    found.set_all(parts.iter().map(|(name, value)| {
        (if name == "NAME" { "database" } else { name.as_str() }, value.as_str())
    }));
    // Where nothing tells the kind, a claim on that host does.
    let claimed = run.walker.context.clients.claims().map(|(_, it)| &it.at).find(|it| {
        it.kind.is_database()
            && !it.is_loopback()
            && found.addresses(it.kind).iter().flatten().any(|address| it.server().covers(address))
    });
    let by_port = [ServerKind::Mysql, ServerKind::Sqlserver, ServerKind::Mongodb]
        .into_iter()
        .find(|it| it.usual_port() == found.get(Field::Port).and_then(|it| it.parse().ok()));
    let kind = kind_named(engine)
        .or(kind_named(prefix))
        .or(claimed.map(|it| it.kind))
        .or(by_port)
        .unwrap_or(ServerKind::Postgres);
    let name = format!("{prefix}{host}");
    let source = run.origin(&name);
    Some((name, Server::At(kind, found.from(&source))))
}

/// Applies the variables that a test suite sets for itself. It has no server of its own, unless
/// one of those files writes an address out.
pub(super) fn test_settings(run: &mut Run<'_, '_>) -> Vec<Server> {
    let mut written = Vec::new();
    let files = if run.effect == Effect::Tests { TEST_SETTINGS } else { "" };
    for name in files.split_whitespace() {
        let Some((path, text)) = run.text(name) else { continue };
        run.load_for(if name.ends_with("toml") { "" } else { &text });
        for setting in settings::read(&path, &text, &mut |name| run.variable(name)) {
            // pytest-env lists `NAME=value`, and `D:NAME=value` for a default.
            let listed_pair = setting.value.split_once('=').filter(|_| setting.key() == "env");
            let module = setting
                .value
                .split_once("--ds")
                .and_then(|(_, it)| it.split([' ', '=']).nth(1))
                .map(|it| ("DJANGO_SETTINGS_MODULE", it));
            let (key, value) = listed_pair.or(module).unwrap_or((setting.key(), &setting.value));
            let key = key.to_uppercase();
            let is_default =
                key.starts_with("D:") || name.contains("xml") || key == "DJANGO_SETTINGS_MODULE";
            let key = key.trim_start_matches("D:");
            let is_known = listed(ADDRESSES, key)
                || listed(FOR_TESTS, key)
                || key.starts_with("DB_")
                || key == "DJANGO_SETTINGS_MODULE";
            if is_known
                && !(is_default && run.variable(key).is_some() && !run.origins.contains_key(key))
            {
                run.set(key, value, &run.walker.shown(&path));
            }
        }
        let urls = text.split(['"', '\'']).filter(|it| {
            name.ends_with("conftest.py")
                && it.contains("://")
                && !it.contains([' ', '{'])
                && !it.contains(HOLE)
        });
        written.extend(urls.filter_map(|it| Some(Server::of_text(it, None)?.from(name))));
    }
    written.retain(|it| matches!(it, Server::At(kind, found) if found.addresses(*kind).iter().flatten().any(|it| run.walker.context.clients.claim_on(it).is_some())));
    run.touch(&written, hedgerow_model::Intent::Mutate);
    Vec::new()
}

/// Whether the project's code or manifests have one of these words. It may, if it is too large to read.
fn project_mentions(run: &Run<'_, '_>, words: &[&str]) -> bool {
    let manifest = ["package.json", "pyproject.toml", "go.mod", "Cargo.toml", "Gemfile", ".env"]
        .iter()
        .find_map(|it| run.nearest(it));
    let root = manifest.as_deref().and_then(Path::parent).unwrap_or(&run.walker.cwd);
    let mut waiting = VecDeque::from([root.to_owned()]);
    for _ in 0..MOST_FILES {
        let Some(path) = waiting.pop_front() else { return false };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_code = crate::languages::may_be_script(&path)
            || [".toml", ".txt", ".mod", "package.json", ".prisma", ".ini"]
                .iter()
                .any(|it| name.ends_with(it));
        if path != root && (name.starts_with('.') || listed(SKIPPED, &name)) {
            continue;
        } else if path.is_dir() {
            waiting.extend(
                path.read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .take(MOST_FILES)
                    .map(|it| it.path()),
            );
        } else if is_code && path.metadata().is_ok_and(|it| it.len() < 200_000) {
            let text =
                crate::files::read::read(&path).map(|it| it.to_lowercase()).unwrap_or_default();
            if words.iter().any(|word| text.contains(word)) {
                return true;
            }
        }
    }
    true
}
