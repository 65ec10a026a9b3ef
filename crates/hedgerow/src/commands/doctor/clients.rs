//! Whether each client is protected.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hedgerow_catalog::Catalog;
use hedgerow_clients::{Client, Clients};
use hedgerow_discovery::{Laptop, Memory, Sighting};
use hedgerow_model::text::counted;
use hedgerow_model::{Inventory, InventoryItem, Provider};
use hedgerow_workspace::{Settings, Workspace, resolve_links};
use itertools::Itertools;

use super::{Report, Status};
use crate::commands::setup::{Link, folders_in};

const NAME: &str = "clients";

impl Report {
    /// An agent may run this in a client's folder, so there it learns only a count of the others' faults.
    pub(super) fn clients(
        &mut self,
        settings: &Settings,
        own: Option<&Client>,
        is_in_workspace: bool,
    ) {
        let Some(clients) = self
            .need(NAME, settings.clients(), "Mend the file at that place.")
            .filter(|it| !it.clients.is_empty())
        else {
            return;
        };
        let Some(memory) = self.need(NAME, Memory::read(settings.home.dir()), "Remove that file.")
        else {
            return;
        };
        let (laptop, mut elsewhere) =
            (Laptop::new(settings.user_home.as_deref().map(resolve_links)), Self::default());
        let catalog = settings.catalog(None);
        // A catalog that cannot be read has a check of its own.
        let links = Link::missing(settings, &clients, &catalog.domains().unwrap_or_default());
        let colliding = colliding(&catalog, &clients);
        for client in clients.clients.iter().filter(|it| !memory.retired.contains(&it.id)) {
            let report =
                if is_in_workspace && own != Some(client) { &mut elsewhere } else { &mut *self };
            if let Some(Link { domain, .. }) = links.iter().find(|it| it.id == client.id) {
                let fix = format!(
                    "Run `hedgerow setup`, or give {} a `domain:` in clients.yaml.",
                    client.id
                );
                report.fail(NAME, format!("{} is not linked to the catalog's {domain}, so its own tables pass for another client's", client.name), &fix);
                continue;
            }
            report.client(&laptop, &clients, client, colliding.get(&client.id));
        }
        if is_in_workspace { &mut elsewhere } else { &mut *self }
            .folders(&laptop, &clients, &memory);
        let faults = elsewhere.0.iter().filter(|it| it.status == Status::Fail).count();
        if faults > 0 {
            self.fail(
                NAME,
                format!("{} elsewhere on this machine", counted(faults, "fault")),
                "To see them, run `hedgerow doctor` outside every client's folder.",
            );
        }
    }

    fn client(
        &mut self,
        laptop: &Laptop,
        clients: &Clients,
        client: &Client,
        colliding: Option<&String>,
    ) {
        let (before, id, name) = (self.0.len(), &client.id, &client.name);
        for folder in client.holdings.folders.iter().filter(|it| it.is_dir()) {
            let survey = laptop.survey(folder);
            survey.gaps.iter().for_each(|gap| {
                self.warn(
                    NAME,
                    format!("{name}: not checked: {gap}"),
                    "Claim any server there with `hedgerow claim`.",
                )
            });
            let in_policy = Workspace::at(folder)
                .and_then(|it| it.policy().ok())
                .map(|it| it.connections)
                .unwrap_or_default();
            for Sighting { address, found_in, is_in_dotenv, .. } in survey
                .sightings
                .iter()
                .unique_by(|it| (it.address.server(), it.address.path.first(), it.is_in_dotenv))
            {
                let server = address.server();
                match clients.claim_on(&address.with_usual_port()) {
                    None if in_policy.iter().any(|it| it.at.covers(address)) => {}
                    None => self.fail(
                        NAME,
                        format!("{name} uses {server} ({found_in}), which nobody claims"),
                        &format!("If it is theirs, run `hedgerow claim {server} --client {id}`."),
                    ),
                    Some((owner, _))
                        if *is_in_dotenv && owner.client().is_some_and(|it| it != client) =>
                    {
                        self.fail(
                            NAME,
                            format!(
                                "{name}: {found_in} points at {server}, which is another client's"
                            ),
                            "Point it at this client's own database.",
                        );
                    }
                    Some(_) => {}
                }
            }
        }
        if client.holdings.folders.is_empty() {
            self.warn(
                NAME,
                format!("{name} has no folder"),
                &format!("Run `hedgerow claim FOLDER --client {id}`."),
            );
        }
        if let Some(table) = colliding {
            let detail = format!(
                "{name} and another client both have a table `{table}`, and no connection tells them apart"
            );
            self.fail(
                NAME,
                detail,
                &format!("Run `hedgerow claim ADDRESS --client {id}` for their database."),
            );
        }
        if self.0.len() == before {
            let holdings = &client.holdings;
            self.ok(
                NAME,
                format!(
                    "{name} is protected, with {} and {}",
                    counted(holdings.folders.len(), "folder"),
                    counted(holdings.connections.len(), "connection")
                ),
            );
        }
    }

