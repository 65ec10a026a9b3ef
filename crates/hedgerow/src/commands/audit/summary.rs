//! `hedgerow audit summary`

use hedgerow_audit::{Filter, Order, Trail};
use hedgerow_model::Verdict;
use hedgerow_model::text::counted;
use hedgerow_workspace::Settings;
use jiff::Timestamp;
use serde_json::json;

use super::{BadRows, key_of};
use crate::arguments::date_or_age;
use crate::commands::causes::Causes;
use crate::{CommandResult, Context};

/// Group the last week's prompts by cause, each with the command that ends it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow audit summary
  hedgerow audit summary --since 30d --all")]
pub(super) struct Args {
    /// Only prompts since this date, or no older than this: 2026-01-31, 12h, 8w
    #[arg(long, value_name = "DATE|AGE", value_parser = date_or_age, default_value = "7d")]
    since: Timestamp,
    /// Every workspace. The default is the current one, or all outside any
    #[arg(long)]
    all: bool,
}

impl Args {
    pub(super) fn run(self, trail: Option<&Trail>, context: &mut Context) -> CommandResult {
        let clients = Settings::from_env()?.clients()?;
        let workspace = context.workspace().filter(|_| !self.all).as_ref().map(key_of);
        let filter = Filter {
            workspace: workspace.as_ref(),
            policy_verdict: Some(Verdict::Ask),
            ..Filter::default()
        };
        let (mut bad_rows, mut causes, mut prompts) = (BadRows::default(), Causes::default(), 0);
        let rows = trail
            .into_iter()
            .flat_map(|it| it.records(filter, Order::NewestFirst))
            .filter_map(|row| bad_rows.pass(row));
        for record in rows.take_while(|it| it.time >= self.since) {
            let listed = clients
                .folder_of(record.workspace_root.as_ref())
                .and_then(|(owner, _)| owner.client());
            causes.add(
                (listed.map_or(&record.workspace_id, |it| &it.id), listed.is_some()),
                &record.decision,
                &record.action,
                Some(&record.id),
            );
            prompts += 1;
        }
        context.show(
            json!({ "since": self.since, "prompts": prompts, "causes": causes.sorted() }),
            |out| {
                out.paragraph(&format!(
                    "{} since {}.",
                    counted(prompts, "prompt"),
                    self.since.strftime("%F")
                ));
                causes.print(out);
            },
        )?;
        bad_rows.into_result()
    }
}
