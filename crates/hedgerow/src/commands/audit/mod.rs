//! `hedgerow audit`

mod export;
mod list;
mod prune;
mod show;
mod summary;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hedgerow_audit::{AuditError, Filter, Record, Trail, WorkspaceKey};
use hedgerow_model::Verdict;
use hedgerow_model::text::counted;
use hedgerow_workspace::{Home, Workspace};

use crate::{CommandResult, Context, Failure};

pub(super) use self::show::{describe_approval, describe_touch, find_one, no_such_decision};

/// Read, export and prune the record of decisions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow audit list --verdict deny
  hedgerow audit show 7k2m
  hedgerow audit export --csv > decisions.csv
  hedgerow audit prune --older-than 90d")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    List(list::Args),
    Show(show::Args),
    Summary(summary::Args),
    Export(export::Args),
    Prune(prune::Args),
    /// Empty the trail's write-ahead log. The hook runs this in the background
    #[command(hide = true)]
    Tidy,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let mut trail = Trail::open_existing(Home::from_env()?.audit_path())?;
        match self.command {
            Command::List(args) => args.run(trail.as_ref(), context),
            Command::Show(args) => args.run(trail.as_ref(), context),
            Command::Summary(args) => args.run(trail.as_ref(), context),
            Command::Export(args) => args.run(trail.as_ref(), context),
            Command::Prune(args) => args.run(trail.as_mut(), context),
            Command::Tidy => Ok(trail.as_mut().map_or(Ok(()), Trail::tidy)?),
        }
    }
}

// Inside a workspace only its own decisions are meant, so one client's export holds no other's.
#[derive(clap::Args)]
struct Selection {
    /// Only this agent session
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    /// Only what the rules gave this verdict, even if audit mode let it through
    #[arg(long, value_parser = verdict_parser())]
    verdict: Option<Verdict>,

    /// Every workspace. The default is the current one, or all outside any
    #[arg(long)]
    all: bool,
}

impl Selection {
    fn workspace(&self, context: &Context) -> Option<WorkspaceKey> {
        context.workspace().filter(|_| !self.all).as_ref().map(key_of)
    }

    fn filter<'a>(&'a self, workspace: Option<&'a WorkspaceKey>) -> Filter<'a> {
        Filter {
            workspace,
            session_id: self.session.as_deref(),
            policy_verdict: self.verdict,
            before: None,
        }
    }
}

/// A policy that is broken does not keep its record from being read.
pub(super) fn key_of(workspace: &Workspace) -> WorkspaceKey {
    let identity = workspace.policy().ok().map(|policy| policy.identity());
    WorkspaceKey { root: workspace.root.clone(), identity }
}

fn verdict_parser() -> impl TypedValueParser<Value = Verdict> {
    let names = [Verdict::Allow, Verdict::Ask, Verdict::Deny].map(|it| it.into_str());
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

/// Counts the rows that could not be read, so that one of them does not hide all the others.
#[derive(Default)]
pub(super) struct BadRows {
    pub first: Option<AuditError>,
    pub count: usize,
}

impl BadRows {
    pub(super) fn pass(&mut self, row: Result<Record, AuditError>) -> Option<Record> {
        row.map_err(|error| {
            self.count += 1;
            self.first.get_or_insert(error);
        })
        .ok()
    }

    pub(super) fn into_result(self) -> CommandResult {
        let note = format!("The output is incomplete: {} failed.", counted(self.count, "read"));
        self.first.map_or(Ok(()), |error| Err(Failure::from(error).with_details(vec![note])))
    }
}

/// The verdict, or what it would have been but for audit mode.
fn verdict_label(record: &Record) -> String {
    let mood = if record.policy_verdict > record.verdict { "would " } else { "" };
    format!("{mood}{}", record.policy_verdict.into_str())
}
