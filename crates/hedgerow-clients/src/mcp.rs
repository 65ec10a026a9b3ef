//! The database that an MCP server was started with, from the host's settings.

use std::path::{Path, PathBuf};

use hedgerow_model::{HOLE, ServerKind};
use serde_json::Value;

use crate::{Field, Found, Machine, profiles};

/// Each file that a project or the home folder may have, and the key of its servers.
const FILES: [(&str, &str); 11] = [
    (".mcp.json", "mcpServers"),
    (".copilot/mcp-config.json", "mcpServers"),
    (".qwen/settings.json", "mcpServers"),
    (".pi/mcp.json", "mcpServers"),
    (".pi/agent/mcp.json", "mcpServers"),
    ("opencode.json", "mcp"),
    (".config/opencode/opencode.json", "mcp"),
    (".codex/config.toml", "mcp_servers"),
    (".gemini/settings.json", "mcpServers"),
    (".cursor/mcp.json", "mcpServers"),
    (".claude.json", "mcpServers"),
];

/// How the names of a server's own variables begin.
const PREFIXES: [(&str, ServerKind); 9] = [
    ("SNOWFLAKE_", ServerKind::Snowflake),
    ("POSTGRES_", ServerKind::Postgres),
    ("PG", ServerKind::Postgres),
    ("MYSQL_", ServerKind::Mysql),
    ("MSSQL_", ServerKind::Sqlserver),
    ("CLICKHOUSE_", ServerKind::Clickhouse),
    ("BIGQUERY_", ServerKind::Bigquery),
    ("DATABRICKS_", ServerKind::Databricks),
    ("TRINO_", ServerKind::Trino),
];

/// `None` if no settings have that server, or if they show no address.
pub fn locate(
    server: &str,
    project: &Path,
    machine: &mut dyn Machine,
) -> Option<(ServerKind, Found)> {
    let (entry, file) = entry(server, project, machine)?;
    let mut filled = |value: &Value| Some(expanded(value.as_str()?, machine));
    let words: Vec<String> = entry
        .get("args")
        .or(entry.get("command"))
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(&mut filled)
        .collect();
    let variables = entry
        .get("env")
        .or(entry.get("environment"))
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    let variables: Vec<(&String, String)> =
        variables.filter_map(|(name, value)| Some((name, filled(value)?))).collect();
    let source = format!("the MCP server `{server}` in {}", machine.shown(&file));
    let mut texts = words.iter().chain(variables.iter().map(|(_, value)| value));
    if let Some((kind, found)) = texts.find_map(|text| in_url(text)) {
        return Some((kind, found.from(&source)));
    }
    let url = entry.get("url").and_then(Value::as_str).unwrap_or_default();
    if let Some(found) = supabase_project(&format!("{url} {}", words.join(" "))) {
        return Some((ServerKind::Postgres, found.from(&source)));
    }
    let about = format!(
        "{} {}",
        entry.get("command").and_then(Value::as_str).unwrap_or_default(),
        words.join(" ")
    );
    let is_meant = |(prefix, kind): &&(&str, ServerKind)| {
        variables.iter().any(|(name, _)| name.starts_with(prefix))
            || about.contains(kind.into_str())
    };
    let (prefix, kind) = PREFIXES.iter().find(is_meant)?;
    let mut found = Found::default();
    found.set_all(
        variables
            .iter()
            .filter_map(|(name, value)| Some((name.strip_prefix(prefix)?, value.as_str()))),
    );
    for (word, next) in words.iter().zip(words.iter().skip(1).map(String::as_str).chain([""])) {
        let (option, value) = word.split_once('=').unwrap_or((word, next));
        let key = option.strip_prefix("--").unwrap_or_default().replace('-', "_");
        found.set_all([(key.as_str(), value)]);
    }
    let is_given =
        [Field::Host, Field::Database, Field::Profile].iter().any(|it| found.get(*it).is_some());
    is_given.then(|| (*kind, profiles::of_driver(*kind).locate(found.from(&source), machine)))
}

/// Supabase's server is given its project in its address or its options.
fn supabase_project(started: &str) -> Option<Found> {
    let mut words = started
        .split([' ', '=', '?', '&'])
        .skip_while(|it| !["project_ref", "--project-ref"].contains(it));
    words.nth(1).filter(|_| started.contains("supabase")).map(of_supabase)
}

pub fn of_supabase(project: &str) -> Found {
    Found::one(Field::Host, &crate::connection_string::supabase_host(project))
}

