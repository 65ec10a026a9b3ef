//! Decides about a tool call within a deadline. It prints nothing and records nothing.
//!
//! [`Guard::evaluate`] reads a call, finds each workspace that applies, and gives a [`CallDecision`]
//! with one [`WorkspaceDecision`] for each. [`explain`] puts a decision into words.
//!
//! [`check()`] gives the same verdicts on saved files, and [`replay`] on recorded calls.
//! [`ResultFilter`] takes other clients' assets out of a catalog tool's result.

mod alternative;
mod check;
pub mod deadline;
mod decision;
mod earlier_answers;
mod evaluate;
mod evaluator;
mod explain;
mod filter;
pub mod mentions;
mod pending;
mod placing;
pub mod replay;
mod session;
mod workspaces;

pub use check::{CheckError, CheckedWorkspace, Finding, Gap, Place, Report, Selection, check};
pub use decision::{CallDecision, WorkspaceDecision};
pub use evaluate::Guard;
pub use explain::{describe_evidence, explain};
pub use filter::{FilteredResult, ResultFilter, ToolResult};
pub use pending::PendingDecisions;
pub use session::{PastSession, workspace_of_session};
pub use workspaces::LoadedWorkspace;
