//! Personal data is recognised however the catalog labels it, with no setting.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::{in_domain, table};

/// Each label, and the verdict on a read of another client's table that has it.
const LABELS: [(&str, &str); 12] = [
    ("tag:dbt:pii", "deny"),
    ("tag:governance.tags.pii:true", "deny"),
    ("glossaryTerm:Classification.PII", "deny"),
    ("tag:7c1e", "deny"),
    ("glossaryTerm:named", "deny"),
    ("glossaryTerm:kind", "deny"),
    ("glossaryTerm:nested", "deny"),
    ("glossaryTerm:denial", "ask"),
    ("tag:pii:false", "ask"),
    ("tag:non-pii", "ask"),
    ("tag:Philips", "ask"),
    ("tag:dbt:confidential", "ask"),
];

fn catalog() -> Vec<(hedgerow_model::Urn, &'static str, Value)> {
    let urn = |text: &str| hedgerow_model::Urn::parse(format!("urn:li:{text}")).unwrap();
    let term = |id: &str, name: &str, node: &str| {
        let info = json!({ "name": name, "definition": "", "termSource": "INTERNAL", "parentNode": urn(node) });
        (urn(id), "glossaryTermInfo", info)
    };
    let node = |id: &str, info: Value| (urn(id), "glossaryNodeInfo", info);
    let mut all = vec![
        (urn("tag:7c1e"), "tagProperties", json!({ "name": "Contains PHI" })),
        node("glossaryNode:a", json!({ "name": "Classes", "definition": "" })),
        node("glossaryNode:b", json!({ "name": "Personal Information", "definition": "" })),
        node(
            "glossaryNode:c",
            json!({ "name": "Contact", "definition": "", "parentNode": urn("glossaryNode:b") }),
        ),
        term("glossaryTerm:named", "Personal Data", "glossaryNode:a"),
        term("glossaryTerm:nested", "Email", "glossaryNode:c"),
        term("glossaryTerm:denial", "None", "glossaryNode:b"),
        (
            urn("glossaryTerm:kind"),
            "glossaryRelatedTerms",
            json!({ "isRelatedTerms": [urn("glossaryTerm:named")] }),
        ),
    ];
    for (n, (label, _)) in LABELS.iter().enumerate() {
        let stamp = json!({ "time": 0, "actor": "urn:li:corpuser:datahub" });
        let (aspect, value) = match label.starts_with("tag") {
            true => ("globalTags", json!({ "tags": [{ "tag": urn(label) }] })),
            false => {
                ("glossaryTerms", json!({ "terms": [{ "urn": urn(label) }], "auditStamp": stamp }))
            }
        };
        let columns =
            json!({ "editableSchemaFieldInfo": [{ "fieldPath": "email", aspect: value }] });
        let (whole, column) = (format!("peak.whole.t{n}"), format!("peak.part.t{n}"));
        all.extend([&whole, &column].into_iter().flat_map(|name| in_domain(name, "peak")));
        all.extend([
            (table(&whole), aspect, value),
            (table(&column), "editableSchemaMetadata", columns),
        ]);
    }
    all
}

fn with_no_lists() -> Sandbox {
    let sandbox = Sandbox::new();
    let policy = "workspace_id: w\nactive_client: N\nactive_domain: urn:li:domain:north\n";
    sandbox.write(".hedgerow/policy.yaml", policy);
    sandbox
}

fn imported(sandbox: Sandbox) -> Sandbox {
    let record = |(urn, name, value)| json!({ "entityUrn": urn, "aspectName": name, "aspect": { "json": value } });
    sandbox.write("../c.json", Value::from_iter(catalog().into_iter().map(record)).to_string());
    sandbox.run(&["catalog", "import", "../c.json"]).exits(0);
    sandbox
}

fn each_label_gives_its_verdict(sandbox: &Sandbox) {
    for (n, (label, wanted)) in LABELS.iter().enumerate() {
        for schema in ["whole", "part"] {
            let (verdict, reason) =
                sandbox.snowsql(&format!("select 1 from peak.{schema}.t{n}")).answer();
            assert!(verdict == *wanted && !reason.contains("ZR-017"), "{label}: {reason}");
        }
    }
    let words = ["marked Personal Information.Contact.Email", "Sensitive columns: email"];
    sandbox.snowsql("select 1 from peak.part.t6").stops("deny", &words);
}

#[test]
fn a_label_that_means_personal_data_needs_no_setting() {
    each_label_gives_its_verdict(&imported(with_no_lists()));
}

#[test]
fn the_lists_add_to_that_for_the_guard_and_the_steward() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--client", "N", "--domain", "urn:li:domain:north"]).exits(0);
    let sandbox = imported(sandbox);
    sandbox.snowsql("select 1 from peak.part.t11").stops("deny", &["dbt:confidential"]);
    sandbox.snowsql("select 1 from peak.part.t0").stops("deny", &["dbt:pii"]);
    let scan = ["scan", "--kind", "missing-owner", "--urn", "peak.whole.t6"];
    sandbox.run(&scan).exits(0).prints("holds sensitive data");
}

#[test]
#[ignore = "needs a DataHub server"]
fn contract_standin_gives_the_names_of_labels() {
    let server = crate::server::Server::standin();
    server.put(catalog());
    each_label_gives_its_verdict(&with_no_lists().connected(&server));
    server.assert_no_warnings();
}
