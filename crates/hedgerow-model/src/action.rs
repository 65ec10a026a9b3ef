//! A tool call, and what it would do.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{Connection, Intent, Position, Touch, Tunnel};

/// A call as the agent's host describes it, under Claude Code's tool and argument names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub tool_name: String,
    pub input: serde_json::Value,
    /// Where relative paths in the call start.
    pub cwd: PathBuf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum ToolKind {
    Shell,
    FileWrite,
    FileEdit,
    McpCatalog,
    Mcp,
    #[default]
    Other,
}

/// Everything about a call that a policy can judge.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Action {
    pub tool_name: String,
    pub tool_kind: ToolKind,
    pub touches: Vec<Touch>,
    pub unreadable: Vec<Unreadable>,
    pub tampering: Vec<Tampering>,
    /// Files that the call writes, moves or removes. Absolute.
    pub target_paths: Vec<PathBuf>,
    /// Folders that the call enters and files that it runs. Absolute.
    pub visited_paths: Vec<PathBuf>,
    /// Files that were read, or looked for, to understand the call. They are not stored.
    #[serde(skip)]
    pub read_paths: Vec<PathBuf>,
    /// What the call would read or search on this machine. It is not stored.
    #[serde(skip)]
    pub files: Vec<FileUse>,
    /// Those of the target paths that it removes or moves away, with all that is in them.
    #[serde(skip)]
    pub removed_paths: Vec<PathBuf>,
    /// The tunnels that the call opens.
    #[serde(skip)]
    pub tunnels: Vec<Tunnel>,
}

/// A part of a call that may reach data and could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unreadable {
    /// A clause such as "migration.sql does not exist". It quotes no query text.
    pub cause: String,
    /// False for code that is only being written down.
    pub executes: bool,
    pub position: Position,
    /// Where the unread SQL goes, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<Arc<Connection>>,
}

/// A change to the guard's own policy, state or hooks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tampering {
    /// The file or folder, or the command of ours.
    pub target: String,
    /// A clause such as "it holds the workspace's policy".
    pub cause: String,
}

impl Action {
    /// Whether the call reaches data, or may do so in a part that could not be read.
    pub fn touches_data(&self) -> bool {
        !self.touches.is_empty() || self.unreadable.iter().any(|part| part.executes)
    }
}

/// What became of a call that was let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Outcome {
    Ran,
    Failed,
}

/// A file or folder that a call would read or search. The guard keeps it only if it is another client's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileUse {
    pub path: PathBuf,
    pub intent: Intent,
    /// It reaches everything beneath the path.
    pub is_recursive: bool,
    /// Its content goes to the model, or into a copy.
    pub is_shown: bool,
}
