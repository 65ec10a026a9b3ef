//! An owner's yes or no, under their own token and on any machine.

use hedgerow_datahub::Client;
use hedgerow_model::{Urn, UrnError};
use jiff::Timestamp;

use super::state::require_authentication;
use super::{MOST_REQUESTS, OwnerAnswer, RequestError, RequestState, Terms, incident_urn};

/// `id` names one incident, or a decision and with it each of its requests that went to the caller.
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
    for incident in client.incidents(&candidates(id.trim())?)? {
        match Terms::stated_in(&incident) {
            None => refusal = RequestError::Altered(incident.urn),
            Some(terms) if terms.requester == me => refusal = RequestError::OwnRequest(me.clone()),
            Some(terms) if terms.owners.contains(&me) => mine.push((terms, incident)),
            Some(terms) => refusal = RequestError::NotOwner(me.clone(), terms.asset),
        }
    }
    if mine.is_empty() {
        return Err(refusal);
    }
    let mut answered = Vec::new();
    for (terms, incident) in mine {
        let fresh = client.resolve_incident(&incident, &terms.word(reply), &me)?;
        match RequestState::of(&terms, &fresh, Timestamp::now()) {
            RequestState::Unanswered { reason } => {
                return Err(RequestError::Uncounted(fresh.urn, reason));
            }
            state => answered.push((terms, state)),
        }
    }
    Ok(answered)
}

fn candidates(id: &str) -> Result<Vec<Urn>, UrnError> {
    let id = id.strip_prefix("urn:li:incident:").unwrap_or(id);
    if id.contains('-') {
        return Ok(vec![Urn::parse(format!("urn:li:incident:{id}"))?]);
    }
    (1..=MOST_REQUESTS).map(|number| incident_urn(id, number)).collect()
}
