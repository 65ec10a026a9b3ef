//! An owner's yes or no, under their own token and on any machine.

use hedgerow_datahub::Client;

use jiff::Timestamp;

use super::state::require_authentication;
use super::{MOST_REQUESTS, OwnerAnswer, RequestError, RequestState, Terms, request_id};

/// `id` names one request, or a decision and with it each of its requests that went to the caller.
///
/// The checks here only spare the caller a useless answer. The guard makes its own.
pub fn answer_request(
    client: &Client,
    id: &str,
    reply: &OwnerAnswer,
) -> Result<Vec<(Terms, RequestState)>, RequestError> {
    require_authentication(client)?;
    let me = client.me()?;
    let (mut mine, mut refusal) = (Vec::new(), RequestError::NoRequest(id.to_owned()));
    for ticket in client
        .tickets(&client.ticket_urns(&ids(id.trim()))?)?
        .into_iter()
        .filter(|it| !it.is_deleted)
    {
        match Terms::stated_in(&ticket) {
            None => refusal = RequestError::Altered(ticket.urn),
            Some(terms) if terms.requester == me => refusal = RequestError::OwnRequest(me.clone()),
            Some(terms) if terms.owners.contains(&me) => mine.push((terms, ticket)),
            Some(terms) => refusal = RequestError::NotOwner(me.clone(), terms.asset),
        }
    }
    if mine.is_empty() {
        return Err(refusal);
    }
    let mut answered = Vec::new();
    for (terms, ticket) in mine {
        let fresh = client.answer_ticket(&ticket, &terms.word(reply), &me)?;
        match RequestState::of(&terms, &fresh, Timestamp::now()) {
            RequestState::Unanswered { reason } => {
                return Err(RequestError::Uncounted(fresh.urn, reason));
            }
            state => answered.push((terms, state)),
        }
    }
    Ok(answered)
}

fn ids(id: &str) -> Vec<String> {
    match id.rsplit(':').next().unwrap_or(id) {
        id if id.contains('-') => vec![id.to_owned()],
        decision => (1..=MOST_REQUESTS).map(|number| request_id(decision, number)).collect(),
    }
}
