use hedgerow_catalog::patch_aspect;
use serde_json::{Value, json};

use crate::split;

/// The first line names the aspect, and each further line is a patch to it.
pub fn aspect_patch(input: &[u8]) {
    let (name, body) = split(input);
    let mut aspect = Value::Null;
    for patch in body.lines() {
        if let Ok(patched) = patch_aspect(&name, &aspect, patch) {
            aspect = patched;
        }
    }
    if aspect.is_null() {
        return;
    }
    let apply = |aspect: &Value, patch: Value| {
        patch_aspect(&name, aspect, &patch.to_string()).expect("a plain patch applies")
    };
    assert_eq!(apply(&aspect, json!([])), aspect, "an empty patch changed something");

    let (list, key, urn) = match name.as_str() {
        "globalTags" => ("tags", "tag", "urn:li:tag:Zq7"),
        "glossaryTerms" => ("terms", "urn", "urn:li:glossaryTerm:Zq7"),
        "ownership" => ("owners", "owner", "urn:li:corpuser:Zq7"),
        _ => return,
    };
    if aspect.to_string().contains(urn) {
        return;
    }
    let path = format!("/{list}/{urn}");
    let add = json!([{ "op": "add", "path": path, "value": { key: urn } }]);
    let added = apply(&aspect, add.clone());
    assert!(added.to_string().contains(urn), "an addition was lost");
    assert_eq!(apply(&added, add), added, "adding twice is not adding once");
    let removed = apply(&added, json!([{ "op": "remove", "path": path }]));
    assert_eq!(removed, aspect, "a removal did not undo an addition");
}
