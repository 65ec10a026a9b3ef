//! Cursor, Copilot CLI and Qwen Code, which run Claude Code's hooks or plugins. Cursor's part follows
//! its documentation, and has not been run.

use hedgerow_model::Verdict;
use serde_json::{Value, json};

use super::gemini::content_blocks;
use super::{Answer, Reply};
use crate::payload::Payload;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Guest {
    Cursor,
    Copilot,
    Qwen,
}

const FIELDS: &[(&str, &str)] = &[
    ("conversation_id", "session_id"),
    ("sessionId", "session_id"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
];
const EVENTS: &[(&str, &str)] = &[
    ("preToolUse", "PreToolUse"),
    ("beforeShellExecution", "PreToolUse"),
    ("beforeMCPExecution", "PreToolUse"),
    ("postToolUse", "PostToolUse"),
    ("sessionStart", "SessionStart"),
    ("beforeSubmitPrompt", "UserPromptSubmit"),
    ("stop", "Stop"),
    ("sessionEnd", "SessionEnd"),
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

pub(super) fn has_own_event(payload: &Payload) -> bool {
    EVENTS.iter().any(|(own, _)| payload.text("hook_event_name") == Some(own))
}

impl Guest {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cursor => "cursor",
            Self::Copilot => "copilot",
            Self::Qwen => "qwen",
        }
    }

    pub(super) fn translate(self, payload: &mut Payload) {
        for (own, usual) in FIELDS {
            if let (Some(value), None) = (payload.get(own).cloned(), payload.get(usual)) {
                payload.set(usual, value);
            }
        }
        if let Some(Ok(input)) = payload.text("tool_input").map(serde_json::from_str::<Value>) {
            payload.set("tool_input", input);
        }
        if let Some(text) = payload.get("tool_result").and_then(|it| it.get("text_result_for_llm"))
        {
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
            (None, _) if payload.get("toolResult").is_some() => {
                payload.set("hook_event_name", "PostToolUse");
            }
            (None, _) if tool.is_empty() && payload.fault.is_none() => {
                payload.set("hook_event_name", "Notification");
            }
            _ => self.translate_tool(payload, &tool),
        }
        payload.translate("hook_event_name", EVENTS);
    }

    fn translate_tool(self, payload: &mut Payload, tool: &str) {
        payload.translate("tool_name", TOOLS);
        let file = payload.argument("file_path").or_else(|| payload.argument("path"));
        match (payload.text("tool_name"), file.and_then(Value::as_str), tool.split_once('-')) {
            (Some("Bash"), ..) if self == Self::Qwen => payload.enter_folder("directory"),
            (Some("Bash"), ..) => payload.enter_folder("working_directory"),
            (Some("Edit"), None, _) if payload.argument("command").is_some() => {
                payload.set("tool_name", "apply_patch");
            }
            (Some("Write" | "Edit"), ..) => {
                for (own, usual) in ARGUMENTS {
                    if let Some(value) = payload.argument(own).cloned() {
                        payload.set_argument(usual, value);
                    }
                }
            }
            (Some("Delete"), Some(file), _) => {
                let patch = format!("*** Delete File: {file}");
                payload.set("tool_name", "apply_patch");
                payload.set("tool_input", json!({ "command": patch }));
            }
            // Copilot names an MCP tool `server-tool`.
            (.., Some(_)) if self == Self::Copilot && !tool.starts_with("mcp__") => {
                let (server, name) = tool.rsplit_once('-').unwrap_or_default();
                payload.set("tool_name", format!("mcp__{server}__{name}"));
            }
            _ => {}
        }
    }

    /// Gives a refusal in the guest's own form too, since either may be the one that it reads.
    pub(super) fn render(self, answer: &Answer, usual: String) -> String {
        let (Ok(Value::Object(mut output)), Verdict::Deny) =
            (serde_json::from_str(&usual), answer.verdict)
        else {
            return usual;
        };
        let (verdict, reasons): (_, &[&str]) = match self {
            Self::Cursor => ("permission", &["user_message", "agent_message"]),
            Self::Copilot => ("permissionDecision", &["permissionDecisionReason"]),
            Self::Qwen => return usual,
        };
        output.insert(verdict.to_owned(), "deny".into());
        output.extend(reasons.iter().map(|key| ((*key).to_owned(), answer.reason.as_str().into())));
        Value::Object(output).to_string()
    }

    /// `None` where Claude Code's form is the one to use.
    pub(super) fn reply(self, reply: &Reply) -> Option<String> {
        let output = match (self, reply) {
            (Self::Copilot, Reply::Start { context, notice, .. }) => {
                // It shows no `systemMessage`, but does show a line of progress before the answer.
                let progress = notice.iter().map(|it| json!({ "type": "progress", "message": it }));
                let lines = progress.chain([json!({ "additionalContext": context })]);
                return Some(lines.map(|line| line.to_string()).collect::<Vec<_>>().join("\n"));
            }
            (Self::Copilot, Reply::Result { blocks }) => {
                let text = blocks.join("\n");
                json!({ "modifiedResult": { "resultType": "success", "textResultForLlm": text } })
            }
            (Self::Qwen, Reply::Result { blocks }) => {
                json!({ "continue": false, "stopReason": blocks.join("\n") })
            }
            _ => return None,
        };
        Some(output.to_string())
    }
}
