use std::fs;

use serde_json::json;

use crate::calls::{BAD, JOIN};
use crate::sandbox::{Sandbox, example};

fn guarded() -> Sandbox {
    Sandbox::northstar().with_catalog()
}

#[test]
fn a_cross_client_join_is_denied_with_its_evidence() {
    let sandbox = guarded();
    let urn = "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak.patient_contacts,PROD)";
    let evidence =
        ["hedgerow", "ZR-001", "BluePeak Health", "email, phone, postcode", urn, "local"];
    sandbox.snowsql(JOIN).stops("deny", &evidence);
    sandbox.bash(&format!("snowsql -d northstar_dev -q '{JOIN}'")).stops("deny", &["ZR-001"]);
}

#[test]
fn a_call_is_judged_however_its_event_is_spelt() {
    let sandbox = guarded();
    for name in ["preToolUse", "pre_tool_use"] {
        let mut payload = sandbox.bash_payload(BAD);
        payload["hook_event_name"] = name.into();
        sandbox.hook(payload.to_string()).stops("deny", &["ZR-001"]);
    }
}

#[test]
fn a_rule_of_ones_own_is_tried_on_a_call_that_touches_no_data() {
    let sandbox = guarded();
    let policy = fs::read_to_string(example("northstar/.hedgerow/policy.yaml")).unwrap();
    let rule = "rules: [{id: ZR-101, decision: ask, when: {action.tool_name: {equals: Bash}}}]";
    sandbox.write(".hedgerow/policy.yaml", format!("{policy}{rule}"));
    sandbox.bash("ls").stops("ask", &["ZR-101"]);
}

#[test]
fn a_change_near_the_dashboard_asks_and_shows_the_path() {
    let path =
        "fct_orders -> northstar_prod.analytics.fct_revenue_daily -> dashboard Northstar Revenue";
    let run = guarded().snowsql("update northstar_prod.analytics.fct_orders set amount = 0");
    run.stops(
        "ask",
        &["runs. ZR-008", path, "Safe alternative: northstar_dev.analytics.fct_orders"],
    );
}

#[test]
fn a_table_that_is_known_only_as_an_upstream_still_has_its_lineage() {
    let sandbox = guarded();
    let urn = |name: &str| format!("urn:li:dataset:(urn:li:dataPlatform:snowflake,{name})");
    let edge = json!([{
        "entityType": "dataset", "changeType": "UPSERT", "aspectName": "upstreamLineage",
        "entityUrn": urn("northstar_prod.analytics.fct_revenue_daily,PROD"),
        "aspect": { "json": { "upstreams": [{ "dataset": urn("northstar_dev.raw.ghost,DEV") }] } },
    }]);
    sandbox.write("edge.json", edge.to_string());
    sandbox.run(&["catalog", "import", "edge.json"]).exits(0);
    sandbox.snowsql("insert into northstar_dev.raw.ghost select 1").stops("ask", &["ZR-008"]);
    sandbox.snowsql("insert into northstar_dev.raw.other select 1").is_silent();
}

#[test]
fn an_alternative_is_the_replacement_or_nothing_at_all() {
    let sandbox = guarded();
    let run = sandbox.snowsql("select 1 from northstar_prod.analytics.dim_customer_legacy");
    run.stops("ask", &["ZR-006", "northstar_prod.analytics.dim_customer, its replacement"]);
    // Northstar has tables that look like each of these.
    for theirs in ["bluepeak.patient_contacts", "bluepeak_prod.crm.customers"] {
        let run = sandbox.snowsql(&format!("select 1 from {theirs}"));
        assert!(!run.stops("deny", &["ZR-001"]).stdout.contains("alternative"));
    }
}

#[test]
fn safe_work_is_silent_and_only_data_is_recorded() {
    let sandbox = guarded();
    sandbox.bash("ls").is_silent();
    sandbox.snowsql("select count(*) from northstar_dev.raw.orders").is_silent();
    let decisions = sandbox.decisions();
    assert_eq!(decisions.len(), 1);
    assert_eq!(
        (&decisions[0]["verdict"], &decisions[0]["rule_id"]),
        (&json!("allow"), &json!("ZR-009"))
    );
}

#[test]
fn with_no_catalog_data_asks_and_the_rest_is_silent() {
    let sandbox = Sandbox::northstar();
    let run =
        sandbox.snowsql(JOIN).stops("ask", &["ZR-017", "marketing_leads", "patient_contacts"]);
    assert_eq!(run.stdout.matches("catalog import").count(), 1);
    sandbox.bash("ls").is_silent();
}

#[test]
fn an_emptied_file_neither_replaces_a_source_nor_passes_for_a_catalog() {
    let sandbox = Sandbox::northstar();
    sandbox.write("m.json", "[]");
    sandbox.run(&["catalog", "import", "m.json"]).exits(0);
    sandbox.bash(BAD).stops("ask", &["ZR-017", "no datasets"]);
    sandbox.write("m.json", fs::read(example("catalog.json")).unwrap());
    sandbox.run(&["catalog", "import", "m.json"]).exits(0);
    sandbox.write("m.json", "[]");
    sandbox.run(&["catalog", "import", "m.json"]).exits(1).complains("no datasets");
    sandbox.bash(BAD).stops("deny", &["ZR-001"]);
}

#[test]
fn a_stop_for_tampering_lists_the_other_matches_too() {
    guarded().bash(&format!("{BAD}; rm -r .hedgerow")).stops("deny", &["call. ZR-014", "ZR-001"]);
}

#[test]
fn outside_a_workspace_the_hook_is_silent_and_stores_nothing() {
    let sandbox = Sandbox::new();
    sandbox.bash(BAD).is_silent();
    sandbox.hook("{ not json").is_silent();
    assert!(!sandbox.state().exists());
}

#[test]
fn two_sources_that_disagree_on_the_client_never_allow() {
    let sandbox = guarded();
    let claim = json!([{
        "entityType": "dataset", "changeType": "UPSERT", "aspectName": "domains",
        "entityUrn": "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak.patient_contacts,PROD)",
        "aspect": { "json": { "domains": ["urn:li:domain:northstar-commerce"] } },
    }]);
    sandbox.write("claim.json", claim.to_string());
    sandbox.run(&["catalog", "import", "claim.json"]).exits(0);
    sandbox.bash(BAD).stops("ask", &["ZR-016", "BluePeak Health", "Northstar Commerce"]);
}

#[test]
fn audit_mode_records_the_stop_and_stops_only_tampering() {
    let sandbox = guarded();
    let policy = sandbox.read(".hedgerow/policy.yaml").replace("mode: enforce", "mode: audit");
    sandbox.write(".hedgerow/policy.yaml", policy);
    sandbox.bash(BAD).is_silent();
    assert_eq!(sandbox.decisions()[0]["rule_id"], "ZR-001");
    sandbox.bash("rm -r .hedgerow").stops("deny", &["ZR-014"]);
}
