//! `hedgerow approve`

use hedgerow_audit::{APPROVAL_LASTS, Record, Trail};
use hedgerow_guard::explain;
use hedgerow_model::Verdict;
use hedgerow_model::text::ago;
use hedgerow_workspace::Home;
use jiff::Timestamp;
use serde_json::json;

use super::audit::{describe_approval, describe_touch, find_one, no_such_decision};
use crate::terminal::Terminal;
use crate::{CommandResult, Context, Failure};

/// Let one refused ask through, once
///
/// Only Claude Code can be relied on to ask you, so elsewhere an ask is refused with an id. This
/// shows the call and asks at your terminal. After a yes the identical call passes once, within ten
/// minutes. A deny is never lifted.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow approve 7k2mq9xw4c1d")]
pub(crate) struct Args {
    /// The id in the refusal, or enough of its start to tell it from the others
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: String,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let trail = Trail::open_existing(Home::from_env()?.audit_path())?;
        let mut trail = trail.ok_or_else(|| no_such_decision(&self.id))?;
        let record = find_one(&trail, &self.id)?;
        check_approvable(&record)?;
        let mut terminal = Terminal::open("approve")?;
        if !terminal.confirm(&describe(&record), "Let this call run once?")? {
            return Err(Failure::new("nothing was approved"));
        }
        let (by, now) = (terminal.user(), Timestamp::now());
        if !trail.approve(&record.id, &by, now)? {
            let id = record.id;
            return Err(Failure::new(format!("decision {id} was approved or pruned meanwhile")));
        }
        let expires_at = now.checked_add(APPROVAL_LASTS)?;
        let result = json!({"id": record.id, "by": by, "time": now, "expires_at": expires_at});
        let text = "Approved. Tell the agent to repeat the identical call within ten minutes.";
        context.show(result, |out| out.paragraph(text))
    }
}

fn check_approvable(record: &Record) -> Result<(), Failure> {
    let (problem, help) = match (record.verdict, &record.approval) {
        (Verdict::Deny, _) => (
            "is a deny, and an approval never lifts a deny".to_owned(),
            "Change the call, or have the policy changed.",
        ),
        (Verdict::Allow, _) => ("was allowed".to_owned(), "There is nothing to approve."),
        (_, Some(approval)) => (
            format!("was already approved {}", describe_approval(record, approval)),
            "Have the agent repeat the call. If it is refused, the refusal has a new id.",
        ),
        _ if !record.refused => (
            "is not waiting for an approval".to_owned(),
            "Either the agent's own prompt asked about it, or the call could not be read whole.",
        ),
        _ => return Ok(()),
    };
    Err(Failure::new(format!("decision {} {problem}", record.id)).with_help(help))
}

fn describe(record: &Record) -> Vec<String> {
    let (now, action) = (Timestamp::now(), &record.action);
    let mut lines = Vec::new();
    let mut field = |label: &str, values: Vec<String>| {
        for (index, value) in values.iter().enumerate() {
            lines.push(format!("{:11}{value}", if index == 0 { label } else { "" }));
        }
    };
    field("Decision", vec![format!("{}, {}", record.id, ago(record.time, now))]);
    field("Workspace", vec![format!("{} in {}", record.workspace_id, record.workspace_root)]);
    field("Tool", vec![format!("{} on {}", action.tool_name, record.host)]);
    field("Call", record.excerpt.lines().map(str::to_owned).collect());
    field("Changes", action.target_paths.iter().map(|path| path.display().to_string()).collect());
    field("Touches", action.touches.iter().map(describe_touch).collect());
    field("Reason", explain(&record.decision, action, now).lines().map(str::to_owned).collect());
    lines.push(String::new());
    lines
}
