//! One slot of a raw aspect, as JSON, so that fields which we do not model are kept.
//!
//! A missing aspect is null. Callers have checked the shape of any other.

use hedgerow_model::{Slot, Urn, WriteError};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::refused;
use crate::aspects::Aspects;
use crate::plain_field_path;

const FIELDS: &str = "editableSchemaFieldInfo";

/// A list in an aspect, and the key under which each entry holds its URN, unless it is bare.
#[derive(Clone, Copy)]
struct List(&'static str, Option<&'static str>);

const OWNERS: List = List("owners", Some("owner"));
const DOMAINS: List = List("domains", None);
const ASSOCIATIONS: List = List("domainAssociations", Some("domain"));
const TAGS: (&str, List) = ("globalTags", List("tags", Some("tag")));
const TERMS: (&str, List) = ("glossaryTerms", List("terms", Some("urn")));

/// What a column's new entry needs.
#[derive(Default)]
pub(crate) struct NewColumn<'a> {
    /// As the schema spells it.
    pub path: Option<&'a str>,
    pub audit_stamp: Option<Value>,
}

pub(crate) fn aspect_of(urn: &Urn, slot: &Slot) -> &'static str {
    match (slot, urn.entity_type()) {
        (Slot::Owners, _) => "ownership",
        (Slot::Description, _) => "editableDatasetProperties",
        (Slot::Domains, _) => "domains",
        (Slot::ColumnTags { .. } | Slot::ColumnTerms { .. } | Slot::Columns { .. }, _) => {
            "editableSchemaMetadata"
        }
        (Slot::Entity, "domain") => "domainProperties",
        (Slot::Entity, "tag") => "tagProperties",
        (Slot::Entity, _) => "glossaryTermInfo",
    }
}

/// Whether an entity of this type has such a slot.
pub(crate) fn fits(urn: &Urn, slot: &Slot) -> bool {
    match urn.entity_type() {
        "dataset" => *slot != Slot::Entity,
        "container" => *slot == Slot::Domains,
        "domain" | "tag" | "glossaryTerm" => *slot == Slot::Entity,
        _ => false,
    }
}

pub(crate) fn column_of(slot: &Slot) -> Option<&str> {
    match slot {
        Slot::ColumnTags { column } | Slot::ColumnTerms { column } => Some(column),
        Slot::Owners | Slot::Description | Slot::Domains | Slot::Columns { .. } | Slot::Entity => {
            None
        }
    }
}

/// The schema's own path for the column. Of several, the first gave the column its name.
pub(crate) fn schema_path<'a>(versions: &'a [Aspects], column: &str) -> Option<&'a str> {
    let fields = versions.iter().flat_map(|it| &it.schema).flat_map(|it| &it.fields);
    fields.map(|field| field.field_path.as_str()).find(|path| is_column(path, column))
}

pub(crate) fn check(slot: &Slot, values: &[String]) -> Result<(), WriteError> {
    let types: &[&str] = match (slot, values) {
        (Slot::Description | Slot::Entity, []) => return Ok(()),
        (Slot::Description | Slot::Entity, [text]) if !text.trim().is_empty() => return Ok(()),
        (Slot::Description | Slot::Entity, _) => {
            return Err(refused("a description or a name is one text, not blank"));
        }
        (Slot::Columns { .. }, _) => {
            return slot.parts(values).iter().try_for_each(|(part, values)| check(part, values));
        }
        (Slot::Owners, _) => &["corpuser", "corpGroup"],
        (Slot::Domains, _) => &["domain"],
        (Slot::ColumnTags { .. }, _) => &["tag"],
        (Slot::ColumnTerms { .. }, _) => &["glossaryTerm"],
    };
    let fits = |value: &str| Urn::parse(value).is_ok_and(|it| types.contains(&it.entity_type()));
    match values.iter().find(|value| !fits(value)) {
        Some(value) => Err(refused(format!("`{value}` is not a {} URN", types.join(" or ")))),
        None => Ok(()),
    }
}

/// What the slot holds in any of these versions of its aspect, once each.
pub(crate) fn values(slot: &Slot, aspects: &[Value]) -> Vec<String> {
    slot.gathered(|part| {
        aspects.iter().flat_map(|aspect| held(part, aspect)).unique().map(str::to_owned).collect()
    })
}

