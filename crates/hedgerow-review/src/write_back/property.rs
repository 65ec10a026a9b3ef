//! The structured property `hedgerow.last_review`.

use std::collections::BTreeMap;
use std::slice;

use hedgerow_datahub::{Client, Stored};
use hedgerow_model::Urn;
use hedgerow_model::text::{clip, escape_controls};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::converge::{converge, overlay};
use super::review::Contact;
use super::{Refusals, WriteBackError};

const NAME: &str = "hedgerow.last_review";
const PROPERTY: &str = "urn:li:structuredProperty:hedgerow.last_review";
const DEFINITION: &str = "propertyDefinition";
const LONGEST_WORKSPACE_ID: usize = 100;

/// The types that are data, or made from it. Domains, tags and terms are left as they are.
pub(super) const ASSET_TYPES: [&str; 12] = [
    "dataset",
    "container",
    "dashboard",
    "chart",
    "dataJob",
    "dataFlow",
    "dataProduct",
    "mlModel",
    "mlModelGroup",
    "mlFeature",
    "mlFeatureTable",
    "mlPrimaryKey",
];

/// Returns the assets that now hold this review, or a later one. Privileges go by type, so a type that the
/// server refuses is added to `refused`, and the others are still marked.
pub(super) fn mark(
    client: &Client,
    assets: &BTreeMap<Urn, Contact>,
    workspace_id: &str,
    document: Option<&Urn>,
    refused: &mut Refusals,
) -> Result<Vec<Urn>, WriteBackError> {
    let is_data = |urn: &&Urn| ASSET_TYPES.contains(&urn.entity_type());
    let mut urns: Vec<Urn> = assets.keys().filter(is_data).cloned().collect();
    if urns.is_empty() {
        return Ok(urns);
    }
    let allowed = refused.pass("structuredProperty", define(client))?.unwrap_or_default();
    urns.retain(|urn| allowed.contains(&type_urn(urn.entity_type())));

    let ending = ending(workspace_id, document);
    let wanted = |stored: &Stored| {
        let Contact { handling, time } = assets.get(&stored.urn).filter(|_| stored.exists)?;
        let review = format!("{time:.3} {}{ending}", handling.as_str());
        with_review(stored.value.as_ref(), &review)
    };
    let mut marked = Vec::new();
    for entity_type in ASSET_TYPES {
        let urns =
            Vec::from_iter(urns.iter().filter(|it| it.entity_type() == entity_type).cloned());
        if refused
            .pass(entity_type, converge(client, &urns, "structuredProperties", wanted))?
            .is_some()
        {
            marked.extend(urns);
        }
    }
    marked.sort();
    Ok(marked)
}

/// Takes back what this session wrote on these assets while it was allowed to name its client there.
pub(super) fn unmark(
    client: &Client,
    mut urns: Vec<Urn>,
    workspace_id: &str,
    document: Option<&Urn>,
) -> Result<(), WriteBackError> {
    urns.retain(|urn| ASSET_TYPES.contains(&urn.entity_type()));
    let ending = ending(workspace_id, document);
    let is_ours = |assignment: &Value| {
        let review = assignment.pointer("/values/0/string").and_then(Value::as_str);
        assignment.get("propertyUrn").is_some_and(|urn| urn == PROPERTY)
            && review.is_some_and(|review| review.ends_with(&ending))
    };
    converge(client, &urns, "structuredProperties", |stored| {
        let properties = stored.value.as_ref()?.get("properties")?.as_array()?;
        let kept: Vec<_> = properties.iter().filter(|it| !is_ours(it)).collect();
        Some(overlay(stored.value.as_ref(), json!({ "properties": kept })))
    })
}

/// The part of a review that says whose it is.
fn ending(workspace_id: &str, document: Option<&Urn>) -> String {
    let see = document.map(|urn| format!("; see {urn}")).unwrap_or_default();
    format!(" in {}{see}", clip(&escape_controls(workspace_id), LONGEST_WORKSPACE_ID))
}

/// A definition that exists is the server's to keep. Returns the entity types that it allows.
fn define(client: &Client) -> Result<Vec<Value>, WriteBackError> {
    let property = Urn::parse(PROPERTY)?;
    let definition = json!({
        "qualifiedName": NAME,
        "displayName": "Last hedgerow review",
        "description": "When a coding agent last reached for this asset, and what hedgerow did.",
        "valueType": "urn:li:dataType:datahub.string",
        "cardinality": "SINGLE",
        "entityTypes": ASSET_TYPES.map(type_urn),
    });
    let property = slice::from_ref(&property);
    converge(client, property, DEFINITION, |it| it.value.is_none().then(|| definition.clone()))?;
    let stored = client.read_aspect(property, DEFINITION)?;
    let types = stored.iter().filter_map(|it| it.value.as_ref()?.get("entityTypes")?.as_array());
    Ok(types.flatten().cloned().collect())
}

fn type_urn(entity_type: &str) -> Value {
    format!("urn:li:entityType:datahub.{entity_type}").into()
}

/// `None` if the aspect already holds this review, or a later one. A review begins with its time.
fn with_review(stored: Option<&Value>, review: &str) -> Option<Value> {
    let time = |review: &str| review.split(' ').next()?.parse::<Timestamp>().ok();
    let properties = stored.and_then(|aspect| aspect.get("properties")?.as_array());
    let (ours, mut kept): (Vec<Value>, Vec<Value>) =
        properties.into_iter().flatten().cloned().partition(|assignment| {
            assignment.get("propertyUrn").is_some_and(|urn| urn == PROPERTY)
        });
    let mut earlier = ours.iter().filter_map(|it| it.pointer("/values/0/string")?.as_str());
    // Sessions that tie on the time are ordered by their text, so that they do not take turns.
    if earlier.any(|earlier| (time(earlier), earlier) >= (time(review), review)) {
        return None;
    }
    kept.push(json!({ "propertyUrn": PROPERTY, "values": [{ "string": review }] }));
    Some(overlay(stored, json!({ "properties": kept })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_earlier_review_is_replaced_and_other_properties_stay() {
        let other = json!({ "propertyUrn": "other", "values": [{ "double": 1 }], "new": true });
        let aspect = |review: &str| {
            let ours = json!({ "propertyUrn": PROPERTY, "values": [{ "string": review }] });
            json!({ "properties": [other, ours], "unknown": 1 })
        };
        let review = "2026-02-01T00:00:00.000Z asked";
        for (stored, replaced) in [
            ("2026-01-01T00:00:00.000Z stopped", true),
            ("typed by a person", true),
            (review, false),
            ("2026-02-01T00:00:00.001Z allowed", false),
        ] {
            let changed = with_review(Some(&aspect(stored)), review);
            assert_eq!(changed, replaced.then(|| aspect(review)), "{stored}");
        }
    }
}
