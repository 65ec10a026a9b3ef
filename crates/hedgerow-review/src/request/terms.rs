//! The words of a request and of its answer, as a ticket holds them.

use hedgerow_datahub::Ticket;
use hedgerow_model::text::{clip, code_span, escape_controls, visible};
use hedgerow_model::{Urn, digest};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub(super) const VERSION: u32 = 1;
const LONGEST_REASON: usize = 500;

/// All that is sent. Nothing in it is taken from the call's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub version: u32,
    /// The ticket, which is a document where the server has them.
    pub incident: Urn,
    pub decision_id: String,
    pub rule_id: String,
    pub rule_title: String,
    pub asset: Urn,
    pub workspace_id: String,
    pub requester: Urn,
    /// The people who may answer. The requester is never one.
    pub owners: Vec<Urn>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnerAnswer {
    /// `None` is a rejection.
    pub approved_until: Option<Timestamp>,
    pub reason: String,
}

impl Terms {
    pub fn title(&self) -> String {
        escape_controls(&format!(
            "Approval requested: {} on {}",
            self.rule_id,
            self.asset.short_name()
        ))
        .into_owned()
    }

    /// Markdown for the owner, ending in the terms as data.
    pub fn description(&self) -> String {
        let (id, mut data) = (self.incident.id(), json!(self));
        data.sort_all_objects();
        let is_document = self.incident.entity_type() == "document";
        let closing = if is_document { "Editing this document" } else { "Closing this incident" };
        let data = visible(&data.to_string()).into_owned();
        format!(
            "{} asks that calls in the workspace {} may pass the rule {} on {}.\n\n\
             An owner answers with `hedgerow request approve {id} --for 1d` or \
             `hedgerow request reject {id}`. {closing} approves nothing.\n\n\
             ```json\n{data}\n```",
            code_span(self.requester.id()),
            code_span(&self.workspace_id),
            code_span(&format!("{}: {}", self.rule_id, self.rule_title)),
            code_span(self.asset.as_str()),
        )
    }

    /// `None` unless what a person reads there says the same as the data.
    pub(super) fn stated_in(ticket: &Ticket) -> Option<Self> {
        let terms: Self = serde_json::from_str(ticket.description.lines().nth_back(1)?).ok()?;
        (terms.version == VERSION
            && terms.incident == ticket.urn
            && terms.description() == ticket.description)
            .then_some(terms)
    }

    /// The answer that gives this reply to these very terms.
    pub(super) fn word(&self, reply: &OwnerAnswer) -> String {
        let verdict = match reply.approved_until {
            Some(until) => format!("approved until {until}"),
            None => "rejected".to_owned(),
        };
        format!("{}{verdict}\n{}", self.opening(), reply.reason).trim_end().to_owned()
    }

    pub(super) fn reply_in(&self, message: &str) -> Option<OwnerAnswer> {
        let (first, reason) = message.split_once('\n').unwrap_or((message, ""));
        let approved_until = match first.strip_prefix(&self.opening())? {
            "rejected" => None,
            verdict => Some(verdict.strip_prefix("approved until ")?.parse().ok()?),
        };
        Some(OwnerAnswer { approved_until, reason: clip(reason, LONGEST_REASON).into_owned() })
    }

    fn opening(&self) -> String {
        format!("hedgerow request {}: ", digest::of_json(json!(self)))
    }
}
