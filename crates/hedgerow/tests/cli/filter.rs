//! What the model gets of a catalog tool's result.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const THEIRS: &str =
    "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak.patient_contacts,PROD)";
const OURS: &str = "urn:li:dataset:(urn:li:dataPlatform:snowflake,northstar.marketing_leads,DEV)";
const POLICY: &str = ".hedgerow/policy.yaml";

fn guarded() -> Sandbox {
    Sandbox::northstar().with_catalog()
}

/// The payload after one of the recorded calls.
fn recorded(sandbox: &Sandbox, id: &str) -> Value {
    let lines = include_str!("../corpus/datahub-mcp.results").lines();
    let mut calls = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
    let call = calls.find(|call| call["id"] == id).unwrap();
    let tool = format!("mcp__datahub__{}", call["tool"].as_str().unwrap());
    finished(sandbox, &tool, call["input"].clone(), call["result"].to_string().into())
}

fn finished(sandbox: &Sandbox, tool: &str, input: Value, response: Value) -> Value {
    let mut payload = sandbox.payload(tool, input);
    payload["hook_event_name"] = "PostToolUse".into();
    payload["tool_use_id"] = "call".into();
    payload["tool_response"] = response;
    payload
}

fn returning(sandbox: &Sandbox, tool: &str, text: impl ToString) -> Run {
    let blocks = json!([{ "type": "text", "text": text.to_string() }]);
    sandbox.hook(finished(sandbox, tool, json!({}), blocks).to_string())
}

/// The first block, once no other client is named anywhere.
#[track_caller]
fn seen(run: &Run) -> String {
    for name in ["bluepeak", "kestrel", "clinical", "fleet"] {
        assert!(!run.stdout.to_lowercase().contains(name), "{}", run.stdout);
    }
    run.json()["hookSpecificOutput"]["updatedToolOutput"][0]["text"].as_str().unwrap().to_owned()
}

fn seen_json(run: &Run) -> Value {
    serde_json::from_str(&seen(run)).unwrap()
}

#[test]
fn a_search_keeps_our_hits_and_facets_and_counts_the_rest() {
    let sandbox = guarded();
    let run = sandbox.hook(recorded(&sandbox, "search").to_string()).prints("withheld 5 assets");
    let result = seen_json(&run);
    assert_eq!(result["searchResults"][0]["entity"]["urn"], OURS);
    assert_eq!((&result["count"], &result["total"]), (&json!(1), &json!(4)));
    assert!(result["facets"].to_string().contains("northstar-commerce"));
    assert_eq!(sandbox.decisions()[0]["rule_id"], "ZR-020");
    let only_in_facets = seen_json(&sandbox.hook(recorded(&sandbox, "all").to_string()));
    assert_eq!(only_in_facets["count"], 3);
    seen(&sandbox.hook(recorded(&sandbox, "containers").to_string()));
}

#[test]
fn nothing_foreign_means_no_output_and_no_record() {
    let sandbox = guarded();
    for id in ["lineage", "paths"] {
        sandbox.hook(recorded(&sandbox, id).to_string()).is_silent();
    }
    returning(&sandbox, "mcp__datahub__search", "sandbox.public.anything, see a.md").is_silent();
    returning(&sandbox, "mcp__github__search", "bluepeak.patient_contacts").is_silent();
    returning(&sandbox, "Bash", THEIRS).is_silent();
    assert!(sandbox.decisions().is_empty());
    let outside = Sandbox::new();
    outside.hook(recorded(&outside, "search").to_string()).is_silent();
    assert!(!outside.state().exists());
}

#[test]
fn each_shape_loses_only_what_is_foreign() {
    let sandbox = guarded();
    let (ours, theirs) = (json!({ "urn": OURS }), json!({ "urn": THEIRS }));
    let query =
        |sql| json!({ "urn": "urn:li:query:q", "properties": { "statement": { "value": sql } } });
    for (given, expected) in [
        (
            json!({ "upstreams": { "total": 2, "searchResults": [{ "entity": theirs }, { "entity": ours }] } }),
            json!({ "upstreams": { "total": 1, "searchResults": [{ "entity": ours }] } }),
        ),
        (
            json!({ "pathCount": 1, "paths": [{ "path": [ours, theirs, ours] }] }),
            json!({ "pathCount": 1, "paths": [{ "path": [ours, { "urn": "[withheld]" }, ours] }] }),
        ),
        (
            json!([{ "urn": OURS, "about": "From BLUEPEAK.PATIENT_CONTACTS.EMAIL.", "up": [theirs] }]),
            json!([{ "urn": OURS, "about": "From [withheld].", "up": [] }]),
        ),
        (
            json!({ "count": 2, "queries": [query("select 1 from bluepeak.patient_contacts"), query("select 1")], "entity": ours }),
            json!({ "count": 1, "queries": [query("select 1")], "entity": ours }),
        ),
    ] {
        // Neither the name nor the arguments say what this tool is.
        assert_eq!(seen_json(&returning(&sandbox, "mcp__meta__fetch", given)), expected);
    }
    let text = "- bluepeak.patient_contacts\n  columns: phone\n- northstar.marketing_leads\n";
    let run = returning(&sandbox, "mcp__DataHub__search", text).prints("withheld 1 asset ");
    assert_eq!(seen(&run), "- northstar.marketing_leads\n");
}

