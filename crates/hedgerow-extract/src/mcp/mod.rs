//! Tools of MCP servers. A server may have any name, so a tool is known by its own name and its
//! arguments. To support another family of tools, add a module and a row of [`SERVERS`].

mod datahub;
mod dbt;
mod files;
mod objects;
mod topic;
mod warehouse;

use hedgerow_model::ToolKind;
use serde_json::Value;

use crate::text::listed;
use crate::walker::Walker;

/// Reads a call if it is one of its own, and says whether it was.
type Reader = fn(&mut Walker<'_>, &McpCall<'_>) -> bool;

/// The first row that knows a call reads it.
const SERVERS: &[(Reader, ToolKind)] = &[
    (topic::own_tool, ToolKind::Mcp),
    (datahub::read, ToolKind::McpCatalog),
    (dbt::read, ToolKind::Mcp),
    (files::read, ToolKind::Mcp),
    (warehouse::read, ToolKind::Mcp),
];

struct McpCall<'a> {
    /// Lower-cased, as the user's settings name it.
    server: String,
    /// In snake case.
    tool: String,
    input: &'a Value,
}

/// `name` is `<server>__<tool>`.
pub(crate) fn read(walker: &mut Walker<'_>, name: &str, input: &Value) -> ToolKind {
    let (server, tool) = name.rsplit_once("__").unwrap_or(("", name));
    let call = McpCall { server: server.to_lowercase(), tool: snake_case(tool), input };
    SERVERS.iter().find(|(read, _)| read(walker, &call)).map_or(ToolKind::Mcp, |(_, kind)| *kind)
}

impl<'a> McpCall<'a> {
    /// Every string among the arguments, at any depth, with the key above it in snake case.
    fn strings(&self) -> Vec<(String, &'a str)> {
        let (mut found, mut pending) = (Vec::new(), vec![(String::new(), self.input)]);
        while let Some((key, value)) = pending.pop() {
            match value {
                Value::String(text) => found.push((key, text.as_str())),
                Value::Array(items) => {
                    pending.extend(items.iter().rev().map(|item| (key.clone(), item)))
                }
                Value::Object(map) => {
                    pending.extend(map.iter().rev().map(|(key, item)| (snake_case(key), item)))
                }
                _ => {}
            }
        }
        found
    }

    /// The strings under any of these keys, at any depth.
    fn all(&self, keys: &str) -> Vec<&'a str> {
        let wanted = self.strings().into_iter().filter(|(key, _)| listed(keys, key));
        wanted.map(|(_, value)| value).collect()
    }

    /// The first of them that is not empty.
    fn argument(&self, keys: &str) -> Option<&'a str> {
        self.all(keys).into_iter().find(|value| !value.is_empty())
    }

    fn flag(&self, key: &str) -> bool {
        let mut arguments = self.input.as_object().into_iter().flatten();
        arguments.any(|(name, value)| (value == true || value == "true") && snake_case(name) == key)
    }

    /// Whether any word of the tool's name is in a list.
    fn says(&self, words: &str) -> bool {
        self.tool.split('_').any(|word| listed(words, word))
    }
}

fn snake_case(name: &str) -> String {
    let (mut snake, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_ascii_uppercase() {
            snake.push('_');
        }
        after_lower = c.is_ascii_lowercase();
        snake.push(if matches!(c, '-' | '.') { '_' } else { c.to_ascii_lowercase() });
    }
    snake
}
