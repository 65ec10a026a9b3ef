//! Which gaps a write can repair, and with what.

use hedgerow_model::{Inventory, Lookup, LookupError, Slot, Urn, UrnError};

use super::MendError;
use crate::{Finding, Kind};

pub(super) use crate::detectors::Need;

/// Values that the user set outright, which take the place of evidence.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub owner: Option<Urn>,
    pub domain: Option<Urn>,
    /// A tag or a glossary term.
    pub pii_label: Option<Urn>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadValue {
    #[error("a description cannot be blank")]
    Blank,
    #[error(transparent)]
    NotAUrn(#[from] UrnError),
    #[error("{0} is not {1}")]
    WrongType(Urn, &'static str),
    #[error("{0} does not exist in the catalog{advice}", advice = advice_for(.0))]
    Absent(Urn),
    #[error("could not check that {0} exists: {1}")]
    Unchecked(Urn, LookupError),
    #[error("it already has {0}, which does not close the gap")]
    AlreadyThere(String),
}

impl Choices {
    /// Fails unless each is of the right type, and is in the catalog or may be created.
    pub fn check(&self, inventory: &dyn Inventory, may_create: bool) -> Result<(), MendError> {
        for need in [Need::Owner, Need::Domain, Need::Label] {
            match self.get(need).map(|urn| need.check(urn.as_str(), inventory)) {
                Some(Err(BadValue::Absent(_))) if may_create && need.can_create() => {}
                Some(Err(why)) => return Err(MendError::BadChoice(why)),
                Some(Ok(())) | None => {}
            }
        }
        Ok(())
    }

    pub(super) fn get(&self, need: Need) -> Option<&Urn> {
        match need {
            Need::Owner => self.owner.as_ref(),
            Need::Domain => self.domain.as_ref(),
            Need::Label => self.pii_label.as_ref(),
            Need::Description => None,
        }
    }
}

fn advice_for(absent: &Urn) -> &'static str {
    match absent.entity_type() {
        "corpuser" | "corpGroup" => {
            ". Without DataHub, give the table `meta: {owner: NAME}` in dbt, and run `hedgerow setup` again"
        }
        _ => "",
    }
}

/// The other kinds are for review, and are never written.
pub fn is_repairable(kind: Kind) -> bool {
    kind.detector().repair.is_some()
}

impl Need {
    pub(super) fn wanted(self) -> &'static str {
        match self {
            Self::Owner => "the URN of a user or a group",
            Self::Description => "a description",
            Self::Domain => "the URN of a domain",
            Self::Label => "the URN of a tag or a glossary term",
        }
    }

    /// A write would create a target that does not exist, so one that cannot be seen is refused.
    pub(super) fn check(self, value: &str, inventory: &dyn Inventory) -> Result<(), BadValue> {
        let types: &[&str] = match self {
            Self::Description if value.trim().is_empty() => {
                return Err(BadValue::Blank);
            }
            Self::Description => return Ok(()),
            Self::Owner => &["corpuser", "corpGroup"],
            Self::Domain => &["domain"],
            Self::Label => &["tag", "glossaryTerm"],
        };
        let urn = Urn::parse(value)?;
        if !types.contains(&urn.entity_type()) {
            return Err(BadValue::WrongType(urn, self.wanted()));
        }
        match inventory.entity(&urn) {
            Lookup::Found(_) | Lookup::Ambiguous(_) => Ok(()),
            Lookup::Absent => Err(BadValue::Absent(urn)),
            Lookup::Failed(cause) => Err(BadValue::Unchecked(urn, cause)),
        }
    }

    pub(super) fn can_create(self) -> bool {
        matches!(self, Self::Domain | Self::Label)
    }

    pub(super) fn slot(self, findings: &[Finding], value: &str) -> Slot {
        let mut columns = Vec::from_iter(
            findings.iter().filter_map(|it| it.column.as_deref()).map(str::to_owned),
        );
        let are_terms = !value.starts_with("urn:li:tag:");
        match self {
            Self::Owner => Slot::Owners,
            Self::Description => Slot::Description,
            Self::Domain => Slot::Domains,
            Self::Label if columns.len() > 1 => Slot::Columns { columns, are_terms },
            Self::Label if are_terms => {
                Slot::ColumnTerms { column: columns.pop().unwrap_or_default() }
            }
            Self::Label => Slot::ColumnTags { column: columns.pop().unwrap_or_default() },
        }
    }

    /// A dataset has one description and one domain. Owners and labels are added to.
    pub(super) fn after(self, before: &[String], value: &str) -> Vec<String> {
        let kept = if matches!(self, Self::Owner | Self::Label) { before } else { &[] };
        kept.iter().filter(|it| *it != value).cloned().chain([value.to_owned()]).collect()
    }
}