/// The SQLite or DuckDB file that a server was started on.
pub fn database_file(server: &str, project: &Path, machine: &mut dyn Machine) -> Option<String> {
    let (entry, _) = entry(server, project, machine)?;
    let words = ["command", "args"].into_iter().filter_map(|key| entry.get(key));
    let words = words.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    let values = words.filter_map(|it| it.as_str()?.rsplit('=').next());
    let (files, others): (Vec<_>, Vec<_>) = values.partition(|it| is_database_file(it));
    // Any other server may keep a cache in such a file. `md:` is MotherDuck's cloud.
    let is_embedded = others.iter().any(|it| it.contains("sqlite") || it.contains("duck"))
        && !others.iter().any(|it| it.starts_with("md:"));
    files.first().filter(|_| is_embedded).map(|it| expanded(it, machine))
}

pub fn is_database_file(name: &str) -> bool {
    name == ":memory:"
        || [".db", ".duckdb", ".sqlite", ".sqlite3"].iter().any(|it| name.ends_with(it))
}

/// A database's URL, perhaps after `--option=`.
pub fn in_url(text: &str) -> Option<(ServerKind, Found)> {
    let url =
        text.strip_prefix("--").and_then(|it| it.split_once('=')).map_or(text, |(_, url)| url);
    let kind = ServerKind::of_scheme(url.split_once("://")?.0).filter(|it| it.is_database())?;
    Some((kind, Found::of_string(url)))
}

fn entry(server: &str, project: &Path, machine: &mut dyn Machine) -> Option<(Value, PathBuf)> {
    let named = |servers: Option<&Value>| {
        let is_it =
            |name: &String| name.to_lowercase().replace('-', "_") == server.replace('-', "_");
        servers?.as_object()?.iter().find(|(name, _)| is_it(name)).map(|(_, entry)| entry.clone())
    };
    let home = machine.home();
    let mut read = |file: &Path| parsed(file, machine);
    // Claude Code's own entry for a project comes before the project's file.
    let private = home.as_ref().and_then(|home| {
        let file = home.join(".claude.json");
        let all = read(&file)?;
        let mut projects =
            project.ancestors().filter_map(|it| all.get("projects")?.get(it.to_str()?));
        Some((projects.find_map(|it| named(it.get("mcpServers")))?, file))
    });
    let mut files = project
        .ancestors()
        .chain(home.as_deref())
        .flat_map(|folder| FILES.map(|(name, key)| (folder.join(name), key)));
    private.or_else(|| files.find_map(|(file, key)| Some((named(read(&file)?.get(key))?, file))))
}

/// With `${NAME}` and `${NAME:-default}` filled in.
fn expanded(text: &str, machine: &mut dyn Machine) -> String {
    let mut parts = text.split("${");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (inside, rest) = part.split_once('}').unwrap_or((part, ""));
        let (name, default) = inside.split_once(":-").unwrap_or((inside, HOLE));
        filled.extend([machine.variable(name).as_deref().unwrap_or(default), rest]);
    }
    filled
}

fn parsed(file: &Path, machine: &mut dyn Machine) -> Option<Value> {
    let text = machine.read(file)?;
    if file.extension()? == "toml" {
        toml::from_str(&text).ok()
    } else {
        serde_json::from_str(&text).ok()
    }
}

/// The servers that the settings in one folder list.
pub fn names(folder: &Path, machine: &mut dyn Machine) -> Vec<String> {
    let listed = FILES.iter().filter_map(|(name, key)| {
        parsed(&folder.join(name), machine)?.get(key)?.as_object().cloned()
    });
    listed.flatten().map(|(name, _)| name).collect()
}

/// The folder whose MCP settings a file holds.
pub fn project_of(file: &Path) -> Option<&Path> {
    let (name, _) = FILES.iter().find(|(name, _)| file.ends_with(name))?;
    file.ancestors().nth(name.split('/').count())
}

/// Each server that Claude Code keeps in the home folder for one project, with that project.
pub fn private(machine: &mut dyn Machine) -> Vec<(PathBuf, String)> {
    let all = machine
        .home()
        .and_then(|home| parsed(&home.join(".claude.json"), machine))
        .unwrap_or_default();
    let projects = all.get("projects").and_then(Value::as_object).into_iter().flatten();
    let servers = |(folder, settings): (&String, &Value)| {
        let names = settings.get("mcpServers").and_then(Value::as_object).into_iter().flatten();
        Vec::from_iter(names.map(|(name, _)| (PathBuf::from(folder), name.clone())))
    };
    projects.flat_map(servers).collect()
}
