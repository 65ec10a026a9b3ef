//! The entities read so far. Gathering does the I/O, so that everything after it is pure.

use std::collections::{HashMap, HashSet};

use hedgerow_model::{LookupError, Urn};
use jiff::Timestamp;

use crate::aspects::Aspects;
use crate::source::{Record, Records, paired};

/// Longer chains of containers, domains, terms or siblings are left unread, which casts doubt.
pub(crate) const LONGEST_CHAIN: usize = 64;

#[derive(Default)]
pub(crate) struct Graph {
    records: HashMap<Urn, Record>,
    /// In both directions, whichever of the two names the other.
    siblings: HashMap<Urn, Vec<Urn>>,
    gathered: HashMap<Urn, Extent>,
}

/// How much about an entity is wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extent {
    /// Only whose it is, which neither columns nor labels bear on.
    Placement,
    Everything,
}

impl Graph {
    /// These entities, and all that their facts depend on.
    pub(crate) fn of<'a>(source: &dyn Records, urns: impl IntoIterator<Item = &'a Urn>) -> Self {
        let mut graph = Self::default();
        graph.gather(source, urns.into_iter().cloned());
        graph
    }

    /// Reads these entities and all that their facts depend on, one batch for each level.
    pub(crate) fn gather(&mut self, source: &dyn Records, seeds: impl IntoIterator<Item = Urn>) {
        self.gather_to(source, seeds.into_iter().map(|urn| (urn, Extent::Everything)));
    }

    pub(crate) fn gather_to(
        &mut self,
        source: &dyn Records,
        seeds: impl IntoIterator<Item = (Urn, Extent)>,
    ) {
        let mut level = Vec::new();
        for (urn, extent) in seeds {
            widen(&mut self.gathered, &urn, extent, &mut level);
        }
        for _ in 0..LONGEST_CHAIN {
            level.sort_unstable();
            level.dedup();
            self.read(source, &level);
            for urn in std::mem::take(&mut level) {
                let (Some(record), Some(&extent)) =
                    (self.records.get(&urn), self.gathered.get(&urn))
                else {
                    continue;
                };
                let versions = record.versions.answers().into_iter().flatten();
                for next in versions.flat_map(Aspects::dependencies).chain(&record.attached) {
                    let is_label =
                        || matches!(next.entity_type(), "schemaField" | "glossaryTerm" | "tag");
                    if extent == Extent::Everything || !is_label() {
                        widen(&mut self.gathered, next, extent, &mut level);
                    }
                }
            }
            if level.is_empty() {
                return;
            }
        }
        for unread in &level {
            self.gathered.remove(unread);
        }
    }

    /// Reads just these entities, in one batch.
    pub(crate) fn read(&mut self, source: &dyn Records, urns: &[Urn]) {
        let unread: Vec<Urn> =
            urns.iter().filter(|urn| !self.records.contains_key(urn)).cloned().collect();
        if unread.is_empty() {
            return;
        }
        let records = source.read(&unread);
        for (urn, record) in paired(unread, records, Record::failed) {
            let named =
                record.versions.answers().into_iter().flatten().flat_map(Aspects::named_siblings);
            let naming =
                record.attached.iter().filter(|other| other.entity_type() != "schemaField");
            for sibling in named.chain(naming) {
                self.siblings.entry(urn.clone()).or_default().push(sibling.clone());
                self.siblings.entry(sibling.clone()).or_default().push(urn.clone());
            }
            self.records.insert(urn, record);
        }
    }

    /// Empty if the catalog has no such entity.
    pub(crate) fn versions(&self, urn: &Urn) -> Result<&[Aspects], LookupError> {
        match self.records.get(urn) {
            Some(record) => record.versions.answers().map_err(Clone::clone),
            None => Err(too_long(urn)),
        }
    }

    pub(crate) fn attached(&self, urn: &Urn) -> &[Urn] {
        self.records.get(urn).map_or(&[], |record| &record.attached)
    }

    pub(crate) fn direct_siblings(&self, urn: &Urn) -> &[Urn] {
        self.siblings.get(urn).map_or(&[], Vec::as_slice)
    }

    /// The entity, then its siblings however indirect.
    pub(crate) fn sibling_group<'a>(&'a self, urn: &'a Urn) -> Vec<&'a Urn> {
        let mut group = reachable(urn, |member| self.direct_siblings(member));
        if let Some(siblings) = group.get_mut(1..) {
            siblings.sort();
        }
        group
    }

    pub(crate) fn oldest_observation(&self) -> Option<Timestamp> {
        self.records.values().filter_map(|record| record.observed_at).min()
    }
}

/// Adds the entity to the level, unless as much about it is being gathered already.
fn widen(gathered: &mut HashMap<Urn, Extent>, urn: &Urn, extent: Extent, level: &mut Vec<Urn>) {
    if gathered.get(urn).is_none_or(|before| *before < extent) {
        gathered.insert(urn.clone(), extent);
        level.push(urn.clone());
    }
}

pub(crate) fn too_long(urn: &Urn) -> LookupError {
    LookupError::new(format!("the chain of entities that leads to {urn} is too long to follow"))
}

/// The start, then everything that it leads to, once each.
pub(crate) fn reachable<'a, Next: IntoIterator<Item = &'a Urn>>(
    start: &'a Urn,
    mut next: impl FnMut(&'a Urn) -> Next,
) -> Vec<&'a Urn> {
    let (mut found, mut seen, mut visited) = (vec![start], HashSet::new(), 0);
    while let Some(&urn) = found.get(visited) {
        found.extend(next(urn).into_iter().filter(|other| *other != start && seen.insert(*other)));
        visited += 1;
    }
    found
}
