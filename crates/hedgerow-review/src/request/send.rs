//! From a recorded ask to a ticket for each of its rules and assets.

use std::path::{Path, PathBuf};

use hedgerow_audit::Record;
use hedgerow_datahub::{Client, NewTicket};
use hedgerow_model::{Provider, Verdict};
use hedgerow_policy::WriteBack;
use hedgerow_workspace::Settings;
use jiff::Timestamp;

use super::state::{require_authentication, states};
use super::store::{self, FORMAT, Sent, Store};
use super::terms::VERSION;
use super::{MOST_REQUESTS, RequestError, RequestState, Terms, owners, questions, request_id};
use crate::write_back::discretion::{has_built_in_title, has_plain_id, is_clients_own};

/// Stands for what could name one client to another's people, who can read the ticket.
const WITHHELD: &str = "(withheld)";

/// A request that is ready to be sent, or the earlier one that stands for it.
pub struct PlannedRequest {
    /// What has become of it, if it was sent before.
    pub earlier: Option<RequestState>,
    sent: Sent,
    file: PathBuf,
    client: Client,
}

/// Writes nothing, and fails as a whole if any part of the ask has nobody to answer it.
pub fn plan_requests(
    settings: &Settings,
    record: &Record,
) -> Result<Vec<PlannedRequest>, RequestError> {
    let Record { id, decision, workspace_root, workspace_id, .. } = record;
    let questions = questions(decision);
    match (decision.policy_verdict, questions.len()) {
        (Verdict::Deny, _) => return Err(RequestError::Denied(id.clone())),
        (Verdict::Allow, _) => return Err(RequestError::Allowed(id.clone())),
        (_, 0) => return Err(RequestError::Unknown(id.clone())),
        (_, count) if count > MOST_REQUESTS => return Err(RequestError::TooMany(id.clone())),
        _ => {}
    }
    let workspace = settings
        .workspace(Path::new(workspace_root))
        .filter(|it| it.root == Path::new(workspace_root))
        .ok_or_else(|| RequestError::NoWorkspace(workspace_root.clone()))?;
    let client = settings.client(Some(&workspace)).map_err(Box::new)?;
    let (server, judged) = (client.url(), &decision.provenance);
    if judged.provider == Provider::Live && judged.origin != server {
        return Err(RequestError::JudgedElsewhere(judged.origin.clone()));
    }
    require_authentication(&client)?;
    let requester = client.me()?;
    let policy = workspace.policy()?;
    // The folder may have passed to another client since the decision.
    let policy = Some(&policy).filter(|policy| policy.workspace_id == *workspace_id);
    let tells_all = policy.is_some_and(|policy| policy.write_back == WriteBack::All);
    let told = |text: &str, is_safe| if tells_all || is_safe { text } else { WITHHELD }.to_owned();
    let store = Store { home: &settings.home, server, workspace_root, workspace_id };

    let mut planned = Vec::new();
    for (number, (found, asset)) in (1..).zip(questions) {
        let file = store.file(&found.rule_id, asset);
        if let Some(sent) = store::load(&file)? {
            let earlier = states(&client, std::slice::from_ref(&sent))?.pop();
            if record.time <= sent.sent_at || !earlier.as_ref().is_some_and(RequestState::is_over) {
                planned.push(PlannedRequest { earlier, sent, file, client: client.clone() });
                continue;
            }
        }
        let facts = owners::read_asset(&client, asset)?;
        let mut owners = owners::people(&client, &facts, found.subject.domain.as_ref())?;
        match (owners.remove(&requester), owners.is_empty()) {
            (true, true) => return Err(RequestError::OnlyRequester(asset.clone())),
            (false, true) => return Err(RequestError::NoOwner(asset.clone())),
            _ => {}
        }
        let is_own = policy.is_some_and(|policy| is_clients_own(policy, &facts));
        let terms = Terms {
            version: VERSION,
            incident: client.ticket_urn(&request_id(id, number))?,
            decision_id: id.clone(),
            rule_id: told(&found.rule_id, is_own || has_plain_id(found)),
            rule_title: told(&found.title, policy.is_some_and(|it| has_built_in_title(it, found))),
            asset: asset.clone(),
            workspace_id: told(workspace_id, is_own),
            requester: requester.clone(),
            owners: owners.into_iter().collect(),
        };
        let sent = Sent {
            format: FORMAT,
            server: server.to_owned(),
            workspace_root: workspace_root.clone(),
            workspace_id: Some(workspace_id.clone()),
            sent_at: Timestamp::now(),
            terms,
        };
        planned.push(PlannedRequest { earlier: None, sent, file, client: client.clone() });
    }
    Ok(planned)
}

impl PlannedRequest {
    pub fn terms(&self) -> &Terms {
        &self.sent.terms
    }

    /// Whether a ticket was opened. It is remembered once a fresh read has shown it.
    pub fn send(&self) -> Result<bool, RequestError> {
        if self.earlier.is_some() {
            return Ok(false);
        }
        let terms = self.terms();
        let (ticket, is_new) = self.client.open_ticket(&NewTicket {
            urn: &terms.incident,
            asset: &terms.asset,
            category: "hedgerow approval request",
            title: &terms.title(),
            description: &terms.description(),
            assignees: &terms.owners,
            by: &terms.requester,
        })?;
        if Terms::stated_in(&ticket).as_ref() != Some(terms) {
            return Err(RequestError::Altered(ticket.urn));
        }
        hedgerow_disk::json::write(&self.file, &self.sent)?;
        Ok(is_new)
    }
}
