//! Who really sent a payload. Other agents also run what was installed for Claude Code.

use std::path::PathBuf;

use hedgerow_model::Verdict;

use super::guests::Guest;
use super::{Answer, Event, Host, Reply, claude_code, codex, recognition};
use crate::payload::Payload;

#[derive(Clone, Debug)]
pub(crate) struct Caller {
    /// Whose formats it uses.
    pub host: Host,
    guest: Option<Guest>,
    /// The tool use id of the call that this one is the second half of.
    pub part_of: Option<String>,
    /// Nothing is known of which answers such an event takes.
    unknown_event: Option<String>,
}

impl Caller {
    /// As far as can be told without a payload.
    pub(crate) fn presumed(named: Host) -> Self {
        let is_codex = named == Host::ClaudeCode && codex::runs_our_plugin();
        let host = if is_codex { Host::Codex } else { named };
        Self { host, guest: None, part_of: None, unknown_event: None }
    }

    /// Who sent the payload, and what it says.
    pub(crate) fn hear(
        named: Host,
        mut payload: Payload,
        default_cwd: impl FnOnce(Host) -> PathBuf,
    ) -> (Self, Event) {
        let (host, guest) = match named {
            Host::ClaudeCode => recognition::sender(&payload),
            _ => (named, None),
        };
        let part_of = codex::first_half(&payload);
        if let Some(guest) = guest {
            guest.translate(&mut payload);
        }
        let event = host.event(payload, default_cwd(host));
        let unknown_event = match &event {
            Event::Call(request) => request.unknown_event.clone(),
            _ => None,
        };
        (Self { host, guest, part_of, unknown_event }, event)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.guest.map_or(self.host.name(), Guest::name)
    }

    /// Whether an ask is sure to reach a person, or else to stop the call.
    pub(crate) fn can_ask(&self) -> bool {
        self.host == Host::ClaudeCode && self.guest.is_none() && self.unknown_event.is_none()
    }

    pub(crate) fn render(&self, answer: &Answer) -> Option<String> {
        let usual = match &self.unknown_event {
            Some(event) if answer.verdict == Verdict::Deny => {
                claude_code::refuse_in_every_form(event, answer)
            }
            _ => self.host.render(answer)?,
        };
        Some(match self.guest {
            Some(guest) => guest.render(answer, usual),
            None => usual,
        })
    }

    /// `None` if the caller has no way to be told.
    pub(crate) fn reply(&self, reply: &Reply) -> Option<String> {
        self.guest.and_then(|guest| guest.reply(reply)).or_else(|| self.host.reply(reply))
    }
}
