//! Where each family of programs keeps its saved connections, and in which order it looks.

mod cloud;
mod databricks;
mod libpq;
mod mysql;
mod others;
pub mod shell;
mod snowflake;
pub mod ssh;

use hedgerow_model::ServerKind;

use crate::{Found, Locator};

pub use cloud::{AWS, BIGQUERY, GCLOUD, kube_context};
pub use databricks::{DATABRICKS, DATABRICKS_CLI};
pub use libpq::LIBPQ;
pub use mysql::MYSQL;
pub use others::{CLICKHOUSE, SQLCMD, TRINO};
pub use snowflake::{SNOW, SNOWFLAKE_DRIVER, SNOWSQL};

const PLAIN: Locator = Locator { kind: ServerKind::Oracle, options: &[], layers: &[] };

/// For a library, which reads fewer files than the programs do.
pub fn of_driver(kind: ServerKind) -> Locator {
    match kind {
        ServerKind::Postgres => LIBPQ,
        ServerKind::Snowflake => SNOWFLAKE_DRIVER,
        ServerKind::Bigquery => cloud::BIGQUERY_DRIVER,
        _ => Locator { kind, ..PLAIN },
    }
}

/// Each section, key and value of an INI file, in order, since some programs go by that.
pub fn entries(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut section = "";
    text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])).filter_map(
        move |line| {
            if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                section = name.trim();
                return None;
            }
            let (key, value) = line.split_once(['=', ':'])?;
            Some((section, key.trim(), value.split(" #").next()?.trim()))
        },
    )
}

/// `None` if the file has no such section.
fn section(text: &str, name: &str) -> Option<Found> {
    let mut own = entries(text).filter(|(section, ..)| *section == name).peekable();
    own.peek()?;
    let mut found = Found::default();
    found.set_all(own.map(|(_, key, value)| (key, value)));
    Some(found)
}
