//! What hedgerow puts in DataHub for people to review.
//!
//! `request` takes an ask to the asset's owners, and turns their approval into an exception.
//! `write_back` leaves a record of each agent session, when a [`Finalizer`] is run.

mod request;
mod write_back;

pub use request::{
    LONGEST_APPROVAL, OwnerAnswer, PlannedRequest, RequestError, RequestState, Terms,
    answer_request, approved_exceptions, list_requests, plan_requests, questions,
};
pub use write_back::{
    Finalized, Finalizer, PendingWrite, Sessions, WriteBackError, Written, pending_write_backs,
    prune_receipts,
};
