//! One pass over the audit trail.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io;

use hedgerow_audit::{Filter, Order, Record, Trail};
use hedgerow_clients::Clients;
use hedgerow_model::text::counted;
use hedgerow_model::{Match, Mode, Verdict};
use itertools::Itertools;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde_json::{Value, json};

use super::audience::Audience;
use super::fate::{Fate, was_waived};
use super::page::Page;
use super::reach::{Reaches, client_of};
use super::{Extent, Report};
use crate::commands::audit::{BadRows, key_of};

#[derive(Default)]
pub(super) struct Tally {
    pub decisions: usize,
    pub stops: usize,
    /// Each distinct set of matches, once.
    pub cases: Vec<Value>,
    pub reaches: Reaches,
    /// The calls that were judged in audit mode, by day.
    pub unenforced_days: BTreeMap<Date, usize>,
    positions: HashMap<String, usize>,
    days: BTreeMap<Date, HashMap<Verdict, usize>>,
    prompts: BTreeMap<String, Prompts>,
}

#[derive(Default)]
struct Prompts {
    asks: usize,
    ran: usize,
}

impl Tally {
    /// The only error is a page that cannot be written.
    pub(super) fn take(
        report: &Report,
        clients: &Clients,
        audience: &mut Audience,
        page: &mut Page,
    ) -> io::Result<Self> {
        let trail = Trail::open_existing(report.settings.home.audit_path()).unwrap_or_else(|e| {
            audience.admit("The record of calls could not be read, so none is shown", &e);
            None
        });
        let key = report.workspace.filter(|_| report.extent == Extent::Workspace).map(key_of);
        let filter = Filter { workspace: key.as_ref(), ..Filter::default() };
        let (mut tally, mut bad_rows) = (Self::default(), BadRows::default());
        let rows = trail.iter().flat_map(|trail| trail.records(filter, Order::OldestFirst));
        let is_wanted = |record: &Record| {
            // A refusal that was approved is told by the row of the call that then passed.
            let is_repeated =
                record.refused && record.approval.as_ref().is_some_and(|it| it.used_time.is_some());
            let is_theirs = match report.extent {
                Extent::Client { name, .. } => client_of(record, clients) == name,
                Extent::Workspace | Extent::All => true,
            };
            report.since.is_none_or(|since| since <= record.time) && is_theirs && !is_repeated
        };
        for record in
            rows.filter_map(|row| bad_rows.pass(row)).filter(is_wanted).coalesce(one_per_call)
        {
            let fate = Fate::of(&record);
            if fate.is_of_a_call() {
                tally.count(&record, audience);
                tally.reaches.count(&record, fate, clients);
            }
            if fate != Fate::Allowed {
                page.add_stop(&tally.stop(&record, fate, clients, audience))?;
            }
        }
        if let Some(cause) = bad_rows.first {
            let reads = counted(bad_rows.count, "read");
            audience
                .admit(&format!("Calls are missing, as {reads} of their record failed"), &cause);
        }
        Ok(tally)
    }

    fn count(&mut self, record: &Record, audience: &mut Audience) {
        let day = Offset::UTC.to_datetime(record.time).date();
        *self.days.entry(day).or_default().entry(record.policy_verdict).or_default() += 1;
        self.decisions += 1;
        self.stops += usize::from(record.policy_verdict != Verdict::Allow);
        if record.decision.mode == Mode::Audit {
            *self.unenforced_days.entry(day).or_default() += 1;
        }
        if let Some(deciding) =
            record.decision.deciding_match().filter(|_| record.policy_verdict == Verdict::Ask)
        {
            let prompts = self.prompts.entry(audience.rule(deciding)).or_default();
            prompts.asks += 1;
            prompts.ran += usize::from(record.outcome.is_some());
        }
    }

    fn stop(
        &mut self,
        record: &Record,
        fate: Fate,
        clients: &Clients,
        audience: &mut Audience,
    ) -> Value {
        let Record { action, decision, .. } = record;
        let counts = |it: &&Match| {
            if record.policy_verdict == Verdict::Allow {
                was_waived(it)
            } else {
                it.effect() != Verdict::Allow
            }
        };
        let stopping = decision.matches.iter().filter(counts);
        let case = json!({ "matches": Vec::from_iter(stopping.map(|it| audience.describe(it))) });
        let case = *self.positions.entry(case.to_string()).or_insert_with(|| {
            self.cases.push(case);
            self.cases.len() - 1
        });
        // An MCP tool's name holds that of its server, which may be a client's.
        let tool = if audience.is_client { action.tool_kind.into_str() } else { &action.tool_name };
        json!({
            "id": record.id,
            "time": record.time,
            "verdict": record.policy_verdict,
            "enforced": record.verdict == record.policy_verdict,
            "fate": fate,
            "outcome": record.outcome,
            "from": (!audience.is_client).then(|| client_of(record, clients)),
            "approved_by": record.approval.as_ref().map(|it| audience.person(&it.by)),
            "tool": tool,
            "excerpt": (!audience.is_client).then_some(&record.excerpt),
            "provider": decision.provenance.provider,
            "degraded": decision.provenance.degraded,
            "case": case,
        })
    }

    pub(super) fn days(&self) -> Value {
        let row = |(day, counts): (&Date, &HashMap<Verdict, usize>)| {
            let [allow, ask, deny] = [Verdict::Allow, Verdict::Ask, Verdict::Deny]
                .map(|verdict| counts.get(&verdict).unwrap_or(&0));
            json!({ "day": day, "allow": allow, "ask": ask, "deny": deny })
        };
        self.days.iter().map(row).collect()
    }

    pub(super) fn prompts(&self) -> Value {
        let mut rules = Vec::from_iter(&self.prompts);
        rules.sort_by_key(|(_, it)| Reverse(it.asks));
        let rows = rules.into_iter();
        rows.map(|(id, it)| json!({ "rule_id": id, "asks": it.asks, "ran": it.ran })).collect()
    }
}

/// A call that enters a second workspace has a row for each. The strictest speaks for it, and of equals the first.
#[expect(clippy::result_large_err, reason = "`coalesce` hands both rows back in the error")]
fn one_per_call(first: Record, next: Record) -> Result<Record, (Record, Record)> {
    let is_same = first.tool_use_id.is_some()
        && (&first.session_id, &first.tool_use_id) == (&next.session_id, &next.tool_use_id);
    match is_same && first.workspace_root != next.workspace_root {
        true if (next.verdict, next.policy_verdict) > (first.verdict, first.policy_verdict) => {
            Ok(next)
        }
        true => Ok(first),
        false => Err((first, next)),
    }
}
