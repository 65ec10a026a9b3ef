//! Loads a small metadata file into a server, adding to it and replacing nothing.

use std::collections::BTreeMap;

use hedgerow_datahub::{Client, Write};
use hedgerow_model::Urn;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{CopyError, Entity, KINDS, checked};
use crate::StoreError;
use crate::aspects::Aspects;

/// The version that an aspect has before it exists.
const ABSENT: &str = "-1";
/// Aspects that a server or a write-back adds by itself, and that so make an entity nobody's.
const AUTOMATIC: [&str; 3] = ["browsePathsV2", "dataPlatformInstance", "structuredProperties"];

/// Aspects by name.
type Content = Map<String, Value>;

/// The entities to load.
pub struct Seed(BTreeMap<Urn, Content>);

#[derive(Debug, Default, Serialize)]
pub struct SeedSummary {
    /// Entities that were created or completed.
    pub written: usize,
    /// Entities that were there already.
    pub unchanged: usize,
    /// Entities that the server has with other content.
    pub left_alone: Vec<Urn>,
}

impl Seed {
    /// From a JSON list of records that each set one aspect.
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Record {
            entity_urn: Urn,
            aspect_name: String,
            aspect: Body,
        }
        #[derive(Deserialize)]
        struct Body {
            json: Value,
        }
        let mut entities = BTreeMap::<Urn, Content>::new();
        for record in serde_json::from_str::<Vec<Record>>(json)? {
            let content = entities.entry(record.entity_urn).or_default();
            content.insert(record.aspect_name, record.aspect.json);
        }
        Ok(Self(entities))
    }

    pub fn urns(&self) -> impl Iterator<Item = &Urn> {
        self.0.keys()
    }

    /// Writes what is missing, on the condition that it still is, and reads it back.
    pub fn load(&self, client: &Client) -> Result<SeedSummary, CopyError> {
        let (summary, writes) = self.plan(client)?;
        if writes.is_empty() {
            return Ok(summary);
        }
        #[expect(
            clippy::disallowed_methods,
            reason = "the person has asked for the whole example"
        )]
        client.write(&writes)?;
        let (after, unwritten) = self.plan(client)?;
        let mut lost: Vec<Urn> = unwritten.into_iter().map(|write| write.urn).dedup().collect();
        lost.extend(after.left_alone.into_iter().filter(|urn| !summary.left_alone.contains(urn)));
        match lost.split_first() {
            Some((first, rest)) => {
                Err(CopyError::Dropped { first: first.clone(), others: rest.len() })
            }
            None => Ok(summary),
        }
    }

    fn plan(&self, client: &Client) -> Result<(SeedSummary, Vec<Write>), CopyError> {
        let mut held = self.read(client)?;
        let (mut summary, mut writes) = (SeedSummary::default(), Vec::new());
        for (urn, content) in &self.0 {
            let found = held.remove(urn).unwrap_or_default();
            // Cut down to the fields that we read, as the server's answers are.
            let wanted = checked(urn, content.iter().map(|(name, value)| (name.as_str(), value)))?;
            match missing(&content_of(&wanted)?, &found) {
                None => summary.left_alone.push(urn.clone()),
                Some(names) if names.is_empty() => summary.unchanged += 1,
                Some(names) => {
                    summary.written += 1;
                    let absent = content.iter().filter(|(name, _)| names.contains(name));
                    writes.extend(absent.map(|(name, value)| Write {
                        urn: urn.clone(),
                        aspect: name.clone(),
                        value: value.clone(),
                        if_version: Some(ABSENT.to_owned()),
                    }));
                }
            }
        }
        Ok((summary, writes))
    }

    /// What the server holds under our URNs, with one request for each type.
    fn read(&self, client: &Client) -> Result<BTreeMap<Urn, Content>, CopyError> {
        let mut held = BTreeMap::new();
        for kind in &KINDS {
            let request = |urn: &Urn| {
                let aspects = kind.aspects().map(|name| (name, json!({})));
                aspects.chain([("urn".to_owned(), json!(urn))]).collect()
            };
            let body: Vec<Content> =
                self.urns().filter(|urn| urn.entity_type() == kind.name).map(request).collect();
            if !body.is_empty() {
                let path = format!("/openapi/v3/entity/{}/batchGet", kind.name);
                for entity in client.post::<Vec<Entity>>(&path, &body)? {
                    held.insert(entity.urn.clone(), content_of(&entity.aspects()?)?);
                }
            }
        }
        Ok(held)
    }
}

fn content_of(aspects: &Aspects) -> Result<Content, StoreError> {
    Ok(serde_json::from_value(serde_json::to_value(aspects)?)?)
}

/// The aspects to add, or `None` if the entity on the server is somebody else's.
fn missing(wanted: &Content, found: &Content) -> Option<Vec<String>> {
    let absent: Vec<String> =
        wanted.keys().filter(|it| !found.contains_key(*it)).cloned().collect();
    let is_foreign = |(name, value): (&String, &Value)| match wanted.get(name) {
        Some(ours) => !holds(value, ours),
        None if name == "status" => value.get("removed") == Some(&Value::Bool(true)),
        None => !absent.is_empty() && !AUTOMATIC.contains(&name.as_str()),
    };
    (!found.iter().any(is_foreign)).then_some(absent)
}

/// Equal but for the optional fields that a server fills in.
fn holds(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().all(|(key, value)| found.get(key).is_some_and(|it| holds(it, value)))
        }
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| holds(a, b))
        }
        _ => found == wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_entity_with_nothing_of_anyone_elses_is_completed() {
        let (name, domains) = (json!({"name": "a"}), json!({"domains": ["x"]}));
        let wanted = json!({"datasetProperties": name, "domains": domains});
        let cases = [
            (json!({}), Some("datasetProperties domains")),
            (json!({"browsePathsV2": {}, "status": {}}), Some("datasetProperties domains")),
            (json!({"domains": {"domains": ["x"], "filled": 1}}), Some("datasetProperties")),
            (json!({"datasetProperties": name, "domains": domains, "ownership": {}}), Some("")),
            (json!({"datasetProperties": {"name": "b"}}), None),
            (json!({"domains": {"domains": ["x", "y"]}}), None),
            (json!({"ownership": {}}), None),
            (json!({"status": {"removed": true}}), None),
        ];
        for (found, expected) in cases {
            let names = missing(wanted.as_object().unwrap(), found.as_object().unwrap());
            assert_eq!(names.map(|it| it.join(" ")).as_deref(), expected, "{found}");
        }
    }
}
