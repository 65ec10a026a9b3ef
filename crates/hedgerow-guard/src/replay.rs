//! Judges recorded calls again, under any policy and with the catalog as it is now.

use std::collections::{BTreeMap, HashMap, HashSet};

use hedgerow_audit::Record;
use hedgerow_audit::redact::MASK;
use hedgerow_catalog::{Catalog, LineageRequest};
use hedgerow_model::{
    Action, Decision, Evidence, LookupError, Position, Provenance, Provider, Resolution, Standing,
    Subject, Target, Tool, ToolKind, Touch, Verdict,
};
use hedgerow_policy::{Agreement, BEFORE_A_CALL, DecisionContext, Policy};
use hedgerow_workspace::Workspace;
use jiff::Timestamp;
use serde::Serialize;

use crate::placing::Placer;

/// How many records are held at once. Their new names go to the catalog together.
const BATCH: usize = 1000;

/// Every verdict here is what the rules say, whether or not audit mode would let the call through.
#[derive(Debug, Default, Serialize)]
pub struct Replay {
    /// The calls that were judged again. `before` and `after` count these and no others.
    pub replayed: usize,
    pub before: Tally,
    pub after: Tally,
    /// What enforcing would stop, by the rule that decides.
    pub stops: BTreeMap<String, Tally>,
    pub changes: Vec<Change>,
    pub unchecked: Vec<Unchecked>,
    pub left_out: LeftOut,
}

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub allow: usize,
    pub ask: usize,
    pub deny: usize,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub id: String,
    pub time: Timestamp,
    pub excerpt: String,
    pub direction: Direction,
    pub before: RuleVerdict,
    pub after: RuleVerdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Stricter,
    Looser,
}

#[derive(Clone, Debug, Serialize)]
pub struct RuleVerdict {
    pub verdict: Verdict,
    pub rule_id: Option<String>,
}

/// A call about which the catalog gave no full answer.
#[derive(Debug, Serialize)]
pub struct Unchecked {
    pub id: String,
    pub cause: String,
}

/// Records that hold no decision of a policy on a call.
#[derive(Debug, Default, Serialize)]
pub struct LeftOut {
    pub filtered_results: usize,
    pub settings_changes: usize,
    pub unjudged_calls: usize,
}

/// A touch without its place in the call, and whether its lineage is needed.
type Question = (Touch, bool);

struct Replayer<'a> {
    placer: Placer<'a>,
    policy: &'a Policy,
    catalog: &'a Catalog,
    now: Timestamp,
    answers: HashMap<Question, Resolution>,
    /// By the action and what had been asked before it. An error is why it is unchecked.
    decided: HashMap<String, Result<RuleVerdict, LookupError>>,
}

/// Writes nothing. Changes come in the order of the records.
pub fn replay(
    records: impl Iterator<Item = Record>,
    workspace: &Workspace,
    policy: &Policy,
    catalog: &Catalog,
    now: Timestamp,
) -> Replay {
    let (answers, decided) = (HashMap::new(), HashMap::new());
    let mut replayer =
        Replayer { placer: Placer::new(workspace, policy), policy, catalog, now, answers, decided };
    let (mut replay, mut left_out) = (Replay::default(), LeftOut::default());
    let mut calls = records.filter(|record| !left_out.takes(record)).peekable();
    while calls.peek().is_some() {
        let batch: Vec<Record> = calls.by_ref().take(BATCH).collect();
        replayer.look_up(&batch);
        for record in batch {
            match replayer.rule(&record) {
                Ok(after) => replay.add(record, after),
                Err(cause) => {
                    replay.unchecked.push(Unchecked { id: record.id, cause: cause.to_string() })
                }
            }
        }
    }
    Replay { left_out, ..replay }
}