/// The aspect with exactly these values in one part of a slot. Entries that stay are not touched.
pub(crate) fn with(slot: &Slot, aspect: Value, values: &[String], place: &NewColumn<'_>) -> Value {
    let present = held(slot, &aspect);
    let added = values.iter().filter(|it| !present.contains(&it.as_str())).unique().collect_vec();
    let mut aspect = if let Value::Object(fields) = aspect { fields } else { Map::new() };
    match slot {
        Slot::Description => drop(match values.first() {
            Some(text) => aspect.insert("description".to_owned(), json!(text)),
            None => aspect.shift_remove("description"),
        }),
        Slot::Entity => {
            drop(values.first().map(|name| aspect.insert("name".to_owned(), json!(name))))
        }
        Slot::Columns { .. } => {}
        Slot::Owners => OWNERS.set(&mut aspect, values, &added),
        Slot::Domains => {
            DOMAINS.set(&mut aspect, values, &added);
            if aspect.contains_key(ASSOCIATIONS.0) {
                ASSOCIATIONS.set(&mut aspect, values, &added);
            }
        }
        Slot::ColumnTags { column } => label(&mut aspect, column, TAGS, values, &added, place),
        Slot::ColumnTerms { column } => label(&mut aspect, column, TERMS, values, &added, place),
    }
    Value::Object(aspect)
}

fn held<'a>(slot: &Slot, aspect: &'a Value) -> Vec<&'a str> {
    let labels = |column, (key, list): (&str, List)| {
        let fields = aspect.get(FIELDS).and_then(Value::as_array).into_iter().flatten();
        let fields = fields.filter(|field| is_column(path_of(field), column));
        fields.filter_map(|field| field.get(key)).flat_map(|it| list.urns(it)).collect()
    };
    match slot {
        Slot::Description => {
            let text = aspect.get("description").and_then(Value::as_str);
            Vec::from_iter(text.filter(|text| !text.trim().is_empty()))
        }
        Slot::Entity => Vec::from_iter(
            aspect.as_object().map(|it| it.get("name").and_then(Value::as_str).unwrap_or_default()),
        ),
        Slot::Columns { .. } => Vec::new(),
        Slot::Owners => OWNERS.urns(aspect).collect(),
        Slot::Domains => DOMAINS.urns(aspect).chain(ASSOCIATIONS.urns(aspect)).collect(),
        Slot::ColumnTags { column } => labels(column, TAGS),
        Slot::ColumnTerms { column } => labels(column, TERMS),
    }
}

/// Removes from every entry for the column, and adds to the one with the schema's exact path.
fn label(
    aspect: &mut Map<String, Value>,
    column: &str,
    (key, list): (&str, List),
    values: &[String],
    added: &[&String],
    place: &NewColumn<'_>,
) {
    let Value::Array(fields) = aspect.entry(FIELDS).or_insert_with(|| json!([])) else { return };
    fields.retain_mut(|field| {
        let is_unwanted = |urn| !values.iter().any(|value| value == urn);
        let loses = field.get(key).is_some_and(|labels| list.urns(labels).any(is_unwanted));
        if !loses || !is_column(path_of(field), column) {
            return true;
        }
        let Value::Object(field) = field else { return true };
        if let Some(Value::Object(labels)) = field.get_mut(key) {
            list.set(labels, values, &[]);
        }
        // Undoing a repair leaves no empty shell behind.
        if field.get(key).is_some_and(|labels| list.urns(labels).next().is_none()) {
            field.shift_remove(key);
        }
        field.len() > 1
    });
    let Some(path) = place.path.filter(|_| !added.is_empty()) else { return };
    if !fields.iter().any(|field| path_of(field) == path) {
        fields.push(json!({ "fieldPath": path }));
    }
    let field = fields.iter_mut().find(|field| path_of(field) == path);
    let Some(Value::Object(field)) = field else { return };
    if let Value::Object(labels) = field.entry(key).or_insert_with(|| json!({})) {
        list.set(labels, values, added);
        if let Some(stamp) = &place.audit_stamp {
            labels.entry("auditStamp").or_insert_with(|| stamp.clone());
        }
    }
}

