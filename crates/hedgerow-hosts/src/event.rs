//! What a payload says, whichever host sent it.

use std::path::PathBuf;

use hedgerow_model::{Outcome, ToolCall};
use serde_json::{Value, json};

use crate::Payload;

/// The event that a payload names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    BeforeCall,
    AfterCall,
    AfterFailedCall,
    SessionStart,
    Prompt,
    SettingsChange,
    /// The agent's turn, or its whole session, has ended.
    Pause,
    /// Known to need no verdict.
    Idle,
    /// No host is known to send it, so it is judged if it holds a call.
    Unknown(String),
}

/// An event, with what the hook needs from its payload.
#[derive(Debug)]
pub enum Event {
    Call(CallEvent),
    /// A session begins or resumes.
    Start {
        session_id: Option<String>,
        cwd: PathBuf,
        /// False if the same process only shortened its context.
        is_new_process: bool,
    },
    /// What the person has typed.
    Prompt {
        session_id: Option<String>,
        text: String,
    },
    /// A call has run, and the model has not yet seen its result. That is `None` if it could not be read.
    Result(CallEvent, Option<Value>),
    /// A settings file has changed, and the host has not yet taken it up.
    SettingsChange {
        session_id: Option<String>,
        file: PathBuf,
    },
    FollowUp(FollowUp),
    /// Of no use to the guard, or without the ids that would make it so.
    Other,
}

/// An event that follows calls, and needs no answer.
#[derive(Clone, Debug)]
pub enum FollowUp {
    /// A call has run.
    Outcome { session_id: String, tool_use_id: String, outcome: Outcome },
    /// The agent's turn, or its whole session, has ended.
    Pause { session_id: String },
}

/// A tool call, with what the host says about it.
#[derive(Clone, Debug)]
pub struct CallEvent {
    pub call: ToolCall,
    pub session_id: Option<String>,
    pub tool_use_id: Option<String>,
    /// Why part of the payload could not be read.
    pub fault: Option<String>,
    /// The name of the event that carried it, if that is one that no host is known to send.
    pub unknown_event: Option<String>,
    /// The tool use id of the call that this one is the second half of.
    pub part_of: Option<String>,
}

/// Events that ask for no verdict, though some carry a call or may be cut short.
const IDLE_EVENTS: &[&str] = &[
    "Notification",
    "PermissionRequest",
    "PermissionDenied",
    "PreCompact",
    "PreCompress",
    "SubagentStart",
    "SubagentStop",
    "CwdChanged",
    "BeforeModel",
    "BeforeToolSelection",
];

/// Where hosts put a call's arguments, and its tool's name.
const INPUT_KEYS: &[&str] = &["tool_input", "toolInput", "toolArgs", "tool_args", "arguments"];
const TOOL_KEYS: &[&str] = &["tool_name", "toolName", "tool"];
/// Only a call that has run has one of these.
const RESULT_KEYS: &[&str] =
    &["tool_response", "tool_result", "tool_output", "toolResult", "output", "error"];

impl EventKind {
    /// `own` holds a host's own names. A payload with no name is taken for a call, which matters most.
    pub(crate) fn of(payload: &Payload, own: &[(&str, Self)]) -> Self {
        let Some(name) = payload.text("hook_event_name") else { return Self::BeforeCall };
        if let Some((_, kind)) = own.iter().find(|(own, _)| *own == name) {
            return kind.clone();
        }
        let plain = plain_name(name);
        match name {
            "PostToolUse" => Self::AfterCall,
            "PostToolUseFailure" => Self::AfterFailedCall,
            "SessionStart" => Self::SessionStart,
            "UserPromptSubmit" => Self::Prompt,
            "ConfigChange" => Self::SettingsChange,
            "Stop" | "SessionEnd" => Self::Pause,
            _ if name.replace(['_', '-'], "").eq_ignore_ascii_case("PreToolUse") => {
                Self::BeforeCall
            }
            _ if IDLE_EVENTS.iter().any(|idle| idle.eq_ignore_ascii_case(&plain)) => Self::Idle,
            _ => Self::Unknown(name.to_owned()),
        }
    }
}

