//! Qwen Code, which also runs Claude Code's plugins.

use serde_json::json;

use crate::answer::usual_reply;
use crate::event::EventKind;
use crate::signs::SenderSigns;
use crate::{Host, Payload, Reply, Setup, spellings};

pub(super) const HOST: &dyn Host = &Qwen;

struct Qwen;

static SETUP: Setup = Setup {
    programs: &["qwen", "qwen-code"],
    folder: ".qwen",
    system_folders: &["qwen-code", "qwencode"],
    folder_variable: "QWEN_HOME",
    variables_file: Some(".env"),
    allows_comments: true,
    plugins_folder: "extensions",
    after_tool: &["PostToolUse", "PostToolUseFailure"],
    default_seconds: 60,
    has_on_failure: false,
    blocks_only_on_two: true,
    hook_switches: &[("disableAllHooks", false)],
    variables: &["QWEN_CODE_SYSTEM_*", "QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"],
    off_options: &["--bare", "--safe-mode"],
    ..Setup::USUAL
};

impl Host for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn signs(&self, signs: &SenderSigns<'_>) -> Vec<bool> {
        let folder = |up| signs.transcript().nth(up);
        vec![
            signs.has("timestamp") && folder(0).is_some() && signs.has("permission_mode"),
            signs.has("tool_call_id"),
            signs.transcript().any(|name| name == ".qwen"),
            folder(1) == Some("chats") && folder(3) == Some("projects"),
            signs.is_set("QWEN_PROJECT_DIR"),
        ]
    }

    fn normalise(&self, payload: &mut Payload) -> EventKind {
        spellings::normalise(payload, |payload| payload.enter_folder("directory"))
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("QWEN_PROJECT_DIR")
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }

    fn reply(&self, reply: &Reply) -> Option<String> {
        let Reply::Result { blocks } = reply else { return Some(usual_reply(reply)) };
        Some(json!({ "continue": false, "stopReason": blocks.join("\n") }).to_string())
    }
}
