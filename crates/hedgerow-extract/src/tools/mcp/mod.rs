//! Tools of MCP servers, and a host's own tools that we do not know. A server may have any name, so a tool is known by its own name and its
//! arguments. To support another family of tools, add a module and a row of [`SERVERS`].

mod commands;
mod datahub;
mod dbt;
mod files;
mod objects;
mod topic;
mod warehouse;

use hedgerow_model::{ToolKind, snake_case};
use serde_json::Value;

use crate::Walker;
use crate::base::listed;

/// Reads a call if it is one of its own, and says whether it was.
type Reader = fn(&mut Walker<'_>, &McpCall<'_>) -> bool;

/// The first row that knows a call reads it.
const SERVERS: &[(Reader, ToolKind)] = &[
    (topic::own_tool, ToolKind::Mcp),
    (datahub::read, ToolKind::McpCatalog),
    (dbt::read, ToolKind::Mcp),
    (commands::read, ToolKind::Mcp),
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

/// Keys under which a whole set of arguments may come as JSON in a string.
const WRAPPING_KEYS: &[&str] =
    &["arguments", "args", "input", "tool_input", "parameters", "params"];

/// A tool that no row of ours names, and that has no MCP prefix. Some hosts join a server's name to
/// its tool's with one `_` or `-`, so the whole name stands for both.
pub(crate) fn read_unknown(walker: &mut Walker<'_>, name: &str, input: &Value) {
    let tool = snake_case(name);

    let input = &unwrapped(input);
    let call = McpCall { server: tool.clone(), tool, input };
    // Copilot's tool of this name keeps the session's notes in a local database.
    if call.tool == "sql" {
        let queries = call.all("query sql").into_iter();
        return queries
            .for_each(|sql| crate::languages::embedded::judge_qualified(walker, &sql.into()));
    }
    if let Some(patch) = texts(input).into_iter().find(|it| it.starts_with("*** Begin Patch")) {
        return crate::tools::apply_patch::tool(walker, &serde_json::json!({ "patch": patch }));
    }
    if !topic::is_own_tool(&call.tool) {
        read_call(walker, &call);
    }
}

fn unwrapped(input: &Value) -> Value {
    let parsed = |value: &Value| {
        let text = value.as_str().filter(|text| text.trim_start().starts_with('{'))?;
        serde_json::from_str::<Value>(text).ok()
    };
    let mut input = parsed(input).unwrap_or_else(|| input.clone());
    for (key, value) in input.as_object_mut().into_iter().flatten() {
        if let Some(inner) = parsed(value).filter(|_| WRAPPING_KEYS.contains(&key.as_str())) {
            *value = inner;
        }
    }
    input
}

pub(crate) fn read(walker: &mut Walker<'_>, server: &str, tool: &str, input: &Value) -> ToolKind {
    let input = &unwrapped(input);
    read_call(walker, &McpCall { server: server.to_lowercase(), tool: snake_case(tool), input })
}

fn read_call(walker: &mut Walker<'_>, call: &McpCall<'_>) -> ToolKind {
    SERVERS.iter().find(|(read, _)| read(walker, call)).map_or(ToolKind::Mcp, |(_, kind)| *kind)
}

/// Every string in a value, at any depth, with the key above it in snake case.
pub(crate) fn strings(value: &Value) -> Vec<(String, &str)> {
    let (mut found, mut pending) = (Vec::new(), vec![(String::new(), value)]);
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::String(text) => found.push((key, text.as_str())),
            Value::Array(items) => pending.extend(items.iter().rev().map(|it| (key.clone(), it))),
            Value::Object(map) => {
                pending.extend(map.iter().rev().map(|(key, item)| (snake_case(key), item)))
            }
            _ => {}
        }
    }
    found
}

pub(crate) fn texts(value: &Value) -> Vec<&str> {
    strings(value).into_iter().map(|(_, text)| text).collect()
}

impl<'a> McpCall<'a> {
    fn strings(&self) -> Vec<(String, &'a str)> {
        strings(self.input)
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
