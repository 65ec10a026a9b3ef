//! One pass over a catalog, which keeps a small summary of each dataset.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use hedgerow_model::{Dataset, Domain, Inventory, InventoryItem, LookupError, Unknown, Urn};
use hedgerow_pii::{ColumnInfo, candidates};
use hedgerow_policy::Policy;
use itertools::Itertools;

use super::Coverage;
use super::columns::WaitingColumns;
use super::compact::{ByNode, Node, Pool};
use super::graph::{Graph, Links};
use super::labels::Labels;
use super::usage::Usage;
use crate::detectors::Detected;
use crate::detectors::deprecated_in_use::{Reader, in_use};
use crate::detectors::pii_untagged::classified_columns;
use crate::{Kind, Steward, whose};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Gap {
    pub kind: Kind,
    pub column: Option<Arc<str>>,
    pub evidence: Arc<str>,
}

/// It does not name its dataset, so that most datasets can share theirs with many others.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Summary {
    /// Its domains and all those above them.
    pub domains: Vec<Node>,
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
    classified: Option<Box<[Arc<str>]>>,
}

pub(super) struct Survey {
    pub graph: Graph,
    pub datasets: ByNode<Summary>,
    pub unknown: Vec<Unknown>,
    pub coverage: Coverage,
    texts: Pool<str>,
}

/// The part of a survey that needs one dataset at a time.
#[derive(Default)]
struct FirstPass {
    links: Links,
    datasets: ByNode<Summary>,
    unknown: Vec<Unknown>,
    coverage: Coverage,
    texts: Pool<str>,
}

impl FirstPass {
    fn add(
        &mut self,
        dataset: &Dataset,
        steward: &Steward,
        boundary: Option<&Policy>,
        labels: &mut Labels,
        waiting: &mut WaitingColumns,
    ) {
        let (asset, graph, profile) = (&dataset.asset, &mut self.links, steward.profile());
        let node = graph.urns.number(&asset.urn);
        if self.datasets.get(node).is_some() {
            return;
        }
        let hinted = || Some(whose::by_claims(&steward.clients, &asset.urn)?.client.id.as_str());
        let client = whose::by_domain(&steward.clients, &asset.domains).or_else(hinted);
        dataset.upstream.iter().flatten().for_each(|from| graph.link(from, &asset.urn));
        dataset.downstream.iter().flatten().for_each(|to| graph.link(&asset.urn, to));
        asset.siblings.iter().for_each(|sibling| graph.pair(&asset.urn, sibling));
        let domains: BTreeSet<&Urn> = asset.domains.iter().flat_map(Domain::chain).collect();
        self.coverage.count(asset, &domains);
        let mut summary = Summary {
            domains: domains.iter().map(|urn| graph.urns.number(urn)).collect(),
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
                let unremarkable = self.add_columns(dataset, &classified, &mut summary);
                if !unremarkable.is_empty() {
                    waiting.add(node, &unremarkable);
                    if let Err(cause) = &dataset.upstream {
                        summary.doubt(Kind::PiiUntagged, cause.clone());
                    }
                }
            }
            Err(cause) => summary.doubt(Kind::PiiUntagged, cause),
        }

        summary.gaps.shrink_to_fit();
        self.datasets.set(node, summary);
    }

    /// Gives the columns that are neither classified nor candidates.
    fn add_columns<'d>(
        &mut self,
        dataset: &'d Dataset,
        classified: &HashSet<String>,
        to: &mut Summary,
    ) -> Vec<&'d str> {
        to.classified =
            Some(classified.iter().sorted().map(|it| self.texts.share(it.as_str())).collect());
        if !to.settled.contains(&Kind::PiiUntagged) {
            return Vec::new();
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
                None => unremarkable.push(column.name.as_str()),
            }
        }
        unremarkable
    }
}

impl Survey {
    pub(super) fn take(
        steward: &Steward,
        usage: &Usage,
        boundary: Option<&Policy>,
        progress: &mut dyn FnMut(&str, u64),
    ) -> Self {
        let inventory = steward.inventory();
        let (mut pass, mut labels) = (FirstPass::default(), Labels::new(inventory));
        // The columns that only an upstream's classification could make candidates.
        let mut unremarkable = WaitingColumns::new(steward.state_dir());
        inventory.survey(&mut |item| match item {
            InventoryItem::Dataset(dataset) => {
                pass.add(&dataset, steward, boundary, &mut labels, &mut unremarkable);
                progress("dataset", pass.datasets.len() as u64);
            }
            InventoryItem::Edge { from, to } => pass.links.link(&from, &to),
            InventoryItem::Unknown(unknown) => pass.unknown.push(unknown),
            InventoryItem::Fetched { entity_type, done } => progress(entity_type, done),
        });
        let FirstPass { links, datasets, unknown, coverage, texts } = pass;
        let mut survey = Self { graph: links.finish(), datasets, unknown, coverage, texts };
        survey.follow_upstream_columns(unremarkable);
        survey.find_deprecated_in_use(inventory, usage);
        survey
    }

