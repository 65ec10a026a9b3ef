//! The forms that a record can take, each reduced to changes to one aspect.

use std::collections::BTreeMap;

use hedgerow_model::Urn;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Refusal, without_position};
use crate::aspects::{Aspects, Patch};

pub(crate) enum Entry<'a> {
    Change(Change<'a>),
    /// An old record of usage, which is about no aspect.
    Usage,
    /// What makes a file a fixture.
    Stamp(&'a RawValue),
}

pub(crate) struct Change<'a> {
    pub urn: Urn,
    pub kind: ChangeType,
    /// `None` for the entity as a whole, which its key aspect also stands for.
    pub aspect: Option<String>,
    body: Option<Body<'a>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ChangeType {
    #[default]
    Upsert,
    Update,
    Restate,
    /// Only if the aspect does not exist yet.
    Create,
    /// Only if the entity does not exist yet.
    CreateEntity,
    Patch,
    Delete,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record<'a> {
    entity_urn: Option<Urn>,
    change_type: Option<ChangeType>,
    aspect_name: Option<String>,
    #[serde(borrow)]
    aspect: Option<Body<'a>>,
    #[serde(borrow)]
    proposed_snapshot: Option<BTreeMap<String, Snapshot<'a>>>,
    bucket: Option<IgnoredAny>,
    #[serde(borrow)]
    hedgerow_fixture: Option<&'a RawValue>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(expecting = "an object with `json` or `value`")]
struct Body<'a> {
    #[serde(borrow)]
    json: Option<&'a RawValue>,
    /// JSON inside a string.
    #[serde(borrow)]
    value: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `urn` and `aspects`")]
struct Snapshot<'a> {
    urn: Urn,
    #[serde(borrow)]
    aspects: Vec<BTreeMap<String, &'a RawValue>>,
}

pub(super) fn entries<'a>(
    record: Record<'a>,
    take: &mut dyn FnMut(Entry<'a>) -> Result<(), Refusal<'a>>,
) -> Result<(), Refusal<'a>> {
    let mut change = |urn, kind, aspect: Option<String>, body| {
        let aspect = aspect.filter(|name| !name.ends_with("Key"));
        take(Entry::Change(Change { urn, kind, aspect, body }))
    };
    match record {
        Record { hedgerow_fixture: Some(stamp), .. } => take(Entry::Stamp(stamp)),
        Record { entity_urn: Some(urn), change_type, aspect_name, aspect, .. } => {
            if aspect_name.is_none() && aspect.is_some() {
                return Err(invalid("the record has an `aspect` but no `aspectName`".to_owned()));
            }
            change(urn, change_type.unwrap_or_default(), aspect_name, aspect)
        }
        Record { proposed_snapshot: Some(snapshots), .. } => {
            for Snapshot { urn, aspects } in snapshots.into_values() {
                change(urn.clone(), ChangeType::Upsert, None, None)?;
                for (class, json) in aspects.into_iter().flatten() {
                    let body = Body { json: Some(json), value: None };
                    change(urn.clone(), ChangeType::Upsert, Some(aspect_name(&class)), Some(body))?;
                }
            }
            Ok(())
        }
        Record { bucket: Some(_), .. } => take(Entry::Usage),
        _ => Err(invalid(
            "this is not a DataHub metadata record: it has no `entityUrn` or `proposedSnapshot`"
                .to_owned(),
        )),
    }
}

impl<'a> Change<'a> {
    /// Sets or patches the aspect of this name.
    pub(crate) fn write(&self, name: &str, aspects: &mut Aspects) -> Result<(), Refusal<'a>> {
        let mut write = |json: &str| match self.kind {
            ChangeType::Patch => Patch::parse(json)?.apply(aspects, name),
            _ => aspects.set(name, json).or_else(|error| {
                let mut value = serde_json::from_str(json)?;
                unwrap_unions(&mut value);
                aspects.set(name, &value.to_string()).map_err(|_| error)
            }),
        };
        let blame = |text: &'a str, error: &serde_json::Error, at| Refusal::Invalid {
            message: format!("`{name}` of {}: {}", self.urn, without_position(error)),
            within: Some(text),
            at,
        };
        match self.body.and_then(|body| body.json.or(body.value)).map(RawValue::get) {
            Some(quoted) if quoted.starts_with('"') => serde_json::from_str::<String>(quoted)
                .and_then(|json| write(&json))
                .map_err(|error| blame(quoted, &error, (1, 1))),
            Some(json) => {
                write(json).map_err(|error| blame(json, &error, (error.line(), error.column())))
            }
            None => Err(invalid(format!(
                "`{name}` of {} has no `aspect.json` or `aspect.value`",
                self.urn
            ))),
        }
    }
}

pub(crate) fn invalid<'a>(message: impl Into<String>) -> Refusal<'a> {
    Refusal::Invalid { message: message.into(), within: None, at: (1, 1) }
}

/// A snapshot names an aspect's class, such as `com.linkedin.pegasus2avro.common.GlobalTags`.
fn aspect_name(class: &str) -> String {
    let class = class.rsplit('.').next().unwrap_or(class);
    let capitals = if class.starts_with("ML") { 2 } else { 1 };
    let lower = |(at, c): (usize, char)| if at < capitals { c.to_ascii_lowercase() } else { c };
    class.chars().enumerate().map(lower).collect()
}

/// Old files follow Avro, which wraps an optional value in its type's name: `{"string": "x"}`.
fn unwrap_unions(value: &mut Value) {
    let is_type = |key: &str| {
        matches!(key, "string" | "boolean" | "array") || key.starts_with("com.linkedin.")
    };
    if let Value::Object(object) = value
        && object.len() == 1
        && let Some((_, inner)) = object.iter_mut().find(|(key, _)| is_type(key))
    {
        *value = inner.take();
    }
    match value {
        Value::Object(object) => object.values_mut().for_each(unwrap_unions),
        Value::Array(items) => items.iter_mut().for_each(unwrap_unions),
        _ => {}
    }
}
