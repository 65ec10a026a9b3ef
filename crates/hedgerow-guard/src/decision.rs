//! What the guard decided about one call.

use std::path::PathBuf;
use std::sync::Arc;

use hedgerow_model::{Action, Decision, Evidence, Verdict};
use hedgerow_policy::Policy;

#[derive(Clone, Debug, Default)]
pub struct CallDecision {
    pub action: Arc<Action>,
    /// One for each workspace that applies. With none, the call is not the guard's business.
    pub workspaces: Vec<WorkspaceDecision>,
    /// What went wrong without changing the verdict, for the user.
    pub notices: Vec<String>,
}

/// One workspace's decision.
#[derive(Clone, Debug)]
pub struct WorkspaceDecision {
    pub workspace_root: PathBuf,
    /// `None` if it could not be loaded.
    pub policy: Option<Arc<Policy>>,
    pub decision: Decision,
    /// `None` if no catalog was asked.
    pub evidence: Option<Arc<Evidence>>,
}

impl CallDecision {
    /// The strictest decision, and among equals the first.
    pub fn deciding(&self) -> Option<&WorkspaceDecision> {
        let severity = |workspace: &&WorkspaceDecision| {
            (workspace.decision.verdict, workspace.decision.policy_verdict)
        };
        self.workspaces.iter().rev().max_by_key(severity)
    }

    pub fn verdict(&self) -> Verdict {
        self.deciding().map_or(Verdict::Allow, |workspace| workspace.decision.verdict)
    }
}
