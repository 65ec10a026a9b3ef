use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const PLACED: [&str; 4] = ["--domain", "urn:li:domain:peak", "--env", "dev"];

fn manifest(project: &str, database: &str) -> Value {
    let node = |kind: &str, name: &str, more: Value| {
        let mut node = json!({ "resource_type": kind, "name": name, "package_name": project,
            "database": database, "schema": "marts", "config": null });
        node.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        node
    };
    let after = |id: &str| json!({ "nodes": [id] });
    json!({
        "metadata": { "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "project_name": project, "adapter_type": "snowflake" },
        "nodes": {
            "model.p.patients": node("model", "patients", json!({
                "description": "Everyone in care.", "group": "care", "meta": { "owner": "@ana" },
                "columns": { "email": { "name": "email", "meta": { "contains_pii": true } } },
                "depends_on": after("model.p.inlined") })),
            "model.p.inlined": node("model", "inlined", json!({
                "config": { "materialized": "ephemeral" }, "depends_on": after("source.p.crm.people") })),
            "model.p.visits": node("model", "visits", json!({ "tags": ["non-pii"] })),
            "model.p.old": node("model", "old", json!({ "deprecation_date": "2020-01-01" })),
            "test.p.unique": node("test", "unique", json!({})),
        },
        "sources": { "source.p.crm.people": node("source", "people", json!({
            "database": format!("{project}_raw"), "schema": "crm", "identifier": "\"PEOPLE_V2\"" })) },
        "exposures": { "exposure.p.board": { "name": "board", "label": "The Board",
            "depends_on": after("model.p.patients") } },
        "groups": { "group.p.care": { "name": "care", "owner": { "email": "care@peak.example" } } },
    })
}

fn import(sandbox: &Sandbox, path: &str, manifest: &Value, more: &[&str]) -> Run {
    sandbox.write(path, manifest.to_string());
    sandbox.run(&[&["catalog", "import", path], more].concat())
}

fn enforce(sandbox: &Sandbox, domain: &str) {
    sandbox.run(&["init", "--client", "Ours", "--domain", domain, "--no-check"]).exits(0);
}

fn rule(sandbox: &Sandbox, sql: &str) -> Value {
    let command = format!("snowsql -q '{sql}'");
    sandbox.run(&["evaluate", "--json", "--command", &command]).json()["rule_id"].clone()
}

#[test]
fn their_dev_manifest_is_enough_to_stop_their_production() {
    let sandbox = Sandbox::new();
    import(&sandbox, "manifest.json", &manifest("peak", "peak_dev"), &PLACED)
        .exits(0)
        .prints("Imported 4 datasets")
        .prints("A manifest holds one target");
    enforce(&sandbox, "urn:li:domain:north");
    for (sql, expected) in [
        ("select * from peak_dev.marts.patients", "ZR-001"),
        ("select * from marts.patients", "ZR-001"),
        ("select * from patients", "ZR-001"),
        ("select * from peak_dev.marts.visits", "ZR-002"),
        ("select * from peak_dev.production.patients", "ZR-002"),
        ("select * from peak_raw.crm.people_v2", "ZR-002"),
        ("select * from peak_prod.marts.patients", "ZR-019"),
        ("select * from production.patients", "ZR-019"),
        ("drop table peak_prod.marts.patients", "ZR-011"),
    ] {
        assert_eq!(rule(&sandbox, sql), expected, "{sql}");
    }
}

#[test]
fn our_own_project_keeps_its_facts_and_its_sources_stay_in_production() {
    let sandbox = Sandbox::new();
    let catalog = json!({
        "metadata": { "dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json" },
        "nodes": { "model.p.patients": { "columns": {
            "EMAIL": { "name": "EMAIL", "type": "TEXT", "index": 2 },
            "ID": { "name": "ID", "type": "NUMBER", "index": 1 } } } } });
    sandbox.write("a.json", manifest("peak", "peak_dev").to_string());
    import(&sandbox, "b.json", &catalog, &[&["a.json"], &PLACED[..]].concat()).exits(0);
    (sandbox.run(&["catalog", "show", "patients"]).exits(0))
        .prints("urn:li:dataPlatform:snowflake,peak_dev.marts.patients,DEV")
        .prints("Everyone in care.")
        .prints("urn:li:corpGroup:care")
        .prints("urn:li:corpuser:ana")
        .prints("urn:li:corpuser:care@peak.example")
        .prints("ID NUMBER EMAIL TEXT [PII]");
    enforce(&sandbox, "urn:li:domain:peak");
    for (sql, expected) in [
        ("drop table peak_dev.marts.visits", "ZR-009"),
        ("select * from peak_raw.crm.people_v2", "ZR-009"),
        ("drop table peak_raw.crm.people_v2", "ZR-005"),
        ("select * from peak_dev.marts.old", "ZR-006"),
    ] {
        assert_eq!(rule(&sandbox, sql), expected, "{sql}");
    }
    let policy = "policy_version: '1.0.0'\nworkspace_id: w\nactive_client: Peak\n\
        allowed_domains: [urn:li:domain:peak]\n\
        critical_downstream: ['urn:li:dashboard:(dbt,exposure.p.board)']\n";
    sandbox.write(".hedgerow/policy.yaml", policy);
    let change = "snowsql -q 'update peak_raw.crm.people_v2 set a = 1'";
    (sandbox.run(&["evaluate", "--command", change]).exits(7))
        .prints("people_v2 -> peak_dev.marts.patients -> dashboard The Board");
}

#[test]
fn each_project_and_target_is_a_source_of_its_own() {
    let sandbox = Sandbox::new();
    for (path, project, database, env, source, replaced) in [
        ("a/manifest.json", "shop", "a_dev", "DEV", "shop-dev", json!([])),
        ("b/manifest.json", "shop", "b_dev", "DEV", "shop-dev-2", json!([])),
        ("a/manifest.json", "shop", "a_prod", "QA", "shop-qa", json!([])),
        ("a/manifest.json", "shop", "a_prod", "PROD", "shop-prod", json!(["shop-qa"])),
        ("b/manifest.json", "shop", "b_dev", "DEV", "shop-dev-2", json!(["shop-dev-2"])),
    ] {
        let run = import(&sandbox, path, &manifest(project, database), &["--json", "--env", env]);
        let summary = run.exits(0).complains("nothing is placed").json();
        assert_eq!((&summary["source"], &summary["replaced"]), (&json!(source), &replaced));
    }
}

#[test]
fn a_refused_import_changes_nothing() {
    let sandbox = Sandbox::new();
    let good = manifest("peak", "peak_dev");
    import(&sandbox, "m.json", &good, &PLACED).exits(0);
    let before = sandbox.run(&["catalog", "list", "--json"]).stdout;
    let altered = |from, to| good.to_string().replace(from, to).parse::<Value>().unwrap();
    for (content, more, complaint) in [
        (altered("v12", "v6"), &[][..], "reads dbt manifest v7 and later"),
        (altered("\"resource_type\"", "\"kind\""), &[], "missing field `resource_type`"),
        (altered("@ana", "urn:li:x"), &[], "urn:li:x"),
        (good.clone(), &["m.json"], "each dbt manifest on its own"),
        (json!([]), &PLACED, "this file is not one"),
    ] {
        import(&sandbox, "m.json", &content, more).exits(1).complains(complaint);
        assert_eq!(sandbox.run(&["catalog", "list", "--json"]).stdout, before);
    }
}

fn awkward(name: &str) -> String {
    format!("{}/tests/imports/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn manifests_as_todays_dbt_writes_them_are_read() {
    for name in ["fusion-v20.json", "infinity.json", "latest-version.json"] {
        let sandbox = Sandbox::northstar();
        sandbox
            .run(&[
                "catalog",
                "import",
                &awkward(name),
                "--domain",
                "urn:li:domain:bluepeak-health",
            ])
            .exits(0);
        sandbox.snowsql("select * from clinic_wh.marts.patients").stops("deny", &["ZR-001"]);
    }
}

#[test]
fn a_file_that_is_no_manifest_is_refused_for_what_it_is() {
    for (name, cause) in [
        ("blank.json", "is empty"),
        ("pointer.json", "Git LFS pointer"),
        ("packed.json.gz", "gzip"),
        ("results.json", "run results; import the manifest.json"),
        ("bad-node.json", "model.clinic.patients"),
    ] {
        let run = Sandbox::new().run(&[
            "catalog",
            "import",
            &awkward(name),
            "--domain",
            "urn:li:domain:a",
        ]);
        assert!(!run.exits(1).complains(name).complains(cause).stderr.contains("--domain"));
    }
}

#[test]
fn a_duplicate_in_capitals_takes_its_twins_domain() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.run(&["catalog", "import", &awkward("twins.json")]).exits(0);
    sandbox.snowsql("select * from bluepeak_prod.crm.customers").stops("deny", &["ZR-001"]);
    sandbox.snowsql("select * from northstar_prod.raw.order_items").is_silent();
    sandbox.snowsql("drop table northstar_prod.raw.order_items").stops("deny", &["ZR-005"]);
}
