//! Which folder's compose file provides a container or a local port.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use hedgerow_model::encoding::decode_lossy;
use serde_json::Value;

/// Folders that are looked into beneath one client's folder, nearest the top first.
const MOST_FOLDERS: usize = 60;
const DEEPEST: usize = 3;
const LARGEST_FILE: u64 = 1 << 20;
const SKIPPED: [&str; 6] = ["node_modules", "target", "venv", "dbt_packages", "vendor", "dist"];
const DATABASES: [&str; 9] = [
    "postgres",
    "postgis",
    "pgvector",
    "timescale",
    "mysql",
    "mariadb",
    "mssql",
    "clickhouse",
    "mongo",
];

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Port(u16),
    Container(&'a str),
    Service(&'a str),
    AnyDatabase,
}

/// The first folder at or above `start` whose compose file has it.
pub fn above(start: &Path, wanted: Wanted<'_>) -> Option<PathBuf> {
    start
        .ancestors()
        .find(|folder| listing(folder).0.iter().any(|file| provides(file, wanted)))
        .map(Path::to_owned)
}

/// The first folder at or beneath `top` whose compose file has it.
pub fn beneath(top: &Path, wanted: Wanted<'_>) -> Option<PathBuf> {
    let mut waiting = VecDeque::from([(top.to_owned(), 0)]);
    for _ in 0..MOST_FOLDERS {
        let (folder, depth) = waiting.pop_front()?;
        let (files, folders) = listing(&folder);
        if files.iter().any(|file| provides(file, wanted)) {
            return Some(folder);
        }
        waiting.extend(folders.into_iter().filter(|_| depth < DEEPEST).map(|it| (it, depth + 1)));
    }
    None
}

/// A folder's compose files, and the folders in it that may hold more.
fn listing(folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for entry in folder.read_dir().into_iter().flatten().flatten().take(1_000) {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.trim_start_matches("docker-").starts_with("compose.")
            && (name.ends_with(".yml") || name.ends_with(".yaml"))
        {
            files.push(entry.path());
        } else if entry.file_type().is_ok_and(|it| it.is_dir())
            && !name.starts_with('.')
            && !SKIPPED.contains(&name.as_str())
        {
            folders.push(entry.path());
        }
    }
    folders.sort();
    (files, folders)
}

/// A file that cannot be read starts no container, and so provides nothing.
fn provides(file: &Path, wanted: Wanted<'_>) -> bool {
    let tree = parsed(file);
    let folder = file
        .parent()
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let project = tree.get("name").and_then(Value::as_str).unwrap_or(&folder);
    let mut services = tree.get("services").and_then(Value::as_object).into_iter().flatten();
    services.any(|(name, service)| {
        let text = |key| service.get(key).and_then(Value::as_str).unwrap_or_default();
        match wanted {
            Wanted::Port(port) => service
                .get("ports")
                .and_then(Value::as_array)
                .into_iter()
                .flatten()
                .any(|it| published(it) == Some(port)),
            Wanted::Container(container) => {
                text("container_name").eq_ignore_ascii_case(container)
                    || container.replace('_', "-")
                        == format!("{project}-{name}-1").replace('_', "-")
            }
            Wanted::Service(wanted) => name.eq_ignore_ascii_case(wanted),
            Wanted::AnyDatabase => DATABASES.iter().any(|it| text("image").contains(it)),
        }
    })
}

/// From `[HOST:]PORT:PORT`, where the first may be `${NAME:-PORT}`, or from the long form.
fn published(entry: &Value) -> Option<u16> {
    let digits = |text: &str| text.trim_matches(['"', '-', '}']).parse().ok();
    match entry.get("published") {
        Some(port) => digits(&port.to_string()),
        None => digits(entry.as_str()?.rsplit(':').nth(1)?),
    }
}

fn parsed(file: &Path) -> Value {
    let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() < LARGEST_FILE);
    let bytes = is_small.then(|| std::fs::read(file).ok()).flatten().unwrap_or_default();
    serde_saphyr::from_str(&decode_lossy(&bytes)).unwrap_or_default()
}

/// A service's files of variables, and then its own `NAME=value` lines, which beat them.
pub fn environment(folder: &Path, named: &[PathBuf], service: &str) -> (Vec<PathBuf>, Vec<String>) {
    let is_usual = |it: &PathBuf| {
        it.file_stem().is_some_and(|it| {
            ["compose", "compose.override"]
                .contains(&it.to_string_lossy().trim_start_matches("docker-"))
        })
    };
    let mut usual = Vec::from_iter(listing(folder).0.into_iter().filter(is_usual));
    usual.sort_by_key(|it| it.as_os_str().len());
    let (mut files, mut lines) = (Vec::new(), Vec::new());
    for tree in if named.is_empty() { &usual } else { named }.iter().map(|it| parsed(it)) {
        let setting = |key| tree.get("services").and_then(|it| it.get(service)?.get(key));
        let items = |key| {
            setting(key)
                .map_or(&[][..], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
        };
        files.extend(
            items("env_file")
                .iter()
                .filter_map(|it| Some(folder.join(it.get("path").unwrap_or(it).as_str()?))),
        );
        lines.extend(items("environment").iter().filter_map(Value::as_str).map(str::to_owned));
        let mapped = setting("environment").and_then(Value::as_object).into_iter().flatten();
        lines.extend(mapped.map(|(name, value)| {
            if value.is_null() {
                name.clone()
            } else {
                format!(
                    "{name}={}",
                    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
                )
            }
        }));
    }
    (files, lines)
}
