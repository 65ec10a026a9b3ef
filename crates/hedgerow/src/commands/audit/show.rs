//! `hedgerow audit show`

use hedgerow_audit::{CallApproval, Record, Trail};
use hedgerow_model::text::ago;
use hedgerow_model::{Match, Provenance, Standing, Touch};
use jiff::Timestamp;

use super::verdict_label;
use crate::output::{BOLD, Output, verdict_style};
use crate::{CommandResult, Context, Failure};

/// Show one decision with its evidence
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow audit show 7k2mq9xw4c1d
  hedgerow audit show 7k2m --json")]
pub(super) struct Args {
    /// The decision's id, or enough of its start to tell it from the others
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: String,
}

impl Args {
    pub(super) fn run(self, trail: Option<&Trail>, context: &mut Context) -> CommandResult {
        let record = find_one(trail.ok_or_else(|| no_such_decision(&self.id))?, &self.id)?;
        context.show(&record, |out| print(&record, out))
    }
}

pub(crate) fn find_one(trail: &Trail, id: &str) -> Result<Record, Failure> {
    let mut found = trail.find(id)?;
    if found.len() > 1 {
        return Err(Failure::new(format!("several decisions have ids that begin `{id}`"))
            .with_details(found.into_iter().map(|record| record.id).collect())
            .with_help("Give more of the id."));
    }
    found.pop().ok_or_else(|| no_such_decision(id))
}

pub(crate) fn no_such_decision(id: &str) -> Failure {
    Failure::new(format!("there is no decision `{id}`"))
        .with_help("`hedgerow audit list --all` shows the recent ones.")
}

pub(crate) fn describe_approval(record: &Record, approval: &CallApproval) -> String {
    let CallApproval { decision_id, by, time, used_time } = approval;
    let sequel = match used_time {
        _ if *decision_id != record.id => format!("as decision {decision_id}"),
        Some(used) => format!("used at {used:.0}"),
        None => "not used".to_owned(),
    };
    format!("by {by} at {time:.0}, {sequel}")
}

fn print(record: &Record, out: &mut Output) {
    let title = format!("Decision {}: ", record.id);
    out.spans(&[(BOLD, &title), (verdict_style(record.policy_verdict), &verdict_label(record))]);
    out.field("Time", &format!("{:.0} ({})", record.time, ago(record.time, Timestamp::now())));
    out.field("Workspace", &format!("{} in {}", record.workspace_id, record.workspace_root));
    out.field("Mode", record.decision.mode.into_str());
    out.list("Policy", &record.policy_hash);
    out.field("Host", &record.host);
    out.list("Session", &record.session_id);
    out.field("Tool", &record.action.tool_name);
    out.list("Call", record.excerpt.lines());
    out.list("Touches", record.action.touches.iter().map(describe_touch));
    out.list("Unreadable", record.action.unreadable.iter().map(|part| &part.cause));
    out.field("Catalog", &describe_provenance(&record.decision.provenance));
    out.list("Evidence", &record.decision.evidence_urns);
    out.list("Refused", record.refused.then_some("the host could not ask"));
    out.list("Approved", record.approval.iter().map(|it| describe_approval(record, it)));
    out.list("Outcome", record.outcome.map(|it| it.into_str()));
    for found in &record.decision.matches {
        out.blank();
        print_match(found, out);
    }
}

pub(crate) fn describe_touch(touch: &Touch) -> String {
    let when = if touch.executes { "" } else { " (written down, not run)" };
    let server = touch.connection.as_ref().and_then(|it| it.route.first());
    let on = server.map(|it| format!(" on {}", it.server())).unwrap_or_default();
    format!("{} {}{on}{when}", touch.intent.into_str(), touch.target)
}

fn describe_provenance(provenance: &Provenance) -> String {
    let parts = [
        Some(provenance.provider.into_str().to_owned()),
        Some(provenance.origin.clone()).filter(|origin| !origin.is_empty()),
        provenance.observed_at.map(|time| format!("as of {time:.0}")),
        provenance.degraded.then(|| "degraded".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn print_match(found: &Match, out: &mut Output) {
    let lead = format!("{} {}: ", found.rule_id, found.verdict.into_str());
    out.hanging(verdict_style(found.effect()), &lead, &found.title);
    out.field("Why", &found.explanation);
    out.list("Client", &found.subject.client);
    out.list("Placed", &found.subject.placed_by);
    let columns = &found.subject.sensitive_columns;
    out.list("Sensitive", (!columns.is_empty()).then(|| columns.join(", ")));
    out.list("Lineage", &found.subject.lineage);
    out.list("Remedy", Some(&found.remediation).filter(|text| !text.is_empty()));
    out.list("Instead", found.alternative.iter().map(|one| format!("{}, {}", one.name, one.why)));
    match &found.standing {
        Standing::Applies => {}
        Standing::Excepted { approver, reason, expires_at } => {
            out.field("Exception", &format!("by {approver} until {expires_at:.0}: {reason}"));
        }
        Standing::ExceptionExpired { expired_at } => {
            out.field("Exception", &format!("expired at {expired_at:.0}"));
        }
        Standing::AskedBefore => out.field("Silent", "it was asked earlier in the session"),
    }
}
