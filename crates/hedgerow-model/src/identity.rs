//! What makes a workspace the same one, wherever its folder is.

use crate::Urn;

/// As its policy gives it. Ids are chosen freely, so two clients' workspaces may share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkspaceIdentity {
    pub id: String,
    pub client: String,
    pub domain: Option<Urn>,
    pub policy_hash: String,
}

impl WorkspaceIdentity {
    /// A client may be renamed, or moved to another domain, but not both at once.
    pub fn is_for(&self, client: &str, domain: Option<&str>) -> bool {
        self.client.to_lowercase() == client.to_lowercase()
            || self.domain.as_ref().is_some_and(|own| Some(own.as_str()) == domain)
    }
}