#[test]
fn an_asset_stays_if_this_call_was_approved_or_an_exception_covers_it() {
    let sandbox = guarded();
    let after = recorded(&sandbox, "clinics");
    seen(&sandbox.hook(after.to_string()));
    let mut before = after.clone();
    before["hook_event_name"] = "PreToolUse".into();
    sandbox.hook(before.to_string()).stops("ask", &["ZR-002"]);
    sandbox.hook(after.to_string()).is_silent();

    let sandbox = guarded();
    let exception = "exceptions: [{ rule_id: ZR-002, scope: { domain: urn:li:domain:bluepeak-health }, \
        expires_at: \"2999-01-01T00:00:00Z\", approver: lead, reason: Joint work }]";
    sandbox.write(POLICY, sandbox.read(POLICY) + exception);
    sandbox.hook(recorded(&sandbox, "clinics").to_string()).is_silent();
    returning(&sandbox, "mcp__datahub__search", THEIRS).prints("withheld 1 asset ");
}

#[test]
fn what_cannot_be_checked_is_withheld_with_the_cause() {
    let broken = guarded();
    broken.write(POLICY, "mode: [");
    let spilled = "Error: result exceeds maximum allowed tokens. Output has been saved to /tmp/r";
    for (sandbox, text, cause) in [
        (Sandbox::northstar(), THEIRS, "catalog import"),
        (broken, THEIRS, "policy.yaml"),
        (guarded(), spilled, "too large"),
        (guarded(), r#"{"searchResults":[{"name":"bluepeak"#, "not whole"),
    ] {
        let told = seen(&returning(&sandbox, "mcp__datahub__search", text));
        assert!(told.contains("could not be checked") && told.contains(cause), "{told}");
    }
}

#[test]
fn audit_mode_records_and_changes_nothing() {
    let sandbox = guarded();
    sandbox.write(POLICY, sandbox.read(POLICY).replace("mode: enforce", "mode: audit"));
    sandbox.hook(recorded(&sandbox, "search").to_string()).is_silent();
    let record = &sandbox.decisions()[0];
    assert_eq!((&record["verdict"], &record["rule_id"]), (&json!("allow"), &json!("ZR-020")));
}

#[test]
fn a_session_from_outside_is_guarded_in_every_way_once_it_is_a_clients() {
    let sandbox = Sandbox::new().with_catalog();
    let clients = json!({ "version": 1, "clients": [
        { "id": "northstar", "domain": "urn:li:domain:northstar-commerce", "connections": [{ "at": "postgres://db.northstar.example" }] },
        { "id": "bluepeak", "domain": "urn:li:domain:bluepeak-health" },
    ]});
    sandbox.write("../state/clients.yaml", clients.to_string());
    let found = json!({ "searchResults": [{ "entity": { "urn": THEIRS } }, { "entity": { "urn": OURS } }] });
    let event = |name: &str| {
        let mut payload = sandbox.payload("", json!({}));
        (payload["hook_event_name"], payload["prompt"], payload["source"]) =
            (name.into(), "Compare with BluePeak".into(), "compact".into());
        sandbox.hook(payload.to_string()).stdout
    };
    assert_eq!(
        [
            returning(&sandbox, "mcp__datahub__search", &found).stdout,
            event("SessionStart"),
            event("UserPromptSubmit")
        ],
        ["", "", ""]
    );

    sandbox.bash("psql -h db.northstar.example -c 'select 1 from orders'").is_silent();
    assert!(seen(&returning(&sandbox, "mcp__datahub__search", &found)).contains(OURS));
    assert!(
        event("SessionStart").contains("for northstar")
            && event("UserPromptSubmit").contains("BluePeak")
    );
    sandbox.bash("hedgerow audit list").stops("ask", &["all your clients"]);
    sandbox
        .hook(sandbox.payload("mcp__hedgerow__scan_governance_gaps", json!({})).to_string())
        .stops("ask", &["all your clients"]);
    let scan = sandbox.run(&["scan", "--json", "--client", "northstar"]).exits(0).json();
    let coverage = scan["coverage"].to_string();
    assert!(coverage.contains("northstar") && !coverage.contains("bluepeak"), "{coverage}");
}
