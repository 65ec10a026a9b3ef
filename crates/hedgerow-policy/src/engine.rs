//! The decision: a pure function of the action, the evidence, the policy and the time.

use std::cmp::Reverse;

use hedgerow_model::{
    Action, Asset, Basis, Candidate, Confidence, Decision, Evidence, Intent, Lookup, Match, Mode,
    PlacementKind, Resolution, Standing, Subject, Target, Touch, Unreadable, Urn, Verdict, rule_id,
};
use itertools::Itertools;
use jiff::Timestamp;

use crate::builtin::{self, FLOOR};
use crate::facts::{About, Facts};
use crate::template::{listed, safe};
use crate::{Agreement, Policy, Rule, may_ask_once};

/// The event on which a call is judged, as a rule sees it whatever the host.
pub const BEFORE_A_CALL: &str = "PreToolUse";

/// What a decision depends on, beside the call and its evidence.
#[derive(Clone, Copy, Debug)]
pub struct DecisionContext<'a> {
    pub now: Timestamp,
    pub hook_event: &'a str,
    /// What this session was asked about and then ran.
    pub asked_before: &'a [Agreement],
}

impl DecisionContext<'_> {
    /// The usual case: a call is about to run, and nothing was agreed to earlier.
    pub fn before_a_call(now: Timestamp) -> Self {
        Self { now, hook_event: BEFORE_A_CALL, asked_before: &[] }
    }
}

/// Whether only a policy's own rules can match.
fn needs_no_builtin_rule(action: &Action) -> bool {
    action.touches.is_empty() && action.unreadable.is_empty() && action.tampering.is_empty()
}

struct Engine<'a> {
    rules: Vec<&'a Rule>,
    context: DecisionContext<'a>,
    call: Facts<'a>,
}

impl Policy {
    pub fn decide(
        &self,
        action: &Action,
        evidence: &Evidence,
        when: DecisionContext<'_>,
    ) -> Decision {
        let engine = Engine::new(self, action, when);
        let mut matches = Vec::new();
        for tampering in &action.tampering {
            matches.extend(engine.try_rules(engine.call.about(About::Tampering(tampering))));
        }
        for (index, touch) in action.touches.iter().enumerate() {
            let resolution = evidence.resolutions.get(index);
            let placement = resolution.and_then(|it| it.placement.as_ref());
            let facts = Facts { touch: Some((index, touch)), placement, ..engine.call };
            matches.extend(match resolution {
                Some(resolution) => engine.judge_touch(facts, touch, resolution),
                None => engine.try_rules(facts.about(About::Failed("it was not looked up"))),
            });
        }
        for part in action.unreadable.iter().chain(&unnamed_read(action)) {
            matches.extend(engine.try_rules(engine.call.about(About::Unreadable(part))));
        }
        if action.touches.is_empty() {
            matches.extend(engine.try_rules(engine.call));
        }
        let matches = in_order(matches);
        let policy_verdict = strictest(&matches);
        let recorded_only = self.mode == Mode::Audit && action.tampering.is_empty();
        Decision {
            verdict: if recorded_only { Verdict::Allow } else { policy_verdict },
            policy_verdict,
            mode: self.mode,
            matches,
            evidence_urns: evidence.catalogued_urns(),
            provenance: evidence.provenance.clone(),
        }
    }

    /// Whether some rule could use this touch's lineage, which is costly to read.
    pub fn wants_lineage(&self, action: &Action, touch: &Touch, hook_event: &str) -> bool {
        let facts = Facts {
            policy: self,
            action,
            hook_event,
            touch: Some((0, touch)),
            about: About::NotFound,
            placement: None,
        };
        let could_match = |rule: &&Rule| {
            let mut on_the_action = rule
                .conditions
                .iter()
                .filter(|it| !it.field.describes_asset() && !it.field.describes_connection());
            rule.enabled
                && rule.uses_lineage()
                && on_the_action
                    .all(|condition| condition.holds(&facts.value(condition.field), self))
        };
        !self.critical_downstream.is_empty() && self.rules().iter().any(could_match)
    }
}

