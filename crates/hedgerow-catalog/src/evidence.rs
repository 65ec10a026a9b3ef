//! From touches to what they name, with lineage where it is wanted, and what is missing from that.

use std::collections::HashMap;

use hedgerow_model::{Asset, Evidence, Lookup, LookupError, Resolution, Touch, Urn};
use itertools::Itertools;

use crate::graph::Graph;
use crate::lineage::{Downstream, start_of};
use crate::resolve::{Question, resolve};
use crate::source::Source;

/// Lineage is read only for the touches whose verdict it can change.
pub struct LineageRequest<'a> {
    pub critical: &'a [Urn],
    pub wanted: &'a dyn Fn(&Touch) -> bool,
}

/// Resolves equal targets once, and then adds lineage where it is wanted.
pub(crate) fn resolve_touches(
    source: &dyn Source,
    graph: &mut Graph,
    touches: &[Touch],
    lineage: &LineageRequest<'_>,
) -> Vec<Resolution> {
    let questions = touches.iter().map(Question::of).unique().collect_vec();
    let answers: HashMap<_, _> = questions.iter().zip(resolve(source, graph, &questions)).collect();
    let mut resolutions =
        touches.iter().filter_map(|it| answers.get(&Question::of(it))).cloned().collect_vec();
    if !lineage.critical.is_empty() {
        let wanted =
            resolutions.iter_mut().zip(touches).filter(|(_, touch)| (lineage.wanted)(touch));
        let assets = wanted.flat_map(|(resolution, _)| assets_of(resolution)).collect();
        trace(source, graph, assets, lineage.critical);
    }
    resolutions
}

fn trace(source: &dyn Source, graph: &mut Graph, assets: Vec<&mut Asset>, critical: &[Urn]) {
    let starts: Vec<Option<Urn>> = assets.iter().map(|asset| start_of(asset)).collect();
    let downstream = Downstream::walk(source, graph, &Vec::from_iter(starts.iter().flatten()));
    let mut known = HashMap::new();
    for (asset, start) in assets.into_iter().zip(&starts) {
        asset.critical_paths = Some(start.as_ref().map_or(Lookup::Found(Vec::new()), |start| {
            known.entry(start).or_insert_with(|| downstream.paths(start, critical)).clone()
        }));
    }
}

fn assets_of(resolution: &mut Resolution) -> impl Iterator<Item = &mut Asset> {
    let candidates = match &mut resolution.lookup {
        Lookup::Found(one) => std::slice::from_mut(one),
        Lookup::Ambiguous(several) => several.as_mut_slice(),
        Lookup::Absent | Lookup::Failed(_) => &mut [],
    };
    candidates.iter_mut().flat_map(|candidate| &mut candidate.assets)
}

/// Whether the evidence is missing because indexing takes longer than a deadline allows.
pub fn awaits_index(evidence: &Evidence) -> bool {
    evidence.resolutions.iter().filter_map(gap_in).any(|it| it.awaits_index)
}

/// Why the resolution cannot allow.
pub fn gap_in(resolution: &Resolution) -> Option<&LookupError> {
    let candidates = match resolution.lookup.answers() {
        Ok(candidates) => candidates,
        Err(cause) => return Some(cause),
    };
    let mut assets = candidates.iter().flat_map(|candidate| &candidate.assets);
    let of_lineage = || assets.find_map(|asset| asset.critical_paths.as_ref()?.answers().err());
    resolution.doubt.as_ref().or_else(of_lineage)
}
