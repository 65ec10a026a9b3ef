//! What every host's module provides.

use serde_json::Value;
use std::path::PathBuf;

use crate::answer;
use crate::event::EventKind;
use crate::signs::SenderSigns;
use crate::{Answer, Payload, Reply, Setup};

/// Most hosts copy Claude Code's hooks, so each default here is what Claude Code does.
pub trait Host: Sync {
    /// As the command line and the audit trail spell it.
    fn name(&self) -> &'static str;

    /// The signs that this host sent a payload. They are needed only by a host that runs the hooks
    /// which were installed for Claude Code.
    fn signs(&self, _: &SenderSigns<'_>) -> Vec<bool> {
        Vec::new()
    }

    /// Says which event a payload is, and puts its tool and arguments under Claude Code's names.
    fn normalise(&self, payload: &mut Payload) -> EventKind {
        EventKind::of(payload, &[])
    }

    /// The tool use id of the call that this one is the second half of.
    fn first_half(&self, _: &Payload) -> Option<String> {
        None
    }

    /// Names the folder that the host was started for, which no tool call can move.
    fn project_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PROJECT_DIR")
    }

    /// The same folder, for a host whose payload tells it better than a variable does.
    fn project(&self, _: &Payload) -> Option<PathBuf> {
        None
    }

    /// Whether an ask is sure to reach a person. If not, the call is refused until `approve`.
    fn can_ask(&self) -> bool {
        false
    }

    /// What to print before a call. `None` is silence.
    fn answer(&self, answer: &Answer) -> Option<Value> {
        answer::usual_answer(answer)
    }

    /// What stands for silence where the hook was installed for this very host.
    fn silence(&self) -> Option<&'static str> {
        None
    }

    /// What to print on any other event. `None` if the host has no way to be told.
    fn reply(&self, reply: &Reply) -> Option<String> {
        Some(answer::usual_reply(reply))
    }

    /// `None` if `install` does not support the host.
    fn setup(&self) -> Option<&'static Setup> {
        None
    }
}
