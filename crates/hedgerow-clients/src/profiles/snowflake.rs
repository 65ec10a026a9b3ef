//! `snow` and Snowflake's drivers, which share their files, and `snowsql`, which has its own.

use std::path::PathBuf;

use hedgerow_model::ServerKind;
use serde_json::Value;

use super::section;
use crate::Field::{self, Database, File, Host, NoFiles, Profile, Schema};
use crate::locator::Layer::{Saved, Variables};
use crate::{Found, Locator, Machine};

pub const SNOW: Locator = Locator {
    kind: ServerKind::Snowflake,
    options: &[
        ("-c --connection --environment", Profile),
        ("--account --accountname --host", Host),
        ("--config-file", File),
        ("-x --temporary-connection", NoFiles),
    ],
    layers: &[
        Variables(&[("SNOWFLAKE_DEFAULT_CONNECTION_NAME", Profile)]),
        Saved(connection),
        Variables(&[
            ("SNOWFLAKE_ACCOUNT", Host),
            ("SNOWFLAKE_DATABASE", Database),
            ("SNOWFLAKE_SCHEMA", Schema),
        ]),
    ],
};

/// The default connection applies only to a call that names no account.
pub const SNOWFLAKE_DRIVER: Locator = Locator {
    layers: &[Saved(|found, machine| {
        if found.get(Host).is_some() && found.get(Profile).is_none() {
            return None;
        }
        let mut found = found.clone();
        found.fill(Found::one(
            Profile,
            &machine.variable("SNOWFLAKE_DEFAULT_CONNECTION_NAME").unwrap_or_default(),
        ));
        connection(&found, machine)
    })],
    ..SNOW
};

pub const SNOWSQL: Locator = Locator {
    kind: ServerKind::Snowflake,
    options: &[
        ("-c --connection", Profile),
        ("-a --accountname -h --host", Host),
        ("--config", File),
    ],
    layers: &[
        Variables(&[
            ("SNOWSQL_ACCOUNT", Host),
            ("SNOWSQL_DATABASE", Database),
            ("SNOWSQL_SCHEMA", Schema),
        ]),
        Saved(snowsql_config),
    ],
};

fn connection(found: &Found, machine: &mut dyn Machine) -> Option<Found> {
    if found.get(NoFiles).is_some() {
        return None;
    }
    let home = machine.home()?;
    let usual = [".snowflake", ".config/snowflake"].map(|it| crate::places::usual(&home, it));
    let folder = machine
        .variable("SNOWFLAKE_HOME")
        .map(PathBuf::from)
        .into_iter()
        .chain(usual)
        .find(|it| it.is_dir());
    let mut read = |file: Option<PathBuf>| {
        let file = file?;
        Some((toml::from_str::<Value>(&machine.read(&file)?).unwrap_or_default(), file))
    };
    let in_folder = |name| Some(folder.as_ref()?.join(name));
    let config = read(found.get(File).map(PathBuf::from).or(in_folder("config.toml")));
    let default = config.as_ref().and_then(|(it, _)| it.get("default_connection_name")?.as_str());
    let chosen = found.get(Profile).or(default);
    let name = chosen.unwrap_or("default").to_owned();
    let is_chosen = chosen.is_some();
    // connections.toml hides every connection in config.toml.
    let listed = read(in_folder("connections.toml"))
        .or_else(|| config.and_then(|(it, file)| Some((it.get("connections")?.clone(), file))));
    let mut saved = Found::default();
    for (key, field) in [("ACCOUNT", Host), ("DATABASE", Database), ("SCHEMA", Schema)] {
        let variable = format!("SNOWFLAKE_CONNECTIONS_{}_{key}", name.to_uppercase());
        saved.fill(
            Found::one(field, &machine.variable(&variable).unwrap_or_default())
                .from(&format!("${variable}")),
        );
    }
    match listed.as_ref().and_then(|(all, file)| Some((all.get(&name)?.as_object()?, file))) {
        Some((entry, file)) => {
            let source = format!("connection `{name}` in {}", machine.shown(file));
            for (key, value) in entry {
                let field = Field::named(key).zip(value.as_str());
                saved.fill(
                    field
                        .map(|(field, value)| Found::one(field, value))
                        .unwrap_or_default()
                        .from(&source),
                );
            }
        }
        None if is_chosen => saved.fill(Found::hidden()),
        None => {}
    }
    Some(saved)
}

fn snowsql_config(found: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let file = found
        .get(File)
        .map(PathBuf::from)
        .or_else(|| Some(machine.home()?.join(".snowsql/config")))?;
    let (text, shown) = (machine.read(&file).unwrap_or_default(), machine.shown(&file));
    let mut saved = match found.get(Profile) {
        Some(name) => section(&text, &format!("connections.{name}"))
            .map_or_else(Found::hidden, |it| it.from(&format!("connection `{name}` in {shown}"))),
        None => Found::default(),
    };
    saved.fill(section(&text, "connections").unwrap_or_default().from(&shown));
    Some(saved)
}
