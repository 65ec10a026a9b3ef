//! `hedgerow report`
//!
//! `decisions` reads the audit trail, and `stewardship` the scans and repairs. Both take every name
//! from an `audience`, which knows what its reader may see. `page` writes the file.

mod audience;
mod decisions;
mod fate;
mod page;
mod reach;
mod stewardship;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hedgerow_clients::Client;
use hedgerow_model::Mode;
use hedgerow_model::text::counted;
use hedgerow_workspace::{Settings, Workspace};
use jiff::Timestamp;
use serde_json::{Value, json};

use self::audience::Audience;
use self::decisions::Tally;
use self::page::Page;
use crate::arguments::date_or_age;
use crate::output_file::{self, Content};
use crate::{CommandResult, Context, Failure, output};

const VERSION: u32 = 1;

/// Write this workspace's decisions, scans and repairs as one HTML file
///
/// The file makes no network request. If part of the record cannot be read, the file says so and
/// the exit status is 1.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow report --out report.html
  hedgerow report --out january.html --for-client --since 2026-01-01
  hedgerow report --out everyone.html --all")]
pub(crate) struct Args {
    /// The file to write, or to replace
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Make the client's copy: all of their workspaces, naming only what is known to be theirs
    #[arg(long)]
    for_client: bool,

    /// Cover all of this client's workspaces, from any folder
    #[arg(long, value_name = "ID")]
    client: Option<String>,
    /// Cover every client, from any folder
    #[arg(long, conflicts_with_all = ["client", "for_client"])]
    all: bool,
    /// Leave out what came before this local date, this time with an offset, or an age such as 7d
    #[arg(long, value_name = "DATE|AGE", value_parser = date_or_age)]
    since: Option<Timestamp>,
}

/// Whose calls a report holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent<'a> {
    Workspace,
    Client { id: &'a str },
    All,
}

pub(super) struct Report<'a> {
    pub settings: &'a Settings,
    /// Its policy and its catalog are used.
    pub workspace: Option<&'a Workspace>,
    pub extent: Extent<'a>,
    pub for_client: bool,
    pub since: Option<Timestamp>,
    /// The first of the page's notes.
    pub preface: Option<&'a str>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        output_file::check(&self.out, Content::Report, &context.dir)?;
        let (settings, id) = (&Settings::from_env()?, context.work_for(self.client.as_deref())?);
        let workspace = if self.all {
            context.workspace()
        } else {
            let elsewhere = |it: Failure| {
                it.with_help("Run this in a client's folder, or give `--client ID` or `--all`. `hedgerow setup DIR` finds your clients.")
            };
            Some(context.require_workspace().map_err(elsewhere)?)
        };
        let (clients, policy) =
            (settings.clients()?, workspace.as_ref().map(Workspace::policy).transpose()?);
        let extent = match id.as_deref().zip(policy.as_ref()) {
            Some((id, policy)) => {
                let is_here = policy.active_domain.as_ref().is_some_and(|it| it.id() == id);
                if !is_here && clients.named(id).is_none() {
                    let help =
                        "Run this in their workspace, or list them with `hedgerow client add`.";
                    return Err(
                        Failure::new(format!("{id} is not in clients.yaml")).with_help(help)
                    );
                }
                Extent::Client { id }
            }
            None if self.all => Extent::All,
            None => Extent::Workspace,
        };
        let report = Report {
            settings,
            workspace: workspace.as_ref(),
            extent,
            for_client: self.for_client,
            since: self.since,
            preface: None,
        };
        report.write(&self.out, context, json!({ "for_client": self.for_client }))
    }
}

impl Report<'_> {
    /// A client's copy speaks of all the work that was done for them.
    fn is_of_one_workspace(&self) -> bool {
        self.extent == Extent::Workspace && !self.for_client
    }

    fn listed_client(&self, audience: &Audience) -> Option<&Client> {
        self.workspace?.client(audience.policy?)
    }

    /// Whether any of these workspaces is in audit mode now.
    fn any_only_watches(&self, roots: &BTreeSet<String>) -> bool {
        let mut policies =
            roots.iter().filter_map(|it| self.settings.workspace(it.as_ref())?.policy().ok());
        policies.any(|it| it.mode == Mode::Audit)
    }

    /// Writes the file, and says so. The keys of `result` join the JSON.
    pub(super) fn write(&self, path: &Path, context: &mut Context, result: Value) -> CommandResult {
        let (policy, clients) =
            (self.workspace.map(Workspace::policy).transpose()?, self.settings.clients()?);
        let catalog = self.settings.catalog(self.workspace);
        let mut audience = Audience::new(policy.as_ref(), &catalog, self.for_client);
        audience.notes.extend(self.preface.map(str::to_owned));
        let own = policy.as_ref().filter(|_| self.extent != Extent::All);

        let unwritten = |cause| Failure::new(format!("cannot write {}: {cause}", path.display()));
        let mut page = Page::begin(path).map_err(unwritten)?;
        let tally = Tally::take(self, &clients, &mut audience, &mut page).map_err(unwritten)?;
        let steward = stewardship::describe(self, &catalog, &mut audience);
        let rest = [
            ("version", json!(VERSION)),
            ("client", json!(own.map(|it| &it.active_client))),
            (
                "workspace_id",
                json!(own.filter(|_| self.is_of_one_workspace()).map(|it| &it.workspace_id)),
            ),
            ("mode", json!(own.map(|it| it.mode))),
            ("since", json!(self.since)),
            ("is_incomplete", json!(!audience.faults.is_empty())),
            ("unenforced_days", json!(tally.unenforced_days)),
            ("is_partly_unenforced", json!(self.any_only_watches(&tally.unenforced_roots))),
            ("reaches", if self.for_client { json!([]) } else { tally.reaches.rows() }),
            ("generated_at", json!(Timestamp::now())),
            ("for_client", json!(self.for_client)),
            ("notes", json!(audience.notes)),
            ("rules", json!(audience.titles)),
            ("days", tally.days()),
            ("prompts", tally.prompts()),
            ("cases", Value::Array(tally.cases)),
            ("steward", steward),
        ];
        page.finish(&rest).map_err(unwritten)?;

        let (decisions, stops, faults) = (tally.decisions, tally.stops, audience.faults);
        let file = path.to_string_lossy();
        let own = json!({ "out": file, "decisions": decisions, "stops": stops, "unread": faults });
        context.show(output::joined(result, own), |out| {
            let (decisions, stops) = (counted(decisions, "decision"), counted(stops, "stop"));
            out.paragraph(&format!("Wrote {file}: {decisions}, {stops}."));
        })?;
        if faults.is_empty() {
            return Ok(());
        }
        faults.iter().for_each(|fault| output::warn(fault));
        Err(Failure::new("the report is incomplete, and says so"))
    }
}
