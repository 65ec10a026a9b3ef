//! One run of the hook: a payload in, at most one answer out.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use hedgerow_audit::{Admission, Entry, Identity, Trail};
use hedgerow_catalog::awaits_index;
use hedgerow_model::text::inert;
use hedgerow_model::{Provider, Verdict};
use hedgerow_workspace::{Home, Settings, Workspace};
use jiff::Timestamp;

use crate::aftermath::{Chore, HandOver};
use crate::approval::{seal, settle};
use crate::docket::{Docket, Judgement, Ruling};
use crate::events::attend_to;
use crate::hosts::{Answer, Caller, Event, Host, Request};
use crate::judge::{ANSWER_BY, DECIDE_BY, Guard, open};
use crate::overflow;
use crate::payload::Payload;
use crate::reason::explain;
use crate::request::questions;
use crate::supervisor::{Failure, supervise};

enum Heard {
    /// Its rulings are on the docket.
    Call,
    Other(Box<Event>),
}

/// What the work has learnt that the record needs, even if the work then fails.
#[derive(Default)]
struct Learnt {
    caller: OnceLock<Caller>,
    home: OnceLock<Home>,
    request: OnceLock<Request>,
    /// The id of a recorded ask that an owner could approve.
    requestable: OnceLock<String>,
}

/// Answers the event on stdin. The only error is a stdout that cannot be written.
pub fn run_hook(host: Host, hand_over: HandOver) -> io::Result<()> {
    let started = Instant::now();
    let presumed = Caller::presumed(host);
    overflow::survive(presumed.host.last_words());
    // The default report quotes the panic's message, which may hold part of the call.
    std::panic::set_hook(Box::new(|_| {}));

    let (docket, learnt) = (Docket::default(), Arc::new(Learnt::default()));
    let (shared_docket, shared_learnt) = (docket.clone(), Arc::clone(&learnt));
    let outcome =
        supervise(started + DECIDE_BY, move || hear(host, &shared_docket, &shared_learnt, started));
    let caller = learnt.caller.get().cloned().unwrap_or(presumed);
    let host = caller.host;
    let failure = match outcome {
        Ok(Ok(Heard::Other(event))) => {
            attend_to(host, *event, &project_dir(host), hand_over, started)?;
            overflow::exit_if_parked();
            return Ok(());
        }
        Ok(Ok(Heard::Call)) => None,
        Ok(Err(cause)) => Some(Failure::Crashed(cause)),
        Err(failure) => Some(failure),
    };
    if learnt.request.get().is_none() {
        // The payload never came, so it is taken for a call in the project's workspace. If this is
        // late too, the docket says so.
        let shared = docket.clone();
        let open_project = move || drop(open(&shared, [project_dir(host).as_path()]));
        if supervise(started + ANSWER_BY, open_project).is_err() {
            // The work may not even have begun, and an empty docket would let the call through.
            Workspace::find(&project_dir(host)).and_then(|workspace| docket.open(&workspace));
        }
    }
    let judgement = docket.close(failure.as_ref());

    let mut answer = answer(&judgement);
    answer.notices.extend(finish_indexing(&judgement, hand_over));
    if judgement.rulings.iter().any(|ruling| belongs_on_record(&judgement, ruling)) {
        let (sender, shared) = (caller.clone(), Arc::clone(&learnt));
        let work = move || record(&sender, &judgement, &shared);
        let recorded =
            supervise(started + ANSWER_BY, work).unwrap_or_else(|failure| match failure {
                Failure::Late => Err("the audit trail did not answer in time".to_owned()),
                Failure::Crashed(cause) => Err(cause),
            });
        if let Some(id) = learnt.requestable.get().filter(|_| answer.verdict == Verdict::Ask) {
            answer.reason += &format!("\nTo ask the asset's owner: `hedgerow request send {id}`");
        }
        if answer.verdict == Verdict::Ask && !caller.can_ask() {
            settle(&mut answer, &recorded);
        }
        let notice = |cause: String| format!("this call was not recorded: {}", inert(&cause));
        answer.notices.extend(recorded.err().map(notice));
    }
    if let (true, Some(text)) = (overflow::claim_output(), caller.render(&answer)) {
        writeln!(io::stdout().lock(), "{text}")?;
    }
    overflow::exit_if_parked();
    Ok(())
}

/// A folder that has been deleted has no name, and may still be inside a workspace.
fn own_dir() -> Option<PathBuf> {
    std::env::current_dir().ok().or_else(|| std::env::var_os("PWD").map(PathBuf::from))
}

fn project_dir(host: Host) -> PathBuf {
    host.project_dir().or_else(own_dir).unwrap_or_default()
}

