//! The kinds of value that templates are given.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use minijinja::{Error, State, Value};
use serde_json::Value as Json;

use super::TemplateScope;
use crate::{HOLE, Output, Relation};

const MAX_JSON_DEPTH: usize = 8;

/// Anything done to it gives another hole. It is true, and a loop over it runs once.
#[derive(Debug)]
struct Hole;

#[derive(Debug)]
pub(crate) struct Table(pub(crate) Relation);

#[derive(Debug)]
pub(crate) struct TargetValue(pub(crate) Output);

/// A map that notes whether a template has looked into it.
#[derive(Debug)]
pub(crate) struct Watched {
    pub(crate) value: Value,
    pub(crate) is_read: AtomicBool,
}

pub(crate) fn hole() -> Value {
    Value::from_object(Hole)
}

pub(crate) fn is_hole(value: &Value) -> bool {
    value.downcast_object_ref::<Hole>().is_some()
}

impl Object for Hole {
    fn get_value(self: &Arc<Self>, _: &Value) -> Option<Value> {
        Some(hole())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&[HOLE])
    }

    fn call(self: &Arc<Self>, state: &mut State<'_, '_>, _: &[Value]) -> Result<Value, Error> {
        TemplateScope::note(state, |rendered| rendered.calls_unknown_macro = true);
        Ok(hole())
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        _: &str,
        arguments: &[Value],
    ) -> Result<Value, Error> {
        self.call(state, arguments)
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HOLE)
    }
}

impl Object for Table {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match key.as_str()? {
            "database" | "project" => self.0.database.clone().into(),
            "schema" | "dataset" => self.0.schema.as_str().into(),
            "identifier" | "name" | "table" => self.0.name.as_str().into(),
            "type" => "table".into(),
            _ => hole(),
        })
    }

    /// `include`, `quote`, `render` and the like all give the same table.
    fn call_method(
        self: &Arc<Self>,
        _: &mut State<'_, '_>,
        _: &str,
        _: &[Value],
    ) -> Result<Value, Error> {
        Ok(Value::from_dyn_object(Arc::clone(self)))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.database.iter().chain([&self.0.schema, &self.0.name]);
        let quoted = |part: &String| match part.chars().all(|c| c.is_alphanumeric() || c == '_') {
            true => part.clone(),
            false => format!("`{part}`"),
        };
        f.write_str(&parts.map(quoted).join("."))
    }
}

impl Object for TargetValue {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match key.as_str()? {
            "name" | "target_name" => self.0.name.as_str().into(),
            "type" => self.0.adapter.as_str().into(),
            "database" | "dbname" | "project" | "catalog" => self.0.database.clone().into(),
            "schema" | "dataset" => self.0.schema.as_str().into(),
            _ => HOLE.into(),
        })
    }
}

impl Object for Watched {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.is_read.store(true, Ordering::Relaxed);
        self.value.as_object()?.get_value(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.is_read.store(true, Ordering::Relaxed);
        self.value.as_object().map_or(Enumerator::Empty, |map| map.enumerate())
    }
}

pub(crate) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => ().into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::from),
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(map) => Value::from_pairs(map.iter().map(|(key, it)| (key, from_json(it)))),
    }
}

pub(crate) fn to_json(value: &Value, depth: usize) -> Json {
    let items = value.try_iter().into_iter().flatten();
    match value.kind() {
        _ if is_hole(value) || depth > MAX_JSON_DEPTH => HOLE.into(),
        ValueKind::None | ValueKind::Undefined => Json::Null,
        ValueKind::Seq => items.map(|item| to_json(&item, depth + 1)).collect(),
        ValueKind::Map => {
            let entry = |key: Value| {
                (key.to_string(), to_json(&value.get_item(&key).unwrap_or_default(), depth + 1))
            };
            Json::Object(items.map(entry).collect())
        }
        _ => value.to_string().into(),
    }
}
