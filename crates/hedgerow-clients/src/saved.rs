//! The connections that the user's files have names for, outside any call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hedgerow_model::encoding::decode_code;
use hedgerow_model::{Address, ServerKind};
use itertools::Itertools;
use serde_json::Value;

use crate::mcp::in_url;
use crate::places::usual;
use crate::profiles::{AWS, BIGQUERY, DATABRICKS, LIBPQ, MYSQL, SNOW, SNOWSQL, ssh};
use crate::{Field, Found, Locator, Machine};

/// Each file whose sections are connections, how their headings begin, and who reads them.
const FILES: [(&str, &str, &str, &Locator); 9] = [
    (".pg_service.conf", "[", "psql", &LIBPQ),
    (".my.cnf", "[client", "mysql", &MYSQL),
    (".snowflake/connections.toml", "[", "snow", &SNOW),
    (".snowflake/config.toml", "[connections.", "snow", &SNOW),
    (".config/snowflake/connections.toml", "[", "snow", &SNOW),
    (".config/snowflake/config.toml", "[connections.", "snow", &SNOW),
    (".snowsql/config", "[connections.", "snowsql", &SNOWSQL),
    (".databrickscfg", "[", "databricks", &DATABRICKS),
    (".aws/config", "[profile ", "aws", &AWS),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Saved {
    pub name: String,
    /// Such as "service `acme` in ~/.pg_service.conf".
    pub source: String,
    pub address: Address,
    /// The program that knows it by that name. Empty if none does.
    pub reader: &'static str,
}

/// This process's variables, and the user's files.
pub struct ThisMachine {
    pub home: Option<PathBuf>,
}

impl ThisMachine {
    /// This process's, over those that the shell's start-up files export.
    pub fn variables(mut self) -> BTreeMap<String, String> {
        let mut all = crate::profiles::shell::exports(&mut self);
        all.extend(
            std::env::vars_os()
                .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())),
        );
        all
    }
}

impl Machine for ThisMachine {
    fn variable(&mut self, name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|it| !it.is_empty())
    }

    fn read(&mut self, path: &Path) -> Option<String> {
        // Reading a pipe would wait for a writer.
        let bytes = path.is_file().then(|| std::fs::read(path).ok())??;
        Some(decode_code(&bytes).into())
    }

    fn home(&self) -> Option<PathBuf> {
        self.home.clone()
    }
}

pub fn named(machine: &mut dyn Machine) -> Vec<Saved> {
    let Some(home) = machine.home() else { return Vec::new() };
    let mut all = Vec::new();
    for (file, heading, reader, locator) in FILES {
        let file = usual(&home, file);
        let text = machine.read(&file).unwrap_or_default();
        for name in text
            .lines()
            .filter_map(|it| it.trim().strip_prefix(heading)?.strip_suffix(']'))
            .map(|it| it.trim_matches('"'))
        {
            let chosen = Found::one(Field::Profile, name)
                .from(&format!("profile `{name}` in {}", machine.shown(&file)));
            all.extend(saved(name, reader, locator.kind, &locator.locate(chosen, machine)));
        }
    }
    let config = ssh::Config::read(None, machine);
    all.extend(config.aliases().filter_map(|name| {
        Some(Saved {
            name: name.to_owned(),
            source: format!("ssh's host `{name}`"),
            address: config.host(name)?,
            reader: "ssh",
        })
    }));
    all.extend(dbt_targets(machine));
    all.extend(contexts(machine, &home));
    all.extend(unnamed(machine, &home));
    all.into_iter().unique().collect()
}

/// kubectl's contexts and gcloud's configurations.
fn contexts(machine: &mut dyn Machine, home: &Path) -> Vec<Saved> {
    let config: Value =
        serde_saphyr::from_str(&machine.read(&home.join(".kube/config")).unwrap_or_default())
            .unwrap_or_default();
    let names = config
        .get("contexts")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(|it| it.get("name")?.as_str());
    let context = |name: &str| {
        Some(Saved {
            name: name.to_owned(),
            source: format!("context `{name}` in ~/.kube/config"),
            address: Address::new(ServerKind::Kube, name)?,
            reader: "kubectl",
        })
    };
    let mut all = Vec::from_iter(names.filter_map(context));
    let files =
        usual(home, ".config/gcloud/configurations").read_dir().into_iter().flatten().flatten();
    for name in files
        .filter_map(|it| Some(it.file_name().to_str()?.strip_prefix("config_")?.to_owned()))
        .sorted()
    {
        all.extend(saved(
            &name,
            "gcloud",
            ServerKind::Bigquery,
            &BIGQUERY.locate(Found::one(Field::Profile, &name), machine),
        ));
    }
    all
}

