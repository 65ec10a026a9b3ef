//! From a tool call to a decision by each workspace that applies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hedgerow_audit::Record;
use hedgerow_catalog::{Catalog, Limits};
use hedgerow_extract::{ExtractContext, extract};
use hedgerow_model::time::Clock;
use hedgerow_model::{
    Action, Decision, Evidence, Match, Position, Provenance, ToolCall, Unreadable, Verdict,
};
use hedgerow_policy::{Agreement, DecisionContext, Policy, decide_without_policy, may_ask_once};
use hedgerow_review::approved_exceptions;
use hedgerow_workspace::{Settings, Workspace};
use jiff::Timestamp;

use crate::alternative::suggest;
use crate::deadline::{CATALOG_BY, DECIDE_BY, READ_BY, supervise};
use crate::earlier_answers::put_to_person;
use crate::evaluator::Evaluator;
use crate::placing::{Placer, files, route_of};
use crate::session::{PastSession, SessionState};
use crate::{CallDecision, LoadedWorkspace, PendingDecisions};

/// How long a finished verdict may wait for an alternative.
const FOR_ALTERNATIVES: Duration = Duration::from_millis(300);

/// Decides about one call.
pub struct Guard {
    pub settings: Settings,
    /// Whether the call is read as this process's environment would run it.
    pub has_environment: bool,
    /// The agent's session, in which some questions are asked only once.
    pub session_id: Option<String>,
    /// For a session that is judged after the fact, what would be stored about it.
    pub past_session: Option<PastSession>,
    pub clock: Clock,
    pub pending: PendingDecisions,
}

/// A workspace that has its verdict, and may still get an alternative.
struct Decided<'a> {
    loaded: &'a LoadedWorkspace,
    policy: &'a Policy,
    catalog: Catalog,
    when: DecisionContext<'static>,
    decision: Decision,
    evidence: Arc<Evidence>,
}

