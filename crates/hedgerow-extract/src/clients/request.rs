//! SQL that a cloud CLI is given inside a request, as JSON or as `Key=value` pairs.

use serde_json::Value;

use super::table::Role;
use crate::programs::Invocation;
use crate::text::Text;
use crate::walker::Walker;

/// What a request says. It may be in a file, named as `@file` or `file://file`.
pub(super) fn read(walker: &mut Walker<'_>, call: &Invocation, body: &Text) -> Vec<(Role, Text)> {
    let body = match body.strip_prefix('@').or_else(|| body.strip_prefix("file://")) {
        Some(file) => walker.load(&call.open(walker, file)).text,
        None => body.clone(),
    };
    let mut given = Vec::new();
    match serde_json::from_str(&body) {
        Ok(json) => collect(&json, "", &mut given),
        Err(_) if body.has_hole() && !body.contains('=') || body.trim_start().starts_with('{') => {
            // Judged as SQL that is not known, which gives the usual reason.
            given.push((Role::Sql, Text::hole()));
        }
        Err(_) => {
            let pairs = body.split(',').filter_map(|pair| pair.split_once('='));
            given.extend(pairs.filter_map(|(key, value)| Some((role(key)?, body.part(value)))));
        }
    }
    given
}

/// The JSON parser has already bounded the depth.
fn collect(value: &Value, key: &str, given: &mut Vec<(Role, Text)>) {
    match value {
        Value::String(text) => given.extend(role(key).map(|role| (role, text.as_str().into()))),
        Value::Array(items) => items.iter().for_each(|item| collect(item, key, given)),
        Value::Object(fields) => fields.iter().for_each(|(key, item)| collect(item, key, given)),
        _ => {}
    }
}

fn role(key: &str) -> Option<Role> {
    match key {
        "statement" | "QueryString" | "Sql" | "Sqls" | "sql" => Some(Role::Sql),
        "catalog" | "database" => Some(Role::Database),
        "schema" => Some(Role::Schema),
        "Database" => Some(Role::Container),
        _ => None,
    }
}
