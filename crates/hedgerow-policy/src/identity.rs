//! The identity under which a workspace's calls are recorded.

use hedgerow_model::WorkspaceIdentity;

use crate::Policy;

impl Policy {
    pub fn identity(&self) -> WorkspaceIdentity {
        WorkspaceIdentity {
            id: self.workspace_id.clone(),
            client: self.active_client.clone(),
            domain: self.active_domain.clone(),
            policy_hash: self.hash(),
        }
    }
}
