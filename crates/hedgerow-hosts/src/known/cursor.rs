//! Cursor, which also runs Claude Code's hooks. This follows its documentation, and has not been run.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::answer::with_own_refusal;
use crate::event::EventKind;
use crate::signs::SenderSigns;
use crate::{Answer, Host, Layout, Payload, Reply, Setup, spellings};

pub(super) const HOST: &dyn Host = &Cursor;

struct Cursor;

static SETUP: Setup = Setup {
    programs: &["cursor-agent"],
    folder: ".cursor",
    hooks_file: "hooks.json",
    layout: Layout::Flat,
    has_version: true,
    before_tool: "preToolUse",
    after_tool: &["postToolUse", "postToolUseFailure"],
    other_events: &["sessionStart", "stop", "sessionEnd"],
    default_seconds: 30,
    has_on_failure: false,
    denial: |answer| {
        answer.get("user_message")?.as_str().filter(|_| answer["permission"] == "deny")
    },
    ..Setup::USUAL
};

impl Host for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn signs(&self, signs: &SenderSigns<'_>) -> Vec<bool> {
        vec![
            signs.has("cursor_version"),
            signs.has("conversation_id"),
            signs.has("generation_id"),
            signs.has("workspace_roots"),
            signs.has_among("hook_event_name", spellings::EVENTS),
            signs.is_set("CURSOR_PROJECT_DIR"),
        ]
    }

    fn normalise(&self, payload: &mut Payload) -> EventKind {
        if let Some(root) = self.project(payload).filter(|_| payload.text("cwd").is_none()) {
            payload.set("cwd", root.to_string_lossy());
        }
        if let Some(output) = payload.text("tool_output") {
            let parsed: Value = serde_json::from_str(output).unwrap_or_else(|_| output.into());
            payload.set(
                "tool_response",
                parsed.get("content").filter(|it| it.is_array()).cloned().unwrap_or(parsed),
            );
        }
        spellings::normalise(payload, |payload| payload.enter_folder("working_directory"))
    }

    /// Of a window's several folders, the one that the call runs in. The hook's own folder may be `~/.cursor`.
    fn project(&self, payload: &Payload) -> Option<PathBuf> {
        let roots = payload.get("workspace_roots")?.as_array()?.iter().filter_map(Value::as_str);
        let place = payload
            .argument("working_directory")
            .and_then(Value::as_str)
            .or(payload.text("cwd"))
            .unwrap_or_default();
        roots.min_by_key(|root| !Path::new(place).starts_with(root)).map(PathBuf::from)
    }

    fn answer(&self, answer: &Answer) -> Option<Value> {
        with_own_refusal(answer, "permission", &["user_message", "agent_message"])
    }

    /// Under `failClosed`, printing nothing may count as a failure.
    fn silence(&self) -> Option<&'static str> {
        Some("{}")
    }

    fn reply(&self, reply: &Reply) -> Option<String> {
        let output = match reply {
            Reply::Start { context, .. } => json!({ "additional_context": context }),
            Reply::Result { blocks } => {
                let content = Vec::from_iter(
                    blocks.iter().map(|text| json!({ "type": "text", "text": text })),
                );
                json!({ "updated_mcp_tool_output": { "content": content } })
            }
            Reply::Prompt { .. } | Reply::BlockChange { .. } => return None,
        };
        Some(output.to_string())
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }
}
