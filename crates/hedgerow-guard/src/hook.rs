//! One run of the hook: a payload in, at most one answer out.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use hedgerow_catalog::awaits_index;
use hedgerow_model::Verdict;
use hedgerow_model::text::inert;
use hedgerow_workspace::{Settings, Workspace};
use jiff::Timestamp;

use crate::aftermath::{Chore, HandOver};
use crate::approval::settle;
use crate::cases::{Opened, first_folders, open};
use crate::clerk::{Case, Clerk};
use crate::docket::{Docket, Judgement};
use crate::events::attend_to;
use crate::hosts::{Answer, Caller, Event, Host, Request};
use crate::judge::{ANSWER_BY, DECIDE_BY, Guard};
use crate::named_paths::named_paths;
use crate::overflow;
use crate::payload::{Input, Payload};
use crate::reason::explain;
use crate::supervisor::{Failure, supervise};

enum Heard {
    /// Its rulings are on the docket.
    Call,
    Other(Box<Event>),
}

/// What the work has learnt that the record needs, even if the work then fails.
#[derive(Default)]
struct Learnt {
    input: Input,
    caller: OnceLock<Caller>,
    request: OnceLock<Arc<Request>>,
    /// Whether a workspace is on the docket, or the call is known to reach none.
    is_placed: AtomicBool,
    /// Started as soon as it is certain that there will be a record.
    clerk: Mutex<Option<Clerk>>,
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
    let (failure, event) = match outcome {
        Ok(Ok(Heard::Other(event))) => (None, Some(event)),
        Ok(Ok(Heard::Call)) => (None, None),
        Ok(Err(cause)) => (Some(Failure::Crashed(cause)), None),
        Err(failure) => (Some(failure), None),
    };
    let event = event.or_else(|| {
        failure.as_ref().filter(|_| !learnt.is_placed.load(Ordering::SeqCst))?;
        let (shared_docket, shared_learnt) = (docket.clone(), Arc::clone(&learnt));
        let work = move || hear_the_rest(host, &shared_docket, &shared_learnt);
        supervise(started + ANSWER_BY, work).unwrap_or_else(|_| {
            // The work may not even have begun, and an empty docket would let the call through.
            let project = project_dir(learnt.caller.get().unwrap_or(&presumed).host);
            Workspace::find(&project).and_then(|workspace| docket.open(&workspace));
            None
        })
    });
    let caller = learnt.caller.get().cloned().unwrap_or(presumed);
    let host = caller.host;
    if let Some(event) = event {
        attend_to(&caller, *event, &project_dir(host), hand_over, started)?;
        overflow::exit_if_parked();
        return Ok(());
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

impl Learnt {
    fn take_in(&self, host: Host, payload: Payload) -> Result<&Request, Box<Event>> {
        let default_cwd = |host| own_dir().unwrap_or_else(|| project_dir(host));
        let (caller, event) = Caller::hear(host, payload, default_cwd);
        self.caller.get_or_init(|| caller);
        match event {
            Event::Call(request) => Ok(self.request.get_or_init(|| Arc::new(request))),
            event => Err(Box::new(event)),
        }
    }

    fn project_dir(&self, named: Host) -> PathBuf {
        project_dir(self.caller.get().map_or(named, |caller| caller.host))
    }
}

/// A call that was not read whole may reach any workspace that its text names.
fn open_named(docket: &Docket, json: &[u8], cwd: &Path) -> Vec<Opened> {
    // The first that enforces is enough to stop the call.
    let mut opened = Vec::new();
    for path in named_paths(json, cwd) {
        opened.extend(open(docket, [path.as_path()]));
        if opened.last().is_some_and(Opened::enforces) {
            break;
        }
    }
    opened
}

/// After a failure, puts on the docket what can be told from the bytes that came. Gives the event
/// if it is no call.
fn hear_the_rest(host: Host, docket: &Docket, learnt: &Learnt) -> Option<Box<Event>> {
    let known = learnt.request.get().map(|request| Ok(&**request));
    let request = match known.unwrap_or_else(|| learnt.take_in(host, learnt.input.so_far())) {
        Ok(request) => request,
        Err(event) => return Some(event),
    };
    let (call, project_dir) = (&request.call, learnt.project_dir(host));
    let opened = open(docket, first_folders(&project_dir, call));
    if !opened.iter().any(Opened::enforces) {
        match request.fault {
            Some(_) => open_named(docket, &learnt.input.bytes(), &call.cwd),
            None => open_named(docket, call.input.to_string().as_bytes(), &call.cwd),
        };
    }
    None
}

fn hear(host: Host, docket: &Docket, learnt: &Learnt, started: Instant) -> Result<Heard, String> {
    let payload = learnt.input.receive(io::stdin().lock());
    let request = match learnt.take_in(host, payload) {
        Ok(request) => request,
        Err(event) => {
            learnt.input.discard();
            return Ok(Heard::Other(event));
        }
    };
    let project_dir = learnt.project_dir(host);
    let mut opened = open(docket, first_folders(&project_dir, &request.call));
    if request.fault.is_some() && !opened.iter().any(Opened::enforces) {
        opened.extend(open_named(docket, &learnt.input.bytes(), &request.call.cwd));
    }
    learnt.input.discard();
    learnt.is_placed.store(!opened.is_empty(), Ordering::SeqCst);
    let guard = Guard::new(Settings::from_env().map_err(|error| error.to_string())?, project_dir);
    let guard = guard.in_session(request.session_id.clone());
    let action = guard.read(docket, &mut opened, &request.call, request.fault.clone(), started);
    learnt.is_placed.store(true, Ordering::SeqCst);
    if action.touches_data() && !opened.is_empty() {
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
