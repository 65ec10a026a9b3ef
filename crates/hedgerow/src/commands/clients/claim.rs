//! `hedgerow claim`

use std::path::Path;

use hedgerow_clients::saved::{self, ThisMachine};
use hedgerow_clients::{Clients, Entry, Machine, Owner, with_entry};
use hedgerow_model::{Address, Claim, PRODUCTION};
use hedgerow_policy::is_environment;
use hedgerow_workspace::{Settings, resolve_links};
use itertools::Itertools;
use serde_json::json;

use super::{chosen, edit};
use crate::commands::policy::with_source_line;
use crate::{CommandResult, Context, Failure};

/// Say whose a connection or a folder is
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow claim postgres://db.acme.example
  hedgerow claim acme_dev --env DEV
  hedgerow claim ~/clients/acme --client acme
  hedgerow claim ~/templates --shared")]
pub(crate) struct Args {
    /// An address, the name of a saved connection, or a folder
    what: String,
    /// The client. The default is this workspace's
    #[arg(long, value_name = "ID")]
    client: Option<String>,
    /// It is no client's: public data, or your own
    #[arg(long, conflicts_with = "client")]
    shared: bool,
    /// A connection's environment, such as DEV. The default is PROD
    #[arg(long, value_name = "ENV")]
    env: Option<String>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let settings = Settings::from_env()?;
        let clients = settings.clients().map_err(with_source_line)?;
        let client = (!self.shared)
            .then(|| chosen(context, &clients, self.client.as_deref()))
            .transpose()?;
        let id = client.as_ref().map(|it| it.id.as_str());
        let (entry, folder) =
            (self.entry(&context.dir, &settings)?, resolve_links(&context.dir.join(&self.what)));
        let (shown, environment) = match &entry {
            Entry::Folder(name) => (name.clone(), None),
            Entry::Connection(claim) => (claim.at.to_string(), Some(claim.environment.as_str())),
        };
        // Its owner's id, and its environment.
        let holder = |clients: &Clients| {
            let id = |owner: Owner<'_>| owner.client().map(|it| it.id.clone());
            match &entry {
                Entry::Folder(_) => {
                    clients.folders().find(|it| it.1 == folder).map(|it| (id(it.0), None))
                }
                Entry::Connection(new) => clients
                    .claims()
                    .find(|it| it.1.at == new.at)
                    .map(|it| (id(it.0), Some(it.1.environment.clone()))),
            }
        };
        let wanted = (id.map(str::to_owned), environment.map(str::to_owned));
        match holder(&clients) {
            Some(held) if held == wanted => {}
            Some((owner, environment)) => {
                let message = format!(
                    "{shown} is already {}",
                    whose(owner.as_deref(), environment.as_deref())
                );
                return Err(Failure::new(message).with_help(format!(
                    "To change that, edit {}.",
                    settings.home.clients_path().display()
                )));
            }
            None => {
                let change = |text: &str| Ok(with_entry(text, id, &entry)?.unwrap_or_default());
                edit(&settings, change, |clients| holder(clients) == Some(wanted))?;
            }
        }
        let name = client.as_ref().map(|it| it.name.as_str());
        context.show(json!({ "claimed": shown, "client": id, "env": environment }), |out| {
            out.paragraph(&format!("{shown} is {}.", whose(name, environment)));
        })
    }

    fn entry(&self, dir: &Path, settings: &Settings) -> Result<Entry, Failure> {
        let environment = self.env.as_deref().unwrap_or(PRODUCTION).to_uppercase();
        if !is_environment(&environment) {
            return Err(Failure::usage(format!("{environment} is not an environment"))
                .with_help("Name one such as DEV, TEST, QA or PROD."));
        }
        if self.what.contains("://") {
            return Ok(Entry::Connection(Claim { at: self.what.parse()?, environment }));
        }
        let machine = &mut ThisMachine { home: settings.user_home.as_deref().map(resolve_links) };
        let named = saved::named(machine).into_iter().filter(|it| it.name == self.what);
        // Another database on the server of a development one may be production.
        let address = |it: Address| Address {
            path: Vec::from_iter(it.path.first().filter(|_| environment != PRODUCTION).cloned()),
            ..it.server()
        };
        let addresses = named.map(|it| address(it.address)).unique().collect_vec();
        let folder = dir.join(&self.what);
        match (addresses.as_slice(), folder.is_dir()) {
            ([], true) if self.env.is_some() => Err(Failure::usage("a folder has no environment")),
            ([], true) => Ok(Entry::Folder(machine.shown(&resolve_links(&folder)))),
            ([at], false) => Ok(Entry::Connection(Claim { at: at.clone(), environment })),
            ([], false) => {
                Err(Failure::new("that is not an address, a saved connection or a folder")
                    .with_help("An address looks like postgres://db.acme.example."))
            }
            (_, is_folder) => {
                let folder = is_folder.then(|| folder.display().to_string());
                let meanings = addresses.iter().map(ToString::to_string).chain(folder).collect();
                Err(Failure::new(format!("{} has several meanings", self.what))
                    .with_details(meanings)
                    .with_help("Claim the one that you mean."))
            }
        }
    }
}

fn whose(client: Option<&str>, environment: Option<&str>) -> String {
    match (client, environment) {
        (None, _) => "shared".to_owned(),
        (Some(client), None) => format!("{client}'s"),
        (Some(client), Some(environment)) => format!("{client}'s, as {environment}"),
    }
}
