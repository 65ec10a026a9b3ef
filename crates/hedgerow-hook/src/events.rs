//! The events that are not calls. In a session that has no workspace they do nothing.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hedgerow_guard::deadline::{DECIDE_BY, RECORD_BY, abort, supervise};
use hedgerow_guard::{
    CallDecision, FilteredResult, LoadedWorkspace, ResultFilter, ToolResult, workspace_of_session,
};
use hedgerow_hosts::{CallEvent, Caller, Event, FollowUp, Reply};
use hedgerow_model::text::escape_controls;
use hedgerow_model::{Action, Outcome, Tampering, Tool, ToolKind};
use hedgerow_workspace::Workspace;
use serde_json::Value;

use crate::error::HookError;
use crate::follow_up::follow_up;
use crate::recorder::record_event;
use crate::{Hook, print, session};

/// The least patient host ends a hook one second after its session.
const PAUSE_BY: Duration = Duration::from_millis(900);

#[derive(Clone)]
struct Responder {
    hook: Arc<Hook>,
    caller: Caller,
}

/// What the host is told, and what the audit trail is.
#[derive(Default)]
struct Response {
    reply: Option<Reply>,
    decided: CallDecision,
}

pub(crate) fn answer(
    hook: Arc<Hook>,
    caller: Caller,
    event: Event,
    output: &mut dyn Write,
) -> io::Result<()> {
    let responder = Responder { hook, caller };
    let mut say =
        |reply: Option<Reply>| print(output, reply.and_then(|it| responder.caller.host.reply(&it)));
    match event {
        Event::Call(_) | Event::Other => {}
        Event::FollowUp(event) => responder.follow_up(event),
        Event::Result(event, result) => {
            let (session_id, tool_use_id) = (event.session_id.clone(), event.tool_use_id.clone());
            let Response { reply, decided } = responder.filter(event, result);
            say(reply)?;
            if let Some((session_id, tool_use_id)) = session_id.clone().zip(tool_use_id) {
                responder.follow_up(FollowUp::Outcome {
                    session_id,
                    tool_use_id,
                    outcome: Outcome::Ran,
                });
            }
            responder.record(session_id, decided);
        }
        Event::Start { session_id, cwd, is_new_process } => {
            let id = session_id.clone();
            let briefing = responder.optional(DECIDE_BY, move |it| {
                let settings = it.hook.settings_or_none();
                let workspaces = it.workspaces(Some(&cwd), id.as_deref())?;
                Ok(workspaces
                    .first()
                    .map(|workspace| session::briefing(workspace, &settings, &cwd)))
            });
            let session_id = session_id.filter(|_| {
                is_new_process && briefing.is_some() && responder.reports_changed_settings()
            });
            say(briefing)?;
            if let Some(id) = session_id {
                responder.optional(RECORD_BY, move |it| {
                    session::remember_settings(
                        &it.hook.settings()?.home,
                        &id,
                        &it.caller.project_dir,
                    )
                    .map(|()| None)
                });
            }
        }
        Event::Prompt { session_id, text } => {
            say(responder.optional(DECIDE_BY, move |it| {
                match it.workspaces(None, session_id.as_deref())?.first() {
                    Some(workspace) => session::caution(it.hook.settings()?, workspace, &text),
                    None => Ok(None),
                }
            }))?
        }
        Event::SettingsChange { session_id, file } => {
            let Response { reply, decided } = responder.check_settings(session_id.clone(), file);
            say(reply)?;
            responder.record(session_id, decided);
        }
    }
    Ok(())
}

impl Responder {
    /// All work on an event goes through here. `fallback` answers if it fails, hangs or crashes.
    fn supervised(
        &self,
        by: Duration,
        fallback: impl Fn(&dyn Display) -> Response,
        work: impl FnOnce(&Self) -> Result<Response, HookError> + Send + 'static,
    ) -> Response {
        abort::set_answer(
            fallback(&"hedgerow failed").reply.and_then(|it| self.caller.host.reply(&it)),
        );
        let own = self.clone();
        let outcome = supervise(&self.hook.clock.deadline(by), move || work(&own));
        outcome.unwrap_or_else(|failure| Err(failure.into())).unwrap_or_else(|cause| {
            let response = fallback(&cause);
            if response.reply.is_none() {
                // A host logs stderr, and keeps it from the model. Its own failure cannot be reported.
                writeln!(
                    io::stderr(),
                    "hedgerow could not attend to this event: {}",
                    escape_controls(&cause.to_string())
                )
                .ok();
            }
            response
        })
    }

    /// For work whose failure stops nothing.
    fn optional(
        &self,
        by: Duration,
        work: impl FnOnce(&Self) -> Result<Option<Reply>, HookError> + Send + 'static,
    ) -> Option<Reply> {
        let work = |it: &Self| Ok(Response { reply: work(it)?, ..Response::default() });
        self.supervised(by, |_| Response::default(), work).reply
    }

