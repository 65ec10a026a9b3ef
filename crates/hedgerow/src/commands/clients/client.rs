//! `hedgerow client`

use hedgerow_clients::{Client, Clients, with_client};
use hedgerow_model::Urn;
use hedgerow_workspace::Settings;
use serde_json::{Value, json};

use super::edit;
use crate::arguments::{client_name, domain_urn};
use crate::commands::policy::with_source_line;
use crate::{CommandResult, Context, Failure};

/// List, add or retire the clients that you work for
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow client add acme --name \"Acme Retail\"
  hedgerow client list")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show each client, with its folders and connections
    #[command(after_help = "Examples:\n  hedgerow client list --json")]
    List,
    /// Add a client to clients.yaml
    #[command(after_help = "Examples:\n  hedgerow client add acme --name \"Acme Retail\"")]
    Add {
        /// What commands call the client, in one word
        id: String,
        /// What answers call the client
        #[arg(long, value_parser = client_name)]
        name: Option<String>,
        /// Its DataHub domain. The default is urn:li:domain:ID
        #[arg(long, value_name = "URN", value_parser = domain_urn)]
        domain: Option<Urn>,
    },
    Retire(super::retire::Args),
    /// Print the format of clients.yaml as a JSON Schema, for editors
    #[command(after_help = "Examples:\n  hedgerow client schema > clients.schema.json")]
    Schema,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        match self.command {
            Command::List => list(context),
            Command::Add { id, name, domain } => {
                add(context, &id, name.as_deref(), domain.as_ref())
            }
            Command::Retire(args) => args.run(context),
            Command::Schema => context.out.json(&hedgerow_clients::json_schema()),
        }
    }
}

fn list(context: &mut Context) -> CommandResult {
    let all = Settings::from_env()?.clients().map_err(with_source_line)?;
    context.show(json!({ "clients": Vec::from_iter(all.clients.iter().map(to_json)) }), |out| {
        if all.clients.is_empty() {
            out.paragraph("There are no clients yet. Find them with `hedgerow setup DIR`.");
        }
        for Client { id, name, holdings, .. } in &all.clients {
            out.heading(&format!("{name} ({id})"));
            out.list("Folders", holdings.folders.iter().map(|it| it.display()));
            out.list(
                "Connections",
                holdings.connections.iter().map(|it| format!("{} ({})", it.at, it.environment)),
            );
        }
    })
}

fn to_json(Client { id, name, domain, mode, holdings }: &Client) -> Value {
    let folders = holdings.folders.iter().map(|it| it.to_string_lossy());
    let connections = holdings
        .connections
        .iter()
        .map(|it| json!({ "at": it.at.to_string(), "env": it.environment }));
    json!({ "id": id, "name": name, "domain": domain, "mode": mode, "folders": Vec::from_iter(folders), "connections": Vec::from_iter(connections) })
}

fn add(context: &mut Context, id: &str, name: Option<&str>, domain: Option<&Urn>) -> CommandResult {
    let settings = Settings::from_env()?;
    let given = [("id", Some(id)), ("name", name), ("domain", domain.map(Urn::as_str))];
    let fields = Vec::from_iter(
        given.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", json!(value?)))),
    );
    // Read alone, so that a fault in what was given is not blamed on the file.
    let alone = settings
        .parse_clients(&with_client(super::NEW_FILE, &fields)?)
        .map_err(|it| Failure::usage(it.message))?;
    let new = super::chosen(context, &alone, Some(id.trim()))?;
    let known = settings.clients().map_err(with_source_line)?;
    if let Some(same) =
        known.named(&new.id).or_else(|| known.clients.iter().find(|it| it.domain == new.domain))
    {
        return Err(Failure::new(format!(
            "there is already a client {}, with the domain {}",
            same.id, same.domain
        )));
    }
    edit(&settings, |text| with_client(text, &fields), |all: &Clients| all.clients.contains(&new))?;
    context.show(to_json(&new), |out| {
        out.paragraph(&format!("Added {}.", new.name));
        out.next_steps([
            format!("Give it its folder with `hedgerow claim FOLDER --client {}`.", new.id),
            "In that folder, claim each of its servers with `hedgerow claim ADDRESS`.".to_owned(),
        ]);
    })
}
