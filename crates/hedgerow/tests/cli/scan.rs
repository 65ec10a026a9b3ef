use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn urn(name: &str) -> String {
    format!("urn:li:dataset:(urn:li:dataPlatform:snowflake,{name},PROD)")
}

/// Replaces the catalog by datasets that have one column and nothing else.
fn import(sandbox: &Sandbox, names: &[&str], column: &str) {
    let record = |name: &&str| {
        let fields = json!([{ "fieldPath": column, "nativeDataType": "varchar" }]);
        json!({ "entityType": "dataset", "entityUrn": urn(name), "changeType": "UPSERT",
            "aspectName": "schemaMetadata", "aspect": { "json": { "fields": fields } } })
    };
    sandbox.write("catalog.json", names.iter().map(record).collect::<Value>().to_string());
    sandbox.run(&["catalog", "import", "catalog.json"]).exits(0);
}

#[test]
fn a_baseline_fails_only_on_what_is_new() {
    let sandbox = Sandbox::new();
    import(&sandbox, &["db.s.a"], "total");
    let first = sandbox.run(&["scan", "--json"]).exits(0);
    assert_eq!((&first.json()["datasets"], &first.json()["unknown"]), (&json!(1), &json!([])));
    sandbox.write("base.json", &first.stdout);
    sandbox.run(&["scan", "--baseline", "base.json"]).exits(0).prints("0 new findings");
    import(&sandbox, &["db.s.a", "db.s.b"], "total");
    let second = sandbox.run(&["scan", "--baseline", "base.json"]).exits(1);
    assert!(!second.prints("db.s.b").prints("4 new and 0 fixed").stdout.contains("db.s.a"));
    sandbox.write("cut.json", sandbox.run(&["scan", "--json", "--limit", "1"]).stdout);
    sandbox.run(&["scan", "--baseline", "cut.json"]).exits(1).complains("incomplete");
    sandbox.run(&["scan", "--baseline", "absent.json"]).exits(1).complains("no such baseline");
}

#[test]
fn filters_narrow_and_the_table_admits_its_limit() {
    let sandbox = Sandbox::northstar().with_catalog();
    let datasets = |args: &[&str]| {
        let run = sandbox.run(&[&["scan", "--format", "json"], args].concat());
        run.exits(0).json()["datasets"].as_u64().unwrap()
    };
    let all = datasets(&[]);
    for args in [["--domain", "northstar-commerce"], ["--platform", "dbt"], ["--urn", "FCT_ORDERS"]]
    {
        assert!((1..all).contains(&datasets(&args)), "{args:?}");
    }
    sandbox.run(&["scan", "--limit", "1"]).exits(0).prints("Showing 1 of");
    sandbox.run(&["scan", "--domain", "nowhere"]).complains("match no dataset");
    sandbox.run(&["scan", "--kind", "orfan"]).exits(2).complains("orphan");
}

#[test]
fn the_gap_that_the_guard_asked_about_comes_first() {
    let sandbox = Sandbox::northstar();
    import(&sandbox, &["db.s.a", "db.s.z"], "total");
    let first = || {
        let report = sandbox.run(&["scan", "--json", "--kind", "missing-domain"]).exits(0).json();
        report["findings"][0]["urn"].clone()
    };
    assert_eq!(first(), urn("db.s.a"));
    let call = json!({ "hook_event_name": "PreToolUse", "session_id": "s", "cwd": sandbox.dir(),
        "tool_name": "Bash", "tool_input": { "command": "snowsql -q 'select 1 from db.s.z'" } });
    sandbox.run_with_stdin(&["hook", "claude-code"], call.to_string()).prints("ZR-015");
    assert_eq!(first(), urn("db.s.z"));
    let denied = sandbox.bash_payload("snowsql -q 'select 1 from db.s.z'; rm .hedgerow/policy.yaml; snowsql -q 'select 2 from db.s.z'");
    sandbox.hook(denied.to_string()).stops("deny", &[]);
    sandbox.run(&["scan"]).prints("the guard asked 1 time because of this gap");
}

#[test]
fn what_was_not_read_fails_the_scan() {
    let sandbox = Sandbox::new();
    sandbox.run(&["scan"]).exits(1).complains("no catalog is connected");
    import(&sandbox, &["db.s.a"], "total");
    let report = sandbox.run(&["scan", "--json", "--timeout", "0s"]).exits(1).json();
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["unknown"][0]["what"], "the rest of the catalog");
}

#[test]
fn the_workspaces_profile_applies_in_any_encoding() {
    let sandbox = Sandbox::northstar();
    import(&sandbox, &["db.s.a"], "total");
    let text = "\u{feff}version: 1\r\ntargets: { assertions: true }\r\n";
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write(".hedgerow/profile.yaml", bytes);
    sandbox.run(&["scan"]).exits(0).prints("1 missing-assertion");
    sandbox.write("next.yaml", "version: 2\nfuture: true\n");
    sandbox.run(&["scan", "--profile", "next.yaml"]).exits(1).complains("next.yaml:1:10");
}

#[test]
fn names_stay_text_in_every_format() {
    let sandbox = Sandbox::new();
    import(&sandbox, &["db.<b>`x|\u{1b}[2J.customers"], "=email");
    let print = |format| sandbox.run(&["scan", "--format", format]).exits(0).stdout;
    assert!(["table", "csv", "markdown"].iter().all(|format| !print(format).contains('\u{1b}')));
    assert!(print("csv").contains("\"'=email\""));
    assert!(print("markdown").contains("| `db.<b>'x\\|\\u{1b}[2J.customers"));
}
