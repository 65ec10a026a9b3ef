//! Finds a catalogued table that the stopped call could use instead.

use hedgerow_model::{
    Action, Alternative, Asset, Decision, Evidence, LookupError, Subject, Target, Touch, Urn,
    Verdict,
};

use crate::evaluator::Evaluator;

/// Each search costs catalog reads, and a reader acts on the first few stops only.
const MOST_SEARCHES: usize = 3;
/// Round trips to a server, in sequence. The search gets those that the verdict has left.
const TRIPS_FOR_A_READ: usize = 4;

/// Gives each of the first few stopped assets an alternative, if the catalog has a safe one.
pub(crate) fn suggest(
    evaluator: &Evaluator<'_>,
    action: &Action,
    evidence: &Evidence,
    decision: &mut Decision,
) -> Result<(), LookupError> {
    let (mut stops, mut assets) = (Vec::new(), Vec::<&Asset>::new());
    for stop in decision.matches.iter_mut().filter(|found| found.effect() != Verdict::Allow) {
        let Some((touch, asset)) = stopped_asset(&stop.subject, action, evidence) else { continue };
        if assets.len() < MOST_SEARCHES && !assets.iter().any(|other| other.name == asset.name) {
            stops.push((stop, touch));
            assets.push(asset);
        }
    }
    if assets.is_empty() {
        return Ok(());
    }
    // A change also needs lineage, which takes a round trip for each step.
    let only_reads = !action.touches.iter().any(|touch| touch.intent.changes());
    let (within, most_trips) =
        (&evaluator.policy.allowed_domains, only_reads.then_some(TRIPS_FOR_A_READ));
    let catalog = evaluator.catalog.ready_for_alternatives(&assets, within, most_trips);
    for ((stop, touch), asset) in stops.into_iter().zip(assets) {
        match alternative(&Evaluator { catalog: &catalog, ..*evaluator }, action, touch, asset) {
            Err(_) if catalog.ran_out_of_trips() => {}
            found => stop.alternative = found?,
        }
    }
    Ok(())
}

fn stopped_asset<'a>(
    subject: &Subject,
    action: &'a Action,
    evidence: &'a Evidence,
) -> Option<(&'a Touch, &'a Asset)> {
    let index = subject.touch?;
    let resolution = evidence.resolutions.get(index).filter(|it| it.doubt.is_none())?;
    // Where the connection is what is wrong, no other table on it is any safer.
    let is_placed = resolution.placement.as_ref().is_some_and(|it| it.is_ours.is_some());
    let mut assets =
        resolution.lookup.answers().ok()?.iter().flat_map(|candidate| &candidate.assets);
    let asset =
        assets.find(|asset| matches!(subject.urns.as_slice(), [urn] if *urn == asset.urn))?;
    // A model has no other table to be deployed to.
    let touch = action.touches.get(index).filter(|touch| !touch.is_deployed())?;
    let can_differ = !is_placed || asset.deprecation.is_some() && !subject.foreign;
    asset.urn.dataset().and(can_differ.then_some((touch, asset)))
}

fn alternative(
    evaluator: &Evaluator<'_>,
    action: &Action,
    touch: &Touch,
    asset: &Asset,
) -> Result<Option<Alternative>, LookupError> {
    // Safe means that the same call on that table would be catalogued, ours, and silent.
    let is_safe = |urn: &Urn| {
        let touch = Touch { target: Target::Urn(urn.clone()), ..touch.clone() };
        let tool_name = action.tool_name.clone();
        let trial = Action {
            tool_name,
            tool_kind: action.tool_kind,
            touches: vec![touch],
            ..Action::default()
        };
        let (decision, _) = evaluator.decide(&trial);
        decision.evidence_urns.contains(urn)
            && decision
                .matches
                .iter()
                .all(|found| found.verdict == Verdict::Allow && !found.subject.foreign)
    };
    let offer = |urn: &Urn, why: &str| {
        Some(Alternative {
            urn: urn.clone(),
            name: urn.short_name().to_owned(),
            why: why.to_owned(),
        })
    };
    let replacement = asset.deprecation.as_ref().and_then(|it| it.replacement.as_ref());
    if let Some(urn) = replacement.filter(|urn| is_safe(urn)) {
        return Ok(offer(urn, "its replacement in the catalog"));
    }
    let suits = |other: &Asset| other.urn != asset.urn && is_safe(&other.urn);
    let closest = evaluator.catalog.closest(asset, &evaluator.policy.allowed_domains, suits)?;
    Ok(closest.and_then(|other| offer(&other.urn, "the closest table inside the boundary")))
}
