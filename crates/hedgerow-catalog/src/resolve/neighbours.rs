//! What the catalogued datasets of a namespace show about those that are not catalogued.
//!
//! A listing of a warehouse speaks for the whole namespace. A dbt project speaks only for the
//! schemas that it builds, and anywhere else gives no more than a guess.

use std::collections::BTreeSet;

use hedgerow_model::{Asset, Basis, Candidate, Urn};

use super::plan::Subject;
use crate::facts::{Facts, Origin};
use crate::names::Name;

impl Subject {
    /// One candidate for each client and environment among the neighbours.
    pub(super) fn placed<'a>(
        &self,
        neighbours: &[&'a Urn],
        facts: &mut Facts<'a>,
    ) -> Vec<Candidate> {
        let mut found = Vec::new();
        for (urn, origin, is_guess) in self.weighed(neighbours, facts) {
            let (basis, environment) = (self.basis(urn, is_guess), facts.environment(urn));
            let asset =
                Asset { name: self.name.clone(), basis, environment, ..Asset::new(urn.clone()) };
            let placed = |domains| (origin, Asset { domains, ..asset.clone() });
            found.extend(facts.placements(urn).into_iter().map(placed));
        }
        if found.iter().any(|(_, asset)| !asset.domains.is_empty()) {
            found.retain(|(_, asset)| !asset.domains.is_empty());
        }
        found.sort_by_key(|(_, asset)| asset.is_guess());
        let (mut known, mut seen) = (BTreeSet::new(), BTreeSet::new());
        found.retain_mut(|(origin, asset)| {
            if !asset.is_guess() {
                known.insert(asset.domains.clone());
            } else if known.contains(&asset.domains) {
                // The client is known, and only what a project builds tells of an environment.
                if *origin != Origin::DbtBuilt {
                    return false;
                }
                asset.basis = self.basis(&asset.urn, false);
            }
            seen.insert((asset.domains.clone(), asset.environment.clone()))
        });
        found.into_iter().map(|(_, asset)| asset.into()).collect()
    }

    /// Adds a guess that stands for all that the catalog lacks, unless a member speaks for it.
    pub(super) fn add_unlisted<'a>(
        &self,
        members: &[&'a Urn],
        facts: &mut Facts<'a>,
        mut candidates: Vec<Candidate>,
    ) -> Vec<Candidate> {
        if self.weighed(members, facts).iter().all(|(.., is_guess)| *is_guess) {
            for Candidate { assets } in &mut candidates {
                assets.extend(assets.first().map(|first| Asset {
                    name: self.name.clone(),
                    basis: self.basis(&first.urn, true),
                    domains: first.domains.clone(),
                    ..Asset::new(first.urn.clone())
                }));
            }
        }
        candidates
    }

    /// Each with its origin, and whether it gives only a guess.
    fn weighed<'a>(&self, urns: &[&'a Urn], facts: &mut Facts<'a>) -> Vec<(&'a Urn, Origin, bool)> {
        let origins = Vec::from_iter(urns.iter().map(|urn| (*urn, facts.origin(urn))));
        let has_dbt =
            origins.iter().any(|(_, it)| matches!(it, Origin::DbtSource | Origin::DbtBuilt));
        let is_in_its_schema = |name: Name<'_>| {
            name.is_directly_in(&self.namespace) || self.is_bare && name.is_in_default_schema()
        };
        let is_guess = |urn, origin| match origin {
            Origin::Listed => false,
            Origin::DbtBuilt => !Name::of(urn).is_some_and(is_in_its_schema),
            Origin::DbtSource => true,
            Origin::Bare => has_dbt,
        };
        origins.into_iter().map(|(urn, origin)| (urn, origin, is_guess(urn, origin))).collect()
    }

    /// Where the call names no namespace, it is the neighbour's outermost.
    fn basis(&self, neighbour: &Urn, is_guess: bool) -> Basis {
        let namespace = match self.namespace.as_str() {
            "" => neighbour.short_name().split('.').next().unwrap_or_default(),
            named => named,
        };
        Basis::Inferred { namespace: namespace.to_owned(), is_guess }
    }
}
