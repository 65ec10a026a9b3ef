//! Lineage between numbered entities, which is all that ranking keeps of it.

use std::collections::{HashMap, HashSet, VecDeque};

use hedgerow_model::Urn;

use super::compact::{Node, Urns};

/// Reach is counted no further than this, which keeps a scan linear.
pub(super) const FURTHEST_REACH: usize = 100;
const MOST_HOPS: u8 = 2;

type Edges = Vec<(Node, Node)>;

/// A graph that is still being read.
#[derive(Default)]
pub(super) struct Links {
    pub urns: Urns,
    downstream: Edges,
    siblings: Edges,
}

/// Its edges are sorted, and each is there once.
pub(super) struct Graph {
    pub urns: Urns,
    downstream: Edges,
    upstream: Edges,
    siblings: Edges,
}

fn ends(edges: &Edges, from: Node) -> impl Iterator<Item = Node> {
    let rest = edges.iter().skip(edges.partition_point(|edge| edge.0 < from));
    rest.take_while(move |edge| edge.0 == from).map(|edge| edge.1)
}

fn sorted(mut edges: Edges) -> Edges {
    edges.sort_unstable();
    edges.dedup();
    edges.shrink_to_fit();
    edges
}

impl Links {
    pub(super) fn link(&mut self, from: &Urn, to: &Urn) {
        self.downstream.push((self.urns.number(from), self.urns.number(to)));
    }

    pub(super) fn pair(&mut self, dataset: &Urn, sibling: &Urn) {
        self.siblings.push((self.urns.number(dataset), self.urns.number(sibling)));
    }

    pub(super) fn finish(self) -> Graph {
        let downstream = sorted(self.downstream);
        let upstream = sorted(downstream.iter().map(|(from, to)| (*to, *from)).collect());
        Graph { urns: self.urns, downstream, upstream, siblings: sorted(self.siblings) }
    }
}

impl Graph {
    pub(super) fn upstream(&self, node: Node) -> impl Iterator<Item = Node> {
        ends(&self.upstream, node)
    }

    /// Its direct readers, and its siblings.
    pub(super) fn beyond(&self, node: Node) -> impl Iterator<Item = Urn> {
        let nodes = ends(&self.downstream, node).chain(ends(&self.siblings, node));
        nodes.filter_map(|node| self.urns.urn(node))
    }

    /// How many entities lie downstream.
    pub(super) fn reach(&self, start: Node) -> usize {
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
    pub(super) fn near<'a>(&self, critical: &'a [Urn]) -> HashMap<Node, &'a Urn> {
        let starts = critical.iter().filter_map(|urn| Some((self.urns.find(urn)?, 0, urn)));
        let (mut waiting, mut near) = (starts.collect::<VecDeque<_>>(), HashMap::new());
        while let Some((node, hops, urn)) = waiting.pop_front() {
            if near.contains_key(&node) {
                continue;
            }
            near.insert(node, urn);
            let is_hop = (self.urns.urn(node))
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
