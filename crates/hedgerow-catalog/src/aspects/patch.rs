//! DataHub's patches. They look like JSON Patch, but address a list's items by key and not by index.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::Error as _;
use serde_json::{Error, Result, Value, json};

use super::Aspects;

/// DataHub joins the steps of a nested key with this character.
const KEY_STEP: char = '\u{241f}';
const SOURCE: &str = "attribution\u{241f}source";
/// The key of a list whose items are plain URNs.
const ITSELF: &str = "";
const DEEPEST_PATH: usize = 32;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Patch {
    array_primary_keys: Option<HashMap<String, Vec<String>>>,
    patch: Vec<Operation>,
}

#[derive(Debug, Deserialize)]
struct Operation {
    op: Verb,
    path: String,
    value: Option<Value>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Add,
    Replace,
    Remove,
}

/// For fuzzing: an aspect after a patch, as an import would store it. Null is a missing aspect.
pub fn patch_aspect(name: &str, aspect: &Value, patch: &str) -> Result<Value> {
    let mut aspects = Aspects::default();
    if !aspect.is_null() {
        aspects.set(name, &aspect.to_string())?;
    }
    Patch::parse(patch)?.apply(&mut aspects, name)?;
    aspects.get(name)
}

impl Patch {
    /// Reads the keyed form, or a bare list of operations.
    pub(crate) fn parse(json: &str) -> Result<Self> {
        crate::file::limits::check_tree(json)?;
        if json.trim_start().starts_with('[') {
            return Ok(Self { array_primary_keys: None, patch: serde_json::from_str(json)? });
        }
        serde_json::from_str(json)
    }

    pub(crate) fn apply(&self, aspects: &mut Aspects, name: &str) -> Result<()> {
        let mut aspect = match aspects.get(name)? {
            Value::Null => empty(name),
            existing => existing,
        };
        for operation in &self.patch {
            let path = operation.segments()?;
            let value = match (&operation.op, &operation.value) {
                (Verb::Remove, _) => None,
                (_, Some(value)) => Some(value),
                (_, None) => {
                    return Err(Error::custom(format!("`{}` has no value", operation.path)));
                }
            };
            self.edit(&mut aspect, &path, value)?;
            // The server keeps the plain list of domains in step with their associations.
            if let ([list, .., domain], None) = (path.as_slice(), value)
                && list == "domainAssociations"
            {
                self.edit(&mut aspect, &["domains".to_owned(), domain.clone()], None)?;
            }
        }
        // A position in the patched text would mean nothing to the reader of the file.
        let checked = aspects.set(name, &aspect.to_string());
        checked.map_err(|error| Error::custom(crate::file::without_position(&error)))
    }

    /// For each operation, a list at the top of the aspect, one of its keys, and the value there of all
    /// the items that it can change. `None` if any operation reaches further.
    pub(super) fn addressed(&self) -> Option<Vec<(String, &str, String)>> {
        let one = |operation: &Operation| {
            let path = operation.segments().ok()?;
            let (list, rest) = path.split_first().filter(|(_, rest)| !rest.is_empty())?;
            let keys = self.keys(list, rest.len());
            let (at, key) = keys.iter().enumerate().find(|(_, key)| **key != SOURCE)?;
            let id = match (&operation.op, &operation.value) {
                (Verb::Add | Verb::Replace, Some(item)) if rest.len() <= keys.len() => {
                    key_of(item, key)
                }
                _ => rest.get(at).filter(|it| *it != "*")?,
            };
            Some((list.clone(), *key, id.to_owned()))
        };
        self.patch.iter().map(one).collect()
    }

    /// Sets what the path names, or removes it if there is no value.
    fn edit(&self, node: &mut Value, path: &[String], value: Option<&Value>) -> Result<()> {
        let Some((field, rest)) = path.split_first() else {
            *node = value.cloned().unwrap_or_else(|| json!({}));
            return Ok(());
        };
        let Value::Object(object) = node else {
            return Err(Error::custom(format!("the patch looks for `{field}` in a plain value")));
        };
        if value.is_none() && !object.contains_key(field) {
            return Ok(());
        }
        if value.is_none() && rest.is_empty() {
            match object.get_mut(field) {
                Some(Value::Array(items)) => items.clear(),
                _ => drop(object.remove(field)),
            }
            return Ok(());
        }
        let keys = self.keys(field, rest.len());
        let blank = || if keys.is_empty() { json!({}) } else { json!([]) };
        match object.entry(field).or_insert_with(blank) {
            Value::Array(items) if !rest.is_empty() => self.edit_list(items, &keys, rest, value),
            child => self.edit(child, rest, value),
        }
    }

