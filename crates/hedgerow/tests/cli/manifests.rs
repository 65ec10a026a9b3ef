//! A dbt project is not a listing of its database.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const OURS: &str = "urn:li:domain:north";
const BUILT: [&str; 3] =
    ["warehouse.dbt_ann.orders", "warehouse.dbt_ann_staging.stg_orders", "lab.public.trial"];
const SOURCES: [&str; 2] = ["warehouse.raw.orders_in", "landing.crm.people"];

fn import(sandbox: &Sandbox, built: &[&str], sources: &[&str], domain: &str, env: &str) {
    let nodes = |kind: &str, names: &[&str]| {
        let node = |name: &&str| {
            let parts: Vec<&str> = name.split('.').collect();
            let node = json!({ "resource_type": kind, "package_name": "p", "database": parts[0],
                "schema": parts[1], "name": parts[2] });
            (format!("{kind}.{name}"), node)
        };
        Value::Object(names.iter().map(node).collect())
    };
    let manifest = json!({
        "metadata": { "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "project_name": "p", "adapter_type": "postgres" },
        "nodes": nodes("model", built),
        "sources": nodes("source", sources),
    });
    let path = format!("../{}/manifest.json", built[0]);
    sandbox.write(&path, manifest.to_string());
    sandbox.run(&["catalog", "import", &path, "--domain", domain, "--env", env]).exits(0);
}

fn workspace() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--client", "North", "--domain", OURS]).exits(0);
    sandbox
}

fn with_dev_manifest() -> Sandbox {
    let sandbox = workspace();
    import(&sandbox, &BUILT, &SOURCES, OURS, "DEV");
    sandbox
}

fn dataset(platform: &str, name: &str) -> String {
    format!("urn:li:dataset:(urn:li:dataPlatform:{platform},{name},DEV)")
}

/// As DataHub's dbt ingestion writes the project: its sources too take the recipe's environment.
fn ingested() -> Vec<(String, &'static str, Value)> {
    let mut all = Vec::new();
    let kinds = BUILT.map(|it| (it, "Model")).into_iter().chain(SOURCES.map(|it| (it, "Source")));
    for (name, kind) in kinds {
        let (node, table) = (dataset("dbt", name), dataset("postgres", name));
        all.extend([
            (node.clone(), "datasetProperties", json!({ "name": name })),
            (node.clone(), "subTypes", json!({ "typeNames": [kind] })),
            (node.clone(), "domains", json!({ "domains": [OURS] })),
        ]);
        if kind == "Model" {
            all.push((table, "domains", json!({ "domains": [OURS] })));
        }
    }
    all
}

fn import_aspects(sandbox: &Sandbox, aspects: Vec<(String, &str, Value)>) {
    let record = |(urn, name, value)| json!({ "entityUrn": urn, "aspectName": name, "aspect": { "json": value } });
    sandbox.write("../datahub.json", Value::from_iter(aspects.into_iter().map(record)).to_string());
    sandbox.run(&["catalog", "import", "../datahub.json"]).exits(0);
}

fn psql(sql: &str) -> String {
    format!("psql -c '{sql}'")
}

#[track_caller]
fn holds_only_for_what_it_builds(sandbox: &Sandbox) {
    let stopped = [
        psql("drop table warehouse.marts.fct_orders"),
        psql("truncate warehouse.marts.fct_orders"),
        psql("update warehouse.marts.orders set a = 1"),
        psql("select * from warehouse.bluepeak.patients"),
        psql("select * from landing.crm.others"),
        psql("drop table warehouse.raw.others"),
        psql("drop table landing.crm.people"),
        psql("drop table warehouse.fct_orders"),
        psql("drop schema warehouse.marts cascade"),
        psql("drop database warehouse"),
        psql("drop database lab"),
        psql("drop table lab.marts.t"),
        "pg_dump warehouse".into(),
        "pg_dump -n crm landing".into(),
        "psql -d warehouse -c 'drop table marts.orders'".into(),
        "psql -d warehouse -c 'drop table orders'".into(),
        "psql -d warehouse -c 'select * from patients'".into(),
        "snowsql -q 'use database warehouse; select * from bluepeak.patients'".into(),
    ];
    for command in stopped {
        assert_ne!(sandbox.bash(&command).answer().0, "allow", "{command}");
    }
    let silent = [
        psql("drop table warehouse.dbt_ann.orders"),
        psql("create table warehouse.dbt_ann.new as select * from landing.crm.people"),
        psql("drop table warehouse.dbt_ann_staging.new"),
        psql("drop table dbt_ann.new"),
        psql("select * from warehouse.raw.orders_in join warehouse.dbt_ann.new using (id)"),
        psql("drop schema warehouse.dbt_ann cascade"),
        psql("create schema if not exists warehouse.dbt_ann"),
        "pg_dump -n dbt_ann warehouse".into(),
        "psql -d warehouse -c 'truncate dbt_ann.new'".into(),
        "psql -d warehouse -c 'select * from orders'".into(),
        "psql -d lab -c 'drop table trial; create table new (a int)'".into(),
        "snowsql -q 'use database warehouse; use schema dbt_ann; drop table new'".into(),
    ];
    for command in silent {
        assert_eq!(sandbox.bash(&command).answer(), ("allow".into(), String::new()), "{command}");
    }
}

