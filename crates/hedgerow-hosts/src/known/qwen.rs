//! Qwen Code, which runs Claude Code's plugins.

use serde_json::json;

use crate::answer::usual_reply;
use crate::clues::Clues;
use crate::event::EventKind;
use crate::{Host, Payload, Reply, spellings};

pub(super) const HOST: &dyn Host = &Qwen;

struct Qwen;

impl Host for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn signs(&self, clues: &Clues<'_>) -> Vec<bool> {
        let folder = |up| clues.transcript().nth(up);
        vec![
            clues.has("timestamp") && folder(0).is_some() && clues.has("permission_mode"),
            clues.has("tool_call_id"),
            clues.transcript().any(|name| name == ".qwen"),
            folder(1) == Some("chats") && folder(3) == Some("projects"),
            clues.is_set("QWEN_PROJECT_DIR"),
        ]
    }

    fn normalise(&self, payload: &mut Payload) -> EventKind {
        spellings::normalise(payload, |payload| payload.enter_folder("directory"))
    }

    fn reply(&self, reply: &Reply) -> Option<String> {
        let Reply::Result { blocks } = reply else { return Some(usual_reply(reply)) };
        Some(json!({ "continue": false, "stopReason": blocks.join("\n") }).to_string())
    }
}
