//! YAML that is written back with each value spelt as it was, since readers differ on what `0891` or `y` is.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, ScanError};

/// It begins a value that had no quotes. No YAML text can hold it unescaped.
const UNQUOTED: char = '\u{1}';

/// Every value is a string, and aliases and merges are resolved.
pub(crate) fn read(text: &str) -> Result<Value, ScanError> {
    // Each open list or mapping, with its anchor and its items so far.
    let (mut open, mut anchors) = (Vec::<(usize, Vec<Value>)>::new(), HashMap::new());
    for event in Parser::new_from_str(text) {
        let (anchor, value) = match event?.0 {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push((anchor_id, Vec::new()));
                continue;
            }
            Event::SequenceEnd { .. } => {
                open.pop().map(|(anchor, items)| (anchor, items.into())).unwrap_or_default()
            }
            Event::MappingEnd { .. } => {
                open.pop().map(|(anchor, items)| (anchor, mapping(&items))).unwrap_or_default()
            }
            Event::Scalar {
                value, style: ScalarStyle::Plain { .. }, anchor_id, tag: None, ..
            } if !value.contains('\n') => (anchor_id, format!("{UNQUOTED}{value}").into()),
            Event::Scalar { value, anchor_id, .. } => (anchor_id, value.into()),
            Event::Alias { anchor_id, .. } => {
                (0, anchors.get(&anchor_id).cloned().unwrap_or_default())
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, value.clone());
        }
        match open.last_mut() {
            Some((_, items)) => items.push(value),
            None => return Ok(value),
        }
    }
    Ok(Value::Null)
}

fn mapping(items: &[Value]) -> Value {
    let mut map = Map::new();
    for [key, value] in items.as_chunks().0 {
        match text(key).unwrap_or_default() {
            "<<" => {
                let merged = value
                    .as_array()
                    .map_or(std::slice::from_ref(value), Vec::as_slice)
                    .iter()
                    .filter_map(Value::as_object)
                    .flatten();
                merged.for_each(|(key, value)| {
                    map.entry(key).or_insert(value.clone());
                });
            }
            key => drop(map.insert(key.to_owned(), value.clone())),
        }
    }
    map.into()
}

pub(crate) fn text(value: &Value) -> Option<&str> {
    Some(value.as_str()?.trim_start_matches(UNQUOTED))
}

/// It follows a key or a dash, and ends its line.
pub(crate) fn written(value: &Value, indent: &str) -> String {
    let inner = format!("{indent}  ");
    match value {
        Value::Object(map) if !map.is_empty() => {
            map.iter().fold("\n".to_owned(), |all, (key, it)| {
                format!("{all}{indent}{}:{}", Value::from(key.as_str()), written(it, &inner))
            })
        }
        Value::Array(items) if !items.is_empty() => items
            .iter()
            .fold("\n".to_owned(), |all, it| format!("{all}{indent}-{}", written(it, &inner))),
        _ => format!(
            " {}\n",
            value
                .as_str()
                .and_then(|it| it.strip_prefix(UNQUOTED))
                .map_or_else(|| value.to_string(), str::to_owned)
        ),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_keep_their_spelling() {
        let tree = super::read("a: &a {p: 0891, q: '1', t: 1, t: 2}\nb:\n  p: 12e34567\n  <<: *a\n  l: [y, \"x\\n\"]\n").unwrap();
        let lines = super::written(&tree["b"], "");
        for line in
            ["\"p\": 12e34567\n", "\"q\": \"1\"\n", "\"t\": 2\n", "\"l\":\n  - y\n  - \"x\\n\"\n"]
        {
            assert!(lines.contains(line), "{lines}");
        }
    }
}
