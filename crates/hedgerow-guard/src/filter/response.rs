//! A tool's result as blocks of JSON or of text, whichever way the host wrapped it.

use hedgerow_model::Target;
use itertools::Itertools;
use serde_json::Value;

use crate::mentions::mentions;

/// What a host says in place of a result that it has put in a file.
const SPILLED: [&str; 3] =
    ["exceeds maximum allowed tokens", "<persisted-output>", "utput has been saved to"];
const DATAHUB_KEYS: &str =
    "urn entity searchResults upstreams downstreams paths queries results result entities";

/// A column's path looks like a table's name, and is not one.
pub(super) const COLUMN_KEY: &str = "fieldPath";

/// Each is an object, a list, or a string of plain text.
#[derive(Clone)]
pub(super) struct Blocks(pub Vec<Value>);

#[derive(Debug, thiserror::Error)]
pub(super) enum Unreadable {
    #[error("the hook's input did not hold it in full")]
    Missing,
    #[error("its JSON is not whole")]
    Broken,
    #[error("it was too large, and went to a file; ask for fewer results")]
    InAFile,
}

impl Blocks {
    pub(super) fn read(response: Option<Value>) -> Result<Self, Unreadable> {
        let mut blocks = Vec::new();
        let mut pending = vec![response.ok_or(Unreadable::Missing)?];
        let is_block = |item: &Value| {
            matches!(item["type"].as_str(), Some("text" | "image" | "resource" | "resource_link"))
        };
        while let Some(value) = pending.pop() {
            match value {
                Value::Null => {}
                Value::String(text) => blocks.extend(parse(text)?),
                Value::Array(items) if items.iter().all(is_block) => {
                    pending.extend(items.into_iter().rev());
                }
                Value::Object(mut fields) if fields.get("type").is_some_and(|it| it == "text") => {
                    pending.extend(fields.remove("text"));
                }
                Value::Object(mut fields) if fields.get("content").is_some_and(Value::is_array) => {
                    pending.extend(fields.remove("structuredContent"));
                    pending.extend(fields.remove("content"));
                }
                other => blocks.push(other),
            }
        }
        for block in &mut blocks {
            // A server wraps a result that is not an object, and it may be JSON in its turn.
            if let Some(inner) = block.get_mut("result")
                && let Some(Ok(parsed)) = inner.as_str().map(serde_json::from_str::<Value>)
                && (parsed.is_object() || parsed.is_array())
            {
                *inner = parsed;
            }
        }
        blocks.dedup();
        Ok(Self(blocks))
    }

    pub(super) fn look_like_datahub(&self) -> bool {
        self.0.iter().any(|block| {
            let first = block.get(0).unwrap_or(block);
            DATAHUB_KEYS.split(' ').any(|key| first.get(key).is_some())
                && block.to_string().contains(r#""urn":"urn:li:"#)
        })
    }

    /// Every name in it, once.
    pub(super) fn targets(&self) -> Vec<Target> {
        let (mut texts, mut pending) = (Vec::new(), Vec::from_iter(self.0.iter().rev()));
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => texts.push(text),
                Value::Array(items) => pending.extend(items.iter().rev()),
                Value::Object(fields) => {
                    texts.extend(fields.keys());
                    pending.extend(fields.iter().filter(|it| it.0 != COLUMN_KEY).map(|it| it.1));
                }
                _ => {}
            }
        }
        let found = texts.into_iter().flat_map(|text| mentions(text));
        found.map(|mention| mention.target).unique().collect()
    }

    pub(super) fn into_texts(self) -> impl Iterator<Item = String> {
        let text = |block| match block {
            Value::String(text) => text,
            json => json.to_string(),
        };
        self.0.into_iter().map(text).filter(|text| !text.trim().is_empty())
    }
}

fn parse(text: String) -> Result<Vec<Value>, Unreadable> {
    let opening: String = text.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    if ["{\"", "[{", "[\""].contains(&opening.as_str()) {
        let values = serde_json::Deserializer::from_str(&text).into_iter();
        return values.collect::<Result<_, _>>().map_err(|_| Unreadable::Broken);
    }
    if SPILLED.iter().any(|notice| text.contains(notice)) {
        return Err(Unreadable::InAFile);
    }
    Ok(vec![Value::String(text)])
}
