//! The one place where aspects become an [`Asset`]. Nothing here does I/O.

mod columns;
mod domains;
pub(crate) mod origin;

use std::collections::BTreeMap;

use hedgerow_model::{Asset, Basis, Deprecation, Label, LookupError, Urn};
use itertools::Itertools;

use crate::aspects::Aspects;
use crate::aspects::shapes::{Tags, Terms};
use crate::graph::{Graph, reachable};

pub(crate) use origin::Origin;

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
            environment: self.environment(urn),
            owners: owners.map(|it| it.owner.clone()).sorted().dedup().collect(),
            description: all.iter().find_map(|it| it.description()).map(str::to_owned),
            tags: self.tag_labels(all.iter().filter_map(|it| it.tags.as_deref())),
            terms: self.term_labels(all.iter().filter_map(|it| it.terms.as_deref())),
            columns: self.columns(&group).into(),
            deprecation: deprecation(&all),
            removed: !own.is_empty() && own.iter().all(Aspects::removed),
            siblings: group.iter().skip(1).copied().cloned().collect(),
            ..Asset::new(urn.clone())
        };
        let placements = self.placements(urn);
        let copies = std::iter::repeat_n(asset, placements.len());
        copies.zip(placements).map(|(asset, domains)| Asset { domains, ..asset }).collect()
    }

    /// dbt's ingestion gives a source the environment of its target, though every target reads it.
    pub(crate) fn environment(&mut self, urn: &'a Urn) -> Option<String> {
        let named = urn.dataset()?.environment;
        (named == "PROD" || self.origin(urn) != Origin::DbtSource).then(|| named.to_owned())
    }

    /// Empty if the entity is absent, and also, with doubt, if it could not be read.
    pub(crate) fn versions(&mut self, urn: &Urn) -> &'a [Aspects] {
        self.graph.versions(urn).unwrap_or_else(|cause| {
            self.doubt.get_or_insert(cause);
            &[]
        })
    }

    fn term_labels(&mut self, lists: impl IntoIterator<Item = &'a Terms>) -> Vec<Label> {
        let terms = lists.into_iter().flat_map(|it| &it.terms).map(|it| &it.urn);
        terms.sorted().dedup().map(|term| self.label(term)).collect()
    }

    fn tag_labels(&mut self, lists: impl IntoIterator<Item = &'a Tags>) -> Vec<Label> {
        let tags = lists.into_iter().flat_map(|it| &it.tags).map(|it| &it.tag);
        tags.sorted().dedup().map(|tag| self.label(tag)).collect()
    }

    fn label(&mut self, urn: &'a Urn) -> Label {
        let meanings =
            reachable(urn, |it| self.versions(it).iter().flat_map(Aspects::broader_terms));
        let mut names = BTreeMap::new();
        for meaning in &meanings {
            let path =
                reachable(meaning, |it| self.versions(it).iter().find_map(Aspects::parent_node));
            let name =
                path.into_iter().rev().map(|it| display_name(it, self.versions(it))).join(".");
            names.extend((name != meaning.short_name()).then(|| ((*meaning).clone(), name)));
        }
        Label { urn: urn.clone(), is_a: meanings.into_iter().skip(1).cloned().collect(), names }
    }
}

pub(crate) fn display_name(urn: &Urn, versions: &[Aspects]) -> String {
    let given =
        versions.iter().filter_map(|it| it.caption()?.0).find(|name| !name.trim().is_empty());
    given.filter(|_| urn.entity_type() != "dataset").unwrap_or_else(|| urn.short_name()).to_owned()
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
