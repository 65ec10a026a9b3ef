//! What has become of a request, and the exception that an approval makes.

use std::fmt;
use std::time::Instant;

use hedgerow_datahub::{Client, ErrorKind, Ticket};
use hedgerow_model::{Decision, Provider, Urn};
use hedgerow_policy::{Exception, ExceptionScope, Policy};
use hedgerow_workspace::{Settings, Workspace};
use jiff::Timestamp;
use serde::Serialize;

use super::store::{self, Sent, Store};
use super::{LONGEST_APPROVAL, RequestError, Terms, questions};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum RequestState {
    Waiting,
    Approved {
        by: Urn,
        expires_at: Timestamp,
        reason: String,
    },
    Expired {
        by: Urn,
        expires_at: Timestamp,
        reason: String,
    },
    Rejected {
        by: Urn,
        reason: String,
    },
    /// Closed, but not by an answer that counts. An owner can still give one.
    Unanswered {
        reason: String,
    },
    /// No answer can count any more.
    Lapsed {
        reason: String,
    },
}

impl RequestState {
    /// What the ticket says in answer to these terms, which must come from a trusted place.
    pub(super) fn of(terms: &Terms, ticket: &Ticket, now: Timestamp) -> Self {
        let unanswered = |reason: &str| Self::Unanswered { reason: reason.to_owned() };
        let Some(answer) = &ticket.answer else { return Self::Waiting };
        let Some(reply) = terms.reply_in(answer) else {
            return unanswered("it was closed without an answer to this request");
        };
        let Some((by, time)) = ticket.answered_by.as_ref().and_then(|stamp| {
            Some((stamp.actor.clone(), Timestamp::from_millisecond(stamp.time_ms).ok()?))
        }) else {
            return unanswered("the server's record does not confirm who answered, or when");
        };
        if by == terms.requester || !terms.owners.contains(&by) {
            return unanswered(&format!("{by} answered, and is not one of the owners asked"));
        }
        let reason = reply.reason;
        let latest = time.checked_add(LONGEST_APPROVAL).unwrap_or(time);
        match reply.approved_until.map(|until| until.min(latest)) {
            None => Self::Rejected { by, reason },
            Some(expires_at) if now < expires_at => Self::Approved { by, expires_at, reason },
            Some(expires_at) => Self::Expired { by, expires_at, reason },
        }
    }

    fn of_sent(sent: &Sent, ticket: Option<&Ticket>, now: Timestamp) -> Self {
        let lapsed = |reason: &str| Self::Lapsed { reason: reason.to_owned() };
        let Some(ticket) = ticket.filter(|it| !it.is_deleted) else {
            return lapsed("it was deleted");
        };
        let state = Self::of(&sent.terms, ticket, now);
        let is_open = matches!(state, Self::Waiting | Self::Unanswered { .. });
        let stamp = ticket.answered_by.as_ref().filter(|_| !is_open);
        let time_ms = stamp.map_or(now.as_millisecond(), |stamp| stamp.time_ms);
        let waited_ms = time_ms.saturating_sub(sent.sent_at.as_millisecond());
        if i128::from(waited_ms) > LONGEST_APPROVAL.as_millis() {
            lapsed("it was not answered within 30 days")
        } else if is_open && ticket.description != sent.terms.description() {
            lapsed("its text was changed")
        } else {
            state
        }
    }

    /// Whether a later ask may be sent anew.
    pub(super) fn is_over(&self) -> bool {
        matches!(self, Self::Expired { .. } | Self::Rejected { .. } | Self::Lapsed { .. })
    }
}

impl fmt::Display for RequestState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, reason) = match self {
            Self::Waiting => ("waiting for an owner".to_owned(), ""),
            Self::Approved { by, expires_at, reason } => {
                (format!("approved by {} until {expires_at}", by.id()), reason.as_str())
            }
            Self::Expired { expires_at, .. } => (format!("expired at {expires_at}"), ""),
            Self::Rejected { by, reason } => (format!("rejected by {}", by.id()), reason.as_str()),
            Self::Unanswered { reason } => ("unanswered".to_owned(), reason.as_str()),
            Self::Lapsed { reason } => ("lapsed".to_owned(), reason.as_str()),
        };
        if reason.is_empty() { f.write_str(&text) } else { write!(f, "{text}: {reason}") }
    }
}

