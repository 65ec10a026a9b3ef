//! One pass over the audit trail.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;

use hedgerow_audit::{Filter, Order, Record, Trail};
use hedgerow_clients::{Client, Clients};
use hedgerow_model::text::counted;
use hedgerow_model::{Match, Mode, Verdict, WorkspaceIdentity};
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
    pub unenforced_roots: BTreeSet<String>,
    positions: HashMap<String, usize>,
    days: BTreeMap<Date, HashMap<Verdict, usize>>,
    prompts: BTreeMap<String, Prompts>,
}

#[derive(Default)]
struct Prompts {
    asks: usize,
    ran: usize,
}

/// The client whose calls a report holds.
struct Theirs<'a> {
    clients: &'a Clients,
    listed: Option<&'a Client>,
    workspace: Option<&'a WorkspaceIdentity>,
}

impl Theirs<'_> {
    /// `None` if the row does not say. A listed domain comes first, since two clients may have one name.
    fn holds(&self, record: &Record) -> Option<bool> {
        let domain = record.domain.as_deref();
        let of_domain = self.clients.clients.iter().find(|it| Some(it.domain.as_str()) == domain);
        if let Some((found, own)) = of_domain.zip(self.listed) {
            return Some(found == own);
        } else if self.listed.is_some_and(|it| it.name == client_of(record, self.clients)) {
            return Some(true);
        }
        let client = record.client.as_ref()?;
        Some(self.workspace.is_some_and(|it| it.is_for(client, domain)))
    }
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
        let key = report.workspace.map(key_of);
        let here = Filter { workspace: key.as_ref(), ..Filter::default() };
        let rows_of =
            |filter| trail.iter().flat_map(move |it| it.records(filter, Order::OldestFirst));
        // A row of the first format may name no client. One that cannot be read is counted below.
        let ids_here: LazyCell<HashSet<_>, _> =
            LazyCell::new(|| rows_of(here).flatten().map(|it| it.id).collect());
        let theirs = Theirs {
            clients,
            listed: report.listed_client(audience),
            workspace: key.as_ref().and_then(|it| it.identity.as_ref()),
        };
        let is_wanted = |record: &Record| {
            let is_theirs =
                || theirs.holds(record).unwrap_or_else(|| ids_here.contains(&record.id));
            report.since.is_none_or(|since| since <= record.time)
                && (report.is_of_one_workspace() || report.extent == Extent::All || is_theirs())
        };
        // A refusal that was approved is told by the row of the call that then passed.
        let is_repeated = |record: &Record| {
            record.refused && record.approval.as_ref().is_some_and(|it| it.used_time.is_some())
        };
        let (mut tally, mut bad_rows) = (Self::default(), BadRows::default());
        let rows = rows_of(if report.is_of_one_workspace() { here } else { Filter::default() });
        let rows = rows.filter_map(|row| bad_rows.pass(row)).filter(|it| !is_repeated(it));
        for record in rows.coalesce(one_per_call).filter(is_wanted) {
            let fate = Fate::of(&record);
            if fate.is_of_a_call() {
                tally.count(&record, fate, audience);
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

    fn count(&mut self, record: &Record, fate: Fate, audience: &mut Audience) {
        let day = Offset::UTC.to_datetime(record.time).date();
        let verdict = if fate == Fate::Approved { Verdict::Ask } else { record.policy_verdict };
        *self.days.entry(day).or_default().entry(verdict).or_default() += 1;
        self.decisions += 1;
        self.stops += usize::from(record.policy_verdict != Verdict::Allow);
        if record.decision.mode == Mode::Audit {
            *self.unenforced_days.entry(day).or_default() += 1;
            self.unenforced_roots.insert(record.workspace_root.clone());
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

/// A call that enters a second workspace has a row for each. It is the first one's call, and had the stricter verdict.
#[expect(clippy::result_large_err, reason = "`coalesce` hands both rows back in the error")]
fn one_per_call(mut first: Record, next: Record) -> Result<Record, (Record, Record)> {
    let is_same = first.tool_use_id.is_some()
        && (&first.session_id, &first.tool_use_id) == (&next.session_id, &next.tool_use_id);
    if !is_same || first.workspace_root == next.workspace_root {
        return Err((first, next));
    }
    if (next.verdict, next.policy_verdict) > (first.verdict, first.policy_verdict) {
        // The second sees the first one's data as foreign, so its reasons are a last resort.
        if first.policy_verdict == Verdict::Allow {
            first.decision = next.decision;
        }
        (first.verdict, first.policy_verdict) = (next.verdict, next.policy_verdict);
        (first.refused, first.approval) = (next.refused, next.approval);
    }
    Ok(first)
}
