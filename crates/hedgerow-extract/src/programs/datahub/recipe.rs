//! Ingestion recipes, in YAML, JSON or TOML: what the source reads, and which domains it fills.

use hedgerow_model::{Confidence, Intent, Target, Urn};
use serde_json::Value;

use super::source::Source;
use crate::Walker;
use crate::base::{
    Finding, HOLE, Invocation, Stream, Text, TextPlace, json_items, leading_name, tail,
};

/// Reads a file that may be a recipe. Any other is passed over, nearly always without parsing it.
pub(crate) fn read(walker: &mut Walker<'_>, text: &Text, call: &Invocation) -> Stream {
    let has_source = ["source:", "source\"", "source'", "[source", "source.", "source ="];
    if has_source.iter().any(|key| text.contains(key))
        && text.contains("config")
        && text.contains("type")
        && let Some(recipe) = parse(text)
    {
        judge(walker, text, &recipe, call);
    }
    Stream::default()
}

/// Reads a file that is run as a recipe.
pub(super) fn run(walker: &mut Walker<'_>, text: &Text, call: &Invocation) {
    match parse(text) {
        Some(recipe) => judge(walker, text, &recipe, call),
        None => {
            let as_yaml = hedgerow_dbt::parse_yaml(text).err().map(|it| format!(": it {it}"));
            let cause = as_yaml.unwrap_or_default();
            walker.unreadable(format!(
                "the recipe is not valid YAML, JSON or TOML with a source.type, within the limits{cause}"
            ));
        }
    }
}

fn parse(text: &str) -> Option<Value> {
    let is_recipe = |it: &Value| it.pointer("/source/type").is_some_and(Value::is_string);
    // DataHub's YAML reader lets the last of two equal keys win.
    let options =
        serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    (serde_json::from_str(text).ok())
        .or_else(|| toml::from_str(text).ok())
        .or_else(|| serde_saphyr::from_str_with_options(text, options).ok())
        .filter(is_recipe)
}

fn judge(walker: &mut Walker<'_>, text: &Text, recipe: &Value, call: &Invocation) {
    let Some(config) = recipe.pointer("/source/config").filter(|it| it.is_object()) else { return };
    let expand = |value: &str| expanded(value, |name| call.variable(walker, name));
    let kind = recipe.pointer("/source/type").and_then(Value::as_str).unwrap_or_default();
    let read = Source { kind: expand(kind), config, expand: &expand }.targets();
    let domains: Vec<String> = assigned_domains(recipe, config).into_iter().map(expand).collect();
    if read.is_none() {
        walker.unreadable_at("what the recipe ingests is known only at run time", text);
    }
    // Ingesting lists what is there, so a deprecated or ownerless table of ours is no concern.
    let read = read.into_iter().flatten().map(|target| (target, Intent::Search));
    let lower = text.to_ascii_lowercase();
    for (target, intent) in read.chain(domains.iter().filter_map(|it| domain(it))) {
        let raw = target.to_string();
        let spelt = lower.find(raw.trim_end_matches(".*")).or_else(|| lower.find("source"));
        let place = TextPlace { offset: spelt.unwrap_or(0), ..text.into() };
        let confidence = Confidence::High;
        walker.touch(Finding { target, raw, intent, confidence, extractor: "recipe" }, place);
    }
}

fn assigned_domains<'r>(recipe: &'r Value, config: &'r Value) -> Vec<&'r str> {
    let keyed = config.get("domain").and_then(Value::as_object);
    let mut domains: Vec<&str> = keyed.into_iter().flatten().map(|(key, _)| key.as_str()).collect();
    for transformer in recipe.get("transformers").map(json_items).unwrap_or_default() {
        let maps = ["/config/domain_pattern/rules", "/config/domain_mapping"];
        let mapped = maps.iter().filter_map(|at| transformer.pointer(at)?.as_object());
        let lists =
            mapped.flat_map(|map| map.values()).chain(transformer.pointer("/config/domains"));
        domains.extend(lists.flat_map(json_items).filter_map(Value::as_str));
    }
    domains
}

fn domain(written: &str) -> Option<(Target, Intent)> {
    if written.contains(HOLE) {
        return Some((Target::Unknown, Intent::Mutate));
    }
    if let Ok(urn) = Urn::parse(written) {
        return Some((Target::Urn(urn), Intent::Mutate));
    }
    // The id is only a guess from the name, so it may ask and must not deny.
    let id = written.to_lowercase().replace(' ', "-");
    Some((Target::Urn(Urn::parse(format!("urn:li:domain:{id}")).ok()?), Intent::Unknown))
}

/// Replaces `${NAME}` and `${NAME:-default}`, and a value that is just `$NAME`.
fn expanded(value: &str, variable: impl Fn(&str) -> Option<Text>) -> String {
    let lookup = |name: &str, default: Option<&str>| {
        variable(name).map_or_else(|| default.unwrap_or(HOLE).to_owned(), |it| it.to_string())
    };
    if let Some(name) = value.strip_prefix('$').filter(|name| leading_name(name) == *name) {
        return lookup(name, None);
    }
    let (mut result, mut rest) = (String::new(), value);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((inside, after)) = after.split_once('}')
    {
        let name = leading_name(inside);
        let default = tail(inside, name.len()).trim_start_matches(':').strip_prefix(['-', '=']);
        result += before;
        result += &lookup(name, default);
        rest = after;
    }
    result + rest
}
