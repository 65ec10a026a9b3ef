//! What differs between agent hosts: their payloads, and the answers that they obey.

mod caller;
mod claude_code;
mod codex;
mod gemini;
mod guests;
mod recognition;

use std::path::PathBuf;

use hedgerow_audit::Outcome;
use hedgerow_model::{ToolCall, Verdict};
use serde_json::Value;

pub(crate) use self::caller::Caller;
use crate::payload::Payload;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
}

/// What a payload says, whichever host sent it.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    Call(Request),
    /// A session begins or resumes. It has no id if the same process only shortened its context.
    Start {
        session_id: Option<String>,
        cwd: PathBuf,
    },
    /// What the person has typed.
    Prompt(String),
    Result(Finished),
    /// A settings file has changed, and the host has not yet taken it up.
    ConfigChange {
        session_id: Option<String>,
        file: PathBuf,
    },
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
    /// The name of the event that carried it, if that is one that no host is known to send.
    pub unknown_event: Option<String>,
}

/// A call that has run, with a result that the model has not yet seen. It counts as an outcome.
#[derive(Clone, Debug)]
pub(crate) struct Finished {
    pub request: Request,
    /// As MCP has it: text, a list of content blocks, or an object with `content` and
    /// `structuredContent`. `None` if it could not be read.
    pub response: Option<Value>,
}

/// The answer to any event but a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reply {
    /// Context for the model, a title for the session, and a notice for the user alone.
    Start { context: String, title: Option<String>, notice: Option<String> },
    /// Context for the model, beside the prompt.
    Prompt { context: String },
    /// Blocks of text that the model gets in place of the result. The last says what was withheld.
    Result { blocks: Vec<String> },
    /// The running session keeps its old settings.
    BlockChange { reason: String },
}

/// What the host is to be told.
pub(crate) struct Answer {
    pub verdict: Verdict,
    pub reason: String,
    /// For the user alone.
    pub notices: Vec<String>,
}

impl Host {
    pub const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Gemini];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }

    /// For fuzzing: the call in a payload, and why part of it could not be read.
    pub fn read_call(self, bytes: &[u8], cwd: PathBuf) -> Option<(ToolCall, Option<String>)> {
        match Caller::hear(self, Payload::read(bytes), |_| cwd).1 {
            Event::Call(request) => Some((request.call, request.fault)),
            _ => None,
        }
    }

    /// The folder that the host was started for, which no tool call can move.
    pub(crate) fn project_dir(self) -> Option<PathBuf> {
        match self {
            Self::ClaudeCode => std::env::var_os("CLAUDE_PROJECT_DIR"),
            // Codex starts its hooks in that folder.
            Self::Codex => None,
            Self::Gemini => std::env::var_os("GEMINI_PROJECT_DIR"),
        }
        .filter(|dir| !dir.is_empty())
        .map(PathBuf::from)
    }

    fn event(self, mut payload: Payload, default_cwd: PathBuf) -> Event {
        if self == Self::Gemini {
            gemini::translate(&mut payload);
        }
        claude_code::event(payload, default_cwd)
    }

    /// `None` if there is nothing to say.
    fn render(self, answer: &Answer) -> Option<String> {
        match self {
            Self::ClaudeCode | Self::Codex => claude_code::render(answer),
            Self::Gemini => gemini::render(answer),
        }
    }

    /// `None` if the host has no way to be told.
    pub(crate) fn reply(self, reply: &Reply) -> Option<String> {
        match self {
            Self::ClaudeCode => Some(claude_code::reply(reply)),
            Self::Codex => codex::reply(reply),
            Self::Gemini => gemini::reply(reply),
        }
    }

    /// An answer that can be printed when nothing else works.
    pub(crate) fn last_words(self) -> &'static str {
        match self {
            Self::ClaudeCode => claude_code::LAST_WORDS,
            Self::Codex => codex::LAST_WORDS,
            Self::Gemini => gemini::LAST_WORDS,
        }
    }
}