impl<'a> Engine<'a> {
    fn new(policy: &'a Policy, action: &'a Action, context: DecisionContext<'a>) -> Self {
        let plain = needs_no_builtin_rule(action);
        let mut rules = if plain { policy.own_rules.iter().collect() } else { policy.rules() };
        if !plain {
            // A policy's own version of one of these may have narrower conditions than ours.
            let replaced = policy.own_rules.iter().filter(|own| FLOOR.contains(&own.id.as_str()));
            rules.extend(replaced.filter_map(|own| builtin::find(&own.id)));
        }
        rules.retain(|rule| rule.enabled);
        let hook_event = context.hook_event;
        let call =
            Facts { policy, action, hook_event, touch: None, about: About::Call, placement: None };
        Self { rules, context, call }
    }

    fn judge_touch(&self, facts: Facts<'_>, touch: &Touch, resolution: &Resolution) -> Vec<Match> {
        let mut matches = match resolution.lookup.answers() {
            Err(cause) => return self.try_rules(facts.about(About::Failed(&cause.to_string()))),
            Ok([]) => {
                let mut matches = self.try_rules(facts.about(About::NotFound));
                if let Some(part) = unreadable_address(touch, resolution) {
                    matches.extend(self.try_rules(self.call.about(About::Unreadable(&part))));
                }
                matches
            }
            Ok(candidates) => self.judge_candidates(facts, candidates),
        };
        let doubt = resolution.doubt.as_ref().map(ToString::to_string);
        if let Some(cause) = doubt.or_else(|| missing_lineage(facts, touch, resolution)) {
            matches.retain(|found| found.verdict != Verdict::Allow);
            matches.extend(self.try_rules(facts.about(About::Failed(&cause))));
        }
        matches
    }

    /// Everything in one candidate is touched, so its strictest asset decides for it. Only one of
    /// the candidates is, so they must agree.
    fn judge_candidates(&self, facts: Facts<'_>, candidates: &[Candidate]) -> Vec<Match> {
        let judge = |candidate| self.judge_candidate(facts, candidate);
        let judged: Vec<Vec<Match>> = candidates.iter().map(judge).collect();
        let agree = judged.iter().map(|matches| strictest(matches)).all_equal();
        if agree || facts.touch.is_some_and(|(_, touch)| touch.is_deployed()) {
            return judged.concat();
        }
        // Guesses that differ show only that the name is not placed, which the mildest of them says.
        let mut assets = candidates.iter().flat_map(|candidate| &candidate.assets);
        if assets.all(|asset| facts.policy.only_guesses_ours(asset))
            && let Some(mildest) = judged.iter().min_by_key(|matches| strictest(matches))
            && strictest(mildest) != Verdict::Allow
        {
            return mildest.clone();
        }
        let mut readings: Vec<_> = candidates.iter().zip(&judged).collect();
        readings.sort_by_key(|(_, matches)| Reverse(strictest(matches)));
        let described = listed(
            readings
                .iter()
                .map(|(candidate, matches)| describe_candidate(facts.policy, candidate, matches)),
        );
        let mut matches = self.try_rules(facts.about(About::Ambiguous(&described)));
        for found in &mut matches {
            found.subject.urns =
                Candidate::catalogued_urns(readings.iter().map(|(candidate, _)| *candidate));
        }
        matches
    }

