//! Finds a table that a stopped call could use instead: a replacement, or the same one in development.

use hedgerow_catalog::LineageRequest;
use hedgerow_model::{
    Action, Alternative, Asset, Decision, Evidence, Lookup, LookupError, Subject, TableName,
    Target, Touch, Urn, Verdict,
};
use itertools::Itertools;

use crate::evaluator::Evaluator;

/// Each search costs catalog reads, and a reader acts on the first few stops only.
const MOST_SEARCHES: usize = 3;

/// Gives each of the first few stopped assets an alternative, if the catalog has a safe one.
pub(crate) fn suggest(
    evaluator: &Evaluator<'_>,
    action: &Action,
    evidence: &Evidence,
    decision: &mut Decision,
) -> Result<(), LookupError> {
    let stops = decision.matches.iter_mut().filter(|found| found.effect() != Verdict::Allow);
    let stops =
        stops.filter_map(|stop| Some((stopped_asset(&stop.subject, action, evidence)?, stop)));
    let (mut offers, mut trials) = (Vec::new(), Vec::new());
    let mut stops =
        stops.unique_by(|((_, asset), _)| &asset.name).take(MOST_SEARCHES).collect_vec();
    for (index, ((touch, asset), _)) in stops.iter().enumerate() {
        for (urn, why) in candidates(evaluator, touch, asset)? {
            trials.push(Touch { target: Target::Urn(urn.clone()), ..(*touch).clone() });
            offers.push((
                index,
                Alternative { name: urn.short_name().to_owned(), urn, why: why.to_owned() },
            ));
        }
    }
    if trials.is_empty() {
        return Ok(());
    }
    // Safe means that the same call on that table would be catalogued, ours, and silent.
    let trial = Action {
        tool_name: action.tool_name.clone(),
        tool_kind: action.tool_kind,
        touches: trials,
        ..Action::default()
    };
    let (outcome, _) = evaluator.decide(&trial);
    for (touch, (index, offer)) in offers.into_iter().enumerate() {
        let mut matches = outcome.matches.iter().filter(|it| it.subject.touch == Some(touch));
        let is_safe = outcome.evidence_urns.contains(&offer.urn)
            && matches.all(|it| it.verdict == Verdict::Allow && !it.subject.foreign);
        if let Some((_, stop)) = stops.get_mut(index).filter(|_| is_safe) {
            stop.alternative.get_or_insert(offer);
        }
    }
    Ok(())
}

fn stopped_asset<'a>(
    subject: &Subject,
    action: &'a Action,
    evidence: &'a Evidence,
) -> Option<(&'a Touch, &'a Asset)> {
    let index = subject.touch.filter(|_| !subject.foreign)?;
    let resolution = evidence.resolutions.get(index).filter(|it| it.doubt.is_none())?;
    let mut assets =
        resolution.lookup.answers().ok()?.iter().flat_map(|candidate| &candidate.assets);
    let asset =
        assets.find(|asset| matches!(subject.urns.as_slice(), [urn] if *urn == asset.urn))?;
    // A model has no other table to be deployed to.
    let touch = action.touches.get(index).filter(|touch| !touch.is_deployed())?;
    // Where the connection makes it production, no other table on it is any safer.
    let is_placed = resolution.placement.as_ref().is_some_and(|it| it.is_ours.is_some());
    (asset.deprecation.is_some() || touch.intent.changes() && !is_placed).then_some((touch, asset))
}

/// The best first.
fn candidates(
    evaluator: &Evaluator<'_>,
    touch: &Touch,
    asset: &Asset,
) -> Result<Vec<(Urn, &'static str)>, LookupError> {
    if let Some(deprecation) = &asset.deprecation {
        return Ok(Vec::from_iter(
            deprecation.replacement.clone().map(|urn| (urn, "its replacement in the catalog")),
        ));
    }
    let (name, policy) = (TableName::dotted(&asset.name), evaluator.policy);
    let by_leaf = Touch { target: Target::Table(TableName::dotted(name.leaf())), ..touch.clone() };
    let found = evaluator
        .catalog
        .evidence(&[by_leaf], &LineageRequest { critical: &[], wanted: &|_| false });
    let lookup = found.resolutions.into_iter().next().map_or(Lookup::Absent, |it| it.lookup);
    let platform = |it: &Asset| it.urn.dataset().map(|key| key.platform.to_owned());
    let is_twin = |other: &&Asset| {
        !other.is_inferred()
            && other.domains == asset.domains
            && platform(other) == platform(asset)
            && policy.environment(other).is_some_and(|it| !policy.is_production(it))
    };
    let twins = lookup
        .answers()
        .map_err(Clone::clone)?
        .iter()
        .flat_map(|it| &it.assets)
        .filter(is_twin)
        .collect_vec();
    // Of several tables with that name, only one in a schema of the same name is the same table.
    let is_same = |it: &&&Asset| {
        twins.len() == 1
            || TableName::dotted(&it.name).namespace().schema == name.namespace().schema
    };
    Ok(twins
        .iter()
        .filter(is_same)
        .map(|it| (it.urn.clone(), "the same table in development"))
        .collect())
}
