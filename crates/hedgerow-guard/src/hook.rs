//! One run of the hook: a payload in, at most one answer out.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hedgerow_audit::{Entry, Trail};
use hedgerow_model::Verdict;
use hedgerow_model::text::inert;
use hedgerow_workspace::{Home, Settings};
use jiff::Timestamp;

use crate::aftermath::{HandOver, attend};
use crate::docket::{Docket, Judgement, Ruling};
use crate::hosts::{Aftermath, Answer, Event, Host, Request};
use crate::judge::{ANSWER_BY, DECIDE_BY, Guard, open};
use crate::overflow;
use crate::payload::Payload;
use crate::reason::explain;
use crate::supervisor::{Failure, supervise};

/// The least patient host ends a hook one second after its session.
const FOLLOW_UP_BY: Duration = Duration::from_millis(900);

enum Heard {
    /// Its rulings are on the docket.
    Call,
    After(Aftermath),
    Nothing,
}

/// What the work has learnt that the record needs, even if the work then fails.
#[derive(Default)]
struct Learnt {
    home: OnceLock<Home>,
    request: OnceLock<Request>,
}

/// Answers the event on stdin. The only error is a stdout that cannot be written.
pub fn run_hook(host: Host, hand_over: HandOver) -> io::Result<()> {
    let started = Instant::now();
    overflow::survive(host.last_words());
    // The default report quotes the panic's message, which may hold part of the call.
    std::panic::set_hook(Box::new(|_| {}));

    let (docket, learnt) = (Docket::default(), Arc::new(Learnt::default()));
    let (shared_docket, shared_learnt) = (docket.clone(), Arc::clone(&learnt));
    let outcome =
        supervise(started + DECIDE_BY, move || hear(host, &shared_docket, &shared_learnt, started));
    let failure = match outcome {
        Ok(Ok(Heard::Nothing)) => return Ok(()),
        Ok(Ok(Heard::After(event))) => {
            follow_up(host, event, hand_over);
            return Ok(());
        }
        Ok(Ok(Heard::Call)) => None,
        Ok(Err(cause)) => Some(Failure::Crashed(cause)),
        Err(failure) => Some(failure),
    };
    if learnt.request.get().is_none() {
        // The payload never came, so it is taken for a call in the project's workspace. If this is
        // late too, the docket says so.
        let docket = docket.clone();
        let open_project = move || drop(open(&docket, [project_dir(host).as_path()]));
        supervise(started + ANSWER_BY, open_project).ok();
    }
    let judgement = docket.close(failure.as_ref());

    let mut answer = answer(&judgement);
    if judgement.rulings.iter().any(|ruling| belongs_on_record(&judgement, ruling)) {
        let recorded = supervise(started + ANSWER_BY, move || record(host, &judgement, &learnt));
        let fault = match recorded {
            Ok(written) => written.err(),
            Err(Failure::Late) => Some("the audit trail did not answer in time".to_owned()),
            Err(Failure::Crashed(cause)) => Some(cause),
        };
        answer
            .notices
            .extend(fault.map(|cause| format!("this call was not recorded: {}", inert(&cause))));
    }
    if let (true, Some(text)) = (overflow::claim_output(), host.render(&answer)) {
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

/// A fault goes to stderr, which a host logs and keeps from the model when the status is 0.
fn follow_up(host: Host, event: Aftermath, hand_over: HandOver) {
    overflow::fall_silent();
    let work = move || attend(event, &project_dir(host), hand_over);
    let fault = match supervise(Instant::now() + FOLLOW_UP_BY, work) {
        Ok(Ok(())) => return,
        Ok(Err(fault)) => fault.to_string(),
        Err(Failure::Late) => "it took too long".to_owned(),
        Err(Failure::Crashed(cause)) => cause,
    };
    // There is nowhere left to report a failure of stderr itself.
    writeln!(io::stderr(), "hedgerow could not record this event: {}", inert(&fault)).ok();
}

fn hear(host: Host, docket: &Docket, learnt: &Learnt, started: Instant) -> Result<Heard, String> {
    let project_dir = project_dir(host);
    let payload = Payload::read(io::stdin().lock());
    let request = match host.event(payload, own_dir().unwrap_or_else(|| project_dir.clone())) {
        Event::Call(request) => request,
        Event::After(event) => return Ok(Heard::After(event)),
        Event::Other => return Ok(Heard::Nothing),
    };
    let opened = open(docket, [project_dir.as_path()]);
    let request = learnt.request.get_or_init(|| request);
    let guard = Guard::new(Settings::from_env().map_err(|error| error.to_string())?, project_dir);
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

fn belongs_on_record(judgement: &Judgement, ruling: &Ruling) -> bool {
    judgement.action.touches_data() || ruling.decision.policy_verdict != Verdict::Allow
}

fn record(host: Host, judgement: &Judgement, learnt: &Learnt) -> Result<(), String> {
    let home =
        learnt.home.get().cloned().map_or_else(Home::from_env, Ok).map_err(|it| it.to_string())?;
    home.create().map_err(|cause| format!("{}: {cause}", home.dir().display()))?;
    let mut trail = Trail::open(home.audit_path()).map_err(|error| error.to_string())?;
    let request = learnt.request.get();
    for ruling in judgement.rulings.iter().filter(|ruling| belongs_on_record(judgement, ruling)) {
        let policy_hash = ruling.policy.as_ref().map(|policy| policy.hash());
        let entry = Entry {
            time: Timestamp::now(),
            host: host.name(),
            session_id: request.and_then(|request| request.session_id.as_deref()),
            tool_use_id: request.and_then(|request| request.tool_use_id.as_deref()),
            workspace_id: ruling.policy.as_ref().map_or("", |policy| &policy.workspace_id),
            workspace_root: &ruling.workspace_root,
            policy_hash: policy_hash.as_deref(),
            call: request.map(|request| &request.call),
            action: &judgement.action,
            decision: &ruling.decision,
        };
        trail.record(&entry).map_err(|error| error.to_string())?;
    }
    Ok(())
}