    /// A guess can stop a call. Where it does not show another client, the name is also unplaced.
    fn judge_candidate(&self, facts: Facts<'_>, candidate: &Candidate) -> Vec<Match> {
        let guess = candidate.assets.iter().find(|asset| asset.is_guess());
        // Beside catalogued assets, a guess would only repeat what is said of them.
        let judged =
            candidate.assets.iter().filter(|it| !it.is_guess() || candidate.assets.len() == 1);
        let on_asset = |asset| self.try_rules(facts.about(About::Asset(asset)));
        let mut matches: Vec<Match> = judged.flat_map(on_asset).collect();
        let Some(guess) = guess else { return matches };
        matches.retain(|found| found.verdict != Verdict::Allow);
        let was_shown =
            |it: &Match| it.effect() != Verdict::Allow || it.standing == Standing::AskedBefore;
        let is_ours = facts.policy.boundary(guess) == Some(true);
        if strictest(&matches) != Verdict::Deny && (is_ours || !matches.iter().any(was_shown)) {
            let source = guess.inferred_from().unwrap_or_default();
            for mut found in self.try_rules(facts.about(About::NotFound)) {
                found.explanation += &format!(" The only evidence is {}.", safe(&source));
                matches.push(found);
            }
        }
        matches
    }

    /// An allow rule covers neither an unknown nor a subject that another rule has a word on.
    fn try_rules(&self, facts: Facts<'_>) -> Vec<Match> {
        let only_lineage = facts.touch.is_some_and(|(_, touch)| touch.is_deployed())
            && matches!(facts.about, About::Asset(_) | About::NotFound);
        let holds = |rule: &&&Rule| {
            facts.touch.is_none_or(|(_, touch)| touch.confidence >= rule.min_confidence)
                && (!only_lineage || rule.uses_lineage())
                && rule.holds(|field| facts.value(field), facts.policy)
        };
        let mut held: Vec<&Rule> = self.rules.iter().filter(holds).copied().collect();
        let known = matches!(facts.about, About::Asset(_) | About::Call);
        if !known || held.iter().any(|rule| rule.verdict != Verdict::Allow) {
            held.retain(|rule| rule.verdict != Verdict::Allow);
        }
        held.into_iter().map(|rule| self.record(rule, &facts)).collect()
    }

    fn record(&self, rule: &Rule, facts: &Facts<'_>) -> Match {
        let mut found = rule.matched(facts);
        if rule.verdict != Verdict::Ask || FLOOR.contains(&rule.id.as_str()) {
            return found;
        }
        if let Some(asset) = facts.asset() {
            found.standing = facts.policy.standing(&rule.id, asset, self.context.now);
        }
        let only_written = facts.touch.is_some_and(|(_, touch)| !touch.executes);
        let asks_once = may_ask_once(&rule.id)
            && (rule.id != rule_id::NEAR_CRITICAL || only_written)
            && (rule.id != rule_id::UNCLAIMED
                || facts.touch.is_some_and(|(_, it)| it.intent <= Intent::Read));
        let earlier = self.context.asked_before;
        if asks_once
            && found.effect() == Verdict::Ask
            && let Some(wanted) = facts.touch.and_then(|(_, touch)| Agreement::of(&found, touch))
            && earlier.iter().any(|yes| yes.covers(&wanted))
        {
            found.standing = Standing::AskedBefore;
        }
        found
    }
}

impl Rule {
    pub(crate) fn matched(&self, facts: &Facts<'_>) -> Match {
        let (subject, mut explanation) = (facts.subject(), self.explanation.render(facts));
        if let Some(source) = subject.inferred_from.as_deref().map(safe) {
            let stop = if explanation.ends_with(['.', '!', '?']) { "" } else { "." };
            let claim = if self.explanation.says_probably() {
                "That is"
            } else {
                "This probably applies, as"
            };
            explanation += &format!("{stop} {claim} inferred from {source}.");
        }
        Match {
            rule_id: self.id.clone(),
            title: self.title.clone(),
            verdict: self.verdict,
            risk: self.risk,
            standing: Standing::Applies,
            explanation,
            remediation: self.remediation.render(facts),
            required_approver: self.required_approver.clone(),
            subject,
            alternative: None,
        }
    }
}

fn strictest(matches: &[Match]) -> Verdict {
    matches.iter().map(Match::effect).max().unwrap_or(Verdict::Allow)
}