impl Guard {
    /// Its deadline starts now.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            has_environment: true,
            session_id: None,
            past_session: None,
            clock: Clock::start(),
            pending: PendingDecisions::default(),
        }
    }

    /// Decides as the hook would for an agent that was started in `project_dir`.
    pub fn evaluate(self, project_dir: PathBuf, call: ToolCall) -> CallDecision {
        let (pending, deadline) = (self.pending.clone(), self.clock.deadline(DECIDE_BY));
        let outcome = supervise(&deadline, move || {
            let mut loaded = self.pending.load(&self.settings, [project_dir.as_path(), &call.cwd]);
            let action = self.read(&mut loaded, &call, None);
            self.decide(&loaded, &action);
        });
        pending.close(outcome.err().as_ref())
    }

    /// Reads the call, and loads each further workspace that it reaches. `fault` is why part of the
    /// host's payload could not be read.
    pub fn read(
        &self,
        loaded: &mut Vec<LoadedWorkspace>,
        call: &ToolCall,
        fault: Option<String>,
    ) -> Arc<Action> {
        let of_process = || ExtractContext::of_process(self.settings.home.dir().to_owned());
        let mut context = self.has_environment.then(of_process).unwrap_or_default();
        context.deadline = Some(self.clock.deadline(READ_BY));
        let state = self.session_state();
        if loaded.is_empty() {
            loaded.extend(self.load_client(state.client.as_deref()));
        }
        let clients = self.settings.clients().unwrap_or_default();
        (context.clients, context.tunnels) = (Arc::clone(&clients), state.tunnels.clone());
        context.client = loaded
            .first()
            .and_then(|it| Some(it.workspace.client(it.policy.as_ref().ok()?)?.id.clone()));
        context.has_broken_clients = self.settings.clients().is_err();
        let settings = self.settings.clone();
        context.is_in_workspace =
            Some(Arc::new(move |folder| settings.workspace(folder).is_some()));
        let mut action = extract(call, &context);
        let stray = context
            .has_broken_clients
            .then(|| files::outside(&action, &call.cwd, context.home.as_deref()))
            .flatten();
        let fault = fault.or(stray.map(|it| format!("{} may be another client's", it.display())));
        let unreadable = |cause| Unreadable {
            cause,
            executes: true,
            position: Position::default(),
            connection: None,
        };
        action.unreadable.extend(fault.map(unreadable));
        // In case what follows runs out of time.
        if !clients.clients.is_empty() {
            self.pending.set_action(Arc::new(action.clone()));
        }

        let (uses, mut later) =
            (files::uses(&action, &clients, &self.settings.home), state.clone());
        if loaded.is_empty() {
            let by_folder = uses
                .iter()
                .filter(|(_, path, _)| hedgerow_workspace::folder_of(&clients, path).is_some())
                .find_map(|(client, ..)| *client);
            let by_server = || {
                action
                    .touches
                    .iter()
                    .filter(|it| it.executes)
                    .flat_map(route_of)
                    .find_map(|it| clients.claim_on(&it)?.0.client())
            };
            later.client = by_folder.or_else(by_server).map(|it| it.id.clone());
            loaded.extend(self.load_client(later.client.as_deref()));
        }
        // Only the session's own workspace says which files are foreign, and not one that the call enters.
        if let Some((own, Ok(policy))) = loaded.first().map(|it| (&it.workspace, &it.policy)) {
            action.touches.extend(Placer::new(own, policy).foreign_files(&uses));
        }
        later.tunnels.retain(|old| action.tunnels.iter().all(|new| new.port != old.port));
        later.tunnels.extend(action.tunnels.iter().cloned());
        let action = Arc::new(action);
        self.pending.set_action(Arc::clone(&action));

        let reached = action.target_paths.iter().chain(&action.visited_paths);
        loaded.extend(
            self.pending
                .load(&self.settings, BTreeSet::from_iter(reached.map(|path| folder_of(path)))),
        );
        self.past_session.iter().for_each(|it| it.state().clone_from(&later));
        if let Some(id) =
            self.session_id.as_deref().filter(|_| later != state && !loaded.is_empty())
            && let Err(cause) = later.save(&self.settings.home, id)
        {
            self.pending
                .notify(&format!("this session's client and tunnels were not saved: {cause}"));
        }
        action
    }

    fn session_state(&self) -> SessionState {
        if let Some(past) = &self.past_session {
            return past.state().clone();
        }
        let read = self.session_id.as_deref().map(|id| SessionState::read(&self.settings.home, id));
        let notify = |cause: &_| {
            self.pending
                .notify(&format!("this session's client and tunnels could not be read: {cause}"))
        };
        read.transpose().inspect_err(notify).ok().flatten().unwrap_or_default()
    }

    fn load_client(&self, id: Option<&str>) -> Option<LoadedWorkspace> {
        self.pending.load_one(self.settings.workspace_of(id?)?)
    }

    pub fn decide(&self, loaded: &[LoadedWorkspace], action: &Action) {
        let decided: Vec<_> = loaded.iter().filter_map(|it| self.decide_for(it, action)).collect();
        // Every verdict is made before any time goes to alternatives.
        let deadline = self.catalog_deadline().min(Instant::now() + FOR_ALTERNATIVES);
        let stops = decided.into_iter().filter(|it| it.decision.policy_verdict != Verdict::Allow);
        stops.for_each(|it| self.add_alternatives(it, action, deadline));
    }

    /// `None` if the catalog had no part in the decision.
    fn decide_for<'a>(&self, loaded: &'a LoadedWorkspace, action: &Action) -> Option<Decided<'a>> {
        let (pending, when) = (&self.pending, DecisionContext::before_a_call(Timestamp::now()));
        let policy = match &loaded.policy {
            Ok(policy) => policy,
            Err(cause) => {
                pending.set(loaded, &decide_without_policy(action, &cause.to_string(), when), None);
                return None;
            }
        };
        pending.await_catalog(loaded);
        let placer = Placer::new(&loaded.workspace, policy);
        let action = &*placer.without_harmless_gaps(action);
        if action.touches.is_empty() || !action.tampering.is_empty() {
            // Tampering is denied whatever a catalog says, and even if it never answers.
            let action = Action { touches: Vec::new(), ..action.clone() };
            let nothing = Evidence { provenance: Provenance::default(), resolutions: Vec::new() };
            pending.set(loaded, &policy.decide(&action, &nothing, when), None);
        }
        if action.touches.is_empty() {
            return None;
        }
        let limits = Limits { deadline: self.catalog_deadline(), max_age: policy.max_evidence_age };
        let catalog = self.settings.catalog_for_a_call(&loaded.workspace).within(limits);
        let (mut decision, evidence) =
            Evaluator { policy, catalog: &catalog, placer: &placer, when }.decide(action);
        let evidence = Arc::new(evidence);
        pending.set(loaded, &decision, Some(&evidence));

        let asked_before = self.asked_before(policy, &decision);
        let in_session = DecisionContext { asked_before: &asked_before, ..when };
        if !asked_before.is_empty() {
            decision = policy.decide(action, &evidence, in_session);
            pending.set(loaded, &decision, Some(&evidence));
        }
        if let Some(policy) = self.with_approvals(&loaded.workspace, policy, &decision) {
            decision = policy.decide(action, &evidence, in_session);
            pending.set(loaded, &decision, Some(&evidence));
        }
        // Without any evidence, the ask itself names the cause.
        if evidence.provenance.degraded && evidence.provenance.observed_at.is_some() {
            catalog.outage_notice().inspect(|notice| pending.notify(notice));
        }
        Some(Decided { loaded, policy, catalog, when, decision, evidence })
    }

    /// The policy with an exception for each owner's approval, if this ask has any.
    fn with_approvals(
        &self,
        workspace: &Workspace,
        policy: &Policy,
        ask: &Decision,
    ) -> Option<Policy> {
        let (notify, deadline) =
            (|notice: String| self.pending.notify(&notice), self.catalog_deadline());
        let approvals =
            approved_exceptions(&self.settings, workspace, policy, ask, deadline, notify)
                .inspect_err(|cause| notify(format!("no owner's approval was counted: {cause}")))
                .ok()
                .filter(|approvals| !approvals.is_empty())?;
        let mut policy = policy.clone();
        policy.exceptions.extend(approvals);
        Some(policy)
    }

    /// The trail is opened only for a decision that an earlier yes could change.
    fn asked_before(&self, policy: &Policy, first: &Decision) -> Vec<Agreement> {
        let asks_once = |it: &Match| it.effect() == Verdict::Ask && may_ask_once(&it.rule_id);
        let may_change = first.verdict == Verdict::Ask && first.matches.iter().any(asks_once);
        let Some(session_id) = self.session_id.as_deref().filter(|_| may_change) else {
            return Vec::new();
        };
        let has_run = |record: &Record| record.outcome.is_some();
        let agreed = |found: &Match, action: &Action| Agreement::to(found, action).collect();
        put_to_person(&self.settings.home, policy, session_id, has_run, agreed)
            .inspect_err(|cause| {
                self.pending.notify(&format!("earlier answers could not be read: {cause}"))
            })
            .unwrap_or_default()
    }

    fn add_alternatives(&self, decided: Decided<'_>, action: &Action, deadline: Instant) {
        let Decided { loaded, policy, catalog, when, mut decision, evidence } = decided;
        let catalog = &catalog.hurried(Limits { deadline, max_age: policy.max_evidence_age });
        let outcome = suggest(
            &Evaluator { policy, catalog, placer: &Placer::new(&loaded.workspace, policy), when },
            action,
            &evidence,
            &mut decision,
        );
        self.pending.set(loaded, &decision, Some(&evidence));
        // A slow server is no news, and a failing one has been reported already.
        let is_news = !evidence.provenance.degraded && Instant::now() < deadline;
        if let Some(cause) = outcome.err().filter(|_| is_news) {
            self.pending.notify(&format!("no alternative could be looked for: {cause}"));
        }
    }

    fn catalog_deadline(&self) -> Instant {
        self.clock.deadline(CATALOG_BY).instant()
    }
}

/// Where the search for a path's workspace can start, so that the files of a folder share one.
fn folder_of(path: &Path) -> &Path {
    let leads_further = path.symlink_metadata().is_ok_and(|found| !found.is_file());
    path.parent().filter(|_| !leads_further).unwrap_or(path)
}
