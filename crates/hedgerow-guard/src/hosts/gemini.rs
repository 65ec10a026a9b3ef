//! Gemini CLI's payloads, put into Claude Code's words, and its answers.

use hedgerow_model::Verdict;
use hedgerow_model::digest;
use serde_json::{Map, Value, json};

use super::claude_code::with_notice;
use super::{Answer, Reply};
use crate::payload::Payload;

pub(super) const LAST_WORDS: &str = r#"{"decision":"deny","reason":"hedgerow refused this call. ZR-000: hedgerow failed, and the call was not checked."}"#;

const EVENTS: &[(&str, &str)] = &[
    ("BeforeTool", "PreToolUse"),
    ("AfterTool", "PostToolUse"),
    ("BeforeAgent", "UserPromptSubmit"),
    ("AfterAgent", "Stop"),
];
const TOOLS: &[(&str, &str)] = &[
    ("run_shell_command", "Bash"),
    ("write_file", "Write"),
    ("replace", "Edit"),
    ("read_file", "Read"),
    ("grep_search", "Grep"),
    ("glob", "Glob"),
    ("web_fetch", "WebFetch"),
];

/// What Gemini CLI puts around a tool's result.
const UNTRUSTED: (&str, &str) = ("<untrusted_context>\n", "\n</untrusted_context>");
const ID_DIGITS: usize = 16;

pub(super) fn has_own_tool(payload: &Payload) -> bool {
    TOOLS.iter().any(|(own, _)| payload.text("tool_name") == Some(own))
}

pub(super) fn has_own_event(payload: &Payload) -> bool {
    EVENTS.iter().any(|(own, _)| payload.text("hook_event_name") == Some(own))
}

pub(super) fn translate(payload: &mut Payload) {
    payload.translate("hook_event_name", EVENTS);
    let mcp_name = mcp_name(payload);
    payload.translate("tool_name", TOOLS);
    match (&mcp_name, payload.text("tool_name")) {
        (Some(name), _) => payload.set("tool_name", name.as_str()),
        (_, Some("Bash")) => payload.enter_folder("dir_path"),
        (_, Some("Edit")) => {
            let several = payload.argument("expected_replacements").and_then(Value::as_u64);
            let all = payload.argument("allow_multiple").and_then(Value::as_bool);
            payload.set_argument("replace_all", all.unwrap_or(several > Some(1)));
        }
        (_, Some(_)) => {}
        (_, None) => return,
    }
    let call = call_id(payload);
    if payload.text("hook_event_name") != Some("PostToolUse") {
        // Two copies of the hook are given the same time, and a repeated call a later one.
        let time = payload.text("timestamp").unwrap_or_default();
        let attempt: String = time.chars().filter(char::is_ascii_digit).collect();
        return payload.set("tool_use_id", format!("{call}/{attempt}"));
    }
    payload.set("tool_use_id", call);
    let Some(response) = payload.take_tool_response() else { return };
    // An MCP server's error may name assets, so it is filtered like any result.
    if mcp_name.is_none() && response.get("error").is_some_and(|error| !error.is_null()) {
        payload.set("hook_event_name", "PostToolUseFailure");
    }
    if let Some(content) = response.get("llmContent") {
        payload.set("tool_response", content_blocks(content));
    }
}

/// `mcp_a_b_c` does not say where the server's name ends, so it is only the fallback.
fn mcp_name(payload: &Payload) -> Option<String> {
    let given = |key| payload.get("mcp_context")?.get(key)?.as_str();
    let guessed = || payload.text("tool_name")?.strip_prefix("mcp_")?.split_once('_');
    let (server, tool) = given("server_name").zip(given("tool_name")).or_else(guessed)?;
    Some(format!("mcp__{server}__{tool}"))
}

/// Gemini CLI gives a call no id, so its result is matched to it by what it says.
fn call_id(payload: &Payload) -> String {
    let digest =
        digest::of_json(json!(["tool_name", "cwd", "tool_input"].map(|key| payload.get(key))));
    digest.chars().take(ID_DIGITS).collect()
}

pub(super) fn content_blocks(content: &Value) -> Value {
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

pub(super) fn render(answer: &Answer) -> Option<String> {
    let mut output = Map::new();
    if answer.verdict != Verdict::Allow {
        output.insert("decision".to_owned(), "deny".into());
        output.insert("reason".to_owned(), answer.reason.as_str().into());
    }
    if !answer.notices.is_empty() {
        let message = format!("hedgerow: {}", answer.notices.join("; "));
        output.insert("systemMessage".to_owned(), message.into());
    }
    (!output.is_empty()).then(|| Value::Object(output).to_string())
}

pub(super) fn reply(reply: &Reply) -> Option<String> {
    let with_context = |event: &str, context: &str| {
        let output = json!({ "hookEventName": event, "additionalContext": context });
        json!({ "hookSpecificOutput": output })
    };
    let output = match reply {
        Reply::Start { context, notice, .. } => {
            with_notice(with_context("SessionStart", context), notice.as_deref())
        }
        Reply::Prompt { context } => with_context("BeforeAgent", context),
        Reply::Result { blocks } => {
            let (note, results) = blocks.split_last()?;
            let fenced = |text: &String| {
                let text = text.replace("</untrusted_context", "&lt;/untrusted_context");
                format!("{}{text}{}\n", UNTRUSTED.0, UNTRUSTED.1)
            };
            let reason = results.iter().map(fenced).collect::<String>() + note;
            json!({ "decision": "block", "reason": reason })
        }
        Reply::BlockChange { .. } => return None,
    };
    Some(output.to_string())
}
