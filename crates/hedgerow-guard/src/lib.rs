//! Judges a tool call within a deadline, and answers the agent's host.
//!
//! [`Guard::judge`] reads a call, finds each workspace that applies, and gives a [`Judgement`] with
//! one [`Ruling`] for each. [`run_hook`] wraps that for a host: it reads the payload, records the
//! rulings and prints the answer. Both work under a supervisor, so that a panic, a stack overflow
//! or a missed deadline still ends in an answer.
//!
//! `events` takes the host's other events: `session` briefs the model and keeps the hooks on, and
//! `filter` takes other clients' assets out of a catalog's results.
//!
//! When the agent pauses, the hook hands its session to a [`Finalizer`] in another process, which
//! writes the session's record to DataHub. [`check()`] gives the same verdicts on saved files, and
//! [`replay`] on recorded calls.
//! `request` takes an ask to the asset's owners, and turns their approval into an exception.

mod aftermath;
mod alternative;
mod approval;
mod asked;
mod cases;
mod check;
mod clerk;
mod docket;
mod events;
mod filter;
mod hook;
mod hosts;
mod judge;
mod mentions;
mod named_paths;
mod overflow;
mod payload;
mod reason;
pub mod replay;
mod request;
mod session;
mod supervisor;
mod write_back;

pub use aftermath::{Chore, HandOver};
pub use check::{CheckError, CheckedWorkspace, Finding, Gap, Place, Report, Selection, check};
pub use docket::{Judgement, Ruling};
pub use hook::run_hook;
pub use hosts::Host;
pub use judge::Guard;
pub use reason::{describe_evidence, explain};
pub use request::{
    LONGEST_APPROVAL, PlannedRequest, Reply, RequestError, RequestState, Terms, answer_request,
    list_requests, plan_requests,
};
pub use write_back::{
    Finalized, Finalizer, Pending, Scope, WriteBackError, Written, pending_write_backs,
    prune_receipts,
};