fn hear(host: Host, docket: &Docket, learnt: &Learnt, started: Instant) -> Result<Heard, String> {
    let payload = Payload::read(io::stdin().lock());
    let caller = learnt.caller.get_or_init(|| Caller::of(host, &payload));
    let project_dir = project_dir(caller.host);
    let request = match caller.event(payload, own_dir().unwrap_or_else(|| project_dir.clone())) {
        Event::Call(request) => request,
        event => return Ok(Heard::Other(Box::new(event))),
    };
    let opened = open(docket, [project_dir.as_path()]);
    let request = learnt.request.get_or_init(|| request);
    let guard = Guard::new(Settings::from_env().map_err(|error| error.to_string())?, project_dir);
    let guard = guard.in_session(request.session_id.clone());
    learnt.home.get_or_init(|| guard.settings().home.clone());
    guard.hear(docket, opened, &request.call, request.fault.clone(), started);
    Ok(Heard::Call)
}

fn answer(judgement: &Judgement) -> Answer {
    let verdict = judgement.verdict();
    let stop = judgement.deciding().filter(|_| verdict != Verdict::Allow);
    let reason = stop.map(|ruling| {
        let reason = explain(&ruling.decision, &judgement.action, Timestamp::now());
        match judgement.rulings.len() {
            1 => reason,
            _ => {
                format!("{reason}\nWorkspace: {}", inert(&ruling.workspace_root.to_string_lossy()))
            }
        }
    });
    Answer { verdict, reason: reason.unwrap_or_default(), notices: judgement.notices.clone() }
}

/// Indexing that missed the deadline ends with this process, and would miss it on every call.
fn finish_indexing(judgement: &Judgement, hand_over: HandOver) -> impl Iterator<Item = String> {
    let waiting =
        judgement.rulings.iter().filter(|it| it.evidence.as_ref().is_some_and(awaits_index));
    let faults = waiting.filter_map(move |it| hand_over(Chore::Index, &it.workspace_root).err());
    faults.map(|cause| format!("indexing could not be started; run `hedgerow status`: {cause}"))
}

fn belongs_on_record(judgement: &Judgement, ruling: &Ruling) -> bool {
    judgement.action.touches_data() || ruling.decision.policy_verdict != Verdict::Allow
}

/// There is an admission if the call is an ask that only `approve` can let through.
fn record(
    caller: &Caller,
    judgement: &Judgement,
    learnt: &Learnt,
) -> Result<Option<Admission>, String> {
    let home =
        learnt.home.get().cloned().map_or_else(Home::from_env, Ok).map_err(|it| it.to_string())?;
    home.create().map_err(|cause| format!("{}: {cause}", home.dir().display()))?;
    let mut trail = Trail::open(home.audit_path()).map_err(|error| error.to_string())?;
    let request = learnt.request.get();
    let needs_approval = judgement.verdict() == Verdict::Ask && !caller.can_ask();
    let seal = request.filter(|_| needs_approval).and_then(|request| seal(request, judgement));
    let rulings = judgement.rulings.iter().filter(|ruling| belongs_on_record(judgement, ruling));
    let rulings: Vec<_> =
        rulings.map(|it| (it, it.policy.as_ref().map(|policy| policy.hash()))).collect();
    let mut asks = Vec::new();
    for (ruling, policy_hash) in &rulings {
        let entry = Entry {
            time: Timestamp::now(),
            host: caller.name(),
            session_id: request.and_then(|request| request.session_id.as_deref()),
            tool_use_id: request.and_then(|request| request.tool_use_id.as_deref()),
            workspace_id: ruling.policy.as_ref().map_or("", |policy| &policy.workspace_id),
            workspace_root: &ruling.workspace_root,
            policy_hash: policy_hash.as_deref(),
            call: request.map(|request| &request.call),
            action: &judgement.action,
            decision: &ruling.decision,
        };
        if seal.is_some() && ruling.decision.verdict == Verdict::Ask {
            asks.push(entry);
        } else {
            offer(learnt, &entry, &trail.record(&entry).map_err(|error| error.to_string())?);
        }
    }
    let admit = |seal| trail.admit(&asks, Identity { seal, part_of: caller.part_of.as_deref() });
    let admission = seal.as_deref().map(admit).transpose().map_err(|error| error.to_string())?;
    if let (Some(Admission::Refused(ids)), [ask]) = (&admission, asks.as_slice()) {
        ids.iter().for_each(|id| offer(learnt, ask, id));
    }
    Ok(admission)
}

/// Only a server can carry a request.
fn offer(learnt: &Learnt, entry: &Entry<'_>, id: &str) {
    let decision = entry.decision;
    if decision.verdict == Verdict::Ask
        && decision.provenance.provider == Provider::Live
        && !questions(decision).is_empty()
    {
        learnt.requestable.get_or_init(|| id.to_owned());
    }
}
