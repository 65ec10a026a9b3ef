//! The addresses in one file: URLs, variables, command lines and structured settings.

use std::path::Path;

use hedgerow_clients::settings::{self, Server, kind_named};
use hedgerow_clients::{Field, Found};
use hedgerow_model::{Address, ServerKind};

use crate::files::listed;

/// Each program, its kind of server, and the options that give its host and its database.
#[rustfmt::skip]
const PROGRAMS: [(&str, ServerKind, &str, &str); 9] = [
    ("psql pg_dump pg_restore pgcli", ServerKind::Postgres, "-h --host", "-d --dbname"),
    ("mysql mariadb mysqldump", ServerKind::Mysql, "-h --host", "-D --database"),
    ("sqlcmd bcp", ServerKind::Sqlserver, "-S", "-d"),
    ("clickhouse clickhouse-client", ServerKind::Clickhouse, "-h --host", "-d --database"),
    ("mongosh mongodump", ServerKind::Mongodb, "--host", "--db"),
    ("trino", ServerKind::Trino, "--server", "--catalog"),
    ("snow snowsql", ServerKind::Snowflake, "-a --account --accountname", "-d --database --dbname"),
    ("bq", ServerKind::Bigquery, "", "--project_id"),
    ("kubectl helm", ServerKind::Kube, "--context --kube-context", ""),
];

/// An address, and the name of the section or the variable that it is under.
pub(crate) type Labelled = (Address, String);

pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || "\"'`=,;()[]{}<>".contains(c))
        .filter(|it| !it.is_empty())
}

fn addresses(server: Server) -> Vec<Address> {
    let Server::At(kind, found) = server else { return Vec::new() };
    found.addresses(kind).into_iter().flatten().collect()
}

pub fn in_line(line: &str) -> Vec<Address> {
    let mut found = Vec::new();
    for text in line
        .split(['"', '\'', '`', ' ', '\t'])
        .filter(|it| ["://", "@tcp(", "thin:@"].iter().any(|mark| it.contains(mark)))
    {
        let start =
            text.split(':').next().and_then(|it| it.rfind(['=', '(', '['])).map_or(0, |at| at + 1);
        let url =
            text.get(start..).unwrap_or(text).trim_end_matches([',', ';', ')', ']', '}', '\\']);
        match hedgerow_sql::object_path(url)
            .filter(|it| !url.starts_with("http") || it.account.is_some())
        {
            Some(object) => found.extend(
                object
                    .address()
                    .filter(|it| it.kind != ServerKind::Azure || object.account.is_some())
                    .map(|mut it| {
                        it.path = Vec::from_iter(
                            it.path
                                .first()
                                .filter(|it| !it.contains(['.', '*', '$', '{']))
                                .cloned(),
                        );
                        it
                    }),
            ),
            None => found.extend(Server::of_text(url, None).into_iter().flat_map(addresses)),
        }
    }
    let is_connection_string = |it: &&str| {
        let lower = it.to_lowercase();
        it.contains(';')
            && ["server=", "data source=", "host="]
                .iter()
                .any(|key| lower.starts_with(key) || lower.contains(&format!(";{key}")))
    };
    let strings = line.split(['"', '\'']).filter(is_connection_string);
    found.extend(strings.filter_map(|it| Server::of_text(it, None)).flat_map(addresses));
    let words = Vec::from_iter(words(line));
    for (at, word) in words.iter().enumerate() {
        let Some((_, kind, host, database)) =
            PROGRAMS.iter().find(|(names, ..)| listed(names, word.trim_start_matches('@')))
        else {
            continue;
        };
        let mut given = Found::default();
        for pair in words.get(at..).unwrap_or_default().windows(2) {
            let fields = [
                (*host, Field::Host),
                (*database, Field::Database),
                ("host", Field::Host),
                ("dbname", Field::Database),
                ("--port port", Field::Port),
            ];
            let port = (*kind == ServerKind::Postgres).then_some(("-p", Field::Port));
            if let [option, value] = pair
                && let Some((_, field)) =
                    fields.into_iter().chain(port).find(|(names, _)| listed(names, option))
            {
                given.set(field, value);
            }
        }
        found.extend(addresses(Server::At(*kind, given)));
    }
    found
}

/// Groups such as `WAREHOUSE_HOST` and `WAREHOUSE_DATABASE`, in whatever kind of file.
pub fn in_variables(text: &str) -> Vec<Labelled> {
    if !["HOST", "ADDR", "SERVER", "ACCOUNT", "BUCKET", "PROJECT"]
        .iter()
        .any(|it| text.contains(it))
    {
        return Vec::new();
    }
    // Each prefix, with the rest of each name and its value.
    let mut groups: Vec<(&str, Vec<(&str, &str)>)> = Vec::new();
    for line in text.lines().map(str::trim).filter(|it| !it.starts_with('#')) {
        let mut words = line
            .split([' ', '"', '\'', '=', ','])
            .filter(|it| !["", "export", "-", ":", "?"].contains(it));
        let (Some(name), Some(value)) =
            (words.next().map(|it| it.trim_end_matches(':')), words.next())
        else {
            continue;
        };
        let name = name.strip_suffix("_ID").unwrap_or(name);
        let Some((prefix, key)) = name
            .rsplit_once('_')
            .or_else(|| Some(("PG", name.strip_prefix("PG")?)))
            .filter(|_| !name.contains(char::is_lowercase))
        else {
            continue;
        };
        match groups
            .iter_mut()
            .rfind(|(known, _)| *known == prefix)
            .filter(|(_, keys)| keys.iter().all(|(known, _)| *known != key))
        {
            Some((_, keys)) => keys.push((key, value)),
            None => groups.push((prefix, vec![(key, value)])),
        }
    }
    groups
        .iter()
        .flat_map(|(prefix, keys)| {
            of_variables(prefix, keys, text).into_iter().map(|it| (it, (*prefix).to_owned()))
        })
        .collect()
}

