//! `hedgerow request`

use clap::builder::NonEmptyStringValueParser;
use hedgerow_audit::Trail;
use hedgerow_model::Verdict;
use hedgerow_policy::may_be_excepted;
use hedgerow_review::{
    LONGEST_APPROVAL, OwnerAnswer, RequestState, Terms, answer_request, list_requests,
    plan_requests,
};
use hedgerow_workspace::Settings;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::audit::{find_one, no_such_decision};
use crate::output::{Output, joined, warn};
use crate::{CommandResult, Context, Failure};

/// Take an ask to the asset's owner, or answer one as the owner
///
/// A request is a DataHub document on the asset. An owner's approval lets one rule pass on that
/// asset, in the workspace that asked, until it expires.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow request send 7k2mq9xw4c1d
  hedgerow request approve hedgerow-7k2mq9xw4c1d-1 --for 4h")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Send an ask to the asset's owners, or else to its domain's
    #[command(after_help = "\
Examples:
  hedgerow request send 7k2mq9xw4c1d --dry-run
  hedgerow request send 7k2mq9xw4c1d")]
    Send {
        /// The decision's id, or enough of its start to tell it from the others
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        id: String,
        /// Only show what would be sent
        #[arg(long)]
        dry_run: bool,
    },
    /// Say yes, as the owner whose token is in use
    #[command(after_help = "\
Examples:
  hedgerow request approve hedgerow-7k2mq9xw4c1d-1 --for 4h")]
    Approve {
        #[command(flatten)]
        answer: Answer,
        /// How long it lasts, such as 90s, 4h or 7d. At most 30d
        #[arg(long = "for", value_name = "DURATION", default_value = "1d", value_parser = crate::arguments::period)]
        lasts: SignedDuration,
        /// When it ends, such as 2027-03-01T17:00:00Z
        #[arg(long, value_name = "TIME", conflicts_with = "lasts")]
        until: Option<Timestamp>,
    },
    /// Say no, or withdraw an approval
    #[command(after_help = "\
Examples:
  hedgerow request reject hedgerow-7k2mq9xw4c1d-1 --reason 'Use the new table'")]
    Reject(Answer),
    /// Show what has become of this workspace's requests
    #[command(after_help = "\
Examples:
  hedgerow request list")]
    List,
}

#[derive(clap::Args)]
struct Answer {
    /// The request's URN or id, or a decision's id for all of its requests to you
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    id: String,
    /// Why, for the requester and the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let settings = Settings::from_env()?;
        match self.command {
            Command::Send { id, dry_run } => send(context, &settings, &id, dry_run),
            Command::Approve { answer, lasts, until } => {
                let now = Timestamp::now();
                let lasts = until.map_or(lasts, |until| until.duration_since(now));
                if !lasts.is_positive() || lasts > LONGEST_APPROVAL {
                    return Err(Failure::usage("an approval must end within the next 30 days"));
                }
                let end = now.checked_add(lasts)?.as_millisecond();
                answer.give(context, &settings, Some(Timestamp::from_millisecond(end)?))
            }
            Command::Reject(answer) => answer.give(context, &settings, None),
            Command::List => {
                let requests = list_requests(&settings, &context.require_workspace()?)?;
                show(context, &requests)
            }
        }
    }
}

impl Answer {
    fn give(
        self,
        context: &mut Context,
        settings: &Settings,
        approved_until: Option<Timestamp>,
    ) -> CommandResult {
        let client = settings.client(context.workspace().as_ref())?;
        let reply = OwnerAnswer { approved_until, reason: self.reason.unwrap_or_default() };
        show(context, &answer_request(&client, &self.id, &reply)?)
    }
}

fn send(context: &mut Context, settings: &Settings, id: &str, dry_run: bool) -> CommandResult {
    let trail = Trail::open_existing(settings.home.audit_path())?;
    let record = find_one(&trail.ok_or_else(|| no_such_decision(id))?, id)?;
    let mut rows = Vec::new();
    for planned in plan_requests(settings, &record)? {
        let terms = planned.terms();
        if !context.json {
            describe(&mut context.out, terms);
            context.out.field("Title", &terms.title());
            context.out.list("Text", terms.description().lines().filter(|it| !it.is_empty()));
        }
        let created = !dry_run && planned.send()?;
        let state = planned.earlier.as_ref().or((!dry_run).then_some(&RequestState::Waiting));
        if context.json {
            let (title, description) = (terms.title(), terms.description());
            let more = json!({ "title": title, "description": description, "created": created });
            rows.push(json!(joined(joined(terms, state), more)));
            continue;
        }
        let outcome = match state {
            None => "not sent, since this is a dry run".to_owned(),
            Some(state) if created => format!("sent, and {state}"),
            Some(state) => format!("sent before, and {state}"),
        };
        context.out.field("State", &outcome);
        context.out.blank();
    }
    for found in record.decision.matches.iter().filter(|it| it.effect() == Verdict::Ask) {
        if found.subject.urns.is_empty() || !may_be_excepted(&found.rule_id) {
            let (rule, name) = (&found.rule_id, &found.subject.name);
            warn(&format!("no owner can approve {rule} on {name}, so the call will still ask"));
        }
    }
    if context.json {
        context.out.json(&rows)?;
    }
    Ok(())
}

fn show(context: &mut Context, requests: &[(Terms, RequestState)]) -> CommandResult {
    let rows = Vec::from_iter(requests.iter().map(|(terms, state)| joined(terms, state)));
    context.show(rows, |out| {
        for (terms, state) in requests {
            describe(out, terms);
            out.field("State", &state.to_string());
            out.blank();
        }
        if requests.is_empty() {
            out.paragraph("This workspace has sent no request to its server.");
        }
    })
}

fn describe(out: &mut Output, terms: &Terms) {
    out.field("Request", terms.incident.as_str());
    out.field("Rule", &format!("{}: {}", terms.rule_id, terms.rule_title));
    out.field("Asset", terms.asset.as_str());
    out.field("Workspace", &terms.workspace_id);
    out.field("From", terms.requester.as_str());
    out.list("To", &terms.owners);
}
