//! The connections among a file's settings.

use hedgerow_model::{HOLE, ServerKind};
use itertools::Itertools;

use super::Setting;
use crate::{Field, Found};

/// Keys whose value is a whole address, the strongest first.
const ADDRESSES: [&str; 10] = [
    "directurl",
    "url",
    "uri",
    "connectionstring",
    "connection_string",
    "connection",
    "credentials",
    "dsn",
    "jdbc-url",
    "sqlalchemy_url",
];
/// Keys whose value tells the kind of server.
const KINDS: [&str; 8] =
    ["dialect", "client", "type", "adapter", "provider", "engine", "driver", "drivername"];
/// A section with one of these names counts only when it is the chosen one.
const ENVIRONMENTS: [&str; 8] =
    ["development", "dev", "test", "testing", "staging", "production", "prod", "ci"];
const FILE_KINDS: [&str; 5] = ["sqlite", "duckdb", "file:", "(localdb)", ":h2:"];

#[derive(Clone, Debug)]
pub enum Server {
    /// A file, memory, or the program's own container.
    Local,
    At(ServerKind, Found),
}

impl Server {
    /// From a URL or a connection string. `kind` is for one that does not tell its own.
    pub fn of_text(text: &str, kind: Option<ServerKind>) -> Option<Self> {
        // Go writes MySQL's address as `user@tcp(host:port)/name`.
        let text = &match text.split_once("@tcp(") {
            Some((_, rest)) => format!("mysql://{}", rest.replacen(')', "", 1)),
            None => text
                .replace("oracle:thin:@//", "oracle:thin:@")
                .replace("oracle:thin:@", "oracle://"),
        };
        let (lower, found) = (text.to_lowercase(), Found::of_string(text));
        let kind = match lower.split_once("://") {
            Some(("ecto", _)) => kind.or(Some(ServerKind::Postgres)),
            Some((scheme, _)) => kind_named(scheme),
            None if found.get(Field::Host).is_none()
                || lower.ends_with(".db")
                || lower.contains("(localdb)") =>
            {
                None
            }
            None if lower.contains("host=") || lower.contains("port=5432") => {
                kind.or(Some(ServerKind::Postgres))
            }
            None if lower.contains("port=3306") => Some(ServerKind::Mysql),
            None => kind.or(Some(ServerKind::Sqlserver)),
        };
        let is_file = is_file_kind(&lower) || lower.ends_with(".db");
        kind.map(|kind| Self::At(kind, found)).or(is_file.then_some(Self::Local))
    }

    pub fn from(self, source: &str) -> Self {
        match self {
            Self::At(kind, found) => Self::At(kind, found.from(source)),
            local => local,
        }
    }

    /// Whether it says where the program connects.
    pub fn is_known(&self) -> bool {
        let Self::At(kind, found) = self else { return true };
        found.addresses(*kind).iter().all(Option::is_some)
    }
}

/// The kind of database that a driver's, an adapter's or a scheme's name tells of.
pub fn kind_named(name: &str) -> Option<ServerKind> {
    let kind = |word: &str| match word {
        "pg" | "pgx" | "pgsql" | "postgis" | "cockroachdb" => Some(ServerKind::Postgres),
        "mysql2" | "trilogy" | "myxql" => Some(ServerKind::Mysql),
        "sqlsrv" | "tds" => Some(ServerKind::Sqlserver),
        _ => word.parse().ok().filter(|it: &ServerKind| it.is_database()),
    };
    name.to_lowercase().split(|c: char| !c.is_alphanumeric()).find_map(kind)
}

fn is_file_kind(name: &str) -> bool {
    FILE_KINDS.iter().any(|it| name.contains(it))
}