fn path_of(field: &Value) -> &str {
    field.get("fieldPath").and_then(Value::as_str).unwrap_or_default()
}

fn is_column(path: &str, column: &str) -> bool {
    plain_field_path(path).to_lowercase() == column.to_lowercase()
}

impl List {
    fn urn(self, entry: &Value) -> Option<&str> {
        self.1.map_or(Some(entry), |key| entry.get(key))?.as_str()
    }

    fn urns(self, holder: &Value) -> impl Iterator<Item = &str> {
        let entries = holder.get(self.0).and_then(Value::as_array).into_iter().flatten();
        entries.filter_map(move |entry| self.urn(entry))
    }

    fn set(self, holder: &mut Map<String, Value>, values: &[String], added: &[&String]) {
        let Value::Array(entries) = holder.entry(self.0).or_insert_with(|| json!([])) else {
            return;
        };
        entries.retain(|entry| self.urn(entry).is_none_or(|urn| values.iter().any(|it| it == urn)));
        entries.extend(added.iter().map(|urn| match self.1 {
            None => json!(urn),
            Some("owner") => json!({
                "owner": urn,
                "type": "TECHNICAL_OWNER",
                "typeUrn": "urn:li:ownershipType:__system__technical_owner",
            }),
            Some(key) => json!({ key: urn }),
        }));
    }
}

/// The path under which the aspect holds the slot's labels.
pub(crate) fn labelled_path<'a>(aspect: &'a Value, slot: &Slot) -> Option<&'a str> {
    let mut fields = aspect.get(FIELDS)?.as_array()?.iter();
    fields.find(|field| !held(slot, &json!({ FIELDS: [field] })).is_empty()).map(path_of)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_and_its_reverse_touch_nothing_else() {
        let column = || "user.email".to_owned();
        let path = "[version=2.0].[type=struct].User.[type=string].Email";
        let fields = |entries: Value| json!({ FIELDS: entries, "created": { "time": 1 } });
        let old = json!({ "fieldPath": "user.email", "globalTags": { "tags": [{ "tag": "t", "context": "c" }] } });
        let other = json!({ "fieldPath": "id", "globalTags": { "tags": [{ "tag": "new" }] } });
        let described = json!({ "fieldPath": path, "description": "d" });
        let owner = |kind| json!({ "owner": "a", "type": kind, "attribution": { "time": 1 } });
        let technical = json!({ "owner": "new", "type": "TECHNICAL_OWNER",
            "typeUrn": "urn:li:ownershipType:__system__technical_owner" });
        let cases = [
            (
                Slot::Description,
                json!({ "name": "n" }),
                json!({ "name": "n", "description": "new" }),
            ),
            (
                Slot::Owners,
                json!({ "owners": [owner("NONE"), owner("CUSTOM")], "x": 1 }),
                json!({ "owners": [owner("NONE"), owner("CUSTOM"), technical], "x": 1 }),
            ),
            (Slot::Domains, json!({ "domains": [] }), json!({ "domains": ["new"] })),
            (
                Slot::Domains,
                json!({ "domains": [], "domainAssociations": [] }),
                json!({ "domains": ["new"], "domainAssociations": [{ "domain": "new" }] }),
            ),
            (
                Slot::ColumnTags { column: column() },
                fields(json!([old, other])),
                fields(
                    json!([old, other, { "fieldPath": path, "globalTags": { "tags": [{ "tag": "new" }] } }]),
                ),
            ),
            (
                Slot::ColumnTerms { column: column() },
                fields(json!([described])),
                fields(json!([{ "fieldPath": path, "description": "d",
                    "glossaryTerms": { "terms": [{ "urn": "new" }], "auditStamp": 7 } }])),
            ),
        ];
        for (slot, before, after) in cases {
            let is_terms = matches!(slot, Slot::ColumnTerms { .. });
            let place = NewColumn { path: Some(path), audit_stamp: is_terms.then(|| json!(7)) };
            let old = values(&slot, std::slice::from_ref(&before));
            let new = [old.clone(), vec!["new".to_owned()]].concat();
            assert_eq!(with(&slot, before.clone(), &new, &place), after);
            assert_eq!(values(&slot, std::slice::from_ref(&after)), new);
            assert_eq!(with(&slot, after, &old, &place), before);
        }
    }
}
