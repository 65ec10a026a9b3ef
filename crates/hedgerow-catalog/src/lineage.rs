//! Paths from an asset downstream to the critical ones.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use hedgerow_model::{Asset, Basis, LineagePath, LineageStep, Lookup, LookupError, Urn};

use crate::facts::display_name;
use crate::graph::{Graph, LONGEST_CHAIN};
use crate::source::{Listing, Source, paired};

const MOST_HOPS: u8 = 2;
const MOST_ENTITIES: usize = 20_000;

/// Everything within reach of some assets.
pub(crate) struct Downstream<'a> {
    graph: &'a Graph,
    edges: HashMap<Urn, Result<Listing, LookupError>>,
}

/// Where an asset's lineage begins. A table with no record of its own may still be named as
/// another's upstream, under the URN that it would have beside its neighbour.
pub(crate) fn start_of(asset: &Asset) -> Option<Urn> {
    let Basis::Inferred { namespace, .. } = &asset.basis else { return Some(asset.urn.clone()) };
    let (neighbour, namespace) = (asset.urn.dataset()?, format!("{namespace}."));
    let rest = asset.name.strip_prefix(&namespace).filter(|rest| !rest.contains('*'))?;
    let end = neighbour.name.to_ascii_lowercase().find(&namespace)? + namespace.len();
    let name = format!("{}{rest}", neighbour.name.get(..end)?);
    Urn::for_dataset(neighbour.platform, &name, neighbour.environment).ok()
}

impl<'a> Downstream<'a> {
    /// Walks from all the starts together, one batch for each level.
    pub(crate) fn walk(source: &dyn Source, graph: &'a mut Graph, starts: &[&Urn]) -> Self {
        let mut edges = HashMap::new();
        let mut fewest: HashMap<Urn, u8> = starts.iter().map(|urn| ((*urn).clone(), 0)).collect();
        let mut level: HashSet<Urn> = fewest.keys().cloned().collect();
        for _ in 0..LONGEST_CHAIN {
            let room = MOST_ENTITIES.saturating_sub(edges.len());
            let mut unread: Vec<Urn> =
                level.iter().filter(|urn| !edges.contains_key(*urn)).cloned().collect();
            unread.sort_unstable();
            unread.truncate(room);
            if !unread.is_empty() {
                let found = source.downstream(&unread);
                graph.read(source, &unread);
                edges.extend(paired(unread, found, Err));
            }
            let known = Downstream { graph, edges };
            for urn in std::mem::take(&mut level) {
                let so_far = fewest.get(&urn).copied().unwrap_or(0);
                for (next, hops) in known.steps(&urn, so_far) {
                    if fewest.get(next).is_none_or(|before| hops < *before) {
                        fewest.insert(next.clone(), hops);
                        level.insert(next.clone());
                    }
                }
            }
            edges = known.edges;
            if level.is_empty() {
                break;
            }
        }
        Self { graph, edges }
    }

    /// A shortest path to each critical asset in reach. Finding none is a failure if part of the
    /// way could not be read.
    pub(crate) fn paths(&self, start: &Urn, critical: &[Urn]) -> Lookup<Vec<LineagePath>> {
        let mut came_from: HashMap<&Urn, Option<&Urn>> = HashMap::new();
        let mut queue = BinaryHeap::from([Reverse((0, 0_usize, start, None))]);
        let (mut paths, mut gap) = (Vec::new(), None);
        while let Some(Reverse((hops, length, urn, previous))) = queue.pop() {
            if came_from.contains_key(urn) {
                continue;
            }
            came_from.insert(urn, previous);
            if critical.contains(urn) {
                let back = std::iter::successors(Some(urn), |step| *came_from.get(step)?);
                let mut steps: Vec<LineageStep> = back.map(|urn| self.named(urn)).collect();
                steps.reverse();
                paths.push(LineagePath(steps));
            }
            gap = gap.or_else(|| self.gap(urn));
            let onward = self.steps(urn, hops);
            queue.extend(onward.map(|(next, hops)| Reverse((hops, length + 1, next, Some(urn)))));
        }
        match gap {
            Some(cause) if paths.is_empty() => Lookup::Failed(cause),
            _ => Lookup::Found(paths),
        }
    }

    /// Where one step leads, with the hops taken by then. Only a step into a table or a dashboard
    /// that is not a sibling counts.
    fn steps(&self, from: &Urn, hops: u8) -> impl Iterator<Item = (&Urn, u8)> {
        let cost = |urn: &Urn| u8::from(matches!(urn.entity_type(), "dataset" | "dashboard"));
        let edges = self.edges.get(from).into_iter().flatten().flat_map(|listing| &listing.urns);
        (self.graph.direct_siblings(from).iter().map(move |urn| (urn, hops)))
            .chain(edges.map(move |urn| (urn, hops + cost(urn))))
            .filter(|(_, hops)| *hops <= MOST_HOPS)
    }

    fn gap(&self, urn: &Urn) -> Option<LookupError> {
        match self.edges.get(urn) {
            Some(Ok(listing)) if listing.complete => self.graph.versions(urn).err(),
            Some(Err(cause)) => Some(cause.clone()),
            _ => Some(LookupError::new(format!("the lineage of {urn} could not be read in full"))),
        }
    }

    fn named(&self, urn: &Urn) -> LineageStep {
        // The path is no less real if an entity's title could not be read.
        let versions = self.graph.versions(urn).unwrap_or_default();
        LineageStep { urn: urn.clone(), name: display_name(urn, versions) }
    }
}