/// A server that needs no token takes anyone's word for who they are.
pub(super) fn require_authentication(client: &Client) -> Result<(), RequestError> {
    match client.without_token().me() {
        Ok(_) => Err(RequestError::OpenServer(client.url().to_owned())),
        Err(it) if matches!(it.kind, ErrorKind::Unauthenticated | ErrorKind::Forbidden) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// One for each request, in the same order. Nothing is cached, so a withdrawal counts at once.
pub(super) fn states(client: &Client, sent: &[Sent]) -> Result<Vec<RequestState>, RequestError> {
    let urns: Vec<Urn> = sent.iter().map(|it| it.terms.incident.clone()).collect();
    let (tickets, now) = (client.tickets(&urns)?, Timestamp::now());
    let state = |sent: &Sent| {
        RequestState::of_sent(sent, tickets.iter().find(|it| it.urn == sent.terms.incident), now)
    };
    let states: Vec<RequestState> = sent.iter().map(state).collect();
    if states.iter().any(|state| matches!(state, RequestState::Approved { .. })) {
        require_authentication(client)?;
    }
    Ok(states)
}

/// The latest request for each rule and asset that this workspace sent to its server.
pub fn list_requests(
    settings: &Settings,
    workspace: &Workspace,
) -> Result<Vec<(Terms, RequestState)>, RequestError> {
    let client = settings.client(Some(workspace)).map_err(Box::new)?;
    let mut sent = store::load_all(&settings.home)?;
    let root = workspace.root.to_string_lossy();
    // The folder may have been another client's.
    let id = workspace.policy()?.workspace_id;
    let is_ours = |it: &Sent| *it.workspace_id.as_ref().unwrap_or(&it.terms.workspace_id) == id;
    sent.retain(|it| it.server == client.url() && it.workspace_root == root && is_ours(it));
    let states = states(&client, &sent)?;
    Ok(sent.into_iter().map(|it| it.terms).zip(states).collect())
}

/// What owners have approved of this ask, expired or not. `notify` hears of any other answer.
pub fn approved_exceptions(
    settings: &Settings,
    workspace: &Workspace,
    policy: &Policy,
    decision: &Decision,
    deadline: Instant,
    notify: impl Fn(String),
) -> Result<Vec<Exception>, RequestError> {
    let (home, questions) = (&settings.home, questions(decision));
    if decision.provenance.provider != Provider::Live
        || questions.is_empty()
        || !store::folder(home).exists()
    {
        return Ok(Vec::new());
    }
    let client = settings.client(Some(workspace)).map_err(Box::new)?.with_deadline(deadline);
    let (server, workspace_root) = (client.url(), &*workspace.root.to_string_lossy());
    let store = Store { home, server, workspace_root, workspace_id: &policy.workspace_id };
    let mut asked = Vec::new();
    for (found, asset) in questions {
        // The terms may withhold the rule's id.
        let sent = store::load(&store.file(&found.rule_id, asset))?;
        asked.extend(sent.map(|sent| (found.rule_id.clone(), sent)));
    }
    // The longest wait and then the longest approval have both run out.
    asked.retain(|(_, it)| Timestamp::now().duration_since(it.sent_at) < LONGEST_APPROVAL * 2);
    let (rule_ids, sent): (Vec<_>, Vec<_>) = asked.into_iter().unzip();
    let states = states(&client, &sent)?;
    let exception = |((rule_id, Sent { terms, .. }), state)| match state {
        RequestState::Approved { by, expires_at, reason }
        | RequestState::Expired { by, expires_at, reason } => Some(Exception {
            rule_id,
            scope: ExceptionScope::Urn(terms.asset),
            expires_at,
            approver: by.to_string(),
            reason: format!("{} {reason}", terms.incident).trim_end().to_owned(),
        }),
        RequestState::Waiting => None,
        other => {
            notify(format!("request {} is {other}", terms.incident.id()));
            None
        }
    };
    Ok(rule_ids.into_iter().zip(sent).zip(states).filter_map(exception).collect())
}
