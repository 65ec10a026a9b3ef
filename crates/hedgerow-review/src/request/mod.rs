//! Takes an ask to the asset's owners, as a ticket in DataHub, and brings their answer back.
//!
//! [`send`] finds the [`owners`], opens a ticket that states the [`terms`], and keeps those in
//! the [`store`]. An owner's [`answer`] goes into the ticket. The guard believes it only
//! as far as [`state`] finds that the server's stamp and our own copy of the terms bear it out.

mod answer;
mod owners;
mod send;
mod state;
mod store;
mod terms;

use hedgerow_datahub::ServerError;
use hedgerow_model::{Decision, LookupError, Match, Urn, UrnError, Verdict};
use hedgerow_policy::may_be_excepted;
use hedgerow_workspace::{SourceError, WorkspaceError};
use itertools::Itertools;
use jiff::SignedDuration;

pub use answer::answer_request;
pub use send::{PlannedRequest, plan_requests};
pub use state::approved_exceptions;
pub use state::{RequestState, list_requests};
pub use terms::{OwnerAnswer, Terms};

/// How long an approval may last, and how long a request waits for one.
pub const LONGEST_APPROVAL: SignedDuration = SignedDuration::from_hours(30 * 24);

/// How many requests one decision may make.
const MOST_REQUESTS: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("decision {0} is a deny, and a deny cannot be requested")]
    Denied(String),
    #[error("decision {0} was allowed, so there is nothing to request")]
    Allowed(String),
    #[error(
        "decision {0} asks about no asset of the catalog, or only about what could not be checked, so no owner can approve it"
    )]
    Unknown(String),
    #[error("decision {0} would make over {MOST_REQUESTS} requests; make a narrower call")]
    TooMany(String),
    #[error("the workspace {0} no longer exists")]
    NoWorkspace(String),
    #[error("the decision was judged against {0}, and can be requested only there")]
    JudgedElsewhere(String),
    #[error("DataHub at {0} accepts requests without a token, so no approval there counts")]
    OpenServer(String),
    #[error("{0} is not in the server's catalog")]
    NoAsset(Urn),
    #[error("nobody can answer for {0}: it has no owner, here or on its domain, or an empty group")]
    NoOwner(Urn),
    #[error("you are the only owner of {0}, and nobody may answer their own request")]
    OnlyRequester(Urn),
    #[error(
        "the server has no request `{0}`; a repeated ask keeps its first request, so use that request's id"
    )]
    NoRequest(String),
    #[error("{0} does not read as hedgerow wrote it; a new ask must be sent")]
    Altered(Urn),
    #[error("{0} sent this request, and nobody may answer their own")]
    OwnRequest(Urn),
    #[error("{0} was not an owner of {1} when the request was sent")]
    NotOwner(Urn, Urn),
    #[error("the answer was written to {0}, but does not count: {1}")]
    Uncounted(Urn, String),
    #[error(transparent)]
    Store(#[from] hedgerow_disk::FileError),
    #[error(transparent)]
    Policy(#[from] WorkspaceError),
    #[error(transparent)]
    Source(#[from] Box<SourceError>),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error("the owners could not be read: {0}")]
    Owners(#[from] LookupError),
    #[error(transparent)]
    Urn(#[from] UrnError),
}

/// Each rule and asset of an ask that an owner could approve, once.
pub fn questions(decision: &Decision) -> Vec<(&Match, &Urn)> {
    let asks = decision.matches.iter().filter(|found| {
        decision.policy_verdict == Verdict::Ask
            && found.effect() == Verdict::Ask
            && may_be_excepted(&found.rule_id)
    });
    asks.filter_map(|found| Some((found, found.subject.urns.first()?)))
        .unique_by(|&(found, asset)| (&found.rule_id, asset))
        .collect()
}

/// A decision's id is enough to find its requests, on any machine.
fn request_id(decision_id: &str, number: usize) -> String {
    format!("hedgerow-{decision_id}-{number}")
}
