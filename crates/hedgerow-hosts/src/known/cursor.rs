//! Cursor, which runs Claude Code's hooks. This follows its documentation, and has not been run.

use serde_json::Value;

use crate::answer::with_own_refusal;
use crate::event::EventKind;
use crate::signs::SenderSigns;
use crate::{Answer, Host, Payload, spellings};

pub(super) const HOST: &dyn Host = &Cursor;

struct Cursor;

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
        spellings::normalise(payload, |payload| payload.enter_folder("working_directory"))
    }

    fn answer(&self, answer: &Answer) -> Option<Value> {
        with_own_refusal(answer, "permission", &["user_message", "agent_message"])
    }
}
