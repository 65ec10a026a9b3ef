//! Who really sent a payload. Other agents also run what was installed for Claude Code.

use std::path::PathBuf;

use super::guests::Guest;
use super::{Answer, Event, Host, codex, gemini};
use crate::payload::Payload;

#[derive(Clone, Debug)]
pub(crate) struct Caller {
    /// Whose formats it uses.
    pub host: Host,
    guest: Option<Guest>,
    /// The tool use id of the call that this one is the second half of.
    pub part_of: Option<String>,
}

impl Caller {
    /// As far as can be told without a payload.
    pub(crate) fn presumed(named: Host) -> Self {
        let is_codex = named == Host::ClaudeCode && codex::runs_our_plugin();
        Self { host: if is_codex { Host::Codex } else { named }, guest: None, part_of: None }
    }

    pub(crate) fn of(named: Host, payload: &Payload) -> Self {
        let (host, guest) = match named {
            Host::ClaudeCode if codex::sent(payload) => (Host::Codex, None),
            Host::ClaudeCode if gemini::sent(payload) => (Host::Gemini, None),
            Host::ClaudeCode => match Guest::of(payload) {
                None => (Self::presumed(named).host, None),
                guest => (named, guest),
            },
            _ => (named, None),
        };
        Self { host, guest, part_of: codex::first_half(payload) }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.guest.map_or(self.host.name(), Guest::name)
    }

    /// Whether an ask is sure to reach a person, or else to stop the call.
    pub(crate) fn can_ask(&self) -> bool {
        self.host == Host::ClaudeCode && self.guest.is_none()
    }

    pub(crate) fn event(&self, mut payload: Payload, default_cwd: PathBuf) -> Event {
        if let Some(guest) = self.guest {
            guest.translate(&mut payload);
        }
        self.host.event(payload, default_cwd)
    }

    pub(crate) fn render(&self, answer: &Answer) -> Option<String> {
        let usual = self.host.render(answer)?;
        Some(match self.guest {
            Some(guest) => guest.render(answer, usual),
            None => usual,
        })
    }
}
