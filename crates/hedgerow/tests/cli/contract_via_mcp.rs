//! `--via mcp`, through the real mcp-server-datahub.

use std::path::Path;

use hedgerow_datahub::Write;
use hedgerow_model::Urn;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::{Server, required};

const OWNER: &str = "urn:li:corpuser:freelancer";
const TERM: &str = "urn:li:glossaryTerm:PersonalData";

/// With the server's program on PATH, and no uvx.
fn sandbox(server: &Server) -> Sandbox {
    let python = required("HEDGEROW_TEST_PYTHON");
    let programs = Path::new(&python).parent().unwrap().to_str().unwrap();
    Sandbox::new().connected(server).with_env("PATH", programs)
}

#[test]
#[ignore = "needs a stand-in and mcp-server-datahub"]
fn standin_a_scan_via_mcp_is_complete_and_says_what_it_cannot_see() {
    let server = Server::standin();
    let sandbox = sandbox(&server);
    let direct = sandbox.run(&["scan", "--json"]).exits(0).json();
    server.clear_requests();
    let scan = sandbox.run(&["scan", "--via", "mcp", "--json"]).exits(0).json();
    assert!(scan["datasets"].as_u64().unwrap() > 50, "one page would hold them all");
    assert_eq!((&scan["datasets"], &scan["unknown"]), (&direct["datasets"], &json!([])));
    assert_eq!((&direct["limits"], scan["limits"][0].is_string()), (&json!([]), true));
    assert_eq!(scan["changes"]["since"], Value::Null, "each route has its own history");

    let (ours, theirs) =
        (scan["findings"].as_array().unwrap(), direct["findings"].as_array().unwrap());
    let lacks = |list: &[Value], finding: &Value| list.iter().all(|it| it["id"] != finding["id"]);
    assert_eq!(theirs.iter().find(|it| lacks(ours, it)), None);
    for extra in ours.iter().filter(|it| lacks(theirs, it)) {
        assert!(extra["evidence"].as_str().unwrap().contains("cannot see"), "{extra}");
    }
    let is_direct = |request: &&Value| request["target"].as_str().unwrap().contains("/openapi/");
    assert_eq!(server.requests().iter().find(is_direct), None);
}

#[test]
#[ignore = "needs a stand-in and mcp-server-datahub"]
fn standin_fixes_via_mcp_are_written_verified_and_undone() {
    let server = Server::standin();
    let (sandbox, client) = (sandbox(&server), server.client());
    let table = Urn::for_dataset("hive", "loose.people", "PROD").unwrap();
    let field = |path: String| {
        json!({ "fieldPath": path, "nativeDataType": "string",
            "type": { "type": { "com.linkedin.schema.StringType": {} } } })
    };
    // So wide that get_entities cuts the schema off before the last column.
    let paths = (0..1200).map(|n| format!("amount_{n}")).chain(["email".to_owned()]);
    let value = json!({ "schemaName": "people", "platform": "urn:li:dataPlatform:hive", "version": 0,
        "hash": "", "fields": Vec::from_iter(paths.map(field)),
        "platformSchema": { "com.linkedin.schema.OtherSchema": { "rawSchema": "" } } });
    let aspect = "schemaMetadata".into();
    client.write(&[Write { urn: table.clone(), aspect, value, if_version: None }]).unwrap();
    let stored = |aspect| {
        let stored = client.read_aspect(std::slice::from_ref(&table), aspect);
        stored.unwrap().remove(0).value.unwrap_or_default().to_string()
    };

    let domain = "urn:li:domain:shared-reference";
    let mend = [
        "mend",
        "--via",
        "mcp",
        "--urn",
        "loose.",
        "--owner",
        OWNER,
        "--pii-term",
        TERM,
        "--domain-value",
        domain,
    ];
    let screen = (0..4).fold(sandbox.at_keyboard(&mend), |it, _| it.answer("y\n")).exits(0);
    assert!(
        screen.contains("4 verified") && screen.contains("No write is conditional"),
        "{screen}"
    );
    for (aspect, value) in [
        ("ownership", OWNER),
        ("domains", domain),
        ("editableSchemaMetadata", TERM),
        ("editableDatasetProperties", "has 1201 columns"),
    ] {
        assert!(stored(aspect).contains(value), "{aspect}: {}", stored(aspect));
    }

    let path = screen.split_whitespace().rfind(|word| word.ends_with("-1.json")).unwrap();
    let record: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert!(record["limits"][0].is_string(), "{record}");
    for step in record["steps"].as_array().unwrap() {
        let undo = ["undo", "--via", "mcp", step["id"].as_str().unwrap()];
        sandbox.at_keyboard(&undo).answer("y\n").exits(0);
    }
    assert!(!stored("ownership").contains(r#""owner":"#), "{}", stored("ownership"));
    assert!(!stored("editableSchemaMetadata").contains(TERM));
}
