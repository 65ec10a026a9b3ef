//! From `profiles.yml` to the place where a run builds. Nothing that authenticates is kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::files::stem;
use crate::yaml::text;
use crate::{DbtError, HOLE, PROFILES_FILE, Project, Run};

/// What a command line and its environment choose.
///
/// It has no `Debug`, because the environment holds secrets.
#[derive(Clone, Default, PartialEq)]
pub struct Options {
    pub profiles_dir: Option<PathBuf>,
    pub profile: Option<String>,
    pub target: Option<String>,
    pub vars: Map<String, Value>,
    pub full_refresh: bool,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
}

/// One output of a profile. Any text may be [`HOLE`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub name: String,
    /// Such as `snowflake`.
    pub adapter: String,
    /// None where tables sit directly in a schema.
    pub database: Option<String>,
    pub schema: String,
    /// Its database is a file on this machine.
    pub is_local: bool,
    /// A host or an account.
    pub host: Option<String>,
    pub port: Option<String>,
}

impl Options {
    /// One of dbt's own variables, by the name that follows its prefix.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let value = |prefix| self.env.get(&format!("{prefix}{name}"));
        value("DBT_ENGINE_").or(value("DBT_")).map(String::as_str).filter(|it| !it.is_empty())
    }
}

impl Output {
    pub(crate) fn unknown() -> Self {
        let unknown = || HOLE.to_owned();
        let database = Some(unknown());
        Self {
            name: unknown(),
            adapter: unknown(),
            database,
            schema: unknown(),
            is_local: false,
            host: None,
            port: None,
        }
    }

    fn of(bare: &Arc<Run>, name: &str, settings: &Value) -> Self {
        let setting = |keys: &[&str]| keys.iter().find_map(|key| bare.text("", settings.get(key)?));
        let adapter = setting(&["type"]).unwrap_or_default();
        let mut database = setting(&["catalog", "database", "dbname", "project"]);
        let mut schema = setting(&["schema", "dataset"]);
        let mut is_local = adapter == "sqlite";
        if adapter == "duckdb" {
            let path = setting(&["path"]).unwrap_or_else(|| "memory".into());
            let hosted = path.strip_prefix("md:").or(path.strip_prefix("motherduck:"));
            is_local = hosted.is_none();
            let file = hosted.and_then(|rest| rest.split('?').next()).unwrap_or(&path);
            database.get_or_insert_with(|| stem(Path::new(file)));
            schema.get_or_insert_with(|| "main".into());
        } else if matches!(adapter.as_str(), "mysql" | "mariadb" | "clickhouse" | "spark") {
            schema = schema.or(database.take());
            database = None;
        }
        let schema = schema.unwrap_or_else(|| HOLE.into());
        let (host, port) = (setting(&["host", "account", "server"]), setting(&["port"]));
        Self { name: name.to_owned(), adapter, database, schema, is_local, host, port }
    }
}

/// Every output of the project's profile, the chosen one first.
pub(crate) fn outputs(bare: &Arc<Run>) -> Result<Vec<Output>, DbtError> {
    let (project, options) = (&bare.project, &bare.options);
    let path = profiles_file(project, options).ok_or(DbtError::NoProfilesFile)?;
    let profiles = project.files.yaml(&path)?;
    let chosen = |flag: &Option<String>, variable, default: Option<&Value>| {
        let given = flag.as_deref().or(options.variable(variable)).map(str::to_owned);
        given.or_else(|| bare.text("", default?))
    };
    let missing = |what, name: &str| match name.contains(HOLE) {
        true => DbtError::KnownAtRunTime(what),
        false => DbtError::NotInProfiles { path: path.clone(), what, name: name.to_owned() },
    };
    let name = chosen(&options.profile, "PROFILE", project.settings().get("profile"));
    let name = name.ok_or(DbtError::NoProfile)?;
    let profile = profiles.get(&name).ok_or_else(|| missing("profile", &name))?;
    let target = chosen(&options.target, "TARGET", profile.get("target"));
    let target = target.unwrap_or_else(|| "default".into());
    let listed = profile.get("outputs").and_then(Value::as_object).into_iter().flatten();
    let mut outputs: Vec<Output> = listed
        .filter(|(_, settings)| text(settings, "type").is_some())
        .map(|(name, settings)| Output::of(bare, name, settings))
        .collect();
    outputs.sort_by_key(|output| output.name != target);
    match outputs.first() {
        Some(first) if first.name == target => Ok(outputs),
        _ => Err(missing("target", &target)),
    }
}

fn profiles_file(project: &Project, options: &Options) -> Option<PathBuf> {
    let from_env = || options.variable("PROFILES_DIR").map(|folder| options.cwd.join(folder));
    if let Some(folder) = options.profiles_dir.clone().or_else(from_env) {
        return Some(folder.join(PROFILES_FILE));
    }
    let home = options.home.as_ref().map(|home| home.join(".dbt"));
    let folders = [options.cwd.clone(), project.root().to_owned()].into_iter().chain(home);
    folders.map(|folder| folder.join(PROFILES_FILE)).find(|path| project.files.exists(path))
}
