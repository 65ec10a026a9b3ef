//! Every form that a record can take, and the place and cause of any fault in one.

use std::collections::BTreeMap;

use hedgerow_model::Urn;
use serde::Deserialize;
use serde::de::{Error as _, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Error, Value};

use super::entry::{Change, ChangeType, Content, Entry, Subject, aspect_name};
use super::{about, limits, without_position};
use crate::aspects::Patch;

pub(super) struct Fault {
    pub message: String,
    /// How many bytes into the record.
    pub at: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawRecord<'a> {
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
    aspects: Vec<&'a RawValue>,
}

/// `text` is one record, and well-formed JSON.
pub(super) fn entries(text: &str) -> Result<Vec<Entry>, Fault> {
    let whole = |message: &str| Fault { message: message.to_owned(), at: 0 };
    let start = |part: &str| part.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    let inside = |part: &str, error: Error| Fault {
        message: without_position(&error),
        at: start(part) + offset(part, &error),
    };
    let change = |urn: &Urn, kind, name: Option<&str>, json: Option<&RawValue>| {
        let subject = Subject::named(name, |name| {
            let blame = |at, error: &Error| Fault { message: about(name, urn, error), at };
            match json.map(RawValue::get) {
                _ if kind == ChangeType::Delete => Ok(Content::Deleted),
                Some(quoted) if quoted.starts_with('"') => serde_json::from_str::<String>(quoted)
                    .and_then(|json| content(kind, name, &json))
                    .map_err(|error| blame(start(quoted), &error)),
                Some(json) => content(kind, name, json)
                    .map_err(|error| blame(start(json) + offset(json, &error), &error)),
                None => Err(blame(0, &Error::custom("it has no `aspect.json` or `aspect.value`"))),
            }
        })?;
        Ok(Entry::Change(Change { urn: urn.clone(), kind, subject }))
    };
    limits::check_values(text).map_err(|it| whole(&it.to_string()))?;
    match serde_json::from_str(text).map_err(|error| inside(text, error))? {
        RawRecord { hedgerow_fixture: Some(stamp), .. } => {
            limits::check_tree(stamp.get()).map_err(|error| inside(stamp.get(), error))?;
            Ok(vec![Entry::Stamp(stamp.get().to_owned())])
        }
        RawRecord { entity_urn: Some(_), aspect_name: None, aspect: Some(_), .. } => {
            Err(whole("the record has an `aspect` but no `aspectName`"))
        }
        RawRecord { entity_urn: Some(urn), change_type, aspect_name, aspect, .. } => {
            let json = aspect.and_then(|body| body.json.or(body.value));
            Ok(vec![change(&urn, change_type.unwrap_or_default(), aspect_name.as_deref(), json)?])
        }
        RawRecord { proposed_snapshot: Some(snapshots), .. } => {
            let mut entries = Vec::new();
            for Snapshot { urn, aspects } in snapshots.into_values() {
                entries.push(change(&urn, ChangeType::Upsert, None, None)?);
                for classed in aspects.into_iter().map(RawValue::get) {
                    let classed: BTreeMap<String, &RawValue> =
                        serde_json::from_str(classed).map_err(|error| inside(classed, error))?;
                    for (class, json) in classed {
                        let name = aspect_name(&class);
                        entries.push(change(&urn, ChangeType::Upsert, Some(&name), Some(json))?);
                    }
                    limits::check_entries(entries.len()).map_err(|it| whole(&it.to_string()))?;
                }
            }
            Ok(entries)
        }
        RawRecord { bucket: Some(_), .. } => Ok(vec![Entry::Usage]),
        _ => Err(whole(
            "this is not a DataHub metadata record: it has no `entityUrn` or `proposedSnapshot`",
        )),
    }
}

fn content(kind: ChangeType, name: &str, json: &str) -> serde_json::Result<Content> {
    limits::check_values(json).map_err(Error::custom)?;
    if kind == ChangeType::Patch {
        return Patch::parse(json).map(Content::Patch);
    }
    Content::parse(name, json).or_else(|error| {
        if limits::check_tree(json).is_err() {
            return Err(error);
        }
        let mut value = serde_json::from_str(json)?;
        unwrap_unions(&mut value);
        Content::parse(name, &value.to_string()).map_err(|_| error)
    })
}

/// The byte that a JSON error's line and column point at.
pub(super) fn offset(text: &str, error: &Error) -> usize {
    let earlier_lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1)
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
