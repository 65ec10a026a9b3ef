//! The connections that the user's files have names for, outside any call.

use std::path::{Path, PathBuf};

use hedgerow_model::encoding::decode_lossy;
use hedgerow_model::{Address, ServerKind};
use itertools::Itertools;
use serde_json::Value;

use crate::mcp::in_url;
use crate::profiles::{BIGQUERY, DATABRICKS, LIBPQ, MYSQL, SNOW, SNOWSQL, ssh};
use crate::{Field, Found, Locator, Machine};

/// Each file whose sections are connections, how their headings begin, and who reads them.
const FILES: [(&str, &str, &Locator); 6] = [
    (".pg_service.conf", "[", &LIBPQ),
    (".snowflake/connections.toml", "[", &SNOW),
    (".snowflake/config.toml", "[connections.", &SNOW),
    (".config/snowflake/config.toml", "[connections.", &SNOW),
    (".snowsql/config", "[connections.", &SNOWSQL),
    (".databrickscfg", "[", &DATABRICKS),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Saved {
    pub name: String,
    /// Such as "service `acme` in ~/.pg_service.conf".
    pub source: String,
    pub address: Address,
}

/// This process's variables, and the user's files.
pub struct ThisMachine {
    pub home: Option<PathBuf>,
}

impl Machine for ThisMachine {
    fn variable(&mut self, name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|it| !it.is_empty())
    }

    fn read(&mut self, path: &Path) -> Option<String> {
        // Reading a pipe would wait for a writer.
        let bytes = path.is_file().then(|| std::fs::read(path).ok())??;
        Some(decode_lossy(&bytes).into())
    }

    fn home(&self) -> Option<PathBuf> {
        self.home.clone()
    }
}

pub fn named(machine: &mut dyn Machine) -> Vec<Saved> {
    let Some(home) = machine.home() else { return Vec::new() };
    let mut all = Vec::new();
    for (file, heading, locator) in FILES {
        let text = machine.read(&home.join(file)).unwrap_or_default();
        for name in text.lines().filter_map(|it| it.trim().strip_prefix(heading)?.strip_suffix(']'))
        {
            let name = name.trim_matches('"');
            all.extend(saved(
                name,
                locator.kind,
                &locator.locate(Found::one(Field::Profile, name), machine),
            ));
        }
    }
    let config = ssh::Config::read(None, machine);
    all.extend(config.aliases().filter_map(|name| {
        Some(Saved {
            name: name.to_owned(),
            source: format!("ssh's host `{name}`"),
            address: config.host(name)?,
        })
    }));
    all.extend(dbt_targets(machine));
    all.into_iter().unique().collect()
}

/// Where programs connect when a call names no server, by the variables and by a dotenv file.
pub fn defaults(dotenv: &Path, machine: &mut dyn Machine) -> Vec<Saved> {
    let mut all = Vec::new();
    for locator in [&LIBPQ, &MYSQL, &SNOW, &BIGQUERY, &DATABRICKS] {
        all.extend(saved("", locator.kind, &locator.locate(Found::default(), machine)));
    }
    let (text, file) = (machine.read(dotenv).unwrap_or_default(), machine.shown(dotenv));
    let lines = text
        .lines()
        .filter(|it| !it.trim_start().starts_with('#'))
        .filter_map(|it| it.split_once('='));
    let in_file = lines.map(|(name, url)| {
        (format!("{} in {file}", name.trim().trim_start_matches("export ")), url.to_owned())
    });
    let set = machine.variable("DATABASE_URL").map(|url| ("$DATABASE_URL".to_owned(), url));
    for (source, url) in set.into_iter().chain(in_file) {
        if let Some((kind, found)) = in_url(url.trim().trim_matches(['"', '\''])) {
            all.extend(saved("", kind, &found.from(&source)));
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
            all.extend(saved(&name, kind, &found.from(&source)));
        }
    }
    all
}

fn saved(name: &str, kind: ServerKind, found: &Found) -> Vec<Saved> {
    let Some(source) = found.source(kind) else { return Vec::new() };
    let one = |address| Saved { name: name.to_owned(), source: source.clone(), address };
    found.addresses(kind).into_iter().flatten().map(one).collect()
}
