//! Which gaps a write can repair, and with what.

use hedgerow_model::{Inventory, Lookup, Slot, Urn};

use super::MendError;
use crate::{Finding, Kind};

/// The sort of value that repairs a kind of gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Owner,
    Description,
    Domain,
    Label,
}

/// Values that the user set outright, which take the place of evidence.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub owner: Option<Urn>,
    pub domain: Option<Urn>,
    /// A tag or a glossary term.
    pub pii_label: Option<Urn>,
}

impl Choices {
    /// Fails unless each is of the right type, and is in the catalog.
    pub fn check(&self, inventory: &dyn Inventory) -> Result<(), MendError> {
        for need in [Need::Owner, Need::Domain, Need::Label] {
            if let Some(urn) = self.get(need) {
                need.check(urn.as_str(), inventory).map_err(MendError::BadChoice)?;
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

/// The other kinds are for review, and are never written.
pub fn is_repairable(kind: Kind) -> bool {
    Need::of(kind).is_some()
}

impl Need {
    /// `None` for a kind that is for review.
    pub(super) fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::MissingOwner => Some(Self::Owner),
            Kind::MissingDescription => Some(Self::Description),
            Kind::MissingDomain => Some(Self::Domain),
            Kind::PiiUntagged => Some(Self::Label),
            Kind::DeprecatedInUse
            | Kind::MissingAssertion
            | Kind::MissingProperty
            | Kind::Orphan => None,
        }
    }

    pub(super) fn wanted(self) -> &'static str {
        match self {
            Self::Owner => "the URN of a user or a group",
            Self::Description => "a description",
            Self::Domain => "the URN of a domain",
            Self::Label => "the URN of a tag or a glossary term",
        }
    }

    /// A write would create a target that does not exist, so one that cannot be seen is refused.
    pub(super) fn check(self, value: &str, inventory: &dyn Inventory) -> Result<(), String> {
        let types: &[&str] = match self {
            Self::Description if value.trim().is_empty() => {
                return Err("a description cannot be blank".to_owned());
            }
            Self::Description => return Ok(()),
            Self::Owner => &["corpuser", "corpGroup"],
            Self::Domain => &["domain"],
            Self::Label => &["tag", "glossaryTerm"],
        };
        let urn = Urn::parse(value).map_err(|error| error.to_string())?;
        if !types.contains(&urn.entity_type()) {
            return Err(format!("{urn} is not {}", self.wanted()));
        }
        match inventory.entity(&urn) {
            Lookup::Found(_) | Lookup::Ambiguous(_) => Ok(()),
            Lookup::Absent => Err(format!("{urn} does not exist in the catalog")),
            Lookup::Failed(cause) => Err(format!("could not check that {urn} exists: {cause}")),
        }
    }

    pub(super) fn slot(self, finding: &Finding, value: &str) -> Slot {
        let column = finding.column.as_deref().unwrap_or_default().to_owned();
        match self {
            Self::Owner => Slot::Owners,
            Self::Description => Slot::Description,
            Self::Domain => Slot::Domains,
            Self::Label if value.starts_with("urn:li:tag:") => Slot::ColumnTags { column },
            Self::Label => Slot::ColumnTerms { column },
        }
    }

    /// A dataset has one description and one domain. Owners and labels are added to.
    pub(super) fn after(self, before: &[String], value: &str) -> Vec<String> {
        let kept = if matches!(self, Self::Owner | Self::Label) { before } else { &[] };
        kept.iter().cloned().chain([value.to_owned()]).collect()
    }
}
