//! The catalog as the steward reads it.
//!
//! Every survey pages through a store: the catalog's own, or a copy of a server made for the
//! occasion. `gaps` knows what such a copy lacks, and `server` reads one dataset without a copy.

mod gaps;
pub(crate) mod server;

use std::borrow::Borrow;
use std::collections::{BTreeSet, HashSet};

use hedgerow_model::{Asset, Dataset, InventoryItem, Lookup, LookupError, Unknown, Urn};
use rusqlite::Connection;

use crate::aspects::Aspects;
use crate::facts::Facts;
use crate::graph::{Graph, reachable};
use crate::source::Records;
use crate::store::Snapshot;
use crate::{StoreError, plain_field_path};
use gaps::Gaps;

/// How many datasets are in memory at once.
const PAGE: u32 = 500;

type Found<T> = Result<Option<T>, LookupError>;

/// What is known of a dataset apart from its [`Asset`].
struct Related {
    upstream: Result<Vec<Urn>, LookupError>,
    downstream: Result<Vec<Urn>, LookupError>,
    has_assertion: Result<bool, LookupError>,
    properties: Result<Vec<Urn>, LookupError>,
}

pub(crate) fn survey(snapshot: &Snapshot, visit: &mut dyn FnMut(InventoryItem)) {
    survey_with(snapshot, snapshot, &Gaps::default(), visit);
}

pub(crate) fn dataset(snapshot: &Snapshot, urn: &Urn) -> Found<Dataset> {
    let graph = Graph::of(snapshot, [urn]);
    dataset_in(&graph, urn, || stored_ties(snapshot, &graph, &Gaps::default(), urn))
}

pub(crate) fn entity(source: &dyn Records, urn: &Urn) -> Found<Asset> {
    asset_in(&Graph::of(source, [urn]), urn)
}

pub(crate) fn unknown(urn: Option<&Urn>, what: &str, cause: impl ToString) -> InventoryItem {
    InventoryItem::Unknown(Unknown {
        urn: urn.cloned(),
        what: what.into(),
        cause: cause.to_string(),
    })
}

fn survey_with<C: Borrow<Connection>>(
    snapshot: &Snapshot<C>,
    source: &dyn Records,
    gaps: &Gaps,
    visit: &mut dyn FnMut(InventoryItem),
) {
    let mut last = None;
    loop {
        let mut urns = match snapshot.live_datasets(last.as_ref(), PAGE) {
            Ok(urns) if urns.is_empty() => break,
            Ok(urns) => urns,
            Err(cause) => {
                visit(unknown(None, "the list of datasets", cause));
                break;
            }
        };
        let graph = Graph::of(source, &urns);
        for urn in &urns {
            match dataset_in(&graph, urn, || stored_ties(snapshot, &graph, gaps, urn)) {
                Ok(Some(dataset)) => visit(InventoryItem::Dataset(dataset.into())),
                Err(cause) => visit(unknown(Some(urn), "the dataset", cause)),
                Ok(None) => {}
            }
        }
        last = urns.pop();
    }
    if let Err(cause) =
        snapshot.other_edges(&mut |from, to| visit(InventoryItem::Edge { from, to }))
    {
        visit(unknown(None, "the lineage beyond datasets", cause));
    }
}

pub(crate) fn lookup<T>(read: Found<T>) -> Lookup<T> {
    read.map_or_else(Lookup::Failed, |found| found.map_or(Lookup::Absent, Lookup::Found))
}

/// Any doubt fails the whole asset, since what is missing from it would look like a gap.
fn asset_in(graph: &Graph, urn: &Urn) -> Found<Asset> {
    if graph.versions(urn)?.iter().all(Aspects::removed) {
        return Ok(None);
    }
    let mut facts = Facts::new(graph);
    let united = facts.assets(urn).into_iter().reduce(|mut united, other| {
        united.domains.extend(other.domains);
        united.domains.sort();
        united.domains.dedup();
        united
    });
    facts.doubt.map_or(Ok(united), Err)
}

fn dataset_in(graph: &Graph, urn: &Urn, related: impl FnOnce() -> Related) -> Found<Dataset> {
    if urn.entity_type() != "dataset" {
        return Ok(None);
    }
    let complete = |asset: Asset| {
        let schemas = held(graph, urn).iter().flat_map(|it| &it.schema);
        let own: HashSet<String> = (schemas.flat_map(|it| &it.fields))
            .map(|field| plain_field_path(&field.field_path).to_lowercase())
            .collect();
        let columns = asset.columns.iter().filter(|it| own.contains(&it.name.to_lowercase()));
        let above = reachable(urn, |it| held(graph, it).iter().flat_map(Aspects::containers));
        let Related { upstream, downstream, has_assertion, properties } = related();
        let others = |urns: Vec<Urn>| distinct(urns.into_iter().filter(|other| other != urn));
        Dataset {
            columns: columns.cloned().collect(),
            containers: above.into_iter().skip(1).cloned().collect(),
            upstream: upstream.map(others),
            downstream: downstream.map(others),
            has_assertion,
            properties: properties.map(distinct),
            asset,
        }
    };
    Ok(asset_in(graph, urn)?.map(complete))
}

/// For entities that an asset without doubt rests on, which are thus known to have been read.
fn held<'a>(graph: &'a Graph, urn: &Urn) -> &'a [Aspects] {
    graph.versions(urn).unwrap_or_default()
}

fn distinct(urns: impl IntoIterator<Item = Urn>) -> Vec<Urn> {
    BTreeSet::from_iter(urns).into_iter().collect()
}

fn stored_ties<C: Borrow<Connection>>(
    snapshot: &Snapshot<C>,
    graph: &Graph,
    gaps: &Gaps,
    urn: &Urn,
) -> Related {
    let group = graph.sibling_group(urn);
    let unless = |gap: &Option<LookupError>, read: Result<Vec<Urn>, StoreError>| {
        gap.clone().map_or_else(|| Ok(read?), Err)
    };
    let inputs = held(graph, urn).iter().flat_map(Aspects::inputs).cloned();
    let upstream = snapshot.producers(urn).map(|jobs| inputs.chain(jobs).collect());
    let asserted = group.iter().try_fold(false, |any, it| Ok(any || snapshot.is_asserted(it)?));
    Related {
        upstream: unless(&gaps.upstream, upstream),
        downstream: unless(&gaps.downstream, snapshot.consumers(urn)),
        has_assertion: match (asserted, &gaps.assertions) {
            (Ok(false), Some(cause)) => Err(cause.clone()),
            (asserted, _) => asserted,
        },
        properties: properties(group.iter().flat_map(|member| held(graph, member))),
    }
}

/// The structured properties that have a value.
fn properties<'a>(versions: impl Iterator<Item = &'a Aspects>) -> Result<Vec<Urn>, LookupError> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Assignment {
        property_urn: Urn,
        values: Vec<serde::de::IgnoredAny>,
    }
    let mut urns = Vec::new();
    for aspect in versions.flat_map(|it| &it.structured_properties) {
        let list = aspect.get("properties").cloned().unwrap_or_default();
        let list: Vec<Assignment> = serde_json::from_value(list).map_err(|cause| {
            LookupError::new(format!("its structuredProperties are malformed ({cause})"))
        })?;
        urns.extend(list.into_iter().filter(|it| !it.values.is_empty()).map(|it| it.property_urn));
    }
    Ok(urns)
}
