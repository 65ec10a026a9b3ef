//! From a tool call to a ruling by each workspace that applies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hedgerow_audit::Record;
use hedgerow_catalog::{Catalog, Limits, LineageRequest};
use hedgerow_extract::{Surroundings, extract};
use hedgerow_model::text::inert;
use hedgerow_model::time::for_work;
use hedgerow_model::{
    Action, Decision, Evidence, Match, Position, Provenance, Provider, ToolCall, Touch, Unreadable,
    Verdict,
};
use hedgerow_policy::{
    Agreement, Circumstances, Obstacle, Policy, decide_without_policy, may_ask_once,
};
use hedgerow_workspace::{Settings, Workspace};
use jiff::Timestamp;

use crate::alternative::suggest;
use crate::asked::put_to_person;
use crate::cases::{Opened, first_folders, open};
use crate::docket::{Docket, Judgement};
use crate::request;
use crate::supervisor::supervise;

/// Shares of the one deadline of 2 s. Each step stops early enough for the next to use its work:
/// a table that was seen before reading ran out of time can still be denied.
const READ_BY: Duration = for_work(1_300);
const CATALOG_BY_MS: u64 = 1_600;
pub(crate) const DECIDE_BY: Duration = for_work(1_800);
pub(crate) const ANSWER_BY: Duration = for_work(1_950);

/// How long a finished verdict may wait for an alternative.
const FOR_ALTERNATIVES: Duration = for_work(300);

pub(crate) const BEFORE_A_TOOL: &str = "PreToolUse";

pub struct Guard {
    settings: Settings,
    /// Whether calls are read as this process's environment would run them.
    has_environment: bool,
    /// Where the search for a workspace starts. The model cannot choose it.
    project_dir: PathBuf,
    /// The agent's session, in which some questions are asked only once.
    session_id: Option<String>,
}

/// A policy with its catalog: all that is needed to decide about an action.
pub(crate) struct Bench<'a> {
    pub policy: &'a Policy,
    pub catalog: &'a Catalog,
    pub when: Circumstances<'a>,
}

/// A case that has its verdict.
struct Ruled<'a> {
    case: usize,
    policy: &'a Policy,
    catalog: Catalog,
    deadline: Instant,
    when: Circumstances<'static>,
    decision: Decision,
    evidence: Evidence,
}

impl Guard {
    /// A guard that reads calls as this process's environment would run them.
    pub fn new(settings: Settings, project_dir: PathBuf) -> Self {
        Self { settings, has_environment: true, project_dir, session_id: None }
    }

    /// A guard that takes nothing from this process's environment.
    pub fn isolated(settings: Settings, project_dir: PathBuf) -> Self {
        Self { settings, has_environment: false, project_dir, session_id: None }
    }

    /// Judges a call as the hook would, and records nothing.
    pub fn judge(self: &Arc<Self>, call: ToolCall) -> Judgement {
        let (started, docket) = (Instant::now(), Docket::default());
        let (guard, shared) = (Arc::clone(self), docket.clone());
        let outcome = supervise(started + DECIDE_BY, move || {
            let mut opened = open(&shared, first_folders(&guard.project_dir, &call));
            let action = guard.read(&shared, &mut opened, &call, None, started);
            guard.decide(&shared, &opened, &action, started);
        });
        docket.close(outcome.err().as_ref())
    }

    pub(crate) fn in_session(self, session_id: Option<String>) -> Self {
        Self { session_id, ..self }
    }

    /// Reads the call, and opens a case for each further workspace that it reaches. `fault` is why
    /// part of the host's payload could not be read.
    pub(crate) fn read(
        &self,
        docket: &Docket,
        opened: &mut Vec<Opened>,
        call: &ToolCall,
        fault: Option<String>,
        started: Instant,
    ) -> Arc<Action> {
        let of_process = || Surroundings::of_process(self.settings.home.dir().to_owned());
        let mut surroundings = self.has_environment.then(of_process).unwrap_or_default();
        surroundings.deadline = Some(started + READ_BY);
        let mut action = extract(call, &surroundings);
        let unreadable =
            |cause| Unreadable { cause, executes: true, position: Position::default() };
        action.unreadable.extend(fault.map(unreadable));
        let action = Arc::new(action);
        docket.set_action(Arc::clone(&action));

        let reached = action.target_paths.iter().chain(&action.visited_paths);
        opened.extend(open(docket, BTreeSet::from_iter(reached.map(|path| folder_of(path)))));
        action
    }

    /// Decides every case, and gives back the catalogs that it opened.
    pub(crate) fn decide(
        &self,
        docket: &Docket,
        opened: &[Opened],
        action: &Action,
        started: Instant,
    ) -> Vec<Catalog> {
        let rule = |opened| self.rule(docket, opened, action, started);
        let ruled: Vec<Ruled<'_>> = opened.iter().filter_map(rule).collect();
        // Every verdict is on the docket before any time goes to alternatives.
        let deadline = Instant::now() + FOR_ALTERNATIVES;
        ruled.into_iter().map(|ruled| ruled.add_alternatives(docket, action, deadline)).collect()
    }

