//! `hedgerow replay`

use std::collections::BTreeSet;
use std::path::PathBuf;

use hedgerow_audit::{Filter, Order, Trail};
use hedgerow_catalog::Catalog;
use hedgerow_guard::replay::{Direction, LeftOut, Replay, RuleVerdict, Tally, replay};
use hedgerow_model::Provider;
use hedgerow_model::text::{clip, counted, escape_controls};
use hedgerow_workspace::{Settings, load_policy};
use jiff::Timestamp;
use serde_json::json;

use super::audit::{BadRows, key_of};
use super::policy::with_source_line;
use crate::arguments::date_or_age;
use crate::output::{DIM, Output, PLAIN, WIDTH, joined, verdict_style, warn};
use crate::{CommandResult, Context, Failure, progress};

const NOTE: &str = "Replay changes nothing. It uses today's catalog, not the catalog as it was. \
    Calls that touched no data and met no rule were never recorded, so they are not replayed.";
const MOST_CAUSES: usize = 5;

/// Judge recorded calls again, and show what would change
///
/// It compares what the rules said then with what they say now, in audit mode too. It uses today's
/// catalog and changes nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow replay --since 7d
  hedgerow replay --transcripts
  hedgerow replay --policy proposed.yaml --json")]
pub(crate) struct Args {
    /// Judge under this policy instead of the workspace's own
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// Only calls since this date, or no older than this: 2026-01-31, 12h, 7d, 8w
    #[arg(long, value_name = "DATE|AGE", value_parser = date_or_age)]
    since: Option<Timestamp>,

    /// Only this agent session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Judge your past Claude Code and Codex sessions instead, for all clients
    #[arg(long, conflicts_with_all = ["policy", "session"])]
    transcripts: bool,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        if self.transcripts {
            return super::transcripts::run(context, self.since);
        }
        let (workspace, settings) = (context.require_workspace()?, Settings::from_env()?);
        let (policy, file) = match self.policy {
            Some(file) => (load_policy(&file), file),
            None => (workspace.policy(), workspace.policy_source()),
        };
        let (policy, now) = (policy.map_err(with_source_line)?, Timestamp::now());
        policy.warnings(now).iter().for_each(|warning| warn(warning));
        let mut catalog = settings.catalog(Some(&workspace));
        // Cached evidence is not today's catalog, and would hide a server that is down.
        if let Ok(client) = settings.client(Some(&workspace)) {
            catalog = Catalog::uncached(client);
        } else if let Err(failure) = progress::refresh(&catalog) {
            warn(&failure.message);
        }

        let trail = Trail::open_existing(settings.home.audit_path())?;
        let (key, session_id) = (key_of(&workspace), self.session.as_deref());
        let filter = Filter { workspace: Some(&key), session_id, ..Filter::default() };
        let mut bad_rows = BadRows::default();
        let records = (trail.iter().flat_map(|trail| trail.records(filter, Order::OldestFirst)))
            .filter_map(|row| bad_rows.pass(row))
            .filter(|record| self.since.is_none_or(|since| record.time >= since));
        let replay = replay(records, &workspace, &policy, &catalog, now);
        let (file, provider) = (file.display().to_string(), catalog.provider());
        let head =
            json!({ "policy": file, "provider": provider, "since": self.since, "note": NOTE });
        context.show(joined(head, &replay), |out| print(&file, provider, &replay, out))?;
        bad_rows.into_result()?;
        let unchecked = &replay.unchecked;
        if unchecked.is_empty() {
            return Ok(());
        }
        let causes: BTreeSet<_> = unchecked.iter().map(|call| &call.cause).collect();
        let calls = counted(unchecked.len(), "call");
        Err(Failure::new(format!("{calls} could not be checked against the catalog"))
            .with_details(causes.into_iter().take(MOST_CAUSES).cloned().collect()))
    }
}

fn print(policy: &str, provider: Provider, replay: &Replay, out: &mut Output) {
    out.field("Policy", policy);
    out.field("Catalog", provider.into_str());
    out.field("Replayed", &counted(replay.replayed, "call"));
    if !replay.unchecked.is_empty() {
        out.field("Unchecked", &counted(replay.unchecked.len(), "call"));
    }
    let LeftOut { filtered_results, settings_changes, unjudged_calls } = replay.left_out;
    let left_out = [
        (filtered_results, "filtered result"),
        (settings_changes, "settings change"),
        (unjudged_calls, "unjudged call"),
    ];
    let left_out = left_out.into_iter().filter(|(count, _)| *count > 0);
    out.list("Left out", left_out.map(|(count, what)| counted(count, what)));
    if replay.replayed > 0 {
        print_comparison(replay, out);
    }
    out.blank();
    out.paragraph(NOTE);
}

fn print_comparison(replay: &Replay, out: &mut Output) {
    let stops = |Tally { ask, deny, .. }: &Tally| format!("{ask} ask, {deny} deny");
    for (label, tally) in [("Then", &replay.before), ("Now", &replay.after)] {
        out.field(label, &format!("{} allow, {}", tally.allow, stops(tally)));
    }
    out.blank();
    let stopped = counted(replay.after.ask + replay.after.deny, "call");
    out.paragraph(&format!("Enforcing this policy would stop {stopped} of those replayed."));
    for (rule_id, tally) in &replay.stops {
        out.spans(&[(PLAIN, &format!("  {:8} {}", escape_controls(rule_id), stops(tally)))]);
    }
    if replay.changes.is_empty() {
        out.blank();
        out.paragraph(match replay.unchecked.is_empty() {
            true => "No replayed call's verdict changes.",
            false => "No checked call's verdict changes. The unchecked calls' verdicts may.",
        });
    }
    let said = |RuleVerdict { verdict, rule_id }: &RuleVerdict| {
        let rule_id =
            rule_id.as_deref().map(|id| format!(" {}", escape_controls(id))).unwrap_or_default();
        format!("{}{rule_id}", verdict.into_str())
    };
    for (direction, title) in [(Direction::Stricter, "Stricter"), (Direction::Looser, "Looser")] {
        let changes: Vec<_> =
            replay.changes.iter().filter(|it| it.direction == direction).collect();
        if !changes.is_empty() {
            out.blank();
            out.spans(&[(PLAIN, &format!("{title}: {}", counted(changes.len(), "call")))]);
        }
        for change in changes {
            out.spans(&[
                (PLAIN, &format!("  {}  ", change.id)),
                (verdict_style(change.before.verdict), &said(&change.before)),
                (PLAIN, " -> "),
                (verdict_style(change.after.verdict), &said(&change.after)),
            ]);
            out.spans(&[(
                DIM,
                &format!("    {}", clip(&escape_controls(&change.excerpt), WIDTH - 4)),
            )]);
        }
    }
}
