//! Whose an entity is: its sibling group's own domains, else its nearest container's.

use std::collections::{BTreeSet, HashMap};

use hedgerow_model::{Domain, Urn};

use super::{Facts, display_name};
use crate::aspects::Aspects;
use crate::graph::{LONGEST_CHAIN, too_long};

/// The domains that one source gives an entity. Never empty.
type Placement<'a> = BTreeSet<&'a Urn>;
/// Several when sources disagree, and none when nothing places the entity.
type Placements<'a> = BTreeSet<Placement<'a>>;
/// The containers already looked at. One that is still being looked at places nothing.
type Visited<'a> = HashMap<&'a Urn, Placements<'a>>;

const MOST_CHAINS: usize = 32;

impl<'a> Facts<'a> {
    /// Each way that the sources place the entity. An entity without a domain has one empty list.
    pub(crate) fn placements(&mut self, urn: &'a Urn) -> Vec<Vec<Domain>> {
        if urn.entity_type() == "domain" {
            return vec![self.chains(urn)];
        }
        let group = self.graph.sibling_group(urn);
        let siblings: Vec<&[Aspects]> = group.iter().skip(1).map(|it| self.versions(it)).collect();
        let of_siblings =
            combine(siblings.iter().map(|versions| versions.iter().flat_map(own).collect()));
        let (mut placements, mut visited) = (Placements::new(), Visited::new());
        for version in self.versions(urn) {
            let explicit = combine([own(version), of_siblings.clone()]);
            placements.extend(match explicit.is_empty() {
                true => self.inherited(version, &mut visited, 0),
                false => explicit,
            });
        }
        if placements.is_empty() {
            placements = combine(siblings.iter().map(|versions| {
                versions.iter().flat_map(|it| self.inherited(it, &mut visited, 0)).collect()
            }));
        }
        if placements.is_empty() {
            return vec![Vec::new()];
        }
        let expand =
            |domains: Placement<'a>| domains.into_iter().flat_map(|it| self.chains(it)).collect();
        placements.into_iter().map(expand).collect()
    }

    /// The domain with its ancestors, once for each chain of parents that the sources give it.
    pub(crate) fn chains(&mut self, urn: &'a Urn) -> Vec<Domain> {
        let name = display_name(urn, self.versions(urn));
        let (mut chains, mut open) = (BTreeSet::new(), vec![Vec::new()]);
        let mut steps_left = MOST_CHAINS * LONGEST_CHAIN;
        while let Some(ancestors) = open.pop() {
            let top = ancestors.last().copied().unwrap_or(urn);
            let properties = self.versions(top).iter().flat_map(|it| &it.domain);
            let mut parents: BTreeSet<_> = properties.map(|it| it.parent_domain.as_ref()).collect();
            steps_left = steps_left.saturating_sub(1);
            if steps_left == 0 {
                self.doubt.get_or_insert_with(|| too_long(top));
                parents.clear();
            }
            if parents.is_empty() {
                parents.insert(None);
            }
            for parent in parents {
                match parent.filter(|parent| *parent != urn && !ancestors.contains(parent)) {
                    Some(parent) => open.push([ancestors.as_slice(), &[parent]].concat()),
                    None => drop(chains.insert(ancestors.clone())),
                }
            }
        }
        let domain = |ancestors: Vec<&Urn>| Domain {
            urn: urn.clone(),
            name: name.clone(),
            ancestors: ancestors.into_iter().cloned().collect(),
        };
        chains.into_iter().map(domain).collect()
    }

    fn inherited(
        &mut self,
        child: &'a Aspects,
        visited: &mut Visited<'a>,
        depth: usize,
    ) -> Placements<'a> {
        (child.containers().map(|container| self.of_container(container, visited, depth)))
            .find(|placements| !placements.is_empty())
            .unwrap_or_default()
    }

    fn of_container(
        &mut self,
        urn: &'a Urn,
        visited: &mut Visited<'a>,
        depth: usize,
    ) -> Placements<'a> {
        if let Some(known) = visited.get(urn) {
            return known.clone();
        }
        let mut placements = Placements::new();
        if depth == LONGEST_CHAIN {
            self.doubt.get_or_insert_with(|| too_long(urn));
            return placements;
        }
        visited.insert(urn, Placements::new());
        for version in self.versions(urn) {
            let explicit = own(version);
            placements.extend(match explicit.is_empty() {
                true => self.inherited(version, visited, depth + 1),
                false => explicit,
            });
        }
        visited.insert(urn, placements.clone());
        placements
    }
}

fn own(version: &Aspects) -> Placements<'_> {
    let domains: Placement<'_> = version.own_domains().collect();
    (!domains.is_empty()).then_some(domains).into_iter().collect()
}

/// Unites the members' domains. Where sources disagree about a member, each of its placements
/// appears in some result, without the cost of listing every combination.
fn combine<'a>(members: impl IntoIterator<Item = Placements<'a>>) -> Placements<'a> {
    let members: Vec<Placements<'a>> = members.into_iter().collect();
    let union = |choice| {
        let chosen = members.iter().filter_map(|member| member.iter().cycle().nth(choice));
        chosen.flatten().copied().collect()
    };
    (0..members.iter().map(BTreeSet::len).max().unwrap_or(0)).map(union).collect()
}
