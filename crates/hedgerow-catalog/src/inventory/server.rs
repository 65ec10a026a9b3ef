//! A server's inventory. Nothing here writes to the server, or reads the evidence cache.

use hedgerow_datahub::Client;
use hedgerow_model::{Asset, Dataset, InventoryItem, LookupError, Urn};
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::gaps::{Gaps, Partial};
use super::{Found, Related, dataset_in, properties, survey_with, unknown};
use crate::aspects::Aspects;
use crate::graph::Graph;
use crate::live::Live;
use crate::server::{KINDS, checked, scroll};
use crate::store::ServerCopy;
use crate::{CopyError, StoreError};

/// The types that a dataset's facts and lineage rest on.
const SURVEYED: &str = "dataset container dataJob chart dashboard mlModel mlFeature mlPrimaryKey \
    schemaField businessAttribute domain glossaryTerm glossaryNode tag assertion";
/// The largest page that every server gives.
const MOST_EDGES: usize = 5_000;

pub(crate) fn survey(live: &Live, visit: &mut dyn FnMut(InventoryItem)) -> Result<(), StoreError> {
    let copy = ServerCopy::temporary()?;
    let gaps = fill(&copy, &live.client, visit)?;
    let snapshot = copy.snapshot()?;
    survey_with(&snapshot, &Partial { copy: &snapshot, gaps: &gaps, live }, &gaps, visit);
    Ok(())
}

pub(crate) fn dataset(live: &Live, urn: &Urn) -> Found<Dataset> {
    let graph = live.afresh().with_source(None, |source| Graph::of(source, [urn]));
    dataset_in(&graph, urn, || {
        ties(&live.client, urn, &Vec::from_iter(graph.sibling_group(urn).into_iter().cloned()))
    })
}

pub(crate) fn entity(live: &Live, urn: &Urn) -> Found<Asset> {
    live.afresh().with_source(None, |source| super::entity(source, urn))
}

/// Copies whatever the server will give, and reports the rest.
fn fill(
    copy: &ServerCopy,
    client: &Client,
    visit: &mut dyn FnMut(InventoryItem),
) -> Result<Gaps, StoreError> {
    let (mut writer, mut gaps) = (copy.writer()?, Gaps::default());
    for kind in KINDS.iter().filter(|kind| SURVEYED.split(' ').any(|name| name == kind.name)) {
        let mut done = 0;
        for page in scroll(client, kind) {
            let page = match page {
                Ok(page) => page,
                Err(CopyError::UnknownType(_)) if done == 0 && !kind.is_essential() => break,
                Err(cause) => {
                    let part = if done == 0 { "list" } else { "rest of the list" };
                    visit(unknown(None, &format!("the {part} of {} entities", kind.name), &cause));
                    gaps.cut_short(kind.name, &LookupError::new(cause));
                    // With no dataset to judge, the other types would only fail as slowly.
                    if done == 0 && kind.is_essential() {
                        return Ok(gaps);
                    }
                    break;
                }
            };
            for entity in &page {
                let (urn, (aspects, malformed)) = (&entity.urn, entity.readable_aspects());
                for (aspect, cause) in malformed {
                    let shape =
                        CopyError::Shape { urn: urn.clone(), aspect: aspect.clone(), cause };
                    let cause = LookupError::new(shape);
                    gaps.malformed(urn, &aspect, &cause);
                    // A dataset that is not soft-deleted is reported when its turn comes.
                    if !kind.is_essential() || aspects.removed() {
                        visit(unknown(Some(urn), &format!("its {aspect}"), cause));
                    }
                }
                writer.put(urn, aspects)?;
            }
            done += page.len() as u64;
            visit(InventoryItem::Fetched { entity_type: kind.name, done });
        }
    }
    writer.flush()?;
    Ok(gaps)
}

fn ties(client: &Client, urn: &Urn, group: &[Urn]) -> Related {
    let upstream = || {
        let own = read(client, std::slice::from_ref(urn), "upstreamLineage")?;
        let mut upstream = naming(client, urn, &["Produces"], &["dataJob"])?;
        upstream.extend(own.iter().flat_map(Aspects::inputs).cloned());
        Ok(upstream)
    };
    let has_assertion = || {
        let mut assertions = Vec::new();
        for member in group {
            assertions.extend(naming(client, member, &["Asserts"], &["assertion"])?);
        }
        Ok(read(client, &assertions, "status")?.iter().any(|it| !it.removed()))
    };
    let consumers = ["dataset", "dataJob", "chart", "dashboard", "mlFeature", "mlPrimaryKey"];
    Related {
        upstream: upstream(),
        downstream: naming(client, urn, &["DownstreamOf", "Consumes", "DerivedFrom"], &consumers),
        has_assertion: has_assertion(),
        properties: read(client, group, "structuredProperties")
            .and_then(|versions| properties(versions.iter())),
    }
}

/// One aspect of each of these entities that exists.
fn read(client: &Client, urns: &[Urn], name: &str) -> Result<Vec<Aspects>, LookupError> {
    let existing = client.read_aspect(urns, name)?.into_iter().filter(|it| it.exists);
    let all = existing.map(|it| checked(&it.urn, it.value.iter().map(|value| (name, value))));
    all.try_collect().map_err(LookupError::new)
}

/// The entities of these types whose aspects name this one in one of these relationships.
fn naming(
    client: &Client,
    urn: &Urn,
    relationships: &[&str],
    types: &[&str],
) -> Result<Vec<Urn>, LookupError> {
    #[derive(Deserialize)]
    struct Page {
        total: usize,
        entities: Vec<Related>,
    }
    #[derive(Deserialize)]
    struct Related {
        urn: Urn,
    }
    let mut target = format!(
        "/openapi/relationships/v1/?urn={}&direction=INCOMING&includeSoftDelete=true\
         &count={MOST_EDGES}",
        utf8_percent_encode(urn.as_str(), NON_ALPHANUMERIC)
    );
    target.extend(relationships.iter().map(|name| format!("&relationshipTypes={name}")));
    let Page { total, entities } = client.get(&target)?;
    if total > entities.len() {
        return Err(LookupError::new(format!("the edges of {urn} could not be listed in full")));
    }
    let urns = entities.into_iter().map(|it| it.urn);
    Ok(urns.filter(|it| types.contains(&it.entity_type())).collect())
}
