//! Leaves a record of each agent session in DataHub.
//!
//! A session goes into the [`outbox`] before anything is sent, and leaves it only when a fresh read
//! has found it on the server. Each attempt reads the trail anew: [`review`] sorts the decisions,
//! [`document`] puts them into words, and [`publish`] writes the document and the [`property`].

mod converge;
pub(crate) mod discretion;
mod document;
mod finalizer;
mod outbox;
mod property;
mod publish;
mod review;
#[cfg(test)]
mod tests;

use hedgerow_audit::AuditError;
use hedgerow_datahub::{ErrorKind, ServerError};
use hedgerow_model::{LookupError, Urn, UrnError};
use hedgerow_workspace::{SourceError, WorkspaceError};

pub use finalizer::{Finalized, Finalizer, Sessions};
pub use outbox::{PendingWrite, pending_write_backs, prune_receipts};
pub use publish::Written;

#[derive(Debug, thiserror::Error)]
pub enum WriteBackError {
    #[error("the policy has `write_back: off`")]
    Off,
    #[error(transparent)]
    Policy(#[from] WorkspaceError),
    #[error(transparent)]
    Source(#[from] Box<SourceError>),
    #[error("the audit trail has no decision of session {0} in this workspace")]
    UnknownSession(String),
    #[error("it was judged against another server, and is written only there")]
    JudgedElsewhere,
    #[error("it waits for {server}, and is written only there; to give it up, delete {file}")]
    MeantElsewhere { server: String, file: String },
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error("it could not be checked which assets are this client's: {0}")]
    Boundary(#[from] LookupError),
    #[error("DataHub acknowledged a write to {0} of {1}, but a fresh read does not show it")]
    Dropped(String, Urn),
    #[error("{0} of {1} kept changing while it was being written")]
    Contended(String, Urn),
    #[error(transparent)]
    Outbox(#[from] hedgerow_disk::FileError),
    #[error(transparent)]
    Trail(#[from] AuditError),
    #[error(transparent)]
    Urn(#[from] UrnError),
}

impl WriteBackError {
    /// Whether trying again is pointless until someone grants a privilege.
    pub fn parks(&self) -> bool {
        matches!(self, Self::Server(error) if error.kind == ErrorKind::Forbidden)
    }
}

/// The types of entity that the token may not write.
#[derive(Default)]
struct Refusals(Vec<(&'static str, WriteBackError)>);

impl Refusals {
    /// `None` if this write was refused, which is noted.
    fn pass<T>(
        &mut self,
        entity_type: &'static str,
        result: Result<T, WriteBackError>,
    ) -> Result<Option<T>, WriteBackError> {
        match result {
            Err(error) if error.parks() => {
                self.0.push((entity_type, error));
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

fn digest(parts: &[&str]) -> String {
    hedgerow_model::digest::sha256(parts.join("::"))
}
