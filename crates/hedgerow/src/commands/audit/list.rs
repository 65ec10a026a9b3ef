//! `hedgerow audit list`

use hedgerow_audit::{Order, Record, Trail};
use hedgerow_model::text::{clip, counted, escape_controls};
use jiff::tz::TimeZone;

use super::{BadRows, Selection, verdict_label};
use crate::output::{DIM, Output, PLAIN, WIDTH, verdict_style};
use crate::{CommandResult, Context};

/// List recent decisions, newest first
///
/// "would ask" and "would deny" mark calls that audit mode let through.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow audit list
  hedgerow audit list --verdict deny --limit 100 --json")]
pub(super) struct Args {
    /// How many decisions to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    limit: usize,

    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub(super) fn run(self, trail: Option<&Trail>, context: &mut Context) -> CommandResult {
        let (workspace, mut bad_rows) = (self.selection.workspace(context), BadRows::default());
        let filter = self.selection.filter(workspace.as_ref());
        let rows = trail.into_iter().flat_map(|trail| trail.records(filter, Order::NewestFirst));
        let records: Vec<_> = rows.take(self.limit).filter_map(|row| bad_rows.pass(row)).collect();
        if context.json {
            context.out.json(&records)?;
        } else if !records.is_empty() {
            print_table(&records, &mut context.out);
        } else if bad_rows.count == 0 {
            let scope =
                if workspace.is_some() { " in this workspace; --all shows others" } else { "" };
            context.out.paragraph(&format!("No decisions found{scope}."));
        }
        bad_rows.into_result()
    }
}

fn print_table(records: &[Record], out: &mut Output) {
    let zone = TimeZone::system();
    out.spans(&[(DIM, &format!("{:14}{:14}{:12}{:8}SUBJECT", "ID", "TIME", "VERDICT", "RULE"))]);
    for record in records {
        let time = zone.to_datetime(record.time).strftime("%b %d %H:%M").to_string();
        let start = format!("{:14}{time:14}", record.id);
        let verdict = format!("{:12}", verdict_label(record));
        let rule = format!("{:7} ", record.rule_id.as_deref().unwrap_or("-"));
        let room = WIDTH.saturating_sub(start.len() + verdict.len() + rule.len());
        out.spans(&[
            (PLAIN, &start),
            (verdict_style(record.policy_verdict), &verdict),
            (PLAIN, &rule),
            (PLAIN, &clip(&escape_controls(subject(record)), room)),
        ]);
    }
    let let_through = records.iter().filter(|one| one.policy_verdict > one.verdict).count();
    if let_through > 0 {
        out.blank();
        out.paragraph(&format!(
            "Audit mode let {} through that `mode: enforce` would have stopped.",
            counted(let_through, "call")
        ));
    }
}

fn subject(record: &Record) -> &str {
    let judged = record.decision.deciding_match().map(|found| &found.subject.name);
    let touched = record.action.touches.first().map(|touch| &touch.raw);
    let mut names = judged.into_iter().chain(touched).chain([&record.excerpt]);
    names.find(|name| !name.is_empty()).unwrap_or(&record.action.tool_name)
}
