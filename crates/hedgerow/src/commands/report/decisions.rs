//! One pass over the workspace's audit trail.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io;

use hedgerow_audit::{Filter, Order, Record, Trail};
use hedgerow_model::Verdict;
use hedgerow_model::text::counted;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde_json::{Value, json};

use super::Report;
use super::audience::Audience;
use super::page::Page;
use crate::commands::audit::{BadRows, key_of};

#[derive(Default)]
pub(super) struct Tally {
    pub decisions: usize,
    pub stops: usize,
    /// Each distinct set of matches, once.
    pub cases: Vec<Value>,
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
        audience: &mut Audience,
        page: &mut Page,
    ) -> io::Result<Self> {
        let trail = Trail::open_existing(report.settings.home.audit_path()).unwrap_or_else(|e| {
            audience.admit("The audit trail could not be read, so no decision is shown", &e);
            None
        });
        let key = key_of(report.workspace);
        let filter = Filter { workspace: Some(&key), ..Filter::default() };
        let (mut tally, mut bad_rows) = (Self::default(), BadRows::default());
        let rows = trail.iter().flat_map(|trail| trail.records(filter, Order::OldestFirst));
        let is_recent = |record: &Record| report.since.is_none_or(|since| since <= record.time);
        for record in rows.filter_map(|row| bad_rows.pass(row)).filter(is_recent) {
            tally.count(&record);
            if record.policy_verdict != Verdict::Allow {
                page.add_stop(&tally.stop(&record, audience))?;
            }
        }
        if let Some(cause) = bad_rows.first {
            let reads = counted(bad_rows.count, "read");
            let what = format!("Decisions are missing, as {reads} of the audit trail failed");
            audience.admit(&what, &cause);
        }
        Ok(tally)
    }

    fn count(&mut self, record: &Record) {
        let day = self.days.entry(Offset::UTC.to_datetime(record.time).date()).or_default();
        *day.entry(record.policy_verdict).or_default() += 1;
        self.decisions += 1;
    }

    fn stop(&mut self, record: &Record, audience: &mut Audience) -> Value {
        let Record { action, decision, .. } = record;
        self.stops += 1;
        let was_put = record.verdict == Verdict::Ask && !record.refused;
        if let Some(deciding) = decision.deciding_match().filter(|_| was_put) {
            let prompts = self.prompts.entry(audience.rule(deciding)).or_default();
            prompts.asks += 1;
            prompts.ran += usize::from(record.outcome.is_some());
        }
        let stopping = decision.matches.iter().filter(|it| it.effect() != Verdict::Allow);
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
            "outcome": record.outcome,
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