/// The servers in `~/.pgpass`, and those of the user's own MCP settings.
fn unnamed(machine: &mut dyn Machine, home: &Path) -> Vec<Saved> {
    let mut all = Vec::new();
    let file = usual(home, ".pgpass");
    for line in machine.read(&file).unwrap_or_default().lines().filter(|it| !it.starts_with('#')) {
        let mut found = Found::default();
        found.set_all(
            ["host", "port", "dbname"]
                .into_iter()
                .zip(line.split(':'))
                .filter(|(_, value)| *value != "*"),
        );
        all.extend(saved("", "", ServerKind::Postgres, &found.from(&machine.shown(&file))));
    }
    all.extend(of_mcp(home, machine));
    all
}

/// The databases of the MCP servers that are set up for one folder.
pub fn of_mcp(folder: &Path, machine: &mut dyn Machine) -> Vec<Saved> {
    let servers = mcp_names(folder, machine).into_iter();
    servers
        .filter_map(|it| crate::mcp::locate(&it.to_lowercase(), folder, machine))
        .flat_map(|(kind, found)| saved("", "", kind, &found))
        .collect()
}

pub fn mcp_names(folder: &Path, machine: &mut dyn Machine) -> Vec<String> {
    let private = crate::mcp::private(machine)
        .into_iter()
        .filter(|(it, _)| it == folder)
        .map(|(_, name)| name);
    crate::mcp::names(folder, machine).into_iter().chain(private).collect()
}

/// Where programs connect when a call names no server, by the variables and by a dotenv file.
pub fn defaults(dotenv: &Path, machine: &mut dyn Machine) -> Vec<Saved> {
    let mut all = Vec::new();
    for locator in [&LIBPQ, &MYSQL, &SNOW, &BIGQUERY, &DATABRICKS] {
        all.extend(saved("", "", locator.kind, &locator.locate(Found::default(), machine)));
    }
    let (text, file) = (machine.read(dotenv).unwrap_or_default(), machine.shown(dotenv));
    let in_file = crate::dotenv::assignments(&text)
        .map(|it| (format!("{} in {file}", it.name), it.value.to_owned()));
    let set = machine.variable("DATABASE_URL").map(|url| ("$DATABASE_URL".to_owned(), url));
    for (source, url) in set.into_iter().chain(in_file) {
        if let Some((kind, found)) = in_url(url.trim()) {
            all.extend(saved("", "", kind, &found.from(&source)));
        }
    }
    all
}

/// Each is named `PROFILE.TARGET`. One whose server comes from a variable is left out.
fn dbt_targets(machine: &mut dyn Machine) -> Vec<Saved> {
    let Some(file) = machine.file("DBT_PROFILES_DIR", ".dbt").map(|it| it.join("profiles.yml"))
    else {
        return Vec::new();
    };
    let tree: Value =
        serde_saphyr::from_str(&machine.read(&file).unwrap_or_default()).unwrap_or_default();
    let mut all = Vec::new();
    for (profile, settings) in tree.as_object().into_iter().flatten() {
        for (target, output) in
            settings.get("outputs").and_then(Value::as_object).into_iter().flatten()
        {
            let Some(kind) =
                output.get("type").and_then(Value::as_str).and_then(ServerKind::of_scheme)
            else {
                continue;
            };
            let (name, found) = (format!("{profile}.{target}"), Found::of_object(output));
            let source = format!("target `{name}` in {}", machine.shown(&file));
            all.extend(saved(&name, "dbt", kind, &found.from(&source)));
        }
    }
    all
}

fn saved(name: &str, reader: &'static str, kind: ServerKind, found: &Found) -> Vec<Saved> {
    let Some(source) = found.source(kind) else { return Vec::new() };
    let one = |address| Saved { name: name.to_owned(), source: source.clone(), address, reader };
    found.addresses(kind).into_iter().flatten().map(one).collect()
}
