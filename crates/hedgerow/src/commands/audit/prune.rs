//! `hedgerow audit prune`

use hedgerow_audit::{Filter, Trail};
use hedgerow_model::text::counted;
use hedgerow_review::prune_receipts;
use hedgerow_workspace::Home;
use jiff::Timestamp;
use serde_json::json;

use super::Selection;
use crate::arguments::{date, time_ago};
use crate::{CommandResult, Context, Failure};

/// Delete old decisions for good
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow audit prune --older-than 90d --dry-run
  hedgerow audit prune --before 2026-01-01 --all")]
pub(super) struct Args {
    /// Delete what is older than this many hours, days or weeks: 12h, 90d, 8w
    #[arg(long, value_name = "AGE", value_parser = time_ago, required_unless_present = "before")]
    older_than: Option<Timestamp>,

    /// Delete what came before this local date, or this time with an offset
    #[arg(long, value_name = "DATE", value_parser = date, conflicts_with = "older_than")]
    before: Option<Timestamp>,

    /// Count what would be deleted, and delete nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub(super) fn run(self, trail: Option<&mut Trail>, context: &mut Context) -> CommandResult {
        let before = self.older_than.or(self.before);
        let before = before.ok_or_else(|| Failure::usage("give --older-than or --before"))?;
        let workspace = self.selection.workspace(context);
        let filter = Filter { before: Some(before), ..self.selection.filter(workspace.as_ref()) };
        let count = match trail {
            Some(trail) if self.dry_run => trail.count(filter)?,
            Some(trail) => {
                let deleted = trail.prune(filter).map_err(|error| {
                    let note = "Some decisions may have been deleted. Run it again to finish.";
                    Failure::from(error).with_details(vec![note.to_owned()])
                })?;
                prune_receipts(&Home::from_env()?, trail)?;
                deleted
            }
            None => 0,
        };
        let (verb, deleted) = if self.dry_run { ("Would delete", 0) } else { ("Deleted", count) };
        let place = if workspace.is_some() { "this workspace" } else { "all workspaces" };
        context.show(json!({ "matched": count, "deleted": deleted, "before": before }), |out| {
            let decisions = counted(count, "decision");
            out.paragraph(&format!("{verb} {decisions} from before {before:.0} in {place}."));
        })
    }
}