    /// `None` if the catalog had no part in the decision.
    fn rule<'a>(
        &self,
        docket: &Docket,
        opened: &'a Opened,
        action: &Action,
        started: Instant,
    ) -> Option<Ruled<'a>> {
        let Opened { case, workspace, .. } = opened;
        let when =
            Circumstances { now: Timestamp::now(), hook_event: BEFORE_A_TOOL, asked_before: &[] };
        let policy = match &opened.policy {
            Ok(policy) => policy,
            Err(cause) => {
                docket.set_decision(
                    *case,
                    decide_without_policy(action, &cause.to_string(), when),
                    None,
                );
                return None;
            }
        };
        docket.set_waiting(*case, Obstacle::Catalog);
        if action.touches.is_empty() || !action.tampering.is_empty() {
            // Tampering is denied whatever a catalog says, and even if it never answers.
            let action = Action { touches: Vec::new(), ..action.clone() };
            let nothing = Evidence { provenance: Provenance::default(), resolutions: Vec::new() };
            docket.set_decision(*case, policy.decide(&action, &nothing, when), None);
        }
        if action.touches.is_empty() {
            return None;
        }
        let catalog = self.settings.catalog_for_a_call(workspace);
        let deadline = catalog_deadline(&catalog, started);
        let catalog = catalog.within(Limits { deadline, max_age: policy.max_evidence_age });
        let (mut decision, evidence) = Bench { policy, catalog: &catalog, when }.decide(action);
        docket.set_decision(*case, decision.clone(), Some(evidence.clone()));
        let asked_before = self.asked_before(docket, policy, &decision);
        let in_session = Circumstances { asked_before: &asked_before, ..when };
        if !asked_before.is_empty() {
            decision = policy.decide(action, &evidence, in_session);
            docket.set_decision(*case, decision.clone(), Some(evidence.clone()));
        }
        if let Some(policy) = self.with_approvals(docket, workspace, policy, &decision, deadline) {
            decision = policy.decide(action, &evidence, in_session);
            docket.set_decision(*case, decision.clone(), Some(evidence.clone()));
        }
        // Without any evidence, the ask itself names the cause.
        let Provenance { degraded, observed_at, .. } = evidence.provenance;
        if let Some(notice) =
            (degraded && observed_at.is_some()).then(|| catalog.outage_notice()).flatten()
        {
            docket.notify(inert(&notice).into_owned());
        }
        Some(Ruled { case: *case, policy, catalog, deadline, when, decision, evidence })
    }

    /// The policy with an exception for each owner's approval, if this ask has any.
    fn with_approvals(
        &self,
        docket: &Docket,
        workspace: &Workspace,
        policy: &Policy,
        ask: &Decision,
        deadline: Instant,
    ) -> Option<Policy> {
        let notify = |notice: String| docket.notify(inert(&notice).into_owned());
        let approvals =
            request::exceptions(&self.settings, workspace, policy, ask, deadline, notify)
                .inspect_err(|cause| notify(format!("no owner's approval was counted: {cause}")))
                .ok()
                .filter(|approvals| !approvals.is_empty())?;
        let mut policy = policy.clone();
        policy.exceptions.extend(approvals);
        Some(policy)
    }

    /// The trail is opened only for a decision that an earlier yes could change.
    fn asked_before(&self, docket: &Docket, policy: &Policy, first: &Decision) -> Vec<Agreement> {
        let may_change = first.verdict == Verdict::Ask
            && first
                .matches
                .iter()
                .any(|it| it.effect() == Verdict::Ask && may_ask_once(&it.rule_id));
        let Some(session_id) = self.session_id.as_deref().filter(|_| may_change) else {
            return Vec::new();
        };
        let has_run = |record: &Record| record.outcome.is_some();
        let agreed = |found: &Match, action: &Action| Agreement::to(found, action).collect();
        match put_to_person(&self.settings.home, policy, session_id, has_run, agreed) {
            Ok(asked) => asked,
            Err(cause) => {
                let cause = cause.to_string();
                docket.notify(format!("earlier answers could not be read: {}", inert(&cause)));
                Vec::new()
            }
        }
    }
}

impl Ruled<'_> {
    fn add_alternatives(self, docket: &Docket, action: &Action, until: Instant) -> Catalog {
        let Self { case, policy, catalog, deadline, when, mut decision, evidence } = self;
        let deadline = deadline.min(until);
        let catalog = catalog.hurried(Limits { deadline, max_age: policy.max_evidence_age });
        let bench = Bench { policy, catalog: &catalog, when };
        let outcome = suggest(&bench, action, &evidence, &mut decision);
        // A slow server is no news, and a failing one has been reported already.
        let is_news = !evidence.provenance.degraded && Instant::now() < deadline;
        docket.set_decision(case, decision, Some(evidence));
        if let Some(cause) = outcome.err().filter(|_| is_news) {
            docket.notify(format!(
                "no alternative could be looked for: {}",
                inert(&cause.to_string())
            ));
        }
        catalog
    }
}

impl Bench<'_> {
    pub(crate) fn decide(&self, action: &Action) -> (Decision, Evidence) {
        let wanted = |touch: &Touch| self.policy.wants_lineage(action, touch, self.when.hook_event);
        let lineage =
            LineageRequest { critical: &self.policy.critical_downstream, wanted: &wanted };
        let evidence = self.catalog.evidence(&action.touches, &lineage);
        (self.policy.decide(action, &evidence, self.when), evidence)
    }
}

/// Where the search for a path's workspace can start, so that the files of a folder share one.
fn folder_of(path: &Path) -> &Path {
    let leads_further = path.symlink_metadata().is_ok_and(|found| !found.is_file());
    path.parent().filter(|_| !leads_further).unwrap_or(path)
}

/// A server gets no more time in an unoptimised build, however long our own work may take there.
pub(crate) fn catalog_deadline(catalog: &Catalog, started: Instant) -> Instant {
    let deadline = started + for_work(CATALOG_BY_MS);
    match catalog.provider() {
        Provider::Live => deadline.min(Instant::now() + Duration::from_millis(CATALOG_BY_MS)),
        _ => deadline,
    }
}
