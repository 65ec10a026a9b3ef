//! What became of one finding, as the journal and the records keep it.

use hedgerow_model::{Slot, SlotState, Urn};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Finding;

pub use hedgerow_model::{Answer, Change};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub by: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub answer: Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// A fresh read saw the exact value. This alone is a repair.
    Verified,
    /// It may have been written. The next run settles it.
    Unverified,
    /// A fresh read saw the proposal. The gap is still there.
    Proposed,
    /// A proposal may have been made. Proposing it again looks for it.
    Unconfirmed,
    /// A write was sent, or about to be, and a fresh read did not see its value.
    #[strum(to_string = "not kept")]
    NotKept,
    /// The asset changed under us, so nothing was written.
    Conflict,
    /// Nothing was written.
    Failed,
    Gone,
    #[strum(to_string = "for review")]
    ForReview,
    Declined,
    Dismissed,
    Quit,
    Unanswered,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// What `undo` takes.
    pub id: String,
    pub finding: Finding,
    /// The other findings that the same change closes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_closes: Vec<String>,
    /// What is changed, unless that is the finding's dataset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entity: Option<Entity>,
    /// The step that this one reverses.
    pub undoes: Option<String>,
    /// The last one shown.
    pub change: Option<Change>,
    /// Set if the change is only suggested.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Submission>,
    pub decisions: Vec<Decision>,
    pub acknowledgement: Option<String>,
    /// What a fresh read saw after the write.
    pub read_back: Option<SlotState>,
    /// When a later run made that read.
    pub settled_at: Option<Timestamp>,
    pub outcome: Outcome,
    /// The outcome in a sentence, with its cause.
    pub detail: String,
}

/// A container, or a domain, a tag or a term that is created.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entity {
    pub urn: Urn,
    pub name: String,
}

/// Where a proposal goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submission {
    /// In the words of the prompt.
    pub to: String,
    pub assignees: Vec<Urn>,
    /// The ticket or the proposal, once it is known.
    pub urn: Option<Urn>,
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        use Outcome::{Conflict, Failed, NotKept, Unanswered, Unconfirmed, Unverified};
        matches!(self, Unverified | Unconfirmed | NotKept | Conflict | Failed | Unanswered)
    }

    pub fn ends_round(self) -> bool {
        matches!(self, Self::Quit | Self::Unanswered)
    }
}

impl Step {
    /// The kind, the dataset and the column, written as a target.
    pub fn subject(&self) -> String {
        let column = self
            .finding
            .column
            .as_ref()
            .filter(|_| self.also_closes.is_empty())
            .map(|name| format!("/{name}"));
        let name = self.entity.as_ref().map_or(self.finding.urn.short_name(), |it| &it.name);
        let undo = if self.undoes.is_some() { "undo of " } else { "" };
        let gaps = if self.also_closes.is_empty() {
            String::new()
        } else {
            format!(" ({} gaps)", self.closes().count())
        };
        match self.creates() {
            true => format!("{undo}creating {}", self.target()),
            false => format!(
                "{undo}{}{}@{name}{gaps}",
                self.finding.kind.as_str(),
                column.unwrap_or_default()
            ),
        }
    }

    /// The one entity that is changed.
    pub fn target(&self) -> &Urn {
        self.entity.as_ref().map_or(&self.finding.urn, |it| &it.urn)
    }

    pub fn creates(&self) -> bool {
        self.change.as_ref().is_some_and(|it| it.slot == Slot::Entity)
    }

    /// The ids of the findings that the change closes.
    pub fn closes(&self) -> impl Iterator<Item = &String> {
        [&self.finding.id].into_iter().chain(&self.also_closes).filter(|_| !self.creates())
    }

    pub(super) fn note_proposal(&mut self, urn: Option<Urn>) {
        if let Some(proposal) = &mut self.proposal {
            proposal.urn = urn;
        }
    }

    pub(super) fn conclude(&mut self, (outcome, detail): Ending) {
        (self.outcome, self.detail) = (outcome, detail);
    }
}

/// An outcome and its detail.
pub(super) type Ending = (Outcome, String);

/// A slot's values on one line. Quotes set a text apart from having none.
pub fn spell(values: &[String]) -> String {
    if values.is_empty() {
        return "(none)".to_owned();
    }
    values.iter().map(|value| format!("\"{value}\"")).collect::<Vec<_>>().join(", ")
}
