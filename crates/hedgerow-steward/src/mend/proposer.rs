//! Suggests a change to others in place of making it: a proposal on DataHub Cloud, else a ticket.

use hedgerow_datahub::{Client, ErrorKind, NewTicket, ServerError};
use hedgerow_model::{Approval, Asset, Inventory, LookupError, Slot, Urn, digest};
use itertools::Itertools;
use serde_json::{Value, json};

use super::step::{Change, Ending, Outcome, Step, Submission};
use crate::Finding;

pub struct Proposer {
    client: Client,
    route: Route,
}

enum Route {
    Cloud,
    Ticket { by: Urn },
}

impl Proposer {
    /// Asks the server what kind it is.
    pub fn at(client: Client) -> Result<Self, ServerError> {
        let is_cloud = client.describe()?.cloud;
        let route = if is_cloud { Route::Cloud } else { Route::Ticket { by: client.me()? } };
        Ok(Self { client, route })
    }

    /// Where a proposal about this asset would go. An error is why that is not known.
    pub(super) fn address(
        &self,
        asset: &Asset,
        inventory: &dyn Inventory,
    ) -> Result<Submission, LookupError> {
        let addressed = |to, assignees| Ok(Submission { to, assignees, urn: None });
        if matches!(self.route, Route::Cloud) {
            let to = "the asset's reviewers, as a proposal in DataHub Cloud";
            return addressed(to.to_owned(), Vec::new());
        }
        let mut owners = asset.owners.clone();
        for domain in asset.domains.iter().filter(|_| asset.owners.is_empty()) {
            let found = inventory.entity(&domain.urn);
            let found = found.answers().map_err(Clone::clone)?;
            owners.extend(found.iter().flat_map(|it| &it.owners).cloned());
        }
        let owners = owners.into_iter().sorted().dedup().collect_vec();
        let names = owners.iter().join(", ");
        let whom = match (owners.is_empty(), asset.owners.is_empty()) {
            (true, _) => "nobody, since neither it nor its domain has an owner".to_owned(),
            (false, true) => format!("its domain's owners: {names}"),
            (false, false) => format!("its owners: {names}"),
        };
        addressed(format!("a note on the asset, assigned to {whom}"), owners)
    }

    /// Sends the change unless it is there already, and reads it back. `earlier` is the journal's
    /// last attempt at the same proposal.
    pub(super) fn submit(
        &self,
        approval: Approval,
        step: &mut Step,
        earlier: Option<&Step>,
    ) -> Ending {
        let (_, change) = approval.parts();
        let sent = match &self.route {
            Route::Cloud => self.propose(change, step, earlier),
            Route::Ticket { by } => self.raise(change, step, by),
        };
        sent.unwrap_or_else(|error| {
            use ErrorKind::{BadRequest, Forbidden, NotFound, Unauthenticated};
            let is_refusal =
                matches!(error.kind, BadRequest | Forbidden | NotFound | Unauthenticated);
            if is_refusal && step.acknowledgement.is_none() {
                (Outcome::Failed, format!("The proposal failed: {error}."))
            } else {
                (Outcome::Unconfirmed, format!("The proposal may have been made: {error}."))
            }
        })
    }

    fn raise(&self, change: &Change, step: &mut Step, by: &Urn) -> Result<Ending, ServerError> {
        let (finding, value) = (&step.finding, new_value(change));
        let id = digest::short(format!("{}\n{value}", finding.id), 32);
        let urn = self.client.ticket_urn(&format!("hedgerow-proposal-{id}"))?;
        // DataHub shows a description as Markdown, and an indented block is shown as it is.
        let quoted = |text: &str| format!("    {}", text.replace(['\r', '\n'], "\n    "));
        let description = format!(
            "This is a proposal. Nothing has been changed.\n\nField:\n\n{}\n\nValue:\n\n{}\n\nWhy:\n\n{}",
            quoted(&change.field()),
            quoted(value),
            quoted(&reason(finding, change)),
        );
        let (ticket, is_new) = self.client.open_ticket(&NewTicket {
            urn: &urn,
            asset: &finding.urn,
            category: "Metadata proposal",
            title: &format!("Proposed repair: {}", step.subject()),
            description: &description,
            assignees: step.proposal.as_ref().map_or(&[], |it| &it.assignees),
            by,
        })?;
        let ending = match (is_new, ticket.is_deleted || ticket.answer.is_some()) {
            (true, _) if ticket.description == description => proposed(&urn),
            (true, _) => (Outcome::Unconfirmed, format!("A fresh read of {urn} saw other text.")),
            (false, false) => already_proposed(&urn),
            (false, true) => {
                (Outcome::Proposed, format!("Proposed earlier as {urn}, which has been closed."))
            }
        };
        step.note_proposal(Some(urn));
        Ok(ending)
    }

