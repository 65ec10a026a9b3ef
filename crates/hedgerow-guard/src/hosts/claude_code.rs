//! Claude Code's payloads and answers.

use std::path::PathBuf;

use hedgerow_audit::Outcome;
use hedgerow_model::text::{clip, inert};
use hedgerow_model::{ToolCall, Verdict};
use serde_json::{Map, Value, json};

use super::{Aftermath, Answer, Event, Finished, Reply, Request};
use crate::judge::BEFORE_A_TOOL;
use crate::payload::Payload;

pub(super) const LAST_WORDS: &str = r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"hedgerow asks before this call runs. ZR-000: hedgerow failed, and the call was not checked."}}"#;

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

/// A payload that does not name its event is taken for a call, since that is the one that matters.
pub(super) fn event(mut payload: Payload, default_cwd: PathBuf) -> Event {
    let id = |key| payload.text(key).map(str::to_owned);
    let ended = |outcome| {
        let (session_id, tool_use_id) = id("session_id").zip(id("tool_use_id"))?;
        Some(Aftermath::Outcome { session_id, tool_use_id, outcome })
    };
    let is_call = |name: &str| name.replace(['_', '-'], "").eq_ignore_ascii_case(BEFORE_A_TOOL);
    let aftermath = match payload.text("hook_event_name").filter(|name| !is_call(name)) {
        None => return Event::Call(request(payload, default_cwd)),
        Some("SessionStart") => {
            let is_new = payload.text("source") != Some("compact");
            let cwd = default_cwd.join(payload.text("cwd").unwrap_or_default());
            return Event::Start { session_id: id("session_id").filter(|_| is_new), cwd };
        }
        Some("UserPromptSubmit") => return id("prompt").map_or(Event::Other, Event::Prompt),
        Some("ConfigChange") => {
            let changed = |file: String| Event::ConfigChange {
                session_id: id("session_id"),
                file: default_cwd.join(file),
            };
            return id("file_path").map_or(Event::Other, changed);
        }
        Some("PostToolUse") => {
            let response = payload.take_tool_response();
            return Event::Result(Finished { request: request(payload, default_cwd), response });
        }
        Some("PostToolUseFailure") => ended(Outcome::Failed),
        Some("Stop" | "SessionEnd") => {
            id("session_id").map(|session_id| Aftermath::Pause { session_id })
        }
        Some(name) => return unknown_event(name.to_owned(), payload, default_cwd),
    };
    aftermath.map_or(Event::Other, Event::After)
}

/// It is judged if it carries a call that has not run, or if the part that was not read may.
fn unknown_event(name: String, mut payload: Payload, default_cwd: PathBuf) -> Event {
    let first = |keys: &[&str]| {
        keys.iter().find_map(|key| payload.get(key).filter(|it| !it.is_null())).cloned()
    };
    let plain = name.replace(['_', '-', '.'], "").to_lowercase();
    let is_before = ["pre", "before"].iter().any(|word| plain.starts_with(word));
    let has_run = ["post", "after"].iter().any(|word| plain.starts_with(word))
        || !is_before && first(RESULT_KEYS).is_some();
    if has_run || IDLE_EVENTS.iter().any(|idle| idle.eq_ignore_ascii_case(&plain)) {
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
    Event::Call(Request { unknown_event: Some(name), ..request(payload, default_cwd) })
}

fn request(mut payload: Payload, default_cwd: PathBuf) -> Request {
    let input = payload.take_tool_input();
    let tool_name = payload.text("tool_name");
    let missing = match (tool_name, &input) {
        (None, _) => Some("the hook's input has no `tool_name`".to_owned()),
        (_, None) => Some("the hook's input has no `tool_input`".to_owned()),
        _ => None,
    };
    Request {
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
    }
}

pub(super) fn reply(reply: &Reply) -> String {
    let output = match reply {
        Reply::BlockChange { reason } => {
            return json!({ "decision": "block", "reason": reason, "systemMessage": reason })
                .to_string();
        }
        Reply::Start { context, title: Some(title), .. } => json!({
            "hookEventName": "SessionStart",
            "additionalContext": context,
            "sessionTitle": title,
        }),
        Reply::Start { context, title: None, .. } => {
            json!({ "hookEventName": "SessionStart", "additionalContext": context })
        }
        Reply::Prompt { context } => {
            json!({ "hookEventName": "UserPromptSubmit", "additionalContext": context })
        }
        Reply::Result { blocks } => {
            let blocks = blocks.iter().map(|text| json!({ "type": "text", "text": text }));
            json!({ "hookEventName": "PostToolUse", "updatedToolOutput": Value::from_iter(blocks) })
        }
    };
    let notice = if let Reply::Start { notice, .. } = reply { notice.as_deref() } else { None };
    with_notice(json!({ "hookSpecificOutput": output }), notice).to_string()
}

pub(super) fn with_notice(mut output: Value, notice: Option<&str>) -> Value {
    if let (Some(fields), Some(notice)) = (output.as_object_mut(), notice) {
        fields.insert("systemMessage".to_owned(), notice.into());
    }
    output
}

/// For an event whose answers are not known. The user is told, in case the host obeys no form.
pub(super) fn refuse_in_every_form(event: &str, answer: &Answer) -> String {
    let Answer { reason, notices, .. } = answer;
    let warning = format!(
        "hedgerow does not know the event {}, so the agent may have run this call anyway.\n{reason}",
        inert(&clip(event, 100))
    );
    json!({
        "hookSpecificOutput": {
            "hookEventName": event,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        },
        "decision": "block",
        "reason": reason,
        "systemMessage": ([&[warning], notices.as_slice()].concat().join("\n")),
    })
    .to_string()
}

/// Never says `allow`, which would skip the user's own permission prompt.
pub(super) fn render(answer: &Answer) -> Option<String> {
    let mut output = Map::new();
    if answer.verdict != Verdict::Allow {
        let decision = json!({
            "hookEventName": BEFORE_A_TOOL,
            "permissionDecision": answer.verdict.as_str(),
            "permissionDecisionReason": answer.reason,
        });
        output.insert("hookSpecificOutput".to_owned(), decision);
    }
    if !answer.notices.is_empty() {
        output.insert(
            "systemMessage".to_owned(),
            format!("hedgerow: {}", answer.notices.join("; ")).into(),
        );
    }
    (!output.is_empty()).then(|| Value::Object(output).to_string())
}
