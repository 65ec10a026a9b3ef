//! Decides each occurrence on its own, from evidence that is gathered for many at once.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use hedgerow_catalog::{Catalog, Limits, LineageRequest};
use hedgerow_model::{
    Action, Evidence, Match, Mode, Position, Provenance, Touch, Verdict, rule_id,
};
use hedgerow_policy::{DecisionContext, Policy};
use hedgerow_workspace::Workspace;
use itertools::Itertools;
use jiff::Timestamp;

use super::{Finding, Gap, Place};
use crate::placing::Placer;

/// Bounds the evidence that is in memory at once.
const BATCH: usize = 1_000;
const PATIENCE: Duration = Duration::from_secs(300);

pub(super) fn gaps(actions: &[(&Path, Action)], mode: Mode) -> Vec<Gap> {
    let parts =
        actions.iter().flat_map(|(file, it)| it.unreadable.iter().map(move |part| (file, part)));
    parts
        .map(|(file, part)| Gap {
            place: place(file, &part.position),
            mode,
            cause: part.cause.clone(),
        })
        .collect()
}

/// `is_change` says that the files were chosen because someone changed them.
pub(super) fn findings(
    actions: &[(&Path, Action)],
    workspace: &Workspace,
    policy: &Policy,
    mut catalog: Catalog,
    is_change: bool,
) -> (Vec<Finding>, Option<Provenance>) {
    let placer = Placer::new(workspace, policy);
    let when = DecisionContext::before_a_call(Timestamp::now());
    let mut occurrences: Vec<(&Path, &Action, &Touch)> = (actions.iter())
        .flat_map(|(file, action)| action.touches.iter().map(move |touch| (*file, action, touch)))
        .filter(|(.., touch)| is_change || !touch.is_deployed())
        .collect();
    // A name is looked up once in each batch that holds it.
    occurrences.sort_by_key(|(.., touch)| &touch.raw);
    let (mut findings, mut provenance) = (Vec::new(), None::<Provenance>);
    for batch in occurrences.chunks(BATCH) {
        let touches: Vec<Touch> = batch.iter().map(|(.., touch)| (*touch).clone()).collect();
        let with_lineage: HashSet<&Touch> = (batch.iter())
            .filter(|(_, action, touch)| policy.wants_lineage(action, touch, when.hook_event))
            .map(|(.., touch)| *touch)
            .collect();
        let wanted = |touch: &Touch| with_lineage.contains(touch);
        let deadline = Instant::now() + PATIENCE;
        catalog = catalog.within(Limits { deadline, max_age: policy.max_evidence_age });
        let lineage = LineageRequest { critical: &policy.critical_downstream, wanted: &wanted };
        let gathered = catalog.evidence(&touches, &lineage);
        let mut resolutions = gathered.resolutions.into_iter();
        for (file, action, touch) in batch {
            let mut resolutions = Vec::from_iter(resolutions.next());
            resolutions
                .iter_mut()
                .for_each(|it| placer.place(touch, it, gathered.provenance.provider));
            let evidence = Evidence { provenance: gathered.provenance.clone(), resolutions };
            // A model that only lies there changes nothing.
            let is_idle = !is_change && touch.extractor == "dbt";
            let stops = |it: &Match| {
                it.effect() != Verdict::Allow && !(is_idle && it.rule_id == rule_id::NEAR_CRITICAL)
            };
            let decision = policy.decide(&alone(action, touch), &evidence, when);
            let mut matches = decision.matches.into_iter().filter(stops);
            let Some(cause) = matches.next() else { continue };
            let others = matches.map(|it| it.rule_id).filter(|id| *id != cause.rule_id);
            let (place, also) = (place(file, &touch.position), others.sorted().dedup().collect());
            findings.push(Finding { place, mode: policy.mode, cause, also });
        }
        if provenance.is_none() || gathered.provenance.degraded {
            provenance = Some(gathered.provenance);
        }
    }
    (findings, provenance)
}

/// The engine reports an asset once for each action, and a check reports every occurrence.
fn alone(action: &Action, touch: &Touch) -> Action {
    Action {
        tool_name: action.tool_name.clone(),
        tool_kind: action.tool_kind,
        touches: vec![touch.clone()],
        target_paths: action.target_paths.clone(),
        ..Action::default()
    }
}

fn place(file: &Path, position: &Position) -> Place {
    let file = position.file.as_deref().unwrap_or(file).to_owned();
    Place { file, line: position.line, column: position.column }
}
