//! Judges a tool call within a deadline, and answers the agent's host.
//!
//! [`Guard::judge`] reads a call, finds each workspace that applies, and gives a [`Judgement`] with
//! one [`Ruling`] for each. [`run_hook`] wraps that for a host: it reads the payload, records the
//! rulings and prints the answer. Both work under a supervisor, so that a panic, a stack overflow
//! or a missed deadline still ends in an answer.
//!
//! When the agent pauses, the hook hands its session to a [`Finalizer`] in another process, which
//! writes the session's record to DataHub. [`check()`] gives the same verdicts on saved files.

mod aftermath;
mod alternative;
mod check;
mod docket;
mod hook;
mod hosts;
mod judge;
mod overflow;
mod payload;
mod reason;
mod supervisor;
mod write_back;

pub use aftermath::HandOver;
pub use check::{CheckError, CheckedWorkspace, Finding, Gap, Place, Report, Selection, check};
pub use docket::{Judgement, Ruling};
pub use hook::run_hook;
pub use hosts::Host;
pub use judge::Guard;
pub use reason::{describe_evidence, explain};
pub use write_back::{
    Finalized, Finalizer, OutboxError, Pending, Scope, WriteBackError, Written, pending_write_backs,
};
