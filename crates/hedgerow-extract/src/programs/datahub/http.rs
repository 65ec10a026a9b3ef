//! `curl` to one of DataHub's APIs. A request counts by the URNs in its address and body.

use hedgerow_model::Intent;
use percent_encoding::percent_decode_str;

use super::Entries;
use crate::Walker;
use crate::base::{Arguments, Invocation};

/// How the names of GraphQL's mutations begin.
pub(super) const CHANGES: &[&str] =
    &["add", "remove", "set", "unset", "update", "upsert", "create", "delete", "batch", "raise"];
const ENDPOINTS: &[&str] =
    &["/openapi/", "/api/graphql", "/api/v2/graphql", "/entities", "/aspects", "/relationships"];
const BODIES: &str = "-d --data --data-raw --data-binary --data-urlencode --json";

pub(crate) fn curl(walker: &mut Walker<'_>, call: &Invocation) {
    let valued = format!("{BODIES} -X --request -H --header -u --user -o --output --url");
    let args = Arguments::parse(&call.args, &valued);
    let mut addresses = args.operands.iter().chain(args.values("--url"));
    let Some(url) = addresses.find(|url| ENDPOINTS.iter().any(|path| url.contains(path))) else {
        return;
    };
    let url = percent_decode_str(url).decode_utf8_lossy();
    let mut request = url.to_string();
    for body in args.values(BODIES) {
        let file = body.strip_prefix('@').map(|name| call.open(walker, name));
        request.push(' ');
        request += &file.map_or_else(|| body.clone(), |file| walker.load(&file).text);
    }
    let mut entries = Entries { walker, extractor: "datahub" };
    if url.contains("/graphql") {
        return entries.graphql(&request);
    }
    let posts = args.has(BODIES) && !args.has("-G --get");
    let method = args.value("-X --request").map(|method| method.to_uppercase());
    let action = url.split_once("action=").map(|(_, action)| action.to_lowercase());
    let only_asks = ["batchGet", "/scroll", "/search"].iter().any(|path| url.contains(path));
    let intent = match (method.as_deref().unwrap_or(if posts { "POST" } else { "GET" }), action) {
        ("DELETE", _) => Intent::Destructive,
        (_, Some(action)) if action.starts_with("delete") => Intent::Destructive,
        (_, Some(action)) if action.starts_with("ingest") => Intent::Mutate,
        ("POST" | "PUT" | "PATCH", None) if !only_asks => Intent::Mutate,
        _ => Intent::Read,
    };
    entries.all_in(&request, intent);
}
