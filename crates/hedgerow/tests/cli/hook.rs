use std::fs;

use serde_json::json;

use crate::calls::{BAD, BAD_QUERY, JOIN};
use crate::sandbox::{Run, Sandbox, example};

fn guarded() -> Sandbox {
    Sandbox::northstar().with_catalog()
}

#[test]
fn a_cross_client_join_is_denied_with_its_evidence() {
    let sandbox = guarded();
    let urn = "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak.patient_contacts,PROD)";
    let evidence =
        ["hedgerow", "ZR-001", "BluePeak Health", "email, phone, postcode", urn, "local"];
    sandbox.snowsql(JOIN).stops("deny", &evidence).stops("deny", &["Safe alternative: northstar"]);
    sandbox.bash(&format!("snowsql -d northstar_dev -q '{JOIN}'")).stops("deny", &["ZR-001"]);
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
    let run = sandbox.snowsql("select 1 from kestrel_lake.telemetry.driver_locations");
    assert!(!run.stops("deny", &["ZR-001"]).stdout.contains("alternative"));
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

#[test]
fn a_broken_policy_asks_about_data_with_its_place() {
    let sandbox = guarded();
    let clean = sandbox.read(".hedgerow/policy.yaml");
    let next_line = format!("policy.yaml:{}:", clean.lines().count() + 1);
    for (policy, place) in [
        (String::new(), "policy.yaml:1:"),
        ("a: [".to_owned(), "policy.yaml:1:"),
        (format!("{clean}mode: audit\n"), next_line.as_str()),
        (format!("{clean}sensitive_tag: []\n"), next_line.as_str()),
    ] {
        sandbox.write(".hedgerow/policy.yaml", policy);
        sandbox.bash(BAD).stops("ask", &[place]);
        sandbox.bash("ls").is_silent();
        sandbox.bash("rm .hedgerow/policy.yaml").stops("deny", &["ZR-014"]);
    }
}

#[test]
fn a_policy_reads_the_same_however_it_was_saved() {
    let sandbox = guarded();
    let windows =
        format!("\u{feff}{}", sandbox.read(".hedgerow/policy.yaml").replace('\n', "\r\n"));
    for bytes in
        [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        sandbox.write(".hedgerow/policy.yaml", bytes);
        sandbox.bash(BAD).stops("deny", &["ZR-001"]);
    }
}

#[test]
fn a_bad_payload_asks_with_the_cause_and_what_is_known_still_denies() {
    let sandbox = guarded();
    let bad = sandbox.bash_payload(&format!("{BAD} # cafX")).to_string();
    let open = bad.strip_suffix("}}").unwrap();
    let deep = format!("{}{}", "[".repeat(5_000), "]".repeat(5_000));
    sandbox.hook("").stops("ask", &["ZR-018", "empty"]);
    sandbox.hook("[1]").stops("ask", &["line 1"]);
    sandbox.hook("{}").stops("ask", &["tool_name"]);
    sandbox.hook(&bad.as_bytes()[..40]).stops("ask", &["cut short", "column 40"]);
    sandbox
        .hook(sandbox.payload("Bash", json!({ "command": 7 })).to_string())
        .stops("ask", &["command"]);
    sandbox.hook(open).stops("deny", &["ZR-001"]);
    sandbox.hook(format!("{open},\"x\":{deep}}}}}")).stops("deny", &["ZR-001"]);
    sandbox.hook(format!("\u{feff}{bad}")).stops("deny", &["ZR-001"]);
    let mut latin1 = bad.clone().into_bytes();
    latin1[bad.rfind('X').unwrap()] = 0xE9;
    sandbox.hook(latin1).stops("deny", &["ZR-001"]);
}

#[test]
fn a_payload_that_never_ends_is_answered_at_the_deadline() {
    let sandbox = Sandbox::northstar();
    let mut hook = sandbox.command(&["hook", "claude-code"]).spawn().unwrap();
    let _held_open = hook.stdin.take();
    let output = hook.wait_with_output().unwrap();
    assert!(output.status.success());
    let stdout = String::from_utf8(output.stdout).unwrap();
    Run { status: 0, stdout, stderr: String::new() }.stops("ask", &["deadline"]);
}

#[test]
fn moving_can_tighten_the_boundary_and_never_loosen_it() {
    let sandbox = guarded();
    let (elsewhere, deep) = (sandbox.dir().join("../home"), sandbox.dir().join("a/".repeat(12)));
    fs::create_dir_all(&deep).unwrap();
    let from =
        |project: &std::path::Path, cwd: &std::path::Path, mut payload: serde_json::Value| {
            payload["cwd"] = json!(cwd);
            let mut hook = sandbox.command(&["hook", "claude-code"]);
            Run::of(hook.env("CLAUDE_PROJECT_DIR", project).current_dir(cwd), payload.to_string())
        };
    from(&deep, &deep, sandbox.bash_payload(BAD)).stops("deny", &["ZR-001"]);
    from(&sandbox.dir(), &elsewhere, sandbox.bash_payload(BAD)).stops("deny", &["ZR-001"]);
    from(&elsewhere, &deep, sandbox.bash_payload(BAD)).stops("deny", &["ZR-001"]);
    from(&elsewhere, &elsewhere, sandbox.bash_payload(&format!("cd ../work && {BAD}")))
        .stops("deny", &[]);
    for (file, rule) in [("q.sql", "ZR-001"), (".hedgerow/policy.yaml", "ZR-014")] {
        let write = json!({ "file_path": sandbox.dir().join(file), "content": BAD_QUERY });
        from(&elsewhere, &elsewhere, sandbox.payload("Write", write)).stops("deny", &[rule]);
    }
    let bluepeak = fs::read(example("bluepeak/.hedgerow/policy.yaml")).unwrap();
    sandbox.write("nested/.hedgerow/policy.yaml", bluepeak);
    sandbox.bash(&format!("cd nested && {BAD}")).stops("deny", &["ZR-001", "Workspace: "]);
}

#[test]
fn a_failed_audit_write_keeps_the_verdict_and_is_reported() {
    let sandbox = guarded();
    sandbox.bash(BAD);
    for entry in fs::read_dir(sandbox.state()).unwrap().map(Result::unwrap) {
        if entry.file_name().to_string_lossy().starts_with("audit") {
            fs::write(entry.path(), "not a database, ".repeat(100)).unwrap();
        }
    }
    for (command, verdict) in
        [(BAD, "deny"), ("snowsql -q 'table northstar_dev.raw.orders'", "allow")]
    {
        let run = sandbox.bash(command).stops(verdict, &[]);
        assert!(run.json()["systemMessage"].as_str().unwrap().contains("not recorded"));
    }
}

#[test]
fn a_hook_that_is_installed_twice_records_once_and_keeps_no_secret() {
    let sandbox = guarded();
    let password = ["hunter", "2x"].concat();
    let mut payload = sandbox.bash_payload(&format!(
        "PGPASSWORD={password} psql -c \"{BAD_QUERY} where email = 'a@b.c'\""
    ));
    payload["tool_use_id"] = json!("toolu_1");
    for _ in 0..2 {
        sandbox.hook(payload.to_string()).stops("deny", &["ZR-001"]);
    }
    assert_eq!(sandbox.decisions().len(), 1);
    let export = sandbox.run(&["audit", "export"]).exits(0).prints("patient_contacts").stdout;
    assert!(!export.contains(&password) && !export.contains("a@b.c"), "{export}");
}
