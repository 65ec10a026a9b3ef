//! `hedgerow client retire`

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use hedgerow_audit::{Filter, Order, Trail, WorkspaceKey};
use hedgerow_catalog::{Catalog, Store};
use hedgerow_clients::{Client, Clients};
use hedgerow_discovery::{Laptop, Memory};
use hedgerow_disk::AtomicFile;
use hedgerow_model::text::counted;
use hedgerow_model::{Domain, Inventory, InventoryItem, Urn};
use hedgerow_review::prune_receipts;
use hedgerow_workspace::Settings;
use itertools::Itertools;
use serde_json::json;

use crate::commands::audit::key_of;
use crate::commands::policy::with_source_line;
use crate::terminal::Terminal;
use crate::{CommandResult, Context, Failure};

/// Erase what hedgerow holds about a client that you no longer work for
///
/// Their tables leave the embedded catalog, and their decisions the audit trail. Their addresses and
/// folders stay in clients.yaml, so that agents stay out of them.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow client retire acme --dry-run
  hedgerow client retire acme --export acme-record.jsonl")]
pub(super) struct Args {
    /// The client's id
    id: String,
    /// First save their decisions in this new file, one to a line
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Show what would go, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, context: &mut Context) -> CommandResult {
        let settings = Settings::from_env()?;
        let clients = settings.clients().map_err(with_source_line)?;
        let client = &super::chosen(context, &clients, Some(&self.id))?;
        let (mut trail, mut memory) =
            (Trail::open_existing(settings.home.audit_path())?, Memory::read(settings.home.dir())?);
        let keys = trail
            .as_ref()
            .map(|it| workspaces(it, &settings, client))
            .transpose()?
            .unwrap_or_default();
        let filters = Vec::from_iter(
            keys.iter().map(|key| Filter { workspace: Some(key), ..Filter::default() }),
        );
        let records = || {
            filters.iter().flat_map(|filter| {
                trail.iter().flat_map(|it| it.records(*filter, Order::OldestFirst))
            })
        };
        let decisions = records().map_ok(|it| it.id).collect::<Result<BTreeSet<_>, _>>()?.len();
        let (tables, remaining) =
            (tables(&settings, client)?, remaining(&settings, &clients, client));
        let report = |is_done| json!({ "client": client.id, "retired": is_done, "tables": tables.len(), "decisions": decisions, "remaining": remaining });
        let going = format!(
            "{} of the embedded catalog and {} of the audit trail",
            counted(tables.len(), "table"),
            counted(decisions, "decision")
        );
        if !self.dry_run {
            let mut terminal = Terminal::open("client retire")?;
            terminal.say(&format!("Retiring {} erases {going}, for good.", client.name))?;
            let usual = context.dir.join(format!("{}-record.jsonl", client.id));
            let wants_export = self.export.is_none()
                && decisions > 0
                && terminal
                    .confirm(&[], &format!("Save those decisions in {} first?", usual.display()))?;
            if let Some(file) =
                self.export.map(|it| context.dir.join(it)).or(wants_export.then_some(usual))
            {
                export(&file, records()).map_err(|it| {
                    Failure::new(format!(
                        "{} was not written, so nothing was erased: {}",
                        file.display(),
                        it.message
                    ))
                })?;
                terminal.say(&format!("Saved {}.", file.display()))?;
            }
            if !terminal.choose_word("Type yes to erase them:")? {
                return Err(Failure::new("nothing was erased"));
            }
            if !tables.is_empty() {
                Store::open(settings.home.catalog_path())?.erase(&tables)?;
            }
            if let Some(trail) = &mut trail {
                filters.iter().try_for_each(|filter| trail.prune(*filter).map(drop))?;
                prune_receipts(&settings.home, trail)?;
            }
            memory.retired.insert(client.id.clone());
            memory.save(settings.home.dir())?;
        }
        context.show(report(!self.dry_run), |out| {
            out.paragraph(&format!(
                "{} {going}. {}'s addresses stay out of bounds in other clients' work.",
                if self.dry_run { "It would erase" } else { "Erased" },
                client.name
            ));
            out.paragraph(if remaining.is_empty() {
                "Nothing else of theirs was found."
            } else {
                "These remain on this machine, for you to remove:"
            });
            remaining.iter().for_each(|it| out.hanging(crate::output::PLAIN, "  ", it));
        })
    }
}

/// Each workspace in the trail that is the client's, whether or not its folder is still there.
fn workspaces(
    trail: &Trail,
    settings: &Settings,
    client: &Client,
) -> Result<Vec<WorkspaceKey>, Failure> {
    let roots = trail.roots_for(client.domain.as_str())?.into_iter().map(PathBuf::from);
    let mut keys = Vec::from_iter(settings.workspace_of(&client.id).as_ref().map(key_of));
    for root in roots {
        let present = settings.workspace(&root).filter(|it| it.root == root).as_ref().map(key_of);
        match present {
            // The folder may have gone to another client since.
            Some(key)
                if key
                    .identity
                    .as_ref()
                    .is_some_and(|it| it.domain.as_ref() != Some(&client.domain)) => {}
            present => keys.push(present.unwrap_or(WorkspaceKey { root, identity: None })),
        }
    }
    Ok(keys)
}

/// Those that are theirs alone. A name that another client has too stays.
fn tables(settings: &Settings, client: &Client) -> Result<Vec<Urn>, Failure> {
    let (path, mut urns, mut fault) = (settings.home.catalog_path(), Vec::new(), None);
    if Store::is_filled(&path)? {
        let is_theirs = |domain: &Domain| domain.chain().any(|it| *it == client.domain);
        Catalog::embedded(&path).survey(&mut |item| match item {
            InventoryItem::Dataset(it)
                if !it.asset.domains.is_empty() && it.asset.domains.iter().all(is_theirs) =>
            {
                urns.extend(it.asset.siblings.into_iter().chain([it.asset.urn]))
            }
            InventoryItem::Unknown(unknown) => {
                fault =
                    Some(Failure::new(format!("the catalog could not be read: {}", unknown.cause)))
            }
            _ => {}
        });
    }
    fault.map_or(Ok(urns.into_iter().unique().collect()), Err)
}

fn remaining(settings: &Settings, clients: &Clients, client: &Client) -> Vec<String> {
    let laptop = Laptop::new(settings.user_home.clone());
    let is_theirs =
        |address| {
            laptop.followed(address, &[]).iter().chain([address]).any(|it| {
                clients.claim_on(it).is_some_and(|(owner, _)| owner.client() == Some(client))
            })
        };
    let logins =
        laptop.saved.iter().filter(|it| is_theirs(&it.address)).map(|it| it.source.clone());
    logins
        .chain(
            client
                .holdings
                .folders
                .iter()
                .filter(|it| it.exists())
                .map(|it| format!("the folder {}", laptop.shown(it))),
        )
        .unique()
        .collect()
}

fn export(
    path: &Path,
    records: impl Iterator<Item = Result<hedgerow_audit::Record, hedgerow_audit::AuditError>>,
) -> CommandResult {
    let (mut file, mut seen) = (AtomicFile::private(path)?, BTreeSet::new());
    for record in records {
        let record = record?;
        if seen.insert(record.id.clone()) {
            writeln!(file, "{}", serde_json::to_string(&record)?)?;
        }
    }
    Ok(file.create()?)
}