#[test]
fn an_imported_manifest_holds_only_for_what_it_builds() {
    holds_only_for_what_it_builds(&with_dev_manifest());
}

#[test]
fn so_does_one_whose_datasets_were_stored_without_a_sub_type() {
    let sandbox = with_dev_manifest();
    let store = rusqlite::Connection::open(sandbox.state().join("catalog.db")).unwrap();
    store.execute("UPDATE entities SET aspects = json_remove(aspects, '$.subTypes')", []).unwrap();
    holds_only_for_what_it_builds(&sandbox);
}

#[test]
fn so_does_a_project_that_datahub_ingested() {
    let sandbox = workspace();
    import_aspects(&sandbox, ingested());
    holds_only_for_what_it_builds(&sandbox);
}

#[test]
fn a_production_manifest_adds_only_its_own_schemas() {
    let sandbox = with_dev_manifest();
    import(&sandbox, &["warehouse.marts.revenue"], &SOURCES, OURS, "PROD");
    holds_only_for_what_it_builds(&sandbox);
    sandbox.snowsql("select * from warehouse.marts.new").is_silent();
    sandbox.snowsql("drop table warehouse.marts.new").stops("deny", &["probably in production"]);
}

#[test]
fn a_snapshot_that_every_target_writes_is_production() {
    let sandbox = with_dev_manifest();
    let path = format!("../{}/manifest.json", BUILT[0]);
    let mut manifest: Value = serde_json::from_str(&sandbox.read(&path)).unwrap();
    for schema in ["snapshots", "dbt_ann_snapshots"] {
        manifest["nodes"][schema] = json!({ "resource_type": "snapshot", "database": "warehouse",
            "schema": schema, "name": "history", "config": { "target_schema": schema } });
    }
    sandbox.write(&path, manifest.to_string());
    sandbox.run(&["catalog", "import", &path, "--domain", OURS, "--env", "DEV"]).exits(0);
    sandbox.bash(&psql("drop table warehouse.snapshots.history")).stops("deny", &["ZR-005"]);
    sandbox.bash(&psql("drop table warehouse.dbt_ann_snapshots.history")).is_silent();
}

#[test]
fn a_listing_still_places_new_schemas() {
    let sandbox = with_dev_manifest();
    let table = dataset("postgres", "warehouse.zone.listed");
    let domains = (table.clone(), "domains", json!({ "domains": [OURS] }));
    import_aspects(&sandbox, vec![(table, "datasetProperties", json!({})), domains]);
    sandbox.snowsql("create schema warehouse.new; drop table warehouse.new.t").is_silent();
}

#[test]
fn an_inferred_answer_says_probably_and_a_catalogued_one_does_not() {
    let sandbox = with_dev_manifest();
    import(&sandbox, &["peak.dbt_bo.visits"], &[], "urn:li:domain:peak", "DEV");
    let words = ["probably belongs to peak", "Client: probably peak", "only a part of peak"];
    sandbox.snowsql("drop table peak.marts.visits").stops("deny", &words);
    for (table, is_inferred) in [("peak.dbt_bo.new", true), ("peak.dbt_bo.visits", false)] {
        let sql = format!("select * from {table}");
        sandbox.write("q.sql", &sql);
        let explain = ["evaluate", "--explain", "--command", &psql(&sql)];
        for args in [&explain[..], &["check", "q.sql"], &["catalog", "show", table]] {
            let run = sandbox.run(args);
            assert_eq!(format!("{run:?}").contains("probably"), is_inferred, "{run:?}");
        }
    }
}

#[test]
fn a_guess_does_not_keep_an_asset_in_a_filtered_result() {
    let sandbox = with_dev_manifest();
    let hit =
        |name, domain| json!({ "urn": dataset("postgres", name), "domain": { "urn": domain } });
    let hits = [hit("warehouse.peak.patients", "urn:li:domain:peak"), hit(BUILT[0], OURS)];
    let mut payload = sandbox.payload("mcp__datahub__get_entities", json!({}));
    payload["hook_event_name"] = "PostToolUse".into();
    payload["tool_response"] = json!([{ "type": "text", "text": json!(hits).to_string() }]);
    let run = sandbox.hook(payload.to_string()).prints(BUILT[0]);
    assert!(!run.stdout.contains("patients"), "{}", run.stdout);
}

mod contract {
    use super::*;
    use crate::server::{Server, in_domain, table};

    #[test]
    #[ignore = "needs a DataHub server"]
    fn standin_holds_a_project_only_for_what_it_builds() {
        let server = Server::standin();
        let domains = json!({ "domains": [OURS] });
        let bare =
            |n| (dataset("athena", &format!("warehouse.dbt_ann.a{n}")), "domains", domains.clone());
        let all = (0..60).map(bare).chain(ingested());
        server.put(all.map(|(urn, name, value)| (urn.parse().unwrap(), name, value)));
        holds_only_for_what_it_builds(&workspace().connected(&server));
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn standin_shows_a_second_domain_in_a_large_schema() {
        let server = Server::standin();
        server.put((100..220).flat_map(|n| in_domain(&format!("wide.s.t{n}"), "north")));
        let both = json!({ "domains": [OURS, "urn:li:domain:bluepeak-health"] });
        server.put([(table("wide.s.t219"), "domains", both)]);
        workspace().connected(&server).snowsql("drop table wide.s.new").stops("ask", &["ZR-016"]);
    }
}