/// One for each group of settings that describes a database: those in the section, or if it has
/// none, those that are in no environment's. `kind` is for a file that does not tell its own.
pub fn servers(settings: &[Setting], section: &str, kind: Option<ServerKind>) -> Vec<Server> {
    let own = settings.iter().filter(|it| it.is_within(section)).collect_vec();
    let common = settings
        .iter()
        .filter(|it| !ENVIRONMENTS.iter().any(|name| it.is_within(name)))
        .collect_vec();
    let says_kind = own
        .iter()
        .chain(&common)
        .filter(|it| KINDS.contains(&it.key()))
        .map(|it| it.value.to_lowercase());
    let told = says_kind
        .into_iter()
        .find(|it| kind_named(it).is_some() || is_file_kind(it))
        .unwrap_or_default();
    let in_groups = |settings: &[&Setting]| {
        groups(settings.iter().copied())
            .filter_map(|(parent, group)| {
                let by_path = || parent.iter().find_map(|it| kind_named(it));
                of_group(
                    &group,
                    kind_named(&told).or_else(by_path).or(kind).filter(|_| !is_file_kind(&told)),
                    is_file_kind(&told),
                )
            })
            .collect_vec()
    };
    Some(in_groups(&own)).filter(|it| !it.is_empty()).unwrap_or_else(|| in_groups(&common))
}

/// Every server in a file, whatever its environment, with the names that enclose it.
pub fn all_servers(settings: &[Setting], kind: Option<ServerKind>) -> Vec<(String, Server)> {
    let kinds = settings
        .iter()
        .filter(|it| {
            KINDS.contains(&it.key())
                && (kind_named(&it.value).is_some() || is_file_kind(&it.value))
        })
        .take(100)
        .collect_vec();
    let of_parent = |(parent, group): (&[String], Vec<&Setting>)| {
        let encloses = |it: &&&Setting| {
            it.path.split_last().is_some_and(|(_, above)| parent.starts_with(above))
        };
        let told =
            kinds.iter().filter(encloses).max_by_key(|it| it.path.len()).map_or("", |it| &it.value);
        let kind = kind_named(told)
            .or_else(|| parent.iter().find_map(|it| kind_named(it)))
            .or_else(|| kinds.iter().find_map(|it| kind_named(&it.value)))
            .or(kind);
        Some((parent.join(" "), of_group(&group, kind, is_file_kind(told))?))
    };
    groups(settings.iter()).filter_map(of_parent).collect()
}

fn groups<'a>(
    settings: impl Iterator<Item = &'a Setting>,
) -> impl Iterator<Item = (&'a [String], Vec<&'a Setting>)> {
    let groups =
        settings.into_group_map_by(|it| it.path.split_last().map_or(&[][..], |(_, parent)| parent));
    groups.into_iter().sorted_by_key(|(parent, _)| *parent)
}

fn of_group(group: &[&Setting], kind: Option<ServerKind>, is_file: bool) -> Option<Server> {
    let value = |key: &str| {
        group.iter().rfind(|it| it.key() == key && !it.value.is_empty()).map(|it| it.value.as_str())
    };
    let addresses = ADDRESSES.iter().filter_map(|key| value(key)).collect_vec();
    if let Some(server) = addresses.iter().find_map(|it| Server::of_text(it, kind)) {
        return Some(server);
    } else if is_file {
        return Some(Server::Local);
    } else if addresses.iter().any(|it| it.contains(HOLE)) {
        return Some(Server::At(
            kind.unwrap_or(ServerKind::Postgres),
            Found::one(Field::Hidden, HOLE),
        ));
    }
    let mut found = Found::default();
    // Beside an engine, as in Django's settings, the name is the database's.
    let is_database = |key: &str| key == "project_id" || key == "name" && value("engine").is_some();
    found.set_all(
        group.iter().map(|it| {
            (if is_database(it.key()) { "database" } else { it.key() }, it.value.as_str())
        }),
    );
    let is_connection = group.iter().any(|it| {
        ["connection", "credentials", "dbcredentials"].iter().any(|name| it.is_within(name))
    });
    let describes_one =
        found.get(Field::Database).is_some() || is_connection && found.get(Field::Host).is_some();
    Some(Server::At(kind.filter(|_| describes_one)?, found))
}
