//! A workspace that applies to a call, with its policy.

use std::sync::Arc;

use hedgerow_model::{Decision, Mode};
use hedgerow_policy::Policy;
use hedgerow_workspace::{Workspace, WorkspaceError};

use crate::WorkspaceDecision;

pub struct LoadedWorkspace {
    pub workspace: Workspace,
    pub policy: Result<Arc<Policy>, WorkspaceError>,
}

impl LoadedWorkspace {
    pub fn load(workspace: Workspace) -> Self {
        Self { policy: workspace.policy().map(Arc::new), workspace }
    }

    /// A broken policy cannot be in audit mode.
    pub fn mode(&self) -> Mode {
        self.policy.as_ref().map_or(Mode::Enforce, |policy| policy.mode)
    }

    pub fn enforces(&self) -> bool {
        self.mode() != Mode::Audit
    }

    /// For a decision that rests on no catalog's evidence.
    pub fn decides(&self, decision: Decision) -> WorkspaceDecision {
        let (workspace_root, policy) = (self.workspace.root.clone(), self.policy.clone().ok());
        WorkspaceDecision { workspace_root, policy, decision, evidence: None }
    }
}
