//! The one place where aspects become an [`Asset`]. Nothing here does I/O.

mod columns;
mod domains;

use std::collections::BTreeSet;

use hedgerow_model::{Asset, Basis, Deprecation, Label, LookupError, Urn};

use crate::aspects::Aspects;
use crate::aspects::shapes::{Tags, Terms};
use crate::graph::{Graph, reachable};

/// Reads facts from a gathered graph, and remembers the first part that could not be read.
pub(crate) struct Facts<'a> {
    graph: &'a Graph,
    pub doubt: Option<LookupError>,
}

impl<'a> Facts<'a> {
    pub(crate) fn new(graph: &'a Graph) -> Self {
        Self { graph, doubt: None }
    }

    /// The entity's effective facts, once for each way that the sources place it.
    pub(crate) fn assets(&mut self, urn: &'a Urn) -> Vec<Asset> {
        let group = self.graph.sibling_group(urn);
        let own = self.versions(urn);
        let all: Vec<&Aspects> = group.iter().flat_map(|member| self.versions(member)).collect();
        let is_described = all.iter().any(|it| it.caption().is_some() || it.schema.is_some());
        let owners = all.iter().flat_map(|it| &it.ownership).flat_map(|it| &it.owners);
        let asset = Asset {
            name: display_name(urn, own),
            basis: if is_described { Basis::Catalogued } else { Basis::Stub },
            owners: owners
                .map(|it| it.owner.clone())
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            description: all.iter().find_map(|it| it.description()).map(str::to_owned),
            tags: tag_labels(all.iter().filter_map(|it| it.tags.as_deref())),
            terms: self.term_labels(all.iter().filter_map(|it| it.terms.as_deref())),
            columns: self.columns(&group),
            deprecation: deprecation(&all),
            removed: !own.is_empty() && own.iter().all(Aspects::removed),
            siblings: group.iter().skip(1).copied().cloned().collect(),
            ..Asset::new(urn.clone())
        };
        let placements = self.placements(urn);
        let copies = std::iter::repeat_n(asset, placements.len());
        copies.zip(placements).map(|(asset, domains)| Asset { domains, ..asset }).collect()
    }

    /// Empty if the entity is absent, and also, with doubt, if it could not be read.
    pub(crate) fn versions(&mut self, urn: &Urn) -> &'a [Aspects] {
        self.graph.versions(urn).unwrap_or_else(|cause| {
            self.doubt.get_or_insert(cause);
            &[]
        })
    }

    fn term_labels(&mut self, lists: impl IntoIterator<Item = &'a Terms>) -> Vec<Label> {
        let terms: BTreeSet<&Urn> =
            lists.into_iter().flat_map(|it| &it.terms).map(|it| &it.urn).collect();
        let label = |term: &'a Urn| {
            let meanings =
                reachable(term, |urn| self.versions(urn).iter().flat_map(Aspects::broader_terms));
            Label { urn: term.clone(), is_a: meanings.into_iter().skip(1).cloned().collect() }
        };
        terms.into_iter().map(label).collect()
    }
}

pub(crate) fn display_name(urn: &Urn, versions: &[Aspects]) -> String {
    let given =
        versions.iter().filter_map(|it| it.caption()?.0).find(|name| !name.trim().is_empty());
    given.filter(|_| urn.entity_type() != "dataset").unwrap_or_else(|| urn.short_name()).to_owned()
}

fn tag_labels<'a>(lists: impl IntoIterator<Item = &'a Tags>) -> Vec<Label> {
    let tags: BTreeSet<&Urn> =
        lists.into_iter().flat_map(|it| &it.tags).map(|it| &it.tag).collect();
    tags.into_iter().cloned().map(Label::from).collect()
}

fn deprecation(versions: &[&Aspects]) -> Option<Deprecation> {
    let notices =
        (versions.iter().flat_map(|it| it.deprecation.iter().chain(&it.legacy_deprecation)))
            .filter(|notice| notice.deprecated);
    notices.clone().next()?;
    Some(Deprecation {
        note: notices.clone().filter_map(|it| it.note.clone()).find(|note| !note.trim().is_empty()),
        replacement: notices.clone().find_map(|it| it.replacement.clone()),
    })
}
