//! One pass over a catalog, which keeps a small summary of each dataset.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use hedgerow_model::{Dataset, Domain, Inventory, InventoryItem, LookupError, Unknown, Urn};
use hedgerow_pii::{ColumnInfo, candidates};
use hedgerow_policy::Policy;

use super::Coverage;
use super::compact::{Names, Pool};
use super::graph::Graph;
use super::labels::Labels;
use super::usage::Usage;
use crate::detectors::Detected;
use crate::detectors::deprecated_in_use::{Reader, in_use};
use crate::detectors::pii_untagged::classified_columns;
use crate::{Kind, Steward, whose};

pub(super) struct Gap {
    pub kind: Kind,
    pub column: Option<Arc<str>>,
    pub evidence: Arc<str>,
}

#[derive(Default)]
pub(super) struct Summary {
    /// Its domains and all those above them.
    pub domains: Vec<usize>,
    pub client: Option<Arc<str>>,
    pub gaps: Vec<Gap>,
    /// The kinds for which having no gap proves something.
    pub settled: Vec<Kind>,
    /// What could not be read, and the kinds of finding that depend on it.
    pub doubts: Vec<(Kind, LookupError)>,
    pub is_sensitive: bool,
    /// There is a boundary, and this is not known to be inside it.
    pub is_outside: bool,
    is_deprecated: bool,
    lacks_downstream: Option<LookupError>,
    /// Column names in lower case. `None` if that could not be told.
    classified: Option<Names>,
    /// The columns that only an upstream's classification could make candidates.
    unremarkable: Names,
}

#[derive(Default)]
pub(super) struct Survey {
    pub graph: Graph,
    /// By the graph's numbers.
    pub datasets: BTreeMap<usize, Box<Summary>>,
    pub unknown: Vec<Unknown>,
    pub coverage: Coverage,
    texts: Pool<str>,
}

impl Survey {
    pub(super) fn take(
        steward: &Steward,
        usage: &Usage,
        boundary: Option<&Policy>,
        progress: &mut dyn FnMut(&str, u64),
    ) -> Self {
        let inventory = steward.inventory();
        let (mut survey, mut labels) = (Self::default(), Labels::new(inventory));
        inventory.survey(&mut |item| match item {
            InventoryItem::Dataset(dataset) => {
                survey.add(&dataset, steward, boundary, &mut labels);
                progress("dataset", survey.datasets.len() as u64);
            }
            InventoryItem::Edge { from, to } => survey.graph.link(&from, &to),
            InventoryItem::Unknown(unknown) => survey.unknown.push(unknown),
            InventoryItem::Fetched { entity_type, done } => progress(entity_type, done),
        });
        survey.follow_upstream_columns();
        survey.find_deprecated_in_use(inventory, usage);
        survey
    }

    fn add(
        &mut self,
        dataset: &Dataset,
        steward: &Steward,
        boundary: Option<&Policy>,
        labels: &mut Labels,
    ) {
        let (asset, graph, profile) = (&dataset.asset, &mut self.graph, steward.profile());
        let hinted = || Some(whose::by_claims(&steward.clients, &asset.urn)?.client.id.as_str());
        let client = whose::by_domain(&steward.clients, &asset.domains).or_else(hinted);
        dataset.upstream.iter().flatten().for_each(|from| graph.link(from, &asset.urn));
        dataset.downstream.iter().flatten().for_each(|to| graph.link(&asset.urn, to));
        asset.siblings.iter().for_each(|sibling| graph.pair(&asset.urn, sibling));
        let domains: BTreeSet<&Urn> = asset.domains.iter().flat_map(Domain::chain).collect();
        self.coverage.count(asset, &domains);
        let mut summary = Summary {
            domains: domains.iter().map(|urn| graph.number(urn)).collect(),
            settled: Kind::ALL.into_iter().filter(|kind| profile.detects(*kind, asset)).collect(),
            is_outside: boundary.is_some_and(|policy| policy.boundary(asset) != Some(true)),
            client: client.map(|it| self.texts.share(it)),
            is_deprecated: asset.deprecation.is_some(),
            lacks_downstream: dataset.downstream.as_ref().err().cloned(),
            ..Summary::default()
        };
        for kind in summary.settled.clone() {
            summary.note(kind, (kind.detector().detect)(dataset, profile), &mut self.texts);
        }
        if let Err(cause) = dataset.upstream.as_ref().and(dataset.downstream.as_ref()) {
            let (what, cause) = ("lineage".to_owned(), cause.to_string());
            self.unknown.push(Unknown { urn: Some(asset.urn.clone()), what, cause });
        }
        let own_labels = asset.tags.iter().chain(&asset.terms);
        let marks = labels
            .classify(own_labels, profile, asset)
            .and_then(|is_marked| Ok((is_marked, classified_columns(dataset, profile, labels)?)));
        match marks {
            Ok((is_marked, classified)) => {
                summary.is_sensitive = is_marked || !classified.is_empty();
                self.add_columns(dataset, &classified, &mut summary);
            }
            Err(cause) => summary.doubt(Kind::PiiUntagged, cause),
        }
        if let (Err(cause), false) = (&dataset.upstream, summary.unremarkable.is_empty()) {
            summary.doubt(Kind::PiiUntagged, cause.clone());
        }
        summary.gaps.shrink_to_fit();
        self.datasets.insert(self.graph.number(&asset.urn), summary.into());
    }

