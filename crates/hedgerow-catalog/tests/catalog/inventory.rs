use hedgerow_catalog::Catalog;
use hedgerow_model::{Dataset, Inventory, InventoryItem, Lookup, Urn};
use serde_json::json;

use crate::support::*;

fn sightings(catalog: &Catalog) -> Vec<InventoryItem> {
    let mut all = Vec::new();
    catalog.survey(&mut |item| all.push(item));
    all
}

pub(crate) fn datasets(catalog: &Catalog) -> Vec<Dataset> {
    let dataset = |item| match item {
        InventoryItem::Dataset(dataset) => Some(*dataset),
        InventoryItem::Unknown(unknown) => panic!("{unknown:?}"),
        _ => None,
    };
    sightings(catalog).into_iter().filter_map(dataset).collect()
}

pub(crate) fn schema(urn: &str, paths: &[&str]) -> serde_json::Value {
    let fields = Vec::from_iter(paths.iter().map(|path| json!({"fieldPath": path})));
    upsert(urn, "schemaMetadata", json!({"fields": fields}))
}

fn texts(urns: &[Urn]) -> Vec<&str> {
    urns.iter().map(Urn::as_str).collect()
}

#[test]
fn every_dataset_is_seen_once_across_pages_and_sources() {
    let table = |number| schema(&dataset(&format!("t{number}")), &["id"]);
    let mut first = Vec::from_iter((0..1_100).map(table));
    first.push(upsert(&dataset("gone"), "status", json!({"removed": true})));
    let scratch = Scratch::with(&[first, Vec::from_iter((1_000..1_200).map(table))]);
    assert_eq!(datasets(&scratch.catalog()).len(), 1_200);
    assert_eq!(scratch.catalog().dataset(&urn(&dataset("gone"))), Lookup::Absent);
}

#[test]
fn lineage_has_every_kind_of_edge_but_none_to_itself() {
    let (a, alone, ghost) = (dataset("a"), dataset("alone"), dataset("ghost"));
    let (chart, board) = ("urn:li:chart:(x,c)", "urn:li:dashboard:(x,d)");
    let (job, feature) = ("urn:li:dataJob:(urn:li:dataFlow:(x,f,p),j)", "urn:li:mlFeature:(t,f)");
    let scratch = Scratch::with(&[vec![
        upsert(&a, "upstreamLineage", json!({"upstreams": [{"dataset": ghost}, {"dataset": a}]})),
        upsert(&alone, "upstreamLineage", json!({"upstreams": [{"dataset": alone}]})),
        upsert(job, "dataJobInputOutput", json!({"outputDatasets": [a]})),
        upsert(chart, "chartInfo", json!({"inputs": [{"string": a}]})),
        upsert(board, "dashboardInfo", json!({"charts": [chart]})),
        upsert(feature, "mlFeatureProperties", json!({"sources": [a]})),
    ]]);
    let found = datasets(&scratch.catalog());
    assert_eq!(texts(found[0].upstream.as_ref().unwrap()), [job, &ghost]);
    assert_eq!(texts(found[0].downstream.as_ref().unwrap()), [chart, feature]);
    assert_eq!((&found[1].upstream, &found[1].downstream), (&Ok(vec![]), &Ok(vec![])));
    let edges = sightings(&scratch.catalog()).into_iter().filter_map(|it| match it {
        InventoryItem::Edge { from, to } => Some((from, to)),
        _ => None,
    });
    assert_eq!(Vec::from_iter(edges), [(urn(chart), urn(board))]);
}

#[test]
fn a_sibling_lends_assertions_and_properties_but_not_columns() {
    let (a, model, other) = (dataset("a"), on("dbt", "a"), dataset("b"));
    let check = |id, on: &str| upsert(id, "assertionInfo", json!({"sqlAssertion": {"entity": on}}));
    let (set, unset) = ("urn:li:structuredProperty:set", "urn:li:structuredProperty:unset");
    let values = json!([{"propertyUrn": set, "values": [1]}, {"propertyUrn": unset, "values": []}]);
    let scratch = Scratch::with(&[vec![
        schema(&a, &["id"]),
        schema(&model, &["ID", "extra"]),
        schema(&other, &[]),
        sibling(&model, &a),
        in_container(&a, "schema"),
        in_container("urn:li:container:schema", "db"),
        upsert(&model, "structuredProperties", json!({"properties": values})),
        check("urn:li:assertion:1", &model),
        check("urn:li:assertion:2", &other),
        upsert("urn:li:assertion:2", "status", json!({"removed": true})),
    ]]);
    let found = datasets(&scratch.catalog());
    assert_eq!(Vec::from_iter(found[1].columns.iter().map(|it| &it.name)), ["id"]);
    assert_eq!(texts(&found[1].containers), ["urn:li:container:schema", "urn:li:container:db"]);
    assert_eq!(found[1].properties, Ok(vec![urn(set)]));
    assert_eq!((&found[1].has_assertion, &found[2].has_assertion), (&Ok(true), &Ok(false)));
    assert_eq!(scratch.catalog().dataset(&urn(&a)), Lookup::Found(found[1].clone()));
}

#[test]
fn an_entity_exists_only_if_it_was_written_and_not_removed() {
    let (team, ann, left) = ("urn:li:domain:d", "urn:li:corpuser:ann", "urn:li:corpuser:left");
    let catalog = Scratch::with(&[vec![
        upsert(team, "ownership", json!({"owners": [{"owner": ann}]})),
        upsert(left, "status", json!({"removed": true})),
    ]]);
    let entity = |text| catalog.catalog().entity(&urn(text));
    assert_eq!(entity(team).answers().unwrap()[0].owners, [urn(ann)]);
    assert_eq!((entity(ann), entity(left)), (Lookup::Absent, Lookup::Absent));
}

#[test]
fn a_catalog_that_cannot_be_opened_is_unknown_and_not_clean() {
    let scratch = Scratch::new();
    assert!(matches!(sightings(&scratch.catalog())[..], [InventoryItem::Unknown(_)]));
    assert!(matches!(scratch.catalog().dataset(&urn(&dataset("a"))), Lookup::Failed(_)));
}
