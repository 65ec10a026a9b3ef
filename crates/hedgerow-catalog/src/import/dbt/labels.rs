//! Tags and owners, from the many ways in which dbt projects write them.

use std::collections::BTreeSet;

use hedgerow_pii::{label_words as words, says_personal};
use serde_json::{Map, Value, json};

type Meta = Map<String, Value>;

/// The words that mean the other tags that a new policy lists.
const CLASSES: [(&str, &[&str]); 2] =
    [("Sensitive", &["sensitive"]), ("Confidential", &["confidential", "restricted"])];
/// With one of these, `sensitive` is not about secrecy.
const OTHER_SENSES: [&str; 4] = ["case", "time", "latency", "price"];
const NEGATIONS: [&str; 8] = ["no", "non", "not", "none", "false", "free", "without", "0"];
/// A key with one of these words has a class for its value, as in `data_classification: pii`.
const CLASSIFIERS: [&str; 7] =
    ["classification", "class", "category", "sensitivity", "privacy", "tag", "tags"];

/// A `globalTags` aspect.
pub(super) fn tags<'a>(
    tags: impl Iterator<Item = &'a String>,
    metas: impl IntoIterator<Item = &'a Meta>,
) -> Value {
    let mut names = BTreeSet::new();
    for tag in tags.filter(|tag| !tag.trim().is_empty()) {
        let class = class_of(tag);
        names.extend(class);
        if !class.is_some_and(|class| class.eq_ignore_ascii_case(tag)) {
            names.insert(tag.as_str());
        }
    }
    for meta in metas {
        names.extend(classes_in(meta));
    }
    let tags = names.into_iter().map(|name| json!({ "tag": urn("tag", name) }));
    json!({ "tags": tags.collect::<Vec<_>>() })
}

/// The JSON parser has already bounded the depth.
fn classes_in<'a>(meta: &Meta) -> Vec<&'a str> {
    let mut classes = Vec::new();
    for (key, value) in meta {
        classes.extend(class_of(key).filter(|_| is_yes(value)));
        if words(key).iter().any(|word| CLASSIFIERS.contains(&word.as_str())) {
            classes.extend(strings(value).filter_map(class_of));
        }
        classes.extend(value.as_object().into_iter().flat_map(classes_in));
    }
    classes
}

fn class_of<'a>(text: &str) -> Option<&'a str> {
    if says_personal(text) == Some(true) {
        return Some("PII");
    }
    let words = words(text);
    let has = |wanted: &&str| words.iter().any(|word| word == wanted);
    let class = CLASSES.iter().find(|(_, meanings)| meanings.iter().any(has))?;
    (!NEGATIONS.iter().chain(&OTHER_SENSES).any(has)).then_some(class.0)
}

/// `pii: email` says yes as much as `pii: true` does.
pub(super) fn is_yes(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_u64() != Some(0),
        Value::String(text) => {
            words(text).first().is_some_and(|word| word != "n" && !NEGATIONS.contains(&&**word))
        }
        Value::Array(items) => items.iter().any(is_yes),
        Value::Object(fields) => fields.values().any(is_yes),
    }
}

pub(super) fn owners(meta: &Meta) -> impl Iterator<Item = String> {
    let named = meta.iter().filter(|(key, _)| {
        words(key).last().is_some_and(|word| word == "owner" || word == "owners")
    });
    let names = named.flat_map(|(_, value)| {
        strings(value.get("email").or_else(|| value.get("name")).unwrap_or(value))
    });
    names.filter_map(person)
}

pub(super) fn person(name: &str) -> Option<String> {
    let name = name.trim().trim_start_matches('@');
    let as_given = name.starts_with("urn:li:");
    (!name.is_empty()).then(|| if as_given { name.to_owned() } else { urn("corpuser", name) })
}

pub(super) fn urn(kind: &str, name: &str) -> String {
    format!("urn:li:{kind}:{}", name.replace(',', "%2C").replace('(', "%28").replace(')', "%29"))
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_claims_to_be_personal_is() {
        for (tag, meta, is_pii) in [
            ("pii", json!({}), true),
            ("contains-PII", json!({}), true),
            ("personal_data", json!({}), true),
            ("non-pii", json!({}), false),
            ("pii_free", json!({}), false),
            ("nonPII", json!({}), false),
            ("philips", json!({}), false),
            ("", json!({ "contains_pii": true }), true),
            ("", json!({ "containsPII": "yes" }), true),
            ("", json!({ "pii": "email" }), true),
            ("", json!({ "data_classification": "PII" }), true),
            ("", json!({ "governance": { "pii": true } }), true),
            ("", json!({ "pii": false }), false),
            ("", json!({ "pii": "False" }), false),
            ("", json!({ "no_pii": true }), false),
            ("", json!({ "classification": "non-pii" }), false),
            ("", json!({ "note": "pii" }), false),
        ] {
            let found = tags([tag.to_owned()].iter(), meta.as_object()).to_string();
            assert_eq!(found.contains("\"urn:li:tag:PII\""), is_pii, "{tag} {meta}");
        }
    }
}
