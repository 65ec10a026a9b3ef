//! A question to a table's owners, and their answer: a document that is linked to the table.
//!
//! An Editor may write a document under an id of our choosing, and it leaves the table's health alone. A server
//! without documents gets an incident that is never active, which only an administrator may write.

use hedgerow_model::Urn;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::aspects::ABSENT_VERSION;
use crate::{Client, ErrorKind, ServerError, Stored, Write};

/// Whom the server names after an asynchronous write, whoever sent it.
const SYSTEM_ACTOR: &str = "urn:li:corpuser:__datahub_system";
/// Room for a slow request, and for a client's clock that is a little wrong.
const SAME_WRITE_MS: u64 = 60_000;
/// What follows this in a document is indented, so that it stays text.
const ANSWER: &str = "\n\n## Answer\n\n    ";
/// The status message of an incident that waits.
const WAITING: &str = "Waiting for an owner. Nothing is wrong with the data.";

#[derive(Clone, Copy, Debug)]
pub struct NewTicket<'a> {
    /// From [`Client::ticket_urn`].
    pub urn: &'a Urn,
    pub asset: &'a Urn,
    /// DataHub shows this as its type.
    pub category: &'a str,
    pub title: &'a str,
    pub description: &'a str,
    pub assignees: &'a [Urn],
    /// The caller, from [`Client::me`].
    pub by: &'a Urn,
}

/// Anyone who may edit it can forge all of it but [`Ticket::answered_by`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub urn: Urn,
    pub description: String,
    /// What it was closed with.
    pub answer: Option<String>,
    /// `None` unless the server's own stamp shows who wrote the answer.
    pub answered_by: Option<Stamp>,
    pub is_deleted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub actor: Urn,
    /// By the server's clock.
    pub time_ms: i64,
}

impl Client {
    /// Where the ticket with this id is, or else where a new one goes.
    pub fn ticket_urn(&self, id: &str) -> Result<Urn, ServerError> {
        let urns = self.ticket_urns(&[id.to_owned()])?;
        let found = self.tickets(&urns)?.into_iter().map(|it| it.urn);
        found
            .chain(urns)
            .next()
            .ok_or_else(|| self.error(ErrorKind::Setup, "has no place for a ticket"))
    }

    /// Where tickets with these ids can be on this server, documents first.
    pub fn ticket_urns(&self, ids: &[String]) -> Result<Vec<Urn>, ServerError> {
        let has_documents = self.describe()?.has_documents();
        let kinds = ["document", "incident"].into_iter().skip(usize::from(!has_documents));
        let urns = kinds
            .flat_map(|kind| ids.iter().map(move |id| Urn::parse(format!("urn:li:{kind}:{id}"))));
        urns.collect::<Result<_, _>>()
            .map_err(|cause| self.error(ErrorKind::Setup, format!("cannot be asked: {cause}")))
    }

    /// Those that were ever written.
    pub fn tickets(&self, urns: &[Urn]) -> Result<Vec<Ticket>, ServerError> {
        let (documents, incidents): (Vec<_>, Vec<_>) = urns.iter().cloned().partition(is_document);
        let documents = self.read_aspect(&documents, "documentInfo")?.into_iter();
        let incidents = self.read_aspect(&incidents, "incidentInfo")?.into_iter();
        Ok(documents.chain(incidents).filter_map(Ticket::read).collect())
    }

    /// The ticket as a fresh read shows it, and whether this call made it. One that was there
    /// already is left as it is.
    pub fn open_ticket(&self, new: &NewTicket<'_>) -> Result<(Ticket, bool), ServerError> {
        if let Some(found) = self.tickets(std::slice::from_ref(new.urn))?.pop() {
            return Ok((found, false));
        }
        let aspects = if is_document(new.urn) { new.as_document() } else { new.as_incident() };
        let write = |(aspect, value): (&str, Value)| Write {
            urn: new.urn.clone(),
            aspect: aspect.to_owned(),
            value,
            if_version: Some(ABSENT_VERSION.to_owned()),
        };
        let is_new = match self.write(&Vec::from_iter(aspects.into_iter().map(write))) {
            Ok(()) => true,
            Err(error) if error.kind == ErrorKind::Conflict => false,
            Err(error) if error.kind == ErrorKind::Forbidden => {
                let problem = format!(
                    "{}. This needs Edit Entity on every {}",
                    error.problem,
                    new.urn.entity_type()
                );
                return Err(ServerError { problem, ..error });
            }
            Err(error) => return Err(error),
        };
        Ok((self.read_back(new.urn, |_| true)?, is_new))
    }

