//! The tools of DataHub's MCP server.

use hedgerow_model::Intent;
use serde_json::Value;

use super::McpCall;
use crate::Walker;
use crate::base::listed;
use crate::programs::datahub::Entries;

const CHANGING_VERBS: &str = "add remove set unset update save create edit upsert patch put \
    deprecate assign raise move propose apply";
/// Keys whose URNs are only pointed at, even by a tool that changes something.
const MENTION_KEYS: &str = "related_assets related_documents replacement replacement_urn";
const QUERY_KEYS: &str = "query semantic_query keyword_query q";
/// Keys that name an entity without saying `urn`.
const ENTITY_KEYS: &str =
    "entity entities dataset datasets asset assets domain domains container id";

pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    if call.is_about_something_else() {
        return false;
    }
    let strings = call.strings();
    let is_subject = |key: &str| {
        key.split('_').any(|word| listed("urn urns", word))
            || listed(MENTION_KEYS, key)
            || listed(ENTITY_KEYS, key)
    };
    let filters: Vec<String> = (["filter", "filters"].iter().filter_map(|key| call.input.get(key)))
        .map(|filter| filter.as_str().map_or_else(|| filter.to_string(), str::to_owned))
        .collect();
    let has_urn = strings.iter().any(|(key, value)| is_subject(key) && value.contains("urn:li:"))
        || filters.iter().any(|filter| filter.contains("urn:li:"));
    let mut entries = Entries { walker, extractor: "mcp" };
    if call.says("graphql") {
        let request = Vec::from_iter(strings.iter().map(|(_, value)| *value)).join(" ");
        entries.graphql(&request);
        return request.contains("urn:li:");
    }
    if !has_urn && !is_search(call) {
        return false;
    }
    let mut words =
        call.tool.split('_').filter(|word| !listed("datahub batch bulk soft hard", word));
    let intent = match words.next().unwrap_or_default() {
        verb if listed("delete drop purge", verb) => Intent::Destructive,
        verb if listed(CHANGING_VERBS, verb) => Intent::Mutate,
        _ => Intent::Read,
    };
    // A filter may exclude what it names, so it is read whole.
    let mut others = call.input.clone();
    if let Some(arguments) = others.as_object_mut() {
        arguments.retain(|key, _| !listed("filter filters", key));
    }
    let others = McpCall { server: String::new(), tool: String::new(), input: &others };
    for (key, value) in others.strings() {
        if is_subject(&key) {
            entries.all_in(value, if listed(MENTION_KEYS, &key) { Intent::Read } else { intent });
        } else if listed(QUERY_KEYS, &key) {
            entries.query(value);
        }
    }
    filters.iter().for_each(|filter| entries.filter(filter));
    true
}

/// Many servers have a `search`, and a name typed into a web search touches nothing.
fn is_search(call: &McpCall<'_>) -> bool {
    let is_catalog =
        call.mentions("datahub acryl catalog metadata") || listed("dh gms", &call.server);
    let query = call.input.get("query").and_then(Value::as_str).unwrap_or_default();
    let has_own_key = ["num_results", "sort_by", "search_strategy"]
        .iter()
        .any(|key| call.input.get(key).is_some());
    call.says("search")
        && !call.says("docs documentation web")
        && (is_catalog
            || query.starts_with("/q")
            || query.starts_with("urn:li:")
            || (call.tool == "search" && has_own_key))
}
