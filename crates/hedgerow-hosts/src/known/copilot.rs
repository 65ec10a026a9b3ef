//! Copilot CLI, which also runs a project's Claude Code hooks.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::answer::{usual_reply, with_own_refusal};
use crate::event::EventKind;
use crate::signs::SenderSigns;
use crate::{Answer, Host, Payload, Reply, Setup, spellings};

pub(super) const HOST: &dyn Host = &Copilot;

struct Copilot;

static SETUP: Setup = Setup {
    programs: &["copilot"],
    folder: ".copilot",
    project_folder: Some(".github"),
    folder_variable: "COPILOT_HOME",
    hooks_file: "hooks/hedgerow.json",
    has_version: true,
    user_file: Some("settings.json"),
    project_file: Some("copilot/settings.json"),
    plugins_folder: "installed-plugins",
    allows_comments: true,
    after_tool: &["PostToolUse", "PostToolUseFailure"],
    default_seconds: 30,
    has_on_failure: false,
    hook_switches: &[("disableAllHooks", false)],
    off_options: &["--config-dir"],
    ..Setup::USUAL
};

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn signs(&self, signs: &SenderSigns<'_>) -> Vec<bool> {
        let has = |key| signs.has(key);
        vec![
            has("timestamp"),
            has("timestamp")
                && !["transcript_path", "permission_mode", "tool_use_id"].into_iter().any(has),
            has("sessionId") && !has("session_id"),
            has("toolName") && !has("tool_name"),
            has("toolArgs") && !has("tool_input"),
            signs.is_set("COPILOT_CLI"),
        ]
    }

    fn normalise(&self, payload: &mut Payload) -> EventKind {
        let kind = spellings::normalise(payload, |payload| {
            payload.enter_folder("working_directory");
            // It names an MCP tool `server-tool`.
            let tool = payload.text("tool_name").filter(|tool| !tool.starts_with("mcp__"));
            if let Some((server, name)) = tool.and_then(|tool| tool.rsplit_once('-')) {
                payload.set("tool_name", format!("mcp__{server}__{name}"));
            }
        });
        if payload.text("tool_name").is_some() && payload.text("tool_use_id").is_none() {
            spellings::give_id(payload, &kind);
        }
        kind
    }

    /// Its variables name the top of the repository, which may lie above a client's folder.
    fn project(&self, payload: &Payload) -> Option<PathBuf> {
        payload.text("cwd").map(PathBuf::from)
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }

    fn answer(&self, answer: &Answer) -> Option<Value> {
        with_own_refusal(answer, "permissionDecision", &["permissionDecisionReason"])
    }

    fn reply(&self, reply: &Reply) -> Option<String> {
        Some(match reply {
            Reply::Start { context, notice, .. } => {
                // It shows no `systemMessage`, but does show a line of progress before the answer.
                let progress = notice.iter().map(|it| json!({ "type": "progress", "message": it }));
                let lines = progress.chain([json!({ "additionalContext": context })]);
                lines.map(|line| line.to_string()).collect::<Vec<_>>().join("\n")
            }
            Reply::Result { blocks } => {
                let result =
                    json!({ "resultType": "success", "textResultForLlm": blocks.join("\n") });
                json!({ "modifiedResult": result }).to_string()
            }
            Reply::Prompt { .. } | Reply::BlockChange { .. } => usual_reply(reply),
        })
    }
}
