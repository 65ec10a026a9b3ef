//! What a good catalog looks like here: detectors and targets for each domain, and waivers.

mod format;

use std::collections::BTreeMap;

use hedgerow_model::{Asset, Domain, Urn};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Kind;

#[derive(Clone, Debug, Default)]
pub struct Profile {
    top: Section,
    domains: BTreeMap<Urn, Section>,
    pub(crate) waivers: Vec<Waiver>,
    /// The policy's protected terms, then its sensitive tags.
    pub(crate) policy_labels: Vec<Urn>,
    /// Those that a person chose in earlier repairs. They classify, and are not proposed.
    pub(crate) approved_labels: Vec<Urn>,
}

/// What is left unset comes from the domain above, and at last from the top of the file.
#[derive(Clone, Debug, Default)]
struct Section {
    detectors: BTreeMap<Kind, bool>,
    owner: Option<Urn>,
    /// The term, then the tag.
    pii_labels: Vec<Urn>,
    properties: Option<Vec<Urn>>,
    assertions: Option<bool>,
    goals: BTreeMap<Measure, u8>,
}

/// What coverage counts: the datasets that have this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Owner,
    Description,
    Domain,
}

/// It covers the findings that match everything it names.
#[derive(Clone, Debug)]
pub(crate) struct Waiver {
    pub id: Option<String>,
    pub kind: Option<Kind>,
    pub urn: Option<Urn>,
    pub domain: Option<Urn>,
    pub reason: String,
    pub expires: Timestamp,
}

impl Profile {
    /// The owner to propose for an asset that has none.
    pub fn default_owner(&self, asset: &Asset) -> Option<&Urn> {
        self.sections(asset).find_map(|section| section.owner.as_ref())
    }

    /// The tags and terms that mark personal data on this asset. The first is the one to propose.
    pub fn pii_labels<'a>(&'a self, asset: &Asset) -> Vec<&'a Urn> {
        let own = self.sections(asset).flat_map(|section| &section.pii_labels);
        own.chain(&self.policy_labels).collect()
    }

    pub(crate) fn requires_a_pii_label(&self, asset: &Asset) -> bool {
        self.sections(asset).any(|section| !section.pii_labels.is_empty())
    }

    pub(crate) fn detects(&self, kind: Kind, asset: &Asset) -> bool {
        let switch = self.sections(asset).find_map(|it| it.detectors.get(&kind).copied());
        match kind {
            Kind::MissingAssertion => {
                let asked = |it: &Section| it.detectors.get(&kind).copied().or(it.assertions);
                self.sections(asset).find_map(asked).unwrap_or(false)
            }
            Kind::MissingProperty => switch.unwrap_or(true) && !self.properties(asset).is_empty(),
            _ => switch.unwrap_or(true),
        }
    }

    pub(crate) fn properties(&self, asset: &Asset) -> &[Urn] {
        self.sections(asset).find_map(|it| it.properties.as_deref()).unwrap_or_default()
    }

    /// The domains that have a section of their own.
    pub(crate) fn domains(&self) -> impl Iterator<Item = &Urn> {
        self.domains.keys()
    }

    /// Each goal in percent, with its domain unless it is for the whole catalog.
    pub(crate) fn goals(&self) -> impl Iterator<Item = (Option<&Urn>, Measure, u8)> {
        let domains = self.domains.iter().map(|(urn, section)| (Some(urn), section));
        std::iter::once((None, &self.top)).chain(domains).flat_map(|(urn, section)| {
            section.goals.iter().map(move |(measure, goal)| (urn, *measure, *goal))
        })
    }

    /// Nearest first.
    fn sections<'a>(&'a self, asset: &Asset) -> impl Iterator<Item = &'a Section> {
        let chains = asset.domains.iter().flat_map(Domain::chain);
        chains.filter_map(|urn| self.domains.get(urn)).chain([&self.top])
    }
}

impl Measure {
    pub(crate) const ALL: [Self; 3] = [Self::Owner, Self::Description, Self::Domain];

    pub(crate) fn is_met(self, asset: &Asset) -> bool {
        match self {
            Self::Owner => !asset.owners.is_empty(),
            Self::Description => asset.description.as_ref().is_some_and(|it| !it.trim().is_empty()),
            Self::Domain => !asset.domains.is_empty(),
        }
    }

    pub fn with_article(self) -> &'static str {
        match self {
            Self::Owner => "an owner",
            Self::Description => "a description",
            Self::Domain => "a domain",
        }
    }
}

impl Waiver {
    pub(crate) fn covers(&self, id: &str, kind: Kind, urn: &Urn, domains: &[&Urn]) -> bool {
        self.id.as_ref().is_none_or(|it| it == id)
            && self.kind.is_none_or(|it| it == kind)
            && self.urn.as_ref().is_none_or(|it| it == urn)
            && self.domain.as_ref().is_none_or(|it| domains.contains(&it))
    }
}
