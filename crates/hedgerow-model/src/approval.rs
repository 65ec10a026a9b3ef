//! A person's yes to one change in a catalog. No [`Editor`] writes without one.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{LookupError, Slot, SlotState, Urn};

/// One slot of one entity, exactly as it is and as it would be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub slot: Slot,
    pub before: SlotState,
    pub after: Vec<String>,
    /// Where the new value came from.
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "answer", content = "text", rename_all = "snake_case")]
pub enum Answer {
    Yes,
    No,
    /// Another value, which is shown and asked about in its turn.
    Edit(String),
    /// With the reason.
    Dismiss(String),
    /// Leave this column out, and ask again.
    Strike(String),
    /// Ask about each schema or table in a container by itself.
    Split,
    Quit,
}

/// It cannot be copied, stored or altered, and a write uses it up.
pub struct Approval {
    urn: Urn,
    change: Change,
}

impl Approval {
    /// The only way to make one. `ask` must show the change to a person, and give their answer.
    /// `clippy.toml` allows no caller but the steward's gate.
    pub fn ask<E>(
        urn: &Urn,
        change: &Change,
        ask: impl FnOnce(&Change) -> Result<Answer, E>,
    ) -> Result<Result<Self, Answer>, E> {
        Ok(match ask(change)? {
            Answer::Yes => Ok(Self { urn: urn.clone(), change: change.clone() }),
            other => Err(other),
        })
    }

    pub fn parts(&self) -> (&Urn, &Change) {
        (&self.urn, &self.change)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Yes => f.write_str("yes"),
            Self::No => f.write_str("no"),
            Self::Edit(value) => write!(f, "edit to {value}"),
            Self::Dismiss(reason) => write!(f, "dismiss, because {reason}"),
            Self::Strike(column) => write!(f, "strike {column}"),
            Self::Split => f.write_str("split"),
            Self::Quit => f.write_str("quit"),
        }
    }
}

impl Change {
    /// The slot, in a person's words.
    pub fn field(&self) -> String {
        match &self.slot {
            Slot::Owners => "the owners".to_owned(),
            Slot::Description => "the editable description".to_owned(),
            Slot::Domains => "the domains".to_owned(),
            Slot::ColumnTags { column } => format!("the editable tags of column {column}"),
            Slot::ColumnTerms { column } => format!("the editable terms of column {column}"),
            Slot::Columns { columns, are_terms } => format!(
                "the editable {} of columns {}",
                if *are_terms { "terms" } else { "tags" },
                columns.join(", ")
            ),
            Slot::Entity => "whether it exists, and its name".to_owned(),
        }
    }

    /// The same change, one column at a time.
    pub fn parts(&self) -> Vec<Self> {
        let pairs =
            self.slot.parts(&self.before.values).into_iter().zip(self.slot.parts(&self.after));
        let part = |((slot, values), (_, after))| Self {
            slot,
            after,
            before: SlotState { values, version: self.before.version.clone() },
            source: self.source.clone(),
        };
        pairs.map(part).collect()
    }

    /// The values that it adds, each without its column.
    pub fn added(&self) -> Vec<String> {
        let added =
            |part: Self| part.after.into_iter().filter(move |it| !part.before.values.contains(it));
        self.parts().into_iter().flat_map(added).collect()
    }

    /// A catalog may list URNs in an order of its own.
    pub fn is_in(&self, state: &SlotState) -> bool {
        let (mut wanted, mut found) = (self.after.clone(), state.values.clone());
        wanted.sort();
        found.sort();
        wanted == found
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    /// Nothing was written.
    #[error("it has changed since it was read")]
    Changed,
    /// Nothing was written.
    #[error("{0}")]
    Refused(String),
    /// It may have been written. Only a fresh read can tell.
    #[error("{0}")]
    Uncertain(String),
}

pub trait Editor {
    fn read(&self, urn: &Urn, slot: &Slot) -> Result<SlotState, LookupError>;

    /// Makes the approved change if the slot is still as it was shown, and disturbs nothing else.
    /// Returns the catalog's acknowledgement, which is not proof.
    fn write(&self, approval: Approval) -> Result<String, WriteError>;
}
