//! One run of the hook: a payload in, at most one answer out.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use hedgerow_catalog::awaits_index;
use hedgerow_model::Verdict;
use hedgerow_model::text::inert;
use hedgerow_workspace::{Settings, Workspace};
use jiff::Timestamp;

use crate::aftermath::{Chore, HandOver};
use crate::approval::settle;
use crate::cases::{first_folders, open, open_lazily};
use crate::clerk::{Case, Clerk};
use crate::docket::{Docket, Judgement};
use crate::events::attend_to;
use crate::hosts::{Answer, Caller, Event, Host, Request};
use crate::judge::{ANSWER_BY, DECIDE_BY, Guard};
use crate::payload::Payload;
use crate::reason::explain;
use crate::supervisor::{Failure, supervise};
use crate::{overflow, process};

enum Heard {
    /// Its rulings are on the docket.
    Call,
    Other(Box<Event>),
}

/// What the work has learnt that the record needs, even if the work then fails.
#[derive(Default)]
struct Learnt {
    caller: OnceLock<Caller>,
    request: OnceLock<Arc<Request>>,
    /// Started as soon as it is certain that there will be a record.
    clerk: Mutex<Option<Clerk>>,
}

/// Answers the event on stdin. The only error is a stdout that cannot be written.
pub fn run_hook(host: Host, hand_over: HandOver) -> io::Result<()> {
    let started = Instant::now();
    process::tune();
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
    let judgement = Arc::new(docket.close(failure.as_ref()));

    let mut answer = answer(&judgement);
    answer.notices.extend(finish_indexing(&judgement, hand_over));
    if judgement.rulings_for_the_record().next().is_some() {
        let clerk = learnt.clerk.lock().unwrap_or_else(PoisonError::into_inner).take();
        let request = learnt.request.get().cloned();
        let case = Case { caller: caller.clone(), request, judgement: Arc::clone(&judgement) };
        let recorded = clerk.unwrap_or_else(Clerk::start).record(case, started + ANSWER_BY);
        let requestable = recorded.as_ref().ok().and_then(|it| it.requestable.as_ref());
        if let Some(id) = requestable.filter(|_| answer.verdict == Verdict::Ask) {
            answer.reason += &format!("\nTo ask the asset's owner: `hedgerow request send {id}`");
        }
        if recorded.as_ref().is_ok_and(|it| it.is_untidy) {
            // If this fails, a later hook does the work itself, and reports any fault.
            hand_over(Chore::Tidy, &project_dir(host)).ok();
        }
        let recorded = recorded.map(|it| it.admission);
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
    let mut opened = open_lazily(docket, first_folders(&project_dir, &request.call));
    let request = learnt.request.get_or_init(|| Arc::new(request));
    let guard = Guard::new(Settings::from_env().map_err(|error| error.to_string())?, project_dir);
    let guard = guard.in_session(request.session_id.clone());
    let action = guard.read(docket, &mut opened, &request.call, request.fault.clone(), started);
    if action.touches_data() && !opened.is_empty() {
        process::expect_data();
        let clerk = Clerk::start();
        *learnt.clerk.lock().unwrap_or_else(PoisonError::into_inner) = Some(clerk);
    }
    // Closing a catalog takes time, and the process is about to end.
    std::mem::forget(guard.decide(docket, &opened, &action, started));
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
