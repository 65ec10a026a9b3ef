//! DataHub through its official MCP server, for teams that allow no other route.
//!
//! `process` starts and ends the server, `rpc` talks to it, and `pages` gets whole lists from it.
//! `read` and `edit` make those an inventory and an editor, with `names` to tell which label a
//! display name means. `limits` says what the route cannot see.

mod edit;
mod limits;
mod names;
mod pages;
mod process;
mod read;
mod rpc;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hedgerow_datahub::{Endpoint, Tls};
use hedgerow_model::{LookupError, Urn};
use serde_json::Value;

use self::names::Names;
use self::process::Process;
use self::rpc::Rpc;

pub(crate) use self::limits::{LIMITS, qualified};

/// The release whose output this module was written against.
const VERSION: &str = "0.8.0";
const PROGRAM: &str = "mcp-server-datahub";
/// uvx may have to install the server first.
const START_LIMIT: Duration = Duration::from_secs(180);
const CALL_LIMIT: Duration = Duration::from_secs(60);

pub struct Launch<'a> {
    /// The program and its arguments. Empty for the pinned release.
    pub command: &'a [String],
    pub connection: &'a Endpoint,
    /// Where it runs, so that no `.env` file in a workspace can configure it.
    pub dir: &'a Path,
    pub may_write: bool,
}

/// The running server. Dropping it ends the process, whoever still holds its [`Route`].
pub struct Server {
    pub route: Route,
    pub warnings: Vec<String>,
    _process: Process,
}

/// An inventory and an editor.
#[derive(Clone)]
pub struct Route {
    rpc: Arc<Rpc>,
    names: Arc<OnceLock<Result<Names, LookupError>>>,
}

impl Server {
    pub fn start(launch: &Launch<'_>) -> Result<Self, LookupError> {
        let pinned = ["uvx".to_owned(), format!("{PROGRAM}@{VERSION}")];
        let installed = [PROGRAM.to_owned()];
        let command = match launch.command {
            [] if process::is_on_path("uvx") => pinned.as_slice(),
            [] if process::is_on_path(PROGRAM) => installed.as_slice(),
            [] => {
                return Err(LookupError::new(format!(
                    "neither uvx nor {PROGRAM} is on PATH: install one, or give --mcp-command"
                )));
            }
            chosen => chosen,
        };
        let (process, pipes) = Process::server(command, launch)?;
        // The handshake gives only the version of the server's framework.
        let mut warnings = Vec::from_iter(
            (command != pinned).then(|| other_version(command, launch.dir)).flatten(),
        );
        let Endpoint { headers, tls, .. } = launch.connection;
        if !headers.is_empty()
            || *tls != (Tls { ca_bundle: tls.ca_bundle.clone(), ..Tls::default() })
        {
            warnings.push(format!(
                "{PROGRAM} is given no extra header, and of the TLS settings only the CA bundle"
            ));
        }
        let rpc = Rpc::new(pipes, launch.connection.token.clone(), CALL_LIMIT);
        rpc.initialize(START_LIMIT)?;
        let route = Route { rpc: Arc::new(rpc), names: Arc::default() };
        Ok(Self { route, warnings, _process: process })
    }
}

fn other_version(command: &[String], dir: &Path) -> Option<String> {
    let said = process::version(command, dir, START_LIMIT);
    match said.as_deref().and_then(|line| line.split_once(", version ")) {
        Some((_, version)) if version.trim() == VERSION => None,
        Some((_, version)) => Some(format!(
            "{PROGRAM} is version {}, and hedgerow was tested with {VERSION}",
            version.trim()
        )),
        None => Some(format!("the MCP server does not say whether it is {PROGRAM} {VERSION}")),
    }
}

/// The server leaves out whatever is null or empty, so a missing list is an empty one.
fn list<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn text<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str().filter(|text| !text.trim().is_empty())
}

fn count(value: &Value, pointer: &str) -> Result<usize, LookupError> {
    let number = value.pointer(pointer).and_then(Value::as_u64).and_then(|it| it.try_into().ok());
    number.ok_or_else(|| LookupError::new(format!("the MCP server's answer has no {pointer}")))
}

fn urn_at(value: &Value, pointer: &str) -> Result<Urn, LookupError> {
    let urn = text(value, pointer);
    let urn =
        urn.ok_or_else(|| LookupError::new(format!("the MCP server's answer has no {pointer}")))?;
    Urn::parse(urn).map_err(LookupError::new)
}

fn urns(value: &Value, entries: &str, pointer: &str) -> Result<Vec<Urn>, LookupError> {
    list(value, entries).iter().map(|entry| urn_at(entry, pointer)).collect()
}
