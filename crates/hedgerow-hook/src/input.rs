//! Reads the payload and, if it is a call, has the guard decide about it.

use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hedgerow_guard::deadline::{ANSWER_BY, DECIDE_BY, Failure, RECORD_BY, abort, supervise};
use hedgerow_guard::{Guard, LoadedWorkspace, PendingDecisions};
use hedgerow_hosts::{CallEvent, Caller, Event, Input, Payload};
use hedgerow_workspace::NoHome;

use crate::Hook;
use crate::named_paths::named_paths;
use crate::recorder::{AuditRecorder, CallRecord};

pub(crate) enum ParsedInput {
    /// With the recorder, if that was started already.
    Call(CallRecord, Option<AuditRecorder>),
    Other(Caller, Box<Event>),
}

/// What the work has found so far, which outlives the work if that fails.
#[derive(Default)]
struct HookState {
    input: Input,
    pending: PendingDecisions,
    caller: OnceLock<Caller>,
    call: OnceLock<Arc<CallEvent>>,
    /// Whether a workspace is pending, or the call is known to reach none.
    is_placed: AtomicBool,
    /// Started as soon as it is certain that there will be a record.
    recorder: Mutex<Option<AuditRecorder>>,
}

pub(crate) fn read(hook: &Arc<Hook>, input: impl Read + Send + 'static) -> ParsedInput {
    let presumed = Caller::of(hook.host, &Payload::default(), hook.variable, hook.dir.as_deref());
    abort::set_answer(presumed.crash_answer());
    let state = Arc::new(HookState::default());
    let caller = || state.caller.get().unwrap_or(&presumed).clone();

    let (shared, own) = (Arc::clone(&state), Arc::clone(hook));
    let outcome = supervise(&hook.clock.deadline(DECIDE_BY), move || shared.decide(&own, input));
    let (mut event, failure) = match outcome {
        Ok(Ok(event)) => (event, None),
        Ok(Err(cause)) => (None, Some(Failure::Crashed(cause.to_string()))),
        Err(failure) => (None, Some(failure)),
    };
    if failure.is_some() && !state.is_placed.load(Ordering::SeqCst) {
        let (shared, own) = (Arc::clone(&state), Arc::clone(hook));
        event = supervise(&hook.clock.deadline(RECORD_BY), move || shared.salvage(&own))
            .unwrap_or_else(|_| {
                add_project(hook, &state.pending, &caller().project_dir);
                None
            });
    }
    if let Some(event) = event {
        return ParsedInput::Other(caller(), event);
    }
    let decided = Arc::new(state.pending.close(failure.as_ref()));
    let recorder = state.recorder.lock().unwrap_or_else(PoisonError::into_inner).take();
    ParsedInput::Call(
        CallRecord { caller: caller(), call: state.call.get().cloned(), decided },
        recorder,
    )
}

/// The last resort, since with no workspace pending the call would be let through.
fn add_project(hook: &Hook, pending: &PendingDecisions, project: &Path) {
    let (start, settings) = (project.to_owned(), hook.settings_or_none());
    let found = match supervise(&hook.clock.deadline(ANSWER_BY), move || settings.workspace(&start))
    {
        Ok(found) => found.map(|it| it.root),
        // No thread could be started.
        Err(Failure::Crashed(_)) => hook.settings_or_none().workspace(project).map(|it| it.root),
        Err(Failure::Late) => Some(project.to_owned()),
    };
    found.map(|root| pending.add(&root));
}

impl HookState {
    /// Gives the event if it is no call.
    fn decide(&self, hook: &Hook, input: impl Read) -> Result<Option<Box<Event>>, NoHome> {
        let (caller, event) = match self.parse(hook, self.input.receive(BufReader::new(input))) {
            Ok(call) => call,
            Err(event) => {
                self.input.discard();
                return Ok(Some(event));
            }
        };
        let mut loaded = self
            .pending
            .load(&hook.settings_or_none(), [caller.project_dir.as_path(), &event.call.cwd]);
        if event.fault.is_some() {
            self.load_named(hook, &mut loaded, &self.input.bytes(), &event.call.cwd);
        }
        self.input.discard();
        self.is_placed.store(!loaded.is_empty(), Ordering::SeqCst);

        let guard = Guard {
            session_id: event.session_id.clone(),
            clock: hook.clock.clone(),
            pending: self.pending.clone(),
            ..Guard::new(hook.settings()?.clone())
        };
        let action = guard.read(&mut loaded, &event.call, event.fault.clone());
        self.is_placed.store(true, Ordering::SeqCst);
        if action.touches_data() && !loaded.is_empty() {
            *self.recorder.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(AuditRecorder::start(hook));
        }
        guard.decide(&loaded, &action);
        Ok(None)
    }

    /// After a failure, finds the workspaces from the bytes that came. Gives the event if it is no call.
    fn salvage(&self, hook: &Hook) -> Option<Box<Event>> {
        let known = self.caller.get().zip(self.call.get()).map(Ok);
        let (caller, event) = match known.unwrap_or_else(|| self.parse(hook, self.input.so_far())) {
            Ok(call) => call,
            Err(event) => return Some(event),
        };
        let call = &event.call;
        let mut loaded =
            self.pending.load(&hook.settings_or_none(), [caller.project_dir.as_path(), &call.cwd]);
        match event.fault {
            Some(_) => self.load_named(hook, &mut loaded, &self.input.bytes(), &call.cwd),
            None => {
                self.load_named(hook, &mut loaded, call.input.to_string().as_bytes(), &call.cwd)
            }
        }
        None
    }

    fn parse(
        &self,
        hook: &Hook,
        payload: Payload,
    ) -> Result<(&Caller, &Arc<CallEvent>), Box<Event>> {
        let (caller, event) = Caller::read(hook.host, payload, hook.variable, hook.dir.as_deref());
        let caller = self.caller.get_or_init(|| caller);
        match event {
            Event::Call(call) => Ok((caller, self.call.get_or_init(|| Arc::new(call)))),
            event => Err(Box::new(event)),
        }
    }

    /// A call that was not read whole may reach any workspace that its text names. The first that
    /// enforces is enough to stop it.
    fn load_named(&self, hook: &Hook, loaded: &mut Vec<LoadedWorkspace>, json: &[u8], cwd: &Path) {
        let mut paths = named_paths(json, cwd);
        while !loaded.iter().any(LoadedWorkspace::enforces)
            && let Some(path) = paths.next()
        {
            loaded.extend(self.pending.load(&hook.settings_or_none(), [path.as_path()]));
        }
    }
}
