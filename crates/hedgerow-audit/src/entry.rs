//! What goes into the trail, and what comes out.

use std::path::Path;

use hedgerow_model::{Action, Decision, ToolCall, ToolKind, Verdict};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Approval, redact};

/// One decision to record. The trail redacts it.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub time: Timestamp,
    pub host: &'a str,
    pub session_id: Option<&'a str>,
    pub tool_use_id: Option<&'a str>,
    pub workspace_id: &'a str,
    pub workspace_root: &'a Path,
    /// `None` if the policy could not be loaded.
    pub policy_hash: Option<&'a str>,
    /// `None` if the host's payload could not be read.
    pub call: Option<&'a ToolCall>,
    pub action: &'a Action,
    pub decision: &'a Decision,
}

/// A decision as it was stored. Its serialised form is what the audit commands print.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Record {
    pub id: String,
    pub time: Timestamp,
    pub verdict: Verdict,
    /// Stricter than `verdict` where audit mode let the call through.
    pub policy_verdict: Verdict,
    pub rule_id: Option<String>,
    pub host: String,
    pub session_id: Option<String>,
    pub tool_use_id: Option<String>,
    pub workspace_id: String,
    pub workspace_root: String,
    pub policy_hash: Option<String>,
    pub excerpt: String,
    /// An ask that the host could not put to anyone, and that `approve` can let through.
    pub refused: bool,
    pub approval: Option<Approval>,
    pub outcome: Option<Outcome>,
    pub outcome_time: Option<Timestamp>,
    pub action: Action,
    pub decision: Decision,
}

/// What became of a call that was let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ran,
    Failed,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ran => "ran",
            Self::Failed => "failed",
        }
    }
}

/// The arguments worth showing, by name. Any other might be the contents of a file.
const PATH_KEYS: &[&str] = &["file_path", "notebook_path", "path"];
const SQL_KEYS: &[&str] = &["sql", "query", "statement", "sql_query", "sql_statement"];
const COMMAND_KEYS: &[&str] = &["command", "cmd"];
const NAME_KEYS: &[&str] = &["urn", "urns", "entity_urns", "table", "table_name"];

impl Entry<'_> {
    /// The redacted part of the call by which a person would recognise it.
    pub(crate) fn excerpt(&self) -> String {
        let argument = |keys: &[&str]| {
            let input = &self.call?.input;
            keys.iter().find_map(|key| words(input.get(key)?))
        };
        let path = || {
            let written = || Some(self.action.target_paths.first()?.display().to_string());
            argument(PATH_KEYS).or_else(written).map(|path| redact::command(&path))
        };
        let excerpt = match self.action.tool_kind {
            ToolKind::FileWrite | ToolKind::FileEdit => path(),
            _ => argument(SQL_KEYS)
                .map(|sql| redact::sql(&sql))
                .or_else(|| argument(COMMAND_KEYS).map(|command| redact::command(&command)))
                .or_else(|| argument(NAME_KEYS).map(|name| redact::command(&name)))
                .or_else(path),
        };
        excerpt.unwrap_or_default()
    }
}

/// A string, or a list of strings as the command line that it stands for.
fn words(value: &Value) -> Option<String> {
    let quoted = |word: &str| {
        if word.contains([' ', '\n', '\'', '"']) {
            format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
        } else {
            word.to_owned()
        }
    };
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => {
            Some(items.iter().filter_map(Value::as_str).map(quoted).collect::<Vec<_>>().join(" "))
        }
        _ => None,
    }
}
