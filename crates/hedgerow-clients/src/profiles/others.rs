//! The clients of SQL Server, ClickHouse and Trino.

use std::path::PathBuf;

use hedgerow_model::ServerKind;
use serde_json::Value;

use super::entries;
use crate::Field::{File, Host, Port, Profile};
use crate::locator::Layer::{Saved, Variables};
use crate::{Found, Locator, Machine};

pub const SQLCMD: Locator = Locator {
    kind: ServerKind::Sqlserver,
    options: &[("-S --server -serverinstance -sqlinstance", Host)],
    layers: &[Variables(&[("SQLCMDSERVER", Host)]), Saved(sqlcmd_context)],
};

pub const CLICKHOUSE: Locator = Locator {
    kind: ServerKind::Clickhouse,
    options: &[
        ("-h --host", Host),
        ("--port", Port),
        ("--connection", Profile),
        ("-C --config --config-file", File),
    ],
    layers: &[Saved(clickhouse_config), Variables(&[("CLICKHOUSE_HOST", Host)])],
};

pub const TRINO: Locator = Locator {
    kind: ServerKind::Trino,
    options: &[("--server", Host)],
    layers: &[Saved(trino_config)],
};

fn sqlcmd_context(_: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let file = machine.home()?.join(".sqlcmd/sqlconfig");
    let config: Value = serde_saphyr::from_str(&machine.read(&file)?).ok()?;
    let entry = |list: &str, name: &Value| {
        config.get(list)?.as_array()?.iter().find(|it| it.get("name") == Some(name))
    };
    let name = config.get("currentcontext")?;
    let server = entry("endpoints", entry("contexts", name)?.pointer("/context/endpoint")?)?
        .get("endpoint")?;
    let place = format!("{},{}", server.get("address")?.as_str()?, server.get("port")?);
    Some(Found::one(Host, &place).from(&format!(
        "context `{}` in {}",
        name.as_str()?,
        machine.shown(&file)
    )))
}

fn clickhouse_config(found: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let stems = ["clickhouse-client", "~/.config/clickhouse/config", "~/.clickhouse-client/config"];
    let usual =
        stems.iter().flat_map(|stem| ["xml", "yaml", "yml"].map(|end| format!("{stem}.{end}")));
    let files = found.get(File).map_or_else(|| Vec::from_iter(usual), |it| vec![it.to_owned()]);
    let name = found.get(Profile);
    let saved = files.iter().find_map(|file| Some((file, machine.read(file.as_ref())?))).and_then(
        |(file, text)| {
            let saved =
                if file.ends_with("xml") { in_xml(&text, name) } else { in_yaml(&text, name) };
            Some(saved?.from(file))
        },
    );
    saved.or_else(|| name.or(found.get(File)).map(|_| Found::hidden()))
}

fn in_xml(text: &str, name: Option<&str>) -> Option<Found> {
    let document = roxmltree::Document::parse(text).ok()?;
    let entry = match name {
        Some(_) => document
            .descendants()
            .find(|it| it.has_tag_name("name") && it.text() == name)?
            .parent()?,
        None => document.root_element(),
    };
    let mut found = Found::default();
    found.set_all(entry.children().filter_map(|it| Some((it.tag_name().name(), it.text()?))));
    Some(found)
}

fn in_yaml(text: &str, name: Option<&str>) -> Option<Found> {
    let config: Value = serde_saphyr::from_str(text).ok()?;
    let Some(name) = name else { return Some(Found::of_object(&config)) };
    let saved = config.pointer("/connections_credentials/connection")?;
    let mut saved = saved.as_array().map_or(std::slice::from_ref(saved), Vec::as_slice).iter();
    saved.find(|it| it.get("name").is_some_and(|it| it == name)).map(Found::of_object)
}

fn trino_config(_: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let files = [
        machine.variable("TRINO_CONFIG").map(PathBuf::from),
        machine.home().map(|it| it.join(".trino_config")),
        machine.file("XDG_CONFIG_HOME", ".config").map(|it| it.join("trino/config")),
    ];
    files.into_iter().flatten().find_map(|file| {
        let mut found = Found::default();
        found.set_all(entries(&machine.read(&file)?).map(|(_, key, value)| (key, value)));
        Some(found.from(&machine.shown(&file)))
    })
}