    /// Answers it as the caller `by`, and reads it back. GraphQL accepts the rights of an owner, which REST does not.
    pub fn answer_ticket(
        &self,
        ticket: &Ticket,
        answer: &str,
        by: &Urn,
    ) -> Result<Ticket, ServerError> {
        let Ticket { urn, description, .. } = ticket;
        let answer = answer.replace('\r', "\n");
        let (query, input) = if is_document(urn) {
            let text = format!(
                "{description}{ANSWER}{}\n    {}",
                stamp_now(by),
                answer.replace('\n', "\n    ")
            );
            (
                "mutation($input: UpdateDocumentContentsInput!) { updateDocumentContents(input: $input) }",
                json!({ "input": { "urn": urn, "contents": { "text": text } } }),
            )
        } else {
            (
                "mutation($urn: String!, $input: IncidentStatusInput!) { updateIncidentStatus(urn: $urn, input: $input) }",
                json!({ "urn": urn, "input": { "state": "RESOLVED", "message": answer } }),
            )
        };
        self.graphql::<IgnoredAny>(query, input)?;
        self.read_back(urn, |fresh| fresh.answer.as_ref() == Some(&answer))
    }

    fn read_back(&self, urn: &Urn, holds: impl Fn(&Ticket) -> bool) -> Result<Ticket, ServerError> {
        self.tickets(std::slice::from_ref(urn))?.pop().filter(holds).ok_or_else(|| {
            let problem =
                format!("acknowledged a write to {urn}, but a fresh read does not show it");
            self.error(ErrorKind::Server, problem)
        })
    }
}

impl NewTicket<'_> {
    fn as_document(&self) -> Vec<(&'static str, Value)> {
        let stamp = stamp_now(self.by);
        let owner = |owner| json!({ "owner": owner, "type": "TECHNICAL_OWNER" });
        let info = json!({
            "title": self.title, "contents": { "text": self.description }, "relatedAssets": [{ "asset": self.asset }],
            "status": { "state": "PUBLISHED" }, "source": { "sourceType": "NATIVE" }, "created": stamp, "lastModified": stamp,
        });
        vec![
            ("documentInfo", info),
            // Owning the document lets them answer it, whatever their role.
            ("ownership", json!({ "owners": Value::from_iter(self.assignees.iter().map(owner)) })),
            ("subTypes", json!({ "typeNames": [self.category] })),
            ("documentSettings", json!({ "showInGlobalContext": false })),
        ]
    }

    fn as_incident(&self) -> Vec<(&'static str, Value)> {
        let stamp = stamp_now(self.by);
        let assignee = |actor| json!({ "actor": actor, "assignedAt": stamp });
        let info = json!({
            "type": "CUSTOM", "customType": self.category, "title": self.title, "description": self.description,
            "entities": [self.asset], "assignees": Value::from_iter(self.assignees.iter().map(assignee)),
            "status": { "state": "RESOLVED", "message": WAITING, "lastUpdated": stamp },
            "source": { "type": "MANUAL" }, "created": stamp,
        });
        vec![("incidentInfo", info)]
    }
}

impl Ticket {
    fn read(Stored { urn, value, audit_stamp, is_removed, .. }: Stored) -> Option<Self> {
        let value = value?;
        let text = |at| value.pointer(at).and_then(Value::as_str).unwrap_or_default();
        let (description, answer, claimed) = if !is_document(&urn) {
            let message = text("/status/message");
            let is_closed = text("/status/state") == "RESOLVED" && message != WAITING;
            (
                text("/description"),
                is_closed.then(|| message.to_owned()),
                value.pointer("/status/lastUpdated").cloned(),
            )
        } else if let Some((description, rest)) = text("/contents/text").split_once(ANSWER) {
            // Any edit renews `lastModified`, so the answer carries a claim of its own.
            let (claimed, answer) = rest.split_once("\n    ").unwrap_or_default();
            (description, Some(answer.replace("\n    ", "\n")), serde_json::from_str(claimed).ok())
        } else {
            (text("/contents/text"), None, None)
        };
        let [witnessed, claimed] = [audit_stamp, claimed].map(|it| Stamp::read(&it?));
        Some(Self {
            urn,
            description: description.to_owned(),
            answer,
            answered_by: witnessed.filter(|it| claimed.is_some_and(|claim| it.confirms(&claim))),
            is_deleted: is_removed,
        })
    }
}

impl Stamp {
    fn read(stamp: &Value) -> Option<Self> {
        Some(Self {
            actor: stamp.get("actor")?.as_str()?.parse().ok()?,
            time_ms: stamp.get("time")?.as_i64()?,
        })
    }

    /// The server stamps a change to any part, so its stamp alone may be for an edit of the title.
    fn confirms(&self, claim: &Self) -> bool {
        self.actor == claim.actor
            && self.actor.as_str() != SYSTEM_ACTOR
            && self.time_ms.abs_diff(claim.time_ms) <= SAME_WRITE_MS
    }
}

fn is_document(urn: &Urn) -> bool {
    urn.entity_type() == "document"
}

fn stamp_now(actor: &Urn) -> Value {
    json!({ "actor": actor, "time": Timestamp::now().as_millisecond() })
}
