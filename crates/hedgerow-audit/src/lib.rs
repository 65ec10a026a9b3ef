//! The audit trail: one SQLite file that holds every decision about data.
//!
//! A hook opens the [`Trail`], records one [`Entry`] and exits, so opening and writing are what is
//! made cheap. The call passes through [`redact`] on its way in. The audit commands read
//! [`Record`]s back, each with the action that was judged, so that it can be judged again.

mod approval;
mod database;
mod entry;
mod error;
mod filter;
pub mod redact;
mod row;
mod session;
#[cfg(test)]
mod tests;
mod trail;

pub use approval::{APPROVAL_LASTS, Admission, Identity};
pub use entry::{CallApproval, Entry, Record};
pub use error::{AuditError, Problem};
pub use filter::{Filter, WorkspaceKey};
pub use hedgerow_model::Outcome;
pub use session::{Activity, Revision};
pub use trail::{Order, Trail};
