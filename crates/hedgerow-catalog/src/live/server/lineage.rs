//! One edge downstream, from the graph itself. DataHub's lineage search is cached for far too long.

use hedgerow_model::Urn;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::search::visible_urn;
use super::{Listed, Server, chunked};
use crate::source::Listing;

const ENTITIES_IN_A_REQUEST: usize = 200;
const MOST_EDGES: usize = 1_000;
/// Without this flag, a path ends at an entity that is soft-deleted or that nobody has described,
/// though data still flows through it.
const GHOSTS: &str = "includeGhostEntities";

const QUERY: &str = "query hedgerowLineage($urns: [String!]!, $input: LineageInput!) {
  entities(urns: $urns) { urn ... on EntityWithRelationships {
    lineage(input: $input) { total relationships { entity { urn } } } } } }";

#[derive(Deserialize)]
struct Data {
    entities: Vec<Option<Entity>>,
}

#[derive(Deserialize)]
struct Entity {
    urn: String,
    /// Empty if the server left the field out, as it does for a type that has no lineage.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Server {
    pub(super) fn downstream(&self, urns: &[&Urn]) -> Vec<Listed> {
        chunked(urns, ENTITIES_IN_A_REQUEST, |urns| {
            let variables = |knows_ghosts: bool| {
                let mut input = json!({
                    "direction": "DOWNSTREAM", "count": MOST_EDGES, "separateSiblings": true,
                });
                if let Some(input) = input.as_object_mut().filter(|_| knows_ghosts) {
                    input.insert(GHOSTS.to_owned(), json!(true));
                }
                json!({ "urns": urns, "input": input })
            };
            let data: Data = self.graphql(QUERY, GHOSTS, variables)?;
            Ok(urns.iter().zip(data.entities).map(|(urn, entity)| edges(urn, entity)).collect())
        })
    }
}

/// Edges that were cut off, filtered out or hidden all leave fewer than the total.
fn edges(urn: &Urn, entity: Option<Entity>) -> Listing {
    let Some(entity) = entity.filter(|entity| entity.urn == urn.as_str()) else {
        return Listing { complete: false, ..Listing::of(Vec::new()) };
    };
    let Some(lineage) = entity.rest.get("lineage") else {
        return Listing { complete: urn.dataset().is_none(), ..Listing::of(Vec::new()) };
    };
    let edges = lineage.get("relationships").and_then(Value::as_array).into_iter().flatten();
    let mut urns: Vec<Urn> = edges.filter_map(|edge| visible_urn(edge.get("entity")?)).collect();
    let total = lineage.get("total").and_then(Value::as_u64);
    let complete = total.is_some_and(|total| total <= urns.len() as u64);
    // Each run of a job repeats that job's edges.
    urns.retain(|urn| urn.entity_type() != "dataProcessInstance");
    Listing { complete, ..Listing::of(urns) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_full_and_visible_list_of_edges_is_complete() {
        let urn = Urn::for_dataset("hive", "a.b", "PROD").unwrap();
        let with = |total: u8, next: &str| {
            let relationships = [json!({ "entity": { "urn": next } })];
            json!({ "urn": urn, "lineage": { "total": total, "relationships": relationships } })
        };
        for (entity, complete) in [
            (with(1, "urn:li:chart:(looker,a)"), true),
            (with(2, "urn:li:chart:(looker,a)"), false),
            (with(1, "urn:li:restricted:x"), false),
            (json!({ "urn": "urn:li:restricted:x", "lineage": { "total": 0 } }), false),
            (json!({ "urn": urn, "lineage": null }), false),
            (json!({ "urn": urn }), false),
            (json!(null), false),
        ] {
            let listing = edges(&urn, serde_json::from_value(entity.clone()).unwrap());
            assert_eq!(listing.complete, complete, "{entity}");
        }
    }
}
