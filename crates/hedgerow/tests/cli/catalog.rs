use serde_json::json;

use crate::sandbox::{Run, Sandbox, example};

const CONTACTS: &str = "bluepeak.patient_contacts";

fn one_dataset(name: &str, description: &str) -> String {
    json!([{
        "entityType": "dataset",
        "entityUrn": format!("urn:li:dataset:(urn:li:dataPlatform:postgres,{name},PROD)"),
        "changeType": "UPSERT",
        "aspectName": "datasetProperties",
        "aspect": { "json": { "description": description } },
    }])
    .to_string()
}

#[test]
fn a_source_is_imported_listed_shown_and_removed() {
    let sandbox = Sandbox::northstar();
    assert_eq!(sandbox.run(&["catalog", "list", "--json"]).exits(0).json(), json!([]));
    sandbox.run(&["catalog", "show", CONTACTS]).exits(1).complains("no catalog is connected");

    let import =
        sandbox.run(&["catalog", "import", "--source", "agency", &example("catalog.json")]);
    assert_eq!(import.exits(0).prints("as `agency`").stderr, "");
    sandbox.run(&["catalog", "list"]).exits(0).prints("agency").prints("catalog.json");
    sandbox.run(&["catalog", "show", CONTACTS]).exits(0).prints("Boundary outside");
    let shown = sandbox.run(&["catalog", "show", CONTACTS, "--json"]).json();
    assert!(shown["sensitive_columns"].as_array().unwrap().contains(&"email".into()));
    sandbox.run(&["catalog", "show", "no.such_table"]).exits(1).complains("nothing named");

    sandbox.run(&["catalog", "remove", "agnecy"]).exits(1).complains("agnecy");
    sandbox.run(&["catalog", "remove", "agency"]).exits(0);
    sandbox.run(&["catalog", "list"]).exits(0).prints("Nothing is imported");
}

#[test]
fn a_bad_file_gets_its_place_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let import =
        |files: &[&str]| sandbox.run(&[&["catalog", "import", "--source", "s"], files].concat());
    sandbox.write("a.json", one_dataset("db.a", ""));
    sandbox.write("b.json", one_dataset("db.b", ""));
    sandbox.write("cut.json", "[\n  {\"entityUrn\": ");
    import(&["a.json"]).exits(0);
    import(&["b.json", "cut.json"]).exits(1).complains("cut.json:2:");
    import(&["b.json", "gone.json"]).exits(1).complains("gone.json");
    sandbox.run(&["catalog", "show", "db.a"]).exits(0);
    sandbox.run(&["catalog", "show", "db.b"]).exits(1);
}

#[test]
fn an_ambiguous_name_lists_its_candidates_and_catalog_text_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", one_dataset("a.orders", "\u{1b}[2J"));
    sandbox.write("b.json", one_dataset("b.orders", ""));
    sandbox.run(&["catalog", "import", "a.json", "b.json"]).exits(0).prints("2 datasets");
    sandbox
        .run(&["catalog", "show", "orders"])
        .exits(1)
        .complains("a.orders")
        .complains("b.orders");
    sandbox.run(&["catalog", "show", "a.orders"]).exits(0).prints("\\u{1b}[2J");
}

#[test]
fn an_outranked_import_warns_and_never_stands_in() {
    let sandbox = Sandbox::new();
    let with_server =
        |args: &[&str]| Run::of(sandbox.command(args).env("DATAHUB_GMS_URL", "not-an-address"), "");
    let import = with_server(&["catalog", "import", &example("catalog.json")]);
    import.exits(0).complains("not used here: DATAHUB_GMS_URL");
    with_server(&["catalog", "show", CONTACTS]).exits(1).complains("could not be checked");
}