    fn edit_list(
        &self,
        items: &mut Vec<Value>,
        keys: &[&str],
        path: &[String],
        value: Option<&Value>,
    ) -> Result<()> {
        let Some(first_key) = keys.first() else {
            return Err(Error::custom("the patch does not say how its list is keyed"));
        };
        let (address, inner) = path.split_at(keys.len().min(path.len()));
        let addressed = |item: &Value| {
            keys.iter()
                .zip(address)
                .all(|(key, wanted)| wanted == "*" || key_of(item, key) == wanted)
        };
        if !inner.is_empty() {
            if value.is_some() && !items.iter().any(addressed) {
                items.push(json!({ *first_key: address.first() }));
            }
            let mut matching = items.iter_mut().filter(|item| addressed(item));
            return matching.try_for_each(|item| self.edit(item, inner, value));
        }
        match value {
            None => items.retain(|item| !addressed(item)),
            // Paths differ between versions, so an added item's identity is taken from the item.
            Some(value) => {
                items.retain(|item| keys.iter().any(|key| key_of(item, key) != key_of(value, key)));
                items.push(value.clone());
            }
        }
        Ok(())
    }

    /// The fields that identify an item of this list. Empty if it is not a list that we know.
    fn keys(&self, list: &str, segments: usize) -> Vec<&str> {
        let declared = self.array_primary_keys.as_ref().and_then(|keys| keys.get(list));
        match (list, declared) {
            ("fields" | "editableSchemaFieldInfo", _) => vec!["fieldPath"],
            ("domains" | "siblings" | "charts" | "datasets" | "inputs" | "typeNames", _)
            | ("inputDatasets" | "outputDatasets" | "inputDatajobs" | "isRelatedTerms", _)
            | ("sources" | "mlFeatures", _) => vec![ITSELF],
            (_, Some(declared)) => declared.iter().map(String::as_str).collect(),
            ("tags", _) if segments > 1 => vec![SOURCE, "tag"],
            ("tags", _) => vec!["tag"],
            ("domainAssociations", _) if segments > 1 => vec![SOURCE, "domain"],
            ("domainAssociations", _) => vec!["domain"],
            ("terms", _) => vec!["urn", SOURCE],
            ("owners", _) => vec!["owner", "type", "typeUrn", SOURCE],
            ("properties", _) => vec!["propertyUrn", SOURCE],
            ("documentations", _) => vec![SOURCE],
            ("upstreams", _) => vec!["dataset"],
            _ if list == "dashboards" || list.ends_with("Edges") => vec!["destinationUrn"],
            _ => Vec::new(),
        }
    }
}

impl Operation {
    fn segments(&self) -> Result<Vec<String>> {
        let segments: Vec<&str> = self.path.split('/').collect();
        match segments.as_slice() {
            ["", ""] => Ok(Vec::new()),
            ["", rest @ ..] if rest.len() <= DEEPEST_PATH => {
                Ok(rest.iter().map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
            }
            _ => Err(Error::custom(format!("`{}` is not a patch's path", self.path))),
        }
    }
}

pub(super) fn key_of<'a>(item: &'a Value, key: &str) -> &'a str {
    let found = match key {
        ITSELF => item.get("string").or(Some(item)),
        _ => key.split(KEY_STEP).try_fold(item, |node, step| node.get(step)),
    };
    found.and_then(Value::as_str).unwrap_or("")
}

/// What a patch applies to when the aspect has never been written.
fn empty(aspect: &str) -> Value {
    let required_list = match aspect {
        "globalTags" => "tags",
        "glossaryTerms" => "terms",
        "ownership" => "owners",
        "upstreamLineage" => "upstreams",
        "schemaMetadata" => "fields",
        "editableSchemaMetadata" => "editableSchemaFieldInfo",
        "documentation" => "documentations",
        "domains" | "siblings" => aspect,
        _ => return json!({}),
    };
    json!({ required_list: [] })
}
