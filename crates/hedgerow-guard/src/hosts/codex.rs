//! Codex CLI. Its payloads are Claude Code's, and so is a deny, but one unknown key voids an answer.

use serde_json::json;

use super::{Reply, claude_code};
use crate::payload::Payload;

pub(super) const LAST_WORDS: &str = r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"hedgerow refused this call. ZR-000: hedgerow failed, and the call was not checked."}}"#;

/// Codex gives a plugin's folder under its own name as well as under Claude Code's.
pub(super) fn runs_our_plugin() -> bool {
    let root = std::env::var_os("PLUGIN_ROOT");
    root.is_some() && root == std::env::var_os("CLAUDE_PLUGIN_ROOT")
}

/// A patch in a shell heredoc comes as `Bash`, and then again as `apply_patch` with this parent.
pub(super) fn first_half(payload: &Payload) -> Option<String> {
    let is_patch = payload.text("tool_name") == Some("apply_patch");
    payload.text("parent_tool_use_id").filter(|_| is_patch).map(str::to_owned)
}

pub(super) fn reply(reply: &Reply) -> Option<String> {
    Some(match reply {
        Reply::Start { context, notice, .. } => {
            let (context, notice) = (context.clone(), notice.clone());
            claude_code::reply(&Reply::Start { context, title: None, notice })
        }
        Reply::Prompt { .. } => claude_code::reply(reply),
        Reply::Result { blocks } => {
            json!({ "decision": "block", "reason": blocks.join("\n") }).to_string()
        }
        Reply::BlockChange { .. } => return None,
    })
}
