//! Claude Code's payloads and answers.

use std::path::PathBuf;

use hedgerow_audit::Outcome;
use hedgerow_model::{ToolCall, Verdict};
use serde_json::{Map, Value, json};

use super::{Aftermath, Answer, Event, Finished, Reply, Request};
use crate::judge::BEFORE_A_TOOL;
use crate::payload::Payload;

pub(super) const LAST_WORDS: &str = r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"hedgerow asks before this call runs. ZR-000: hedgerow failed, and the call was not checked."}}"#;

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
            return Event::Start { session_id: id("session_id").filter(|_| is_new) };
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
        Some(_) => None,
    };
    aftermath.map_or(Event::Other, Event::After)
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
    }
}

pub(super) fn reply(reply: &Reply) -> String {
    let output = match reply {
        Reply::BlockChange { reason } => {
            return json!({ "decision": "block", "reason": reason, "systemMessage": reason })
                .to_string();
        }
        Reply::Start { context, title: Some(title) } => json!({
            "hookEventName": "SessionStart",
            "additionalContext": context,
            "sessionTitle": title,
        }),
        Reply::Start { context, title: None } => {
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
    json!({ "hookSpecificOutput": output }).to_string()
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