    fn propose(
        &self,
        change: &Change,
        step: &mut Step,
        earlier: Option<&Step>,
    ) -> Result<Ending, ServerError> {
        // The server makes up each proposal's id, so only the journal knows of a repeat.
        let earlier = earlier.filter(|it| it.acknowledgement.is_some());
        if let Some(earlier) = earlier {
            step.acknowledgement.clone_from(&earlier.acknowledgement);
            step.note_proposal(earlier.proposal.as_ref().and_then(|it| it.urn.clone()));
        } else {
            let Some((name, input_type, input)) = mutation(&step.finding, change) else {
                return Ok((Outcome::Failed, "DataHub takes no such proposal.".to_owned()));
            };
            let query = format!("mutation($input: {input_type}!) {{ {name}(input: $input) }}");
            let data: Value = self.client.graphql(&query, json!({ "input": input }))?;
            let reply = data.get(name).unwrap_or(&Value::Null);
            if matches!(reply, Value::Null | Value::Bool(false)) {
                return Ok((
                    Outcome::Failed,
                    format!("DataHub answered the proposal with {reply}."),
                ));
            }
            step.acknowledgement = Some(reply.to_string());
            step.note_proposal(reply.as_str().and_then(|urn| urn.parse().ok()));
        }
        let Some(urn) = step.proposal.as_ref().and_then(|it| it.urn.as_ref()) else {
            let detail = "DataHub took the proposal, but gave no URN by which to read it back.";
            return Ok((Outcome::Unconfirmed, detail.to_owned()));
        };
        let stored = self.client.read_aspect(std::slice::from_ref(urn), "actionRequestInfo")?;
        Ok(match (stored.iter().any(|it| it.value.is_some()), earlier) {
            (true, None) => proposed(urn),
            (true, Some(_)) => already_proposed(urn),
            (false, _) => (Outcome::Unconfirmed, format!("A fresh read does not show {urn}.")),
        })
    }
}

fn proposed(urn: &Urn) -> Ending {
    (Outcome::Proposed, format!("Proposed as {urn}, and a fresh read saw it."))
}

fn already_proposed(urn: &Urn) -> Ending {
    (Outcome::Proposed, format!("Already proposed as {urn}, so nothing was sent."))
}

/// A repair adds one value, at the end.
pub(super) fn new_value(change: &Change) -> &str {
    change.after.last().map_or("", String::as_str)
}

fn reason(finding: &Finding, change: &Change) -> String {
    format!("{} {}", finding.evidence, change.source)
}

/// The mutation's name, the type of its input, and the input.
fn mutation(finding: &Finding, change: &Change) -> Option<(&'static str, &'static str, Value)> {
    let (asset, value, note) = (&finding.urn, new_value(change), reason(finding, change));
    let label = |key: &str, column: &str| {
        json!({ "resourceUrn": asset, "description": note, key: [value],
            "subResource": column, "subResourceType": "DATASET_FIELD" })
    };
    Some(match &change.slot {
        Slot::Columns { .. } | Slot::Entity => return None,
        Slot::Owners => {
            let kind =
                if value.starts_with("urn:li:corpGroup:") { "CORP_GROUP" } else { "CORP_USER" };
            let owner = json!({ "ownerUrn": value, "ownerEntityType": kind,
                "ownershipTypeUrn": "urn:li:ownershipType:__system__technical_owner" });
            let input = json!({ "resourceUrn": asset, "description": note, "owners": [owner] });
            ("proposeOwners", "ProposeOwnersInput", input)
        }
        Slot::Domains => {
            let input = json!({ "resourceUrn": asset, "description": note, "domainUrn": value });
            ("proposeDomain", "ProposeDomainInput", input)
        }
        Slot::Description => {
            let input = json!({ "resourceUrn": asset, "description": value, "proposalNote": note });
            ("proposeUpdateDescription", "DescriptionUpdateInput", input)
        }
        Slot::ColumnTags { column } => {
            ("proposeTags", "ProposeTagsInput", label("tagUrns", column))
        }
        Slot::ColumnTerms { column } => {
            ("proposeTerms", "ProposeTermsInput", label("termUrns", column))
        }
    })
}