impl Event {
    pub(crate) fn read(kind: EventKind, mut payload: Payload, default_cwd: PathBuf) -> Self {
        let text = |key| payload.text(key).map(str::to_owned);
        let session_id = text("session_id");
        let event = match kind {
            EventKind::BeforeCall => Some(Self::Call(call(payload, default_cwd))),
            EventKind::AfterCall => {
                let response = payload.take_tool_response();
                Some(Self::Result(call(payload, default_cwd), response))
            }
            EventKind::AfterFailedCall => {
                session_id.zip(text("tool_use_id")).map(|(session_id, tool_use_id)| {
                    Self::FollowUp(FollowUp::Outcome {
                        session_id,
                        tool_use_id,
                        outcome: Outcome::Failed,
                    })
                })
            }
            EventKind::SessionStart => Some(Self::Start {
                session_id,
                is_new_process: payload.text("source") != Some("compact"),
                cwd: default_cwd.join(payload.text("cwd").unwrap_or_default()),
            }),
            EventKind::Prompt => text("prompt").map(|text| Self::Prompt { session_id, text }),
            EventKind::SettingsChange => text("file_path")
                .map(|file| Self::SettingsChange { session_id, file: default_cwd.join(file) }),
            EventKind::Pause => {
                session_id.map(|session_id| Self::FollowUp(FollowUp::Pause { session_id }))
            }
            EventKind::Idle => None,
            EventKind::Unknown(name) => Some(unknown_event(name, payload, default_cwd)),
        };
        event.unwrap_or(Self::Other)
    }
}

fn plain_name(event: &str) -> String {
    event.replace(['_', '-', '.'], "").to_lowercase()
}

/// It is judged if it carries a call that has not run, or if the part that was not read may.
fn unknown_event(name: String, mut payload: Payload, default_cwd: PathBuf) -> Event {
    let first = |keys: &[&str]| {
        keys.iter().find_map(|key| payload.get(key).filter(|it| !it.is_null())).cloned()
    };
    let plain = plain_name(&name);
    let is_before = ["pre", "before"].iter().any(|word| plain.starts_with(word));
    if ["post", "after"].iter().any(|word| plain.starts_with(word))
        || !is_before && first(RESULT_KEYS).is_some()
    {
        return Event::Other;
    }
    let (tool, input) = match (first(TOOL_KEYS), first(INPUT_KEYS), payload.text("command")) {
        (tool, Some(input), _) => (tool, Some(input)),
        (_, None, Some(command)) => (Some("Bash".into()), Some(json!({ "command": command }))),
        (None, None, None) if payload.fault.is_none() => return Event::Other,
        (tool, None, None) => (tool, None),
    };
    payload.set("tool_name", tool);
    if let Some(input) = input {
        let parsed = input.as_str().and_then(|json| serde_json::from_str(json).ok());
        payload.set("tool_input", parsed.unwrap_or(input));
    }
    Event::Call(CallEvent { unknown_event: Some(name), ..call(payload, default_cwd) })
}

fn call(mut payload: Payload, default_cwd: PathBuf) -> CallEvent {
    let input = payload.take_tool_input();
    let tool_name = payload.text("tool_name");
    let missing = match (tool_name, &input) {
        (None, _) => Some("the hook's input has no `tool_name`".to_owned()),
        (_, None) => Some("the hook's input has no `tool_input`".to_owned()),
        _ => None,
    };
    CallEvent {
        call: ToolCall {
            tool_name: tool_name.unwrap_or_default().to_owned(),
            input: input.unwrap_or_else(|| json!({})),
            cwd: payload
                .text("cwd")
                .map_or_else(|| default_cwd.clone(), |cwd| default_cwd.join(cwd)),
        },
        session_id: payload.text("session_id").map(str::to_owned),
        tool_use_id: payload.text("tool_use_id").map(str::to_owned),
        fault: payload.fault.or(missing),
        unknown_event: None,
        part_of: None,
    }
}
