//! How many datasets have an owner, a description and a domain.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_model::{Asset, Urn};
use serde::{Deserialize, Serialize};

use crate::{Measure, Profile};

/// Of every dataset that was read, whatever the filters and waivers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub catalog: Counts,
    /// Each with its sub-domains.
    pub domains: BTreeMap<Urn, Counts>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub datasets: usize,
    pub with: BTreeMap<Measure, usize>,
}

/// One of the profile's coverage goals, in percent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Goal {
    pub domain: Option<Urn>,
    pub measure: Measure,
    pub goal: u8,
    /// Rounded down. `None` if no dataset was found there.
    pub actual: Option<usize>,
    pub met: bool,
}

impl Coverage {
    pub(super) fn count(&mut self, asset: &Asset, domains: &BTreeSet<&Urn>) {
        self.catalog.count(asset);
        for domain in domains {
            self.domains.entry((*domain).clone()).or_default().count(asset);
        }
    }

    pub(super) fn against(&self, profile: &Profile) -> Vec<Goal> {
        let judge = |(domain, measure, goal): (Option<&Urn>, Measure, u8)| {
            let counts = domain.map_or(Some(&self.catalog), |urn| self.domains.get(urn));
            let actual =
                counts.and_then(|it| (100 * it.with.get(&measure)?).checked_div(it.datasets));
            let met = actual.is_some_and(|actual| actual >= goal.into());
            Goal { domain: domain.cloned(), measure, goal, actual, met }
        };
        profile.goals().map(judge).collect()
    }
}

impl Counts {
    fn count(&mut self, asset: &Asset) {
        self.datasets += 1;
        for measure in Measure::ALL {
            *self.with.entry(measure).or_default() += usize::from(measure.is_met(asset));
        }
    }
}
