//! The events that may get a reply, and are not calls. Outside a workspace they do nothing.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use hedgerow_audit::{Entry, Outcome, Trail};
use hedgerow_model::text::{inert, visible};
use hedgerow_model::time::for_work;
use hedgerow_model::{Action, Decision};
use hedgerow_policy::Policy;
use hedgerow_workspace::{Home, Workspace};
use jiff::Timestamp;

use crate::aftermath::{Fault, HandOver, attend};
use crate::hosts::{Aftermath, Caller, Event, Finished, Host, Reply};
use crate::judge::DECIDE_BY;
use crate::supervisor::supervise;
use crate::{filter, overflow, session};

/// The least patient host ends a hook one second after its session.
const FOLLOW_UP_BY: Duration = for_work(900);

/// A decision about something other than a call, for the audit trail.
pub(crate) struct Note {
    pub workspace: Workspace,
    pub action: Action,
    pub decision: Decision,
}

pub(crate) fn attend_to(
    caller: &Caller,
    event: Event,
    project: &Path,
    hand_over: HandOver,
    started: Instant,
) -> io::Result<()> {
    overflow::fall_silent();
    let host = caller.host;
    let follow = |event| {
        let project = project.to_owned();
        quietly(move || attend(event, &project, hand_over));
    };
    match event {
        Event::Call(_) | Event::Other => {}
        Event::After(event) => follow(event),
        Event::Result(Finished { request, response }) => {
            let (reply, notes) = filter::screen(host, &request, response, project, started);
            say(caller, reply.map(with_nothing_unseen))?;
            if let Some((session_id, tool_use_id)) =
                request.session_id.clone().zip(request.tool_use_id)
            {
                follow(Aftermath::Outcome { session_id, tool_use_id, outcome: Outcome::Ran });
            }
            record(caller, request.session_id, notes);
        }
        Event::Start { session_id, cwd } => {
            // Copilot CLI gives the top of the repository as its project, which may lie above.
            let found = Workspace::find(project).or_else(|| Workspace::find(&cwd));
            let Some(workspace) = found else { return Ok(()) };
            say(caller, quietly(move || Ok(session::briefing(&workspace))))?;
            if let Some(session_id) = session_id.filter(|_| host == Host::ClaudeCode) {
                let project = project.to_owned();
                quietly(move || session::remember_settings(&session_id, &project));
            }
        }
        Event::Prompt(prompt) => {
            let Some(workspace) = Workspace::find(project) else { return Ok(()) };
            say(caller, quietly(move || session::caution(&workspace, &prompt)).flatten())?;
        }
        Event::ConfigChange { session_id, file } => {
            let Some(workspace) = Workspace::find(project) else { return Ok(()) };
            let refusal = |cause: &str| Reply::BlockChange {
                reason: format!(
                    "hedgerow kept this settings change out of the running session (ZR-014): {}. \
                     The file stays changed: undo that, or restart the agent if you meant it.",
                    inert(cause)
                ),
            };
            overflow::answer_with(host.reply(&refusal("hedgerow failed while checking it")));
            let (id, changed) = (session_id.clone(), file.clone());
            let check = move || session::weakened_settings(id.as_deref(), &changed);
            let tampering = match supervise(started + DECIDE_BY, check) {
                Ok(Ok(None)) => return Ok(()),
                Ok(Ok(Some(tampering))) => tampering,
                Ok(Err(fault)) => session::unchecked(&file, &fault.to_string()),
                Err(failure) => session::unchecked(&file, &failure.to_string()),
            };
            say(caller, Some(refusal(&format!("{}: {}", tampering.target, tampering.cause))))?;
            record(caller, session_id, vec![session::denial(workspace, tampering)]);
        }
    }
    Ok(())
}

fn with_nothing_unseen(mut reply: Reply) -> Reply {
    if let Reply::Result { blocks } = &mut reply {
        blocks.iter_mut().for_each(|block| *block = visible(block).into_owned());
    }
    reply
}

fn say(caller: &Caller, reply: Option<Reply>) -> io::Result<()> {
    let text = reply.and_then(|reply| caller.reply(&reply)).filter(|_| overflow::claim_output());
    let printed = text.map_or(Ok(()), |text| writeln!(io::stdout().lock(), "{text}"));
    overflow::fall_silent();
    printed
}

/// A fault goes to stderr, which a host logs and keeps from the model when the status is 0.
fn quietly<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Option<T> {
    let fault = match supervise(Instant::now() + FOLLOW_UP_BY, work) {
        Ok(Ok(done)) => return Some(done),
        Ok(Err(fault)) => fault.to_string(),
        Err(failure) => failure.to_string(),
    };
    // There is nowhere left to report a failure of stderr itself.
    writeln!(io::stderr(), "hedgerow could not attend to this event: {}", inert(&fault)).ok();
    None
}

fn record(caller: &Caller, session_id: Option<String>, notes: Vec<Note>) {
    if notes.is_empty() {
        return;
    }
    let host = caller.name();
    quietly(move || {
        let mut trail = Trail::open(Home::from_env()?.audit_path())?;
        for Note { workspace, action, decision } in &notes {
            // A broken policy has no id, and the decision says so if it mattered.
            let policy = workspace.policy().ok();
            trail.record(&Entry {
                time: Timestamp::now(),
                host,
                session_id: session_id.as_deref(),
                tool_use_id: None,
                workspace_root: &workspace.root,
                workspace: policy.as_ref().map(Policy::identity).as_ref(),
                call: None,
                action,
                decision,
            })?;
        }
        Ok(())
    });
}
