//! The commands that read and edit `clients.yaml`.

pub(crate) mod claim;
pub(crate) mod client;
pub(crate) mod connections;
mod retire;

use hedgerow_clients::{Client, Clients};
use hedgerow_disk::AtomicFile;
use hedgerow_policy::PolicyError;
use hedgerow_workspace::{Settings, located, read_text, resolve_links};

use super::policy::with_source_line;
use crate::{CommandResult, Context, Failure};

const NEW_FILE: &str = "# Whose folders and connections are whose.\nversion: 1\n";

/// Saves a change only if the file then loads, and `holds` finds the change in it.
pub(super) fn edit(
    settings: &Settings,
    change: impl FnOnce(&str) -> Result<String, PolicyError>,
    holds: impl FnOnce(&Clients) -> bool,
) -> CommandResult {
    let path = settings.home.clients_path();
    let _lock = hedgerow_disk::json::lock(&path)?;
    let mut text = if path.try_exists()? { read_text(&path)? } else { String::new() };
    if hedgerow_clients::is_blank(&text) {
        text = format!("{text}\n{NEW_FILE}").trim_start().to_owned();
    }
    let changed = change(&text).map_err(|error| with_source_line(located(&path, error)))?;
    if !settings.parse_clients(&changed).is_ok_and(|clients| holds(&clients)) {
        let message =
            format!("{} is laid out in a way that this command cannot add to", path.display());
        return Err(Failure::new(message).with_help("Nothing was changed. Edit it by hand."));
    }
    // People keep such a file among their dotfiles, and link to it.
    AtomicFile::store(&resolve_links(&path), changed.as_bytes())
        .map_err(|error| Failure::new(format!("{} could not be written: {error}", path.display())))
}

/// The client with this id, or else the workspace's.
pub(super) fn chosen(
    context: &Context,
    clients: &Clients,
    id: Option<&str>,
) -> Result<Client, Failure> {
    let help = "`hedgerow client list` shows the clients, and `hedgerow client add` adds one.";
    if let Some(id) = id {
        let missing = || Failure::new(format!("there is no client {id}")).with_help(help);
        return clients.named(id).cloned().ok_or_else(missing);
    }
    let outside =
        || Failure::usage("this folder is no client's, so --client must name one").with_help(help);
    let workspace = context.workspace().ok_or_else(outside)?;
    workspace.client(&workspace.policy().map_err(with_source_line)?).cloned().ok_or_else(outside)
}