fn of_variables(prefix: &str, keys: &[(&str, &str)], text: &str) -> Vec<Address> {
    let value =
        |names: &str| keys.iter().find(|(key, _)| listed(names, key)).map(|(_, value)| *value);
    let has = |words: &str| prefix.split('_').any(|it| listed(words, it));
    let is_google = has("GOOGLE GCP GCLOUD GCS BQ BIGQUERY CLOUDSDK");
    if let Some(bucket) = value("BUCKET").filter(|_| is_google || has("S3 AWS")) {
        return Vec::from_iter(Address::new(
            if is_google { ServerKind::Gs } else { ServerKind::S3 },
            bucket,
        ));
    } else if is_google {
        return Vec::from_iter(
            value("PROJECT").and_then(|it| Address::new(ServerKind::Bigquery, it)),
        );
    }
    let kinds =
        [ServerKind::Postgres, ServerKind::Mysql, ServerKind::Sqlserver, ServerKind::Mongodb];
    let by_port = kinds
        .into_iter()
        .find(|it| it.usual_port() == value("PORT").and_then(|it| it.parse().ok()));
    let told = value("CONNECTION ENGINE CLIENT TYPE DIALECT DRIVER").and_then(kind_named);

    let mut found = Found::default();
    found.set_all(
        keys.iter().map(|(key, value)| (if *key == "NAME" { "database" } else { key }, *value)),
    );
    let Some(host) =
        value("HOST HOSTNAME SERVER ACCOUNT ADDR ADDRESS").or(found.get(Field::Host).map(|_| ""))
    else {
        return Vec::new();
    };
    // The host's name may tell its kind, and so may a URL with the same host.
    let guess = || {
        let urls =
            text.lines().filter(|it| it.contains(host)).filter_map(|it| it.split_once("://"));
        kind_named(host)
            .or(urls.filter_map(|(scheme, _)| kind_named(scheme.rsplit(['=', ' ']).next()?)).next())
            .unwrap_or(ServerKind::Postgres)
    };
    let kind = told.or(kind_named(prefix)).or(by_port).or_else(|| has("DB DATABASE").then(guess));
    kind.map(|kind| addresses(Server::At(kind, found))).unwrap_or_default()
}

/// What the file's own structure shows, such as the sections of Rails's `database.yml`.
pub(crate) fn in_settings(
    path: &Path,
    text: &str,
    variables: settings::Variables<'_>,
) -> Vec<Labelled> {
    let lower = text.to_lowercase();
    // Parsing is slow, so a file must speak of both a place and a database.
    let has = |words: &str| words.split(' ').any(|it| lower.contains(it));
    if !has("host account server bigquery ://")
        || !has(
            "database dbname catalog connection credentials dsn jdbc postgres sql snowflake bigquery mongo trino clickhouse oracle",
        )
    {
        return Vec::new();
    }
    let hints = [
        ("psycopg", "postgres"),
        ("asyncpg", "postgres"),
        ("mysql", "mysql"),
        ("snowflake", "snowflake"),
        ("bigquery", "bigquery"),
        ("postgres", "postgres"),
        (".repo", "postgres"),
    ];
    let kind =
        hints.iter().find(|(word, _)| lower.contains(word)).and_then(|(_, kind)| kind_named(kind));
    let all = settings::all_servers(&settings::read(path, text, variables), kind);
    all.into_iter()
        .flat_map(|(section, server)| {
            addresses(server).into_iter().map(move |it| (it, section.clone()))
        })
        .collect()
}

/// Whether it is made up, or is everybody's.
pub(crate) fn is_nobodys(address: &Address) -> bool {
    let place = address.place.as_str();
    let needs_dot = address.kind.usual_port().is_some()
        || matches!(address.kind, ServerKind::Ssh | ServerKind::Databricks);
    needs_dot && !place.contains(['.', ':'])
        || ["your-", "your_", "my-bucket", "my-project", "xxx", "changeme", "*"]
            .iter()
            .any(|it| place.contains(it))
        || ["example.com", "example.org", "example.net"].contains(&place)
        || listed(
            "bucket bucket-name project account bigquery-public-data github.com ssh.github.com gitlab.com bitbucket.org ssh.dev.azure.com",
            place,
        )
        || address.kind == ServerKind::Kube
            && (listed("minikube docker-desktop orbstack colima rancher-desktop", place)
                || place.starts_with("kind-")
                || place.starts_with("k3d-"))
        || address.kind == ServerKind::Aws && place == "default"
}

/// The projects that Terraform's Google provider is given.
pub(crate) fn google_projects(text: &str) -> impl Iterator<Item = Address> {
    text.lines()
        .filter_map(|it| it.split_once('='))
        .filter(|(key, _)| listed("project project_id gcp_project gcp_project_id", key.trim()))
        .filter_map(|(_, value)| value.split('"').nth(1).filter(|it| !it.contains('$')))
        .filter_map(|it| Address::new(ServerKind::Bigquery, it))
}
