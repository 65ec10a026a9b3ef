//! What differs between agent hosts: their payloads, and the answers that they obey.

mod claude_code;

use std::path::PathBuf;

use hedgerow_audit::Outcome;
use hedgerow_model::{ToolCall, Verdict};

use crate::payload::Payload;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    ClaudeCode,
}

/// What a payload says, whichever host sent it.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    Call(Request),
    After(Aftermath),
    /// Of no use to the guard, or without the ids that would make it so.
    Other,
}

/// An event that follows calls, and needs no answer.
#[derive(Clone, Debug)]
pub(crate) enum Aftermath {
    /// A call has run.
    Outcome { session_id: String, tool_use_id: String, outcome: Outcome },
    /// The agent's turn, or its whole session, has ended.
    Pause { session_id: String },
}

/// A call that the host is about to make.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub call: ToolCall,
    pub session_id: Option<String>,
    pub tool_use_id: Option<String>,
    /// Why part of the payload could not be read.
    pub fault: Option<String>,
}

/// What the host is to be told.
pub(crate) struct Answer {
    pub verdict: Verdict,
    pub reason: String,
    /// For the user alone.
    pub notices: Vec<String>,
}

impl Host {
    pub const ALL: [Self; 1] = [Self::ClaudeCode];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }

    /// The folder that the host was started for, which no tool call can move.
    pub(crate) fn project_dir(self) -> Option<PathBuf> {
        match self {
            Self::ClaudeCode => std::env::var_os("CLAUDE_PROJECT_DIR"),
        }
        .filter(|dir| !dir.is_empty())
        .map(PathBuf::from)
    }

    pub(crate) fn event(self, payload: Payload, default_cwd: PathBuf) -> Event {
        match self {
            Self::ClaudeCode => claude_code::event(payload, default_cwd),
        }
    }

    /// `None` if there is nothing to say.
    pub(crate) fn render(self, answer: &Answer) -> Option<String> {
        match self {
            Self::ClaudeCode => claude_code::render(answer),
        }
    }

    /// An answer that can be printed when nothing else works.
    pub(crate) fn last_words(self) -> &'static str {
        match self {
            Self::ClaudeCode => claude_code::LAST_WORDS,
        }
    }
}
