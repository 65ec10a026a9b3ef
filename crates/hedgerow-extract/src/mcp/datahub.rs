//! The tools of DataHub's MCP server.

use hedgerow_model::{Confidence, Intent, TableName, Target, Urn};

use super::McpCall;
use crate::text::{Text, is_name_char, listed, tail};
use crate::walker::{Finding, Walker};

const SEARCHES: &str = "search search_documents search_entities search_datasets semantic_search";
const CHANGING_VERBS: &str =
    "add remove set unset update save create edit upsert patch put deprecate assign raise";
const DESTROYING_VERBS: &str = "delete drop purge";
/// Keys whose URNs are only pointed at, even by a tool that changes something.
const MENTION_KEYS: &str = "related_assets related_documents replacement_urn";
/// Entities that belong to no client.
const UNOWNED: &str = "tag glossaryTerm glossaryNode corpuser corpGroup ownershipType structuredProperty dataPlatform";
const MAX_URN_BYTES: usize = 2_048;

pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    let strings = call.strings();
    let is_subject = |key: &str| {
        key.split('_').any(|word| listed("urn urns", word)) || listed(MENTION_KEYS, key)
    };
    let has_urn = |wanted: &dyn Fn(&str) -> bool| {
        strings.iter().any(|(key, value)| wanted(key) && value.contains("urn:li:"))
    };
    // Many servers have a `search`, and a name typed into a web search touches nothing.
    let is_catalog = ["datahub", "acryl", "catalog", "metadata"]
        .iter()
        .any(|word| call.server.contains(word) || call.tool.contains(word))
        || listed("dh gms", &call.server);
    let by_arguments = strings.iter().any(|(key, value)| key == "query" && value.starts_with("/q"))
        || (call.tool == "search"
            && ["num_results", "sort_by", "search_strategy"]
                .iter()
                .any(|key| call.input.get(key).is_some()));
    let searches =
        listed(SEARCHES, call.tool.trim_start_matches("datahub_")) && (is_catalog || by_arguments);
    if !searches && !has_urn(&|key| is_subject(key) || key.starts_with("filter")) {
        return false;
    }
    let verb = call.tool.split('_').find(|word| *word != "datahub").unwrap_or_default();
    let intent = match verb {
        _ if listed(DESTROYING_VERBS, verb) => Intent::Destructive,
        _ if listed(CHANGING_VERBS, verb) => Intent::Mutate,
        _ => Intent::Read,
    };
    for (key, value) in &strings {
        if is_subject(key) {
            let intent = if listed(MENTION_KEYS, key) { Intent::Read } else { intent };
            for (_, urn) in urns(value) {
                touch_urn(walker, urn, intent);
            }
        } else if listed("query semantic_query", key) {
            search(walker, value, true);
        }
    }
    for filter in ["filter", "filters"].iter().filter_map(|key| call.input.get(key)) {
        search(walker, &filter.as_str().map_or_else(|| filter.to_string(), str::to_owned), false);
    }
    true
}

fn touch_urn(walker: &mut Walker<'_>, text: &str, intent: Intent) {
    let Ok(mut urn) = Urn::parse(text) else {
        return walker.unreadable("an argument is not a well-formed DataHub URN");
    };
    if urn.entity_type() == "schemaField"
        && let Some(Ok(dataset)) = urn.parts().first().map(|parent| Urn::parse(*parent))
    {
        urn = dataset;
    }
    if !listed(UNOWNED, urn.entity_type()) {
        touch(walker, Target::Urn(urn), text, intent, Confidence::Exact);
    }
}

fn touch(
    walker: &mut Walker<'_>,
    target: Target,
    raw: &str,
    intent: Intent,
    confidence: Confidence,
) {
    walker.touch(
        Finding { target, raw: raw.into(), intent, confidence, extractor: "mcp" },
        &Text::default(),
    );
}

/// Each URN in a text with its offset. The text may be one URN, a list, or JSON that is broken.
fn urns(text: &str) -> Vec<(usize, &str)> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (start, _) in text.match_indices("urn:li:") {
        if start < done {
            continue;
        }
        let (rest, mut depth) = (tail(text, start), 0_usize);
        let end = rest.char_indices().find(|&(at, c)| {
            let ends = depth == 0 && (c.is_whitespace() || "\"'\\,)]}".contains(c));
            depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
            ends || at > MAX_URN_BYTES
        });
        done = start + end.map_or(rest.len(), |(at, _)| at);
        found.extend(text.get(start..done).map(|urn| (start, urn)));
    }
    found
}

/// Finds what a search or a filter is aimed at, leaving out what it excludes.
fn search(walker: &mut Walker<'_>, text: &str, names_count: bool) {
    let mut urns = urns(text).into_iter().peekable();
    // Whether each open bracket is negated, and whether the condition in hand is.
    let (mut groups, mut negated, mut at) = (Vec::new(), false, 0);
    while let Some(c) = tail(text, at).chars().next() {
        let rest = tail(text, at);
        let excluded = negated != groups.last().copied().unwrap_or(false);
        let word =
            rest.split(|c| !is_name_char(c) && !".-*".contains(c)).next().unwrap_or_default();
        if let Some((start, urn)) = urns.next_if(|(start, _)| *start <= at) {
            if !excluded {
                touch_urn(walker, urn, Intent::Search);
            }
            at = start + urn.len();
            negated &= !names_count;
            continue;
        }
        match c {
            '(' | '[' | '{' => {
                groups.push(excluded);
                negated = false;
            }
            ')' | ']' | '}' => {
                groups.pop();
                negated = false;
            }
            '!' => negated = !negated,
            '<' if rest.starts_with("<>") => negated = !negated,
            _ if word == "-" || word.eq_ignore_ascii_case("not") => negated = !negated,
            _ if word.eq_ignore_ascii_case("and") || word.eq_ignore_ascii_case("or") => {
                negated = false
            }
            _ if names_count && !word.is_empty() => {
                let name = word.trim_matches('.').trim_start_matches('*');
                let is_name = name.contains('.')
                    && name.starts_with(char::is_alphabetic)
                    && !name.contains("..");
                if is_name && !excluded {
                    touch(
                        walker,
                        Target::Table(TableName::dotted(name)),
                        name,
                        Intent::Search,
                        Confidence::Low,
                    );
                }
                negated = tail(rest, word.len()).starts_with(':') && (negated || c == '-');
            }
            _ => {}
        }
        at += word.len().max(c.len_utf8());
    }
}
