//! Tells which agent sent a payload to a hook that was installed for Claude Code.
//!
//! Hosts add keys often and inherit each other's variables, so no one sign decides. Another agent
//! needs two signs, and more than there are of Claude Code.

use std::ffi::OsStr;
use std::path::Path;

use super::guests::{self, Guest};
use super::{Host, codex, gemini};
use crate::payload::Payload;

pub(super) fn sender(payload: &Payload) -> (Host, Option<Guest>) {
    let has = |key| payload.get(key).is_some();
    let is_set = |name| std::env::var_os(name).is_some();
    let transcript = payload.text("transcript_path").map(Path::new);
    let is_under = |folder: &str| transcript.is_some_and(|it| it.iter().any(|it| it == folder));
    let name = |up| transcript?.ancestors().nth(up)?.file_name().and_then(OsStr::to_str);
    let is_claude_model = payload.text("model").map(|model| model.contains("claude"));
    let is_timed = has("timestamp");
    let is_codex_plugin = codex::runs_our_plugin();

    let claude_code = count(&[
        has("prompt_id"),
        has("context_window"),
        has("effort"),
        is_under(".claude"),
        name(2) == Some("projects"),
        is_claude_model == Some(true),
    ]);
    let cursor = count(&[
        has("cursor_version"),
        has("conversation_id"),
        has("generation_id"),
        has("workspace_roots"),
        guests::has_own_event(payload),
        is_set("CURSOR_PROJECT_DIR"),
    ]);
    let qwen = count(&[
        is_timed && transcript.is_some() && has("permission_mode"),
        has("tool_call_id"),
        is_under(".qwen"),
        name(1) == Some("chats") && name(3) == Some("projects"),
        is_set("QWEN_PROJECT_DIR"),
    ]);
    let gemini = count(&[
        gemini::has_own_event(payload),
        gemini::has_own_event(payload) && (is_timed || gemini::has_own_tool(payload)),
        has("mcp_context"),
        is_under(".gemini"),
        name(1) == Some("chats") && name(3) == Some("tmp"),
        is_set("GEMINI_PROJECT_DIR"),
    ]);
    let copilot = count(&[
        is_timed,
        is_timed && !["transcript_path", "permission_mode", "tool_use_id"].into_iter().any(has),
        has("sessionId") && !has("session_id"),
        has("toolName") && !has("tool_name"),
        has("toolArgs") && !has("tool_input"),
        is_set("COPILOT_CLI"),
    ]);
    let codex = count(&[
        has("turn_id"),
        name(0).is_some_and(|name| name.starts_with("rollout-")),
        is_under(".codex"),
        is_claude_model == Some(false),
        payload.text("tool_name") == Some("apply_patch"),
        // Two variables that agree.
        is_codex_plugin,
        is_codex_plugin,
    ]);
    // Among equals, the later wins.
    let candidates = [
        (codex, Host::Codex, None),
        (copilot, Host::ClaudeCode, Some(Guest::Copilot)),
        (gemini, Host::Gemini, None),
        (qwen, Host::ClaudeCode, Some(Guest::Qwen)),
        (cursor, Host::ClaudeCode, Some(Guest::Cursor)),
        (claude_code.max(1), Host::ClaudeCode, None),
    ];
    let best = candidates.into_iter().max_by_key(|(signs, ..)| *signs);
    best.map_or((Host::ClaudeCode, None), |(_, host, guest)| (host, guest))
}

fn count(signs: &[bool]) -> usize {
    signs.iter().filter(|sign| **sign).count()
}