    /// A column whose namesake in a direct upstream is classified is a candidate too.
    fn follow_upstream_columns(&mut self, unremarkable: WaitingColumns) {
        let is_partial = self.unknown.iter().any(|it| it.urn.is_none());
        let unread: HashSet<Urn> = self.unknown.iter().filter_map(|it| it.urn.clone()).collect();
        let followed =
            unremarkable.for_each(|node, columns| self.follow(node, columns, &unread, is_partial));
        if let Err(cause) = followed {
            let what = "PII candidates that only lineage shows".to_owned();
            let cause = format!("a temporary file in the state folder failed: {cause}");
            self.unknown.push(Unknown { urn: None, what, cause });
            for node in self.datasets.iter().map(|(node, _)| node).collect_vec() {
                self.datasets.change(node, |it| it.unsettle(Kind::PiiUntagged));
            }
        }
    }

    fn follow(&mut self, node: Node, columns: &[String], unread: &HashSet<Urn>, is_partial: bool) {
        let (mut sources, mut missed, mut is_unsure) = (Vec::new(), None, false);
        for from in self.graph.upstream(node) {
            let Some(urn) = self.graph.urns.urn(from) else { continue };
            match self.datasets.get(from).map(|it| it.classified.as_ref()) {
                Some(Some(classified)) => {
                    sources.extend(classified.iter().map(|it| (Arc::clone(it), urn.clone())))
                }
                None if urn.dataset().is_none() => {}
                None if !unread.contains(&urn) => is_unsure |= is_partial,
                _ => missed = Some(urn),
            }
        }
        if sources.is_empty() && missed.is_none() && !is_unsure {
            return;
        }
        // Of several upstreams, the first by URN is the one that stays in the map.
        sources.sort_unstable_by(|a, b| b.1.cmp(&a.1));
        let holders: HashMap<Arc<str>, Urn> = sources.into_iter().collect();
        self.datasets.change(node, |summary| {
            for name in columns {
                let Some(urn) = holders.get(&*name.to_lowercase()) else { continue };
                let reason = format!("the same column is classified in {}", urn.short_name());
                summary.add_candidate(name, "lineage", &reason, &mut self.texts);
            }
            if let Some(urn) = missed {
                let cause = LookupError::new(format!("its upstream {urn} could not be read"));
                summary.doubt(Kind::PiiUntagged, cause);
            } else if is_unsure {
                summary.unsettle(Kind::PiiUntagged);
            }
        });
    }

    fn find_deprecated_in_use(&mut self, inventory: &dyn Inventory, usage: &Usage) {
        const KIND: Kind = Kind::DeprecatedInUse;
        let reader = |urn: &Urn| {
            let node = self.graph.urns.find(urn);
            match node.and_then(|node| Some((node, self.datasets.get(node)?))) {
                None => Reader::read(inventory, urn),
                Some((_, summary)) if !summary.is_deprecated => Ok(Reader::Current),
                Some((_, Summary { lacks_downstream: Some(cause), .. })) => Err(cause.clone()),
                Some((node, _)) => Ok(Reader::Deprecated(self.graph.beyond(node).collect())),
            }
        };
        let deprecated =
            self.datasets.iter().filter(|(_, it)| it.is_deprecated && it.settled.contains(&KIND));
        let judge = |(node, _)| Some((node, in_use(&self.graph.urns.urn(node)?, usage, reader)));
        for (node, detected) in deprecated.filter_map(judge).collect::<Vec<_>>() {
            self.datasets.change(node, |it| it.note(KIND, detected, &mut self.texts));
        }
    }
}

impl Summary {
    fn note(&mut self, kind: Kind, detected: Detected, texts: &mut Pool<str>) {
        match detected {
            Ok(Some(seen)) => {
                self.gaps.push(Gap { kind, column: None, evidence: texts.share(seen) })
            }
            Ok(None) => {}
            Err(cause) => self.doubt(kind, cause),
        }
    }

    fn doubt(&mut self, kind: Kind, cause: LookupError) {
        self.unsettle(kind);
        self.doubts.push((kind, cause));
    }

    fn unsettle(&mut self, kind: Kind) {
        self.settled.retain(|settled| *settled != kind);
    }

    fn add_candidate(&mut self, column: &str, category: &str, reason: &str, texts: &mut Pool<str>) {
        let evidence = format!("PII candidate ({category}): {}.", reason.trim_end_matches('.'));
        let (column, evidence) = (Some(texts.share(column)), texts.share(evidence));
        self.gaps.push(Gap { kind: Kind::PiiUntagged, column, evidence });
    }
}