    /// Beside the clients' own, where `setup` looked or where most folders are clients'.
    fn folders(&mut self, laptop: &Laptop, clients: &Clients, memory: &Memory) {
        let parents =
            clients.clients.iter().flat_map(|it| &it.holdings.folders).filter_map(|it| it.parent());
        for root in BTreeSet::from_iter(parents.chain(memory.roots.iter().map(|it| it.as_path())))
            .into_iter()
            .filter(|it| it.is_dir() && laptop.shown(it) != "~/")
        {
            let is_listed = |it: &Path| {
                clients.folder_of(it).is_some()
                    || clients.folders().any(|(_, inner)| inner.starts_with(it))
            };
            let all = self.need(NAME, folders_in(root), "").unwrap_or_default();
            let (listed, others): (Vec<_>, Vec<_>) =
                all.iter().partition(|it| is_listed(&resolve_links(it)));
            for folder in others
                .iter()
                .filter(|_| memory.roots.contains(root) || listed.len() > others.len())
                .map(|it| laptop.shown(it))
            {
                let fix = format!(
                    "Run `hedgerow setup {}`, or `hedgerow claim {} --shared`.",
                    quoted(&laptop.shown(root)),
                    quoted(&folder)
                );
                self.fail(NAME, format!("the folder {folder} has no client"), &fix);
            }
        }
    }
}

/// For each client with no database claimed, one table's name that another client has too.
fn colliding(catalog: &Catalog, clients: &Clients) -> BTreeMap<String, String> {
    let unplaced = clients
        .clients
        .iter()
        .filter(|it| it.holdings.connections.iter().all(|it| !it.at.kind.is_database()))
        .collect_vec();
    let mut holders = BTreeMap::<String, BTreeSet<&String>>::new();
    // Reading a whole server is `scan`'s job.
    if !unplaced.is_empty() && catalog.provider() == Provider::Local {
        catalog.survey(&mut |item| {
            let InventoryItem::Dataset(dataset) = item else { return };
            let theirs = clients.clients.iter().filter(|client| {
                dataset
                    .asset
                    .domains
                    .iter()
                    .flat_map(|it| it.chain())
                    .any(|it| *it == client.domain)
            });
            holders
                .entry(dataset.asset.name.rsplit('.').next().unwrap_or_default().to_lowercase())
                .or_default()
                .extend(theirs.map(|it| &it.id));
        });
    }
    let first = |client: &Client| {
        holders
            .iter()
            .find(|(_, ids)| ids.len() > 1 && ids.contains(&client.id))
            .map(|(name, _)| (client.id.clone(), name.clone()))
    };
    unplaced.into_iter().filter_map(first).collect()
}

/// For a shell, which expands a `~` only outside quotes.
fn quoted(path: &str) -> String {
    let (home, rest) = path.strip_prefix("~/").map_or(("", path), |rest| ("~/", rest));
    format!("{home}{}", shlex::try_quote(rest).unwrap_or(rest.into()))
}
