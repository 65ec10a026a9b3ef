//! `replay`, over calls that the hook recorded.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const POLICY: &str = ".hedgerow/policy.yaml";
const OURS: &str = "urn:li:domain:northstar-commerce";

/// In audit mode: a read of our own table, and twice one of another client's.
fn audited() -> Sandbox {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.write(POLICY, sandbox.read(POLICY).replace("mode: enforce", "mode: audit"));
    for query in [
        "select 1 from northstar_dev.raw.orders",
        "select 1 from bluepeak_prod.clinical.clinics",
        "select 2 from bluepeak_prod.clinical.clinics",
    ] {
        sandbox.snowsql(query).is_silent();
    }
    sandbox
}

fn replayed(sandbox: &Sandbox, flags: &[&str], status: i32) -> Value {
    sandbox.run(&[&["replay", "--json"], flags].concat()).exits(status).json()
}

#[test]
fn it_shows_what_audit_mode_would_have_stopped_and_records_nothing() {
    let sandbox = audited();
    let recorded = sandbox.decisions();
    sandbox.run(&["audit", "list"]).exits(0).prints("would ask");
    let report = replayed(&sandbox, &["--since", "7d"], 0);
    assert_eq!(report["after"], json!({"allow": 1, "ask": 2, "deny": 0}));
    assert_eq!((&report["before"], &report["changes"]), (&report["after"], &json!([])));
    assert_eq!(report["stops"]["ZR-002"]["ask"], 2);
    sandbox.run(&["replay"]).exits(0).prints("would stop 2 calls").prints("today's catalog");
    assert_eq!(sandbox.decisions(), recorded);
    for flags in [["--since", "2999-01-01"], ["--session", "another"]] {
        assert_eq!(replayed(&sandbox, &flags, 0)["replayed"], 0);
    }
    sandbox.run(&["replay", "--since", "7m"]).exits(2);
    sandbox.run(&["replay", "--policy", "missing.yaml"]).exits(1).complains("missing.yaml");
}

#[test]
fn a_proposed_policy_shows_each_change_in_both_directions() {
    let sandbox = audited();
    sandbox.write(
        "proposed.yaml",
        sandbox.read(POLICY).replace(OURS, "urn:li:domain:bluepeak-health"),
    );
    let report = replayed(&sandbox, &["--policy", "proposed.yaml"], 0);
    let changes = report["changes"].as_array().unwrap();
    let directions: Vec<_> = changes.iter().map(|change| &change["direction"]).collect();
    assert_eq!(directions, ["stricter", "looser", "looser"], "{report}");
    assert_eq!(changes[0]["after"], json!({"verdict": "ask", "rule_id": "ZR-002"}));
    let shown = sandbox.run(&["replay", "--policy", "proposed.yaml"]).exits(0);
    shown.prints(changes[0]["id"].as_str().unwrap()).prints("-> ask ZR-002").prints("Looser: 2");
}

#[test]
fn a_filtered_result_is_counted_and_not_replayed() {
    let sandbox = audited();
    let urn = "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak_prod.clinical.clinics,PROD)";
    let hits = json!({"searchResults": [{"entity": {"urn": urn}}]}).to_string();
    let mut payload = sandbox.payload("mcp__datahub__search", json!({"query": "*"}));
    payload["hook_event_name"] = "PostToolUse".into();
    payload["tool_response"] = json!([{"type": "text", "text": hits}]);
    sandbox.hook(payload.to_string()).is_silent();
    sandbox.run(&["replay"]).exits(0).prints("1 filtered result").prints("No replayed call");
}

#[test]
fn what_cannot_be_compared_is_neither_a_change_nor_fine() {
    let sandbox = audited();
    let policy = sandbox.read(POLICY);
    sandbox.write(POLICY, "not: [a policy");
    sandbox.snowsql("select 1 from a.b.c").stops("ask", &["ZR-000"]);
    sandbox.write(POLICY, policy);
    let report = replayed(&sandbox, &[], 0);
    assert_eq!(
        (&report["replayed"], &report["left_out"]["unjudged_calls"]),
        (&3.into(), &1.into())
    );

    sandbox.write(sandbox.state().join("catalog.db"), "not a catalog");
    let report = replayed(&sandbox, &[], 1);
    assert_eq!(report["unchecked"].as_array().unwrap().len(), 3);
    assert_eq!((&report["replayed"], &report["changes"]), (&0.into(), &json!([])));
}
