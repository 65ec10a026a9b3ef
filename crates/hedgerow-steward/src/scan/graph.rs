//! Lineage between numbered entities, which is all that ranking keeps of it.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use hedgerow_model::Urn;

/// Reach is counted no further than this, which keeps a scan linear.
pub(super) const FURTHEST_REACH: usize = 100;
const MOST_HOPS: u8 = 2;

#[derive(Default)]
pub(super) struct Graph {
    /// URNs are numbered from 0.
    numbers: HashMap<Urn, usize>,
    urns: Vec<Urn>,
    downstream: Edges,
    upstream: Edges,
    siblings: Edges,
}

type Edges = BTreeSet<(usize, usize)>;

fn ends(edges: &Edges, from: usize) -> impl Iterator<Item = usize> {
    edges.range((from, 0)..=(from, usize::MAX)).map(|(_, to)| *to)
}

impl Graph {
    pub(super) fn number(&mut self, urn: &Urn) -> usize {
        *self.numbers.entry(urn.clone()).or_insert_with(|| {
            self.urns.push(urn.clone());
            self.urns.len() - 1
        })
    }

    pub(super) fn find(&self, urn: &Urn) -> Option<usize> {
        self.numbers.get(urn).copied()
    }

    pub(super) fn urn(&self, number: usize) -> Option<&Urn> {
        self.urns.get(number)
    }

    pub(super) fn link(&mut self, from: &Urn, to: &Urn) {
        let (from, to) = (self.number(from), self.number(to));
        self.downstream.insert((from, to));
        self.upstream.insert((to, from));
    }

    pub(super) fn pair(&mut self, dataset: &Urn, sibling: &Urn) {
        let edge = (self.number(dataset), self.number(sibling));
        self.siblings.insert(edge);
    }

    pub(super) fn upstream(&self, node: usize) -> impl Iterator<Item = usize> {
        ends(&self.upstream, node)
    }

    /// Its direct readers, and its siblings.
    pub(super) fn beyond(&self, node: usize) -> impl Iterator<Item = &Urn> {
        let nodes = ends(&self.downstream, node).chain(ends(&self.siblings, node));
        nodes.filter_map(|node| self.urn(node))
    }

    /// How many entities lie downstream.
    pub(super) fn reach(&self, start: usize) -> usize {
        let (mut seen, mut waiting) = (HashSet::from([start]), vec![start]);
        while let Some(node) = waiting.pop() {
            for next in ends(&self.downstream, node) {
                if seen.len() > FURTHEST_REACH {
                    return FURTHEST_REACH;
                } else if seen.insert(next) {
                    waiting.push(next);
                }
            }
        }
        seen.len() - 1
    }

    /// A nearest critical asset for all that is within two hops of one, as the guard counts hops.
    pub(super) fn near<'a>(&self, critical: &'a [Urn]) -> HashMap<usize, &'a Urn> {
        let starts = critical.iter().filter_map(|urn| Some((self.find(urn)?, 0, urn)));
        let (mut waiting, mut near) = (starts.collect::<VecDeque<_>>(), HashMap::new());
        while let Some((node, hops, urn)) = waiting.pop_front() {
            if near.contains_key(&node) {
                continue;
            }
            near.insert(node, urn);
            let is_hop = (self.urn(node))
                .is_some_and(|it| matches!(it.entity_type(), "dataset" | "dashboard"));
            ends(&self.siblings, node).for_each(|next| waiting.push_front((next, hops, urn)));
            if !is_hop {
                self.upstream(node).for_each(|next| waiting.push_front((next, hops, urn)));
            } else if hops < MOST_HOPS {
                waiting.extend(self.upstream(node).map(|next| (next, hops + 1, urn)));
            }
        }
        near
    }
}