impl Replayer<'_> {
    fn questions<'a>(&'a self, action: &'a Action) -> impl Iterator<Item = Question> + 'a {
        action.touches.iter().map(|touch| {
            let needs_lineage = self.policy.wants_lineage(action, touch, BEFORE_A_CALL);
            (Touch { position: Position::default(), ..touch.clone() }, needs_lineage)
        })
    }

    fn look_up(&mut self, batch: &[Record]) {
        let questions = batch.iter().flat_map(|record| self.questions(&record.action));
        let new: HashSet<Question> =
            questions.filter(|it| !self.answers.contains_key(it)).collect();
        for needs_lineage in [false, true] {
            let alike = new.iter().filter(|(_, needs)| *needs == needs_lineage);
            let touches: Vec<Touch> = alike.map(|(touch, _)| touch.clone()).collect();
            let critical = &self.policy.critical_downstream;
            let lineage = LineageRequest { critical, wanted: &|_| needs_lineage };
            let Evidence { mut resolutions, provenance } =
                self.catalog.evidence(&touches, &lineage);
            for (touch, resolution) in touches.iter().zip(&mut resolutions) {
                self.placer.place(touch, resolution, provenance.provider);
            }
            let questions = touches.into_iter().map(|touch| (touch, needs_lineage));
            self.answers.extend(questions.zip(resolutions));
        }
    }

    fn rule(
        &mut self,
        Record { action, decision, .. }: &Record,
    ) -> Result<RuleVerdict, LookupError> {
        // Without these, each question that a session was spared would look like a change.
        let spared = decision.matches.iter().filter(|it| it.standing == Standing::AskedBefore);
        let asked_before: Vec<_> = spared.flat_map(|found| Agreement::to(found, action)).collect();
        let key = format!("{action:?}{asked_before:?}");
        if let Some(known) = self.decided.get(&key) {
            return known.clone();
        }
        // The trail masks a guess that named nothing, such as a word of a search. It is no unread name.
        let is_masked = |it: &Touch| {
            it.target == Target::Unknown
                && it.raw == MASK
                && it.connection.is_none()
                && !it.intent.changes()
        };
        let mut action = action.clone();
        action.touches.retain(|it| !is_masked(it));
        let said = self.decide(&action, &asked_before);
        self.decided.insert(key, said.clone());
        said
    }

    fn decide(
        &self,
        action: &Action,
        asked_before: &[Agreement],
    ) -> Result<RuleVerdict, LookupError> {
        let answer = |question| {
            let resolution = self
                .answers
                .get(&question)
                .ok_or_else(|| LookupError::new("it was not looked up"))?;
            hedgerow_catalog::gap_in(resolution)
                .map_or_else(|| Ok(resolution.clone()), |cause| Err(cause.clone()))
        };
        let resolutions = self.questions(action).map(answer).collect::<Result<_, LookupError>>()?;
        let evidence = Evidence { provenance: Provenance::default(), resolutions };
        let when = DecisionContext { now: self.now, hook_event: BEFORE_A_CALL, asked_before };
        Ok(RuleVerdict::of(&self.policy.decide(
            &self.placer.without_harmless_gaps(action),
            &evidence,
            when,
        )))
    }
}

impl Replay {
    fn add(&mut self, record: Record, after: RuleVerdict) {
        let before = RuleVerdict::of(&record.decision);
        self.replayed += 1;
        self.before.add(before.verdict);
        self.after.add(after.verdict);
        if let Some(rule_id) = after.rule_id.as_ref().filter(|_| after.verdict != Verdict::Allow) {
            self.stops.entry(rule_id.clone()).or_default().add(after.verdict);
        }
        if after.verdict != before.verdict {
            let is_stricter = after.verdict > before.verdict;
            let direction = if is_stricter { Direction::Stricter } else { Direction::Looser };
            let Record { id, time, excerpt, action, .. } = record;
            let excerpt = if excerpt.is_empty() { action.tool_name } else { excerpt };
            self.changes.push(Change { id, time, excerpt, direction, before, after });
        }
    }
}

impl Tally {
    fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Allow => self.allow += 1,
            Verdict::Ask => self.ask += 1,
            Verdict::Deny => self.deny += 1,
        }
    }
}

impl RuleVerdict {
    fn of(decision: &Decision) -> Self {
        Self { verdict: decision.policy_verdict, rule_id: decision.rule_id().map(str::to_owned) }
    }
}

impl LeftOut {
    /// Counts the record if it is one to leave out.
    fn takes(&mut self, Record { action, decision, tool_use_id, excerpt, .. }: &Record) -> bool {
        // A catalog's result is recorded under its tool's name, with nothing of the call.
        let is_result = action.tool_kind == ToolKind::McpCatalog
            && (action.touches.is_empty() && action.unreadable.is_empty())
            && (tool_use_id.is_none() && excerpt.is_empty());
        let Provenance { provider, degraded, .. } = decision.provenance;
        let has_no_subject = decision.matches.iter().all(|it| it.subject == Subject::default());
        let count = if action.tool_name == Tool::SETTINGS_CHANGE {
            &mut self.settings_changes
        } else if is_result {
            &mut self.filtered_results
        } else if degraded && provider == Provider::None && has_no_subject {
            &mut self.unjudged_calls
        } else {
            return false;
        };
        *count += 1;
        true
    }
}