/// The deciding match first, and no match twice.
fn in_order(mut matches: Vec<Match>) -> Vec<Match> {
    let preference = |found: &Match| {
        use rule_id::{NEAR_CRITICAL, OTHER_CLIENTS_SENSITIVE, TAMPERING, UNCLAIMED};
        [TAMPERING, OTHER_CLIENTS_SENSITIVE, NEAR_CRITICAL, UNCLAIMED]
            .iter()
            .take_while(|id| **id != found.rule_id)
            .count()
    };
    let rank = |found: &Match| (Reverse(found.effect()), Reverse(found.verdict), preference(found));
    matches.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.rule_id.cmp(&b.rule_id)));
    let distinct = matches.into_iter().unique_by(|found| {
        // One allow says all there is to say about a touch, even a schema of a thousand tables.
        let Subject { touch, name, urns, .. } = &found.subject;
        let subject = match found.verdict {
            Verdict::Allow => format!("{touch:?}"),
            _ => format!("{} {}", urns.first().map_or(&**name, Urn::as_str), found.explanation),
        };
        (found.rule_id.clone(), subject)
    });
    distinct.collect()
}

/// A read whose name is unknown is an unreadable part, whether or not its extractor said so.
fn unnamed_read(action: &Action) -> Option<Unreadable> {
    if action.unreadable.iter().any(|part| part.executes) {
        return None;
    }
    let unnamed = |it: &&Touch| it.target == Target::Unknown && it.executes && !it.intent.changes();
    action.touches.iter().find(unnamed).map(|touch| Unreadable {
        cause: "a table's name is known only at run time".to_owned(),
        executes: true,
        position: touch.position.clone(),
        connection: None,
    })
}

/// For a name that the catalog cannot place.
fn unreadable_address(touch: &Touch, resolution: &Resolution) -> Option<Unreadable> {
    let placement = resolution.placement.as_ref()?;
    (placement.kind == PlacementKind::Unreadable && touch.confidence > Confidence::Low).then(|| {
        Unreadable {
            cause: "where it connects is known only at run time".to_owned(),
            executes: touch.executes,
            position: touch.position.clone(),
            connection: None,
        }
    })
}

fn missing_lineage(facts: Facts<'_>, touch: &Touch, resolution: &Resolution) -> Option<String> {
    let mut assets =
        resolution.lookup.answers().ok()?.iter().flat_map(|candidate| &candidate.assets);
    let unknown = |asset: &&Asset| facts.about(About::Asset(asset)).critical_paths().is_none();
    let asset = assets.find(unknown)?;
    facts.policy.wants_lineage(facts.action, touch, facts.hook_event).then(|| {
        match &asset.critical_paths {
            Some(Lookup::Failed(cause)) => format!("its lineage could not be read: {cause}"),
            _ => "its lineage was not read".to_owned(),
        }
    })
}

/// Such as `bluepeak_prod.crm.customers (BluePeak Health, PROD: deny by ZR-001)`.
fn describe_candidate(policy: &Policy, candidate: &Candidate, matches: &[Match]) -> String {
    let verdict = strictest(matches);
    let stop = matches.iter().find(|it| verdict != Verdict::Allow && it.effect() == verdict);
    let stopped = |asset: &&Asset| stop.is_none_or(|stop| stop.subject.name == asset.name);
    let Some(asset) = candidate.assets.iter().find(stopped) else {
        return "an empty schema".to_owned();
    };
    let client = policy.deciding_domain(asset).map_or("no domain", |domain| &domain.name);
    let environment = policy.environment(asset).unwrap_or("no environment");
    let rule = stop.map(|stop| format!(" by {}", stop.rule_id)).unwrap_or_default();
    let (name, place) = match &asset.basis {
        Basis::Inferred { namespace, .. } if policy.only_guesses_ours(asset) => {
            (format!("something in {namespace}"), "outside what dbt builds".to_owned())
        }
        Basis::Inferred { namespace, .. } => {
            (format!("something in {namespace}"), format!("probably {client}, {environment}"))
        }
        _ => (asset.name.clone(), format!("{client}, {environment}")),
    };
    format!("{name} ({place}: {}{rule})", verdict.into_str())
}