    fn add_columns(&mut self, dataset: &Dataset, classified: &HashSet<String>, to: &mut Summary) {
        to.classified = Some(Names::of(classified));
        if !to.settled.contains(&Kind::PiiUntagged) {
            return;
        }
        let columns: Vec<ColumnInfo> = (dataset.columns.iter())
            .map(|it| ColumnInfo { name: &it.name, data_type: it.data_type.as_deref() })
            .collect();
        let mut unremarkable = Vec::new();
        for (column, candidate) in
            dataset.columns.iter().zip(candidates(&dataset.asset.name, &columns))
        {
            match candidate {
                _ if !classified.is_empty() && classified.contains(&column.name.to_lowercase()) => {
                }
                Some(found) => {
                    to.add_candidate(&column.name, found.category, &found.reason, &mut self.texts)
                }
                None => unremarkable.push(&column.name),
            }
        }
        to.unremarkable = Names::of(unremarkable);
    }

    /// A column whose namesake in a direct upstream is classified is a candidate too.
    fn follow_upstream_columns(&mut self) {
        let is_partial = self.unknown.iter().any(|it| it.urn.is_none());
        let unread: HashSet<&Urn> = self.unknown.iter().filter_map(|it| it.urn.as_ref()).collect();
        let nodes: Vec<usize> = self.datasets.keys().copied().collect();
        for node in nodes {
            let Some(summary) = self.datasets.get_mut(&node) else { continue };
            let columns = std::mem::take(&mut summary.unremarkable);
            if columns.is_empty() {
                continue;
            }
            let (mut sources, mut missed, mut is_unsure) = (Vec::new(), None, false);
            for from in self.graph.upstream(node) {
                let Some(urn) = self.graph.urn(from) else { continue };
                match self.datasets.get(&from).map(|it| it.classified.as_ref()) {
                    Some(Some(classified)) => sources.extend(classified.iter().map(|it| (it, urn))),
                    None if urn.dataset().is_none() => {}
                    None if !unread.contains(urn) => is_unsure |= is_partial,
                    _ => missed = Some(urn),
                }
            }
            // Of several upstreams, the first by URN is the one that stays in the map.
            sources.sort_unstable_by(|a, b| b.1.cmp(a.1));
            let holders: HashMap<&str, &Urn> = sources.into_iter().collect();
            let inherited = |name| Some((name, *holders.get(&*str::to_lowercase(name))?));
            let found: Vec<_> = columns.iter().filter_map(inherited).collect();
            let Some(summary) = self.datasets.get_mut(&node) else { continue };
            for (name, urn) in found {
                let reason = format!("the same column is classified in {}", urn.short_name());
                summary.add_candidate(name, "lineage", &reason, &mut self.texts);
            }
            if let Some(urn) = missed {
                let cause = LookupError::new(format!("its upstream {urn} could not be read"));
                summary.doubt(Kind::PiiUntagged, cause);
            } else if is_unsure {
                summary.settled.retain(|kind| *kind != Kind::PiiUntagged);
            }
        }
    }

    fn find_deprecated_in_use(&mut self, inventory: &dyn Inventory, usage: &Usage) {
        const KIND: Kind = Kind::DeprecatedInUse;
        let reader = |urn: &Urn| {
            let node = self.graph.find(urn);
            match node.and_then(|node| Some((node, &**self.datasets.get(&node)?))) {
                None => Reader::read(inventory, urn),
                Some((_, summary)) if !summary.is_deprecated => Ok(Reader::Current),
                Some((_, Summary { lacks_downstream: Some(cause), .. })) => Err(cause.clone()),
                Some((node, _)) => {
                    Ok(Reader::Deprecated(self.graph.beyond(node).cloned().collect()))
                }
            }
        };
        let deprecated =
            self.datasets.iter().filter(|(_, it)| it.is_deprecated && it.settled.contains(&KIND));
        let judge = |(node, _): (&usize, _)| {
            let urn = self.graph.urn(*node)?;
            Some((*node, in_use(urn, usage, reader)))
        };
        for (node, detected) in deprecated.filter_map(judge).collect::<Vec<_>>() {
            self.datasets.entry(node).or_default().note(KIND, detected, &mut self.texts);
        }
    }
}

impl Summary {
    fn note(&mut self, kind: Kind, detected: Detected, texts: &mut Pool<str>) {
        match detected {
            Ok(Some(seen)) => {
                self.gaps.push(Gap { kind, column: None, evidence: texts.share(&seen) })
            }
            Ok(None) => {}
            Err(cause) => self.doubt(kind, cause),
        }
    }

    fn doubt(&mut self, kind: Kind, cause: LookupError) {
        self.settled.retain(|settled| *settled != kind);
        self.doubts.push((kind, cause));
    }

    fn add_candidate(&mut self, column: &str, category: &str, reason: &str, texts: &mut Pool<str>) {
        let evidence = format!("PII candidate ({category}): {}.", reason.trim_end_matches('.'));
        let (column, evidence) = (Some(texts.share(column)), texts.share(&evidence));
        self.gaps.push(Gap { kind: Kind::PiiUntagged, column, evidence });
    }
}
