//! Whose each name in a result is.

use std::collections::{BTreeSet, HashMap};

use hedgerow_audit::AuditError;
use hedgerow_catalog::Catalog;
use hedgerow_model::{
    Action, Asset, Candidate, Evidence, Lookup, LookupError, Namespace, Provenance, Resolution,
    Standing, Subject, Target, Urn, Verdict, rule_id,
};
use hedgerow_policy::{DecisionContext, Policy};
use jiff::Timestamp;

use super::FilterError;
use crate::mentions::{look_up, reading};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Whose {
    Ours,
    /// Another client's, which the person approved or an exception covers.
    Permitted,
    Foreign,
}

/// A name with no domain has no place, and nor has one that only a guess makes ours.
#[derive(Default)]
pub(super) struct Places {
    pub of: HashMap<Target, Whose>,
    /// What the foreign domains are called.
    pub clients: BTreeSet<String>,
    pub foreign: Vec<Subject>,
    pub provenance: Provenance,
}

impl Places {
    /// `approved` is asked only if something is foreign.
    pub(super) fn find(
        targets: Vec<Target>,
        policy: &Policy,
        catalog: &Catalog,
        approved: impl FnOnce() -> Result<Vec<Urn>, AuditError>,
    ) -> Result<Self, FilterError> {
        let Evidence { provenance, resolutions } = look_up(catalog, &targets);
        let mut found = resolutions.iter().map(assets).collect::<Result<Vec<_>, _>>()?;
        place_containers(&mut found, policy, catalog)?;
        let is_foreign = |asset: &Asset| policy.boundary(asset) == Some(false);
        let approved =
            if found.iter().flatten().any(is_foreign) { approved()? } else { Vec::new() };
        let is_permitted = |target: &Target, asset: &Asset| {
            let mut names = asset.siblings.iter().chain([&asset.urn]);
            (!asset.is_inferred() && names.any(|urn| approved.contains(urn)))
                || is_excepted(policy, target, asset)
        };
        let mut places = Self { provenance, ..Self::default() };
        for (target, assets) in targets.into_iter().zip(&found) {
            // A short name may be ours or theirs, and then it gives nothing away.
            let is_theirs = match target {
                Target::Urn(_) => assets.iter().any(is_foreign),
                _ => !assets.is_empty() && assets.iter().all(is_foreign),
            };
            let barred = |asset: &&Asset| is_foreign(asset) && !is_permitted(&target, asset);
            let shows_nothing = |it: &Asset| it.domains.is_empty() || it.is_guess();
            let place = match assets.iter().find(barred) {
                _ if !is_theirs && assets.iter().all(shows_nothing) => continue,
                _ if !is_theirs => Whose::Ours,
                None => Whose::Permitted,
                Some(asset) => {
                    places.note_foreign(policy, asset);
                    Whose::Foreign
                }
            };
            places.of.insert(target, place);
        }
        Ok(places)
    }

    fn note_foreign(&mut self, policy: &Policy, asset: &Asset) {
        let domain = policy.deciding_domain(asset);
        // One word, such as Finance, is as likely to be prose.
        self.clients.extend(domain.map(|it| it.name.clone()).filter(|name| name.contains(' ')));
        self.foreign.push(Subject {
            name: asset.name.clone(),
            client: domain.map(|domain| domain.name.clone()),
            domain: domain.map(|domain| domain.urn.clone()),
            foreign: true,
            inferred_from: asset.inferred_from(),
            ..Subject::default()
        });
    }
}

fn assets(resolution: &Resolution) -> Result<Vec<Asset>, LookupError> {
    resolution.doubt.clone().map_or(Ok(()), Err)?;
    let candidates = resolution.lookup.answers().map_err(Clone::clone)?;
    Ok(candidates.iter().flat_map(|candidate| candidate.assets.clone()).collect())
}

/// A database or schema seldom has a domain of its own. It is another client's if all that is
/// placed under that name is.
fn place_containers(
    found: &mut [Vec<Asset>],
    policy: &Policy,
    catalog: &Catalog,
) -> Result<(), LookupError> {
    let is_unplaced =
        |it: &&mut Asset| it.urn.entity_type() == "container" && it.domains.is_empty();
    let containers: Vec<&mut Asset> = found.iter_mut().flatten().filter(is_unplaced).collect();
    let readings = |container: &&mut Asset| {
        let name = Some(container.name.to_lowercase());
        [(name.clone(), None), (None, name)]
            .map(|(database, schema)| Target::Namespace(Namespace { database, schema }))
    };
    let targets: Vec<Target> = containers.iter().flat_map(readings).collect();
    let resolutions = look_up(catalog, &targets).resolutions;
    for (container, pair) in containers.into_iter().zip(resolutions.chunks(2)) {
        let inside = pair.iter().map(assets).collect::<Result<Vec<_>, _>>()?.concat();
        if inside.iter().all(|asset| policy.boundary(asset) != Some(true)) {
            container.domains = inside.into_iter().flat_map(|asset| asset.domains).collect();
        }
    }
    Ok(())
}

/// Whether an exception lets this asset be read, and no rule on the boundary stops that.
fn is_excepted(policy: &Policy, target: &Target, asset: &Asset) -> bool {
    if policy.exceptions.is_empty() {
        return false;
    }
    let action = Action { touches: vec![reading(target)], ..Action::default() };
    let resolutions = vec![Lookup::Found(Candidate::from(asset.clone())).into()];
    let evidence = Evidence { provenance: Provenance::default(), resolutions };
    let when =
        DecisionContext { now: Timestamp::now(), hook_event: "PostToolUse", asked_before: &[] };
    let decision = policy.decide(&action, &evidence, when);
    let mut matches = decision.matches.iter();
    decision.policy_verdict != Verdict::Deny
        && matches.any(|it| {
            it.rule_id == rule_id::OTHER_CLIENTS && matches!(it.standing, Standing::Excepted { .. })
        })
}