    fn filter(&self, event: CallEvent, result: Option<Value>) -> Response {
        let tool_name = event.call.tool_name.clone();
        if !matches!(Tool::named(&tool_name), Tool::Mcp { .. }) {
            return Response::default();
        }
        let action =
            Arc::new(Action { tool_name, tool_kind: ToolKind::McpCatalog, ..Action::default() });
        let response = move |FilteredResult { replacement, decisions }| Response {
            reply: replacement.map(|blocks| Reply::Result { blocks }),
            decided: CallDecision {
                action: Arc::clone(&action),
                workspaces: decisions,
                notices: Vec::new(),
            },
        };
        let known = Arc::new(OnceLock::<ResultFilter>::new());
        let (shared, respond) = (Arc::clone(&known), response.clone());
        let fallback = |cause: &dyn Display| {
            response(
                known
                    .get()
                    .map_or_else(|| FilteredResult::withheld(cause), |it| it.unchecked(cause)),
            )
        };
        self.supervised(DECIDE_BY, fallback, move |it @ Self { hook, .. }| {
            let CallEvent { call, session_id, tool_use_id, .. } = &event;
            let workspaces = it.workspaces(Some(&call.cwd), session_id.as_deref())?;
            let filter = shared.get_or_init(|| ResultFilter::of(workspaces));
            if filter.is_empty() {
                return Ok(Response::default());
            }
            let ran = ToolResult {
                call,
                session_id: session_id.as_deref(),
                tool_use_id: tool_use_id.as_deref(),
            };
            Ok(respond(filter.apply(&ran, result, hook.settings()?, &hook.clock)))
        })
    }

    fn check_settings(&self, session_id: Option<String>, file: PathBuf) -> Response {
        let known = Arc::new(OnceLock::<Option<LoadedWorkspace>>::new());
        let (shared, target) = (Arc::clone(&known), file.display().to_string());
        let fallback = |cause: &dyn Display| {
            let tampering = Tampering {
                target: target.clone(),
                cause: format!("it could not be checked ({cause})"),
            };
            match known.get() {
                Some(None) => Response::default(),
                found => refusal(found.and_then(Option::as_ref), tampering),
            }
        };
        self.supervised(DECIDE_BY, fallback, move |it| {
            let Some(loaded) = shared.get_or_init(|| it.workspace().map(LoadedWorkspace::load))
            else {
                return Ok(Response::default());
            };
            let tampering = session::weakened_settings(
                &it.hook.settings()?.home,
                session_id.as_deref(),
                &file,
            )?;
            Ok(tampering.map(|it| refusal(Some(loaded), it)).unwrap_or_default())
        })
    }

    fn follow_up(&self, event: FollowUp) {
        let by = if matches!(event, FollowUp::Pause { .. }) { PAUSE_BY } else { RECORD_BY };
        self.optional(by, |it| follow_up(&it.hook, event, &it.caller.project_dir).map(|()| None));
    }

    fn record(&self, session_id: Option<String>, decided: CallDecision) {
        if !decided.workspaces.is_empty() {
            self.optional(RECORD_BY, move |Self { hook, caller }| {
                record_event(&hook.settings()?.home, caller, session_id.as_deref(), &decided)
                    .map(|()| None)
            });
        }
    }

    fn workspace(&self) -> Option<Workspace> {
        self.hook.settings_or_none().workspace(&self.caller.project_dir)
    }

    /// Those of the project and of the current folder, or else the session's own. Copilot CLI gives
    /// the top of the repository as its project, which may lie above the workspace.
    fn workspaces(
        &self,
        cwd: Option<&Path>,
        session_id: Option<&str>,
    ) -> Result<Vec<Workspace>, HookError> {
        let settings = self.hook.settings_or_none();
        let found = Vec::from_iter(
            self.workspace().into_iter().chain(cwd.and_then(|it| settings.workspace(it))),
        );
        match session_id.zip(self.hook.settings().ok()).filter(|_| found.is_empty()) {
            Some((id, settings)) => Ok(Vec::from_iter(workspace_of_session(settings, id)?)),
            None => Ok(found),
        }
    }

    fn reports_changed_settings(&self) -> bool {
        self.caller.host.setup().is_some_and(|it| it.other_events.contains(&Tool::SETTINGS_CHANGE))
    }
}

fn refusal(loaded: Option<&LoadedWorkspace>, tampering: Tampering) -> Response {
    let reason = format!(
        "hedgerow kept this settings change out of the running session (ZR-014): {}. \
         The file stays changed: undo that, or restart the agent if you meant it.",
        escape_controls(&format!("{}: {}", tampering.target, tampering.cause))
    );
    let decided = loaded.map(|it| session::denial(it, tampering)).unwrap_or_default();
    Response { reply: Some(Reply::BlockChange { reason }), decided }
}
