//! What goes into the trail, and what comes out.

use std::path::Path;

use hedgerow_model::{Action, Decision, Outcome, ToolCall, Verdict, WorkspaceIdentity};
use jiff::Timestamp;
use serde::Serialize;

/// One decision to record. The trail redacts it.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub time: Timestamp,
    pub host: &'a str,
    pub session_id: Option<&'a str>,
    pub tool_use_id: Option<&'a str>,
    pub workspace_root: &'a Path,
    /// `None` if the policy could not be loaded.
    pub workspace: Option<&'a WorkspaceIdentity>,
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
    /// The workspace's client and its domain. The first format of a row has neither.
    #[serde(skip)]
    pub client: Option<String>,
    #[serde(skip)]
    pub domain: Option<String>,
    pub excerpt: String,
    /// An ask that the host could not put to anyone, and that `approve` can let through.
    pub refused: bool,
    pub approval: Option<CallApproval>,
    pub outcome: Option<Outcome>,
    pub outcome_time: Option<Timestamp>,
    pub action: Action,
    pub decision: Decision,
}

impl Entry<'_> {
    pub(crate) fn policy_hash(&self) -> Option<&str> {
        self.workspace.map(|it| it.policy_hash.as_str())
    }
}

/// A person's yes. It is on the record of the refusal, and on that of the call which then passed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CallApproval {
    /// The refused decision that was approved.
    pub decision_id: String,
    pub by: String,
    pub time: Timestamp,
    /// When the repeated call passed.
    pub used_time: Option<Timestamp>,
}
