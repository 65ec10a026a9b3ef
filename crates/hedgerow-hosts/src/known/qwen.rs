//! Qwen Code, which runs Claude Code's plugins.

use serde_json::json;

use crate::answer::usual_reply;
use crate::event::EventKind;
use crate::signs::SenderSigns;
use crate::{Host, Payload, Reply, spellings};

pub(super) const HOST: &dyn Host = &Qwen;

struct Qwen;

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

    fn reply(&self, reply: &Reply) -> Option<String> {
        let Reply::Result { blocks } = reply else { return Some(usual_reply(reply)) };
        Some(json!({ "continue": false, "stopReason": blocks.join("\n") }).to_string())
    }
}
