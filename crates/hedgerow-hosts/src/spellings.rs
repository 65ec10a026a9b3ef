//! The names that Cursor, Copilot CLI and Qwen Code use in place of Claude Code's. They are read
//! alike for all three, so that a call is still judged if one of them is taken for another.

use serde_json::{Value, json};

use crate::Payload;
use crate::event::EventKind;

const FIELDS: &[(&str, &str)] = &[
    ("conversation_id", "session_id"),
    ("sessionId", "session_id"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
];
pub(crate) const EVENTS: &[(&str, EventKind)] = &[
    ("preToolUse", EventKind::BeforeCall),
    ("beforeShellExecution", EventKind::BeforeCall),
    ("beforeMCPExecution", EventKind::BeforeCall),
    ("postToolUse", EventKind::AfterCall),
    ("postToolUseFailure", EventKind::AfterFailedCall),
    ("sessionStart", EventKind::SessionStart),
    ("beforeSubmitPrompt", EventKind::Prompt),
    ("stop", EventKind::Pause),
    ("sessionEnd", EventKind::Pause),
];
const TOOLS: &[(&str, &str)] = &[
    ("Shell", "Bash"),
    ("bash", "Bash"),
    ("powershell", "PowerShell"),
    ("create", "Write"),
    ("edit", "Edit"),
    ("run_shell_command", "Bash"),
    ("monitor", "Monitor"),
    ("write_file", "Write"),
];
const ARGUMENTS: &[(&str, &str)] = &[
    ("file_text", "content"),
    ("contents", "content"),
    ("old_str", "old_string"),
    ("new_str", "new_string"),
];
/// What Gemini CLI puts around a tool's result.
pub(crate) const UNTRUSTED: (&str, &str) = ("<untrusted_context>\n", "\n</untrusted_context>");

/// `finish` adds what only one host does with an ordinary tool.
pub(crate) fn normalise(payload: &mut Payload, finish: impl FnOnce(&mut Payload)) -> EventKind {
    for (own, usual) in FIELDS {
        if let (Some(value), None) = (payload.get(own).cloned(), payload.get(usual)) {
            payload.set(usual, value);
        }
    }
    if let Some(Ok(input)) = payload.text("tool_input").map(serde_json::from_str::<Value>) {
        payload.set("tool_input", input);
    }
    if let Some(text) = payload.get("tool_result").and_then(|it| it.get("text_result_for_llm")) {
        payload.set("tool_response", text.clone());
    }
    if let Some(content) = payload.get("tool_response").and_then(|it| it.get("llmContent")) {
        payload.set("tool_response", content_blocks(content));
    }
    let tool = payload.text("tool_name").unwrap_or_default().to_owned();
    match (payload.text("hook_event_name"), tool.strip_prefix("MCP:")) {
        (_, Some(tool)) => payload.set("tool_name", format!("mcp__{tool}")),
        (Some("beforeMCPExecution"), _) => payload.set("tool_name", format!("mcp__{tool}")),
        (Some("beforeShellExecution"), _) => {
            payload.set("tool_name", "Bash");
            payload.set("tool_input", json!({ "command": payload.get("command") }));
        }
        // Copilot's own payloads do not name their event.
        (None, _) if payload.get("toolResult").is_some() => return EventKind::AfterCall,
        (None, _) if tool.is_empty() && payload.fault.is_none() => return EventKind::Idle,
        _ => {
            normalise_tool(payload);
            finish(payload);
        }
    }
    EventKind::of(payload, EVENTS)
}

fn normalise_tool(payload: &mut Payload) {
    payload.translate("tool_name", TOOLS);
    let file = payload.argument("file_path").or_else(|| payload.argument("path"));
    match (payload.text("tool_name"), file.and_then(Value::as_str)) {
        (Some("Edit"), None) if payload.argument("command").is_some() => {
            payload.set("tool_name", "apply_patch")
        }
        (Some("Write" | "Edit"), _) => {
            payload.copy_arguments(ARGUMENTS);
        }
        (Some("Delete"), Some(file)) => {
            let patch = format!("*** Delete File: {file}");
            payload.set("tool_name", "apply_patch");
            payload.set("tool_input", json!({ "command": patch }));
        }
        _ => {}
    }
}

/// A result in Gemini's form, as MCP's blocks.
pub(crate) fn content_blocks(content: &Value) -> Value {
    let block = |part: &Value| match part.as_str().or_else(|| part.get("text")?.as_str()) {
        Some(text) => {
            let inner = text.strip_prefix(UNTRUSTED.0).and_then(|it| it.strip_suffix(UNTRUSTED.1));
            json!({ "type": "text", "text": inner.unwrap_or(text) })
        }
        None => part.clone(),
    };
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    parts.iter().map(block).collect()
}

/// For a host that gives a call no id: its result is matched to it by what it says.
pub(crate) fn give_id(payload: &mut Payload, kind: &EventKind) {
    let digest = hedgerow_model::digest::of_json(json!(
        ["tool_name", "cwd", "tool_input"].map(|key| payload.get(key))
    ));
    // Two copies of the hook are given the same time, and a repeated call a later one.
    let attempt = String::from_iter(
        payload.text("timestamp").unwrap_or_default().chars().filter(char::is_ascii_digit),
    );
    let id = if matches!(kind, EventKind::AfterCall | EventKind::AfterFailedCall) {
        format!("{digest:.16}")
    } else {
        format!("{digest:.16}/{attempt}")
    };
    payload.set("tool_use_id", id);
}
