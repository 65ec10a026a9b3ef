//! A server's inventory and editor, against a stand-in that holds the example catalog.

use std::time::{Duration, Instant};

use hedgerow_catalog::{Catalog, Limits};
use hedgerow_datahub::Write;
use hedgerow_model::{
    Answer, Approval, Change, Dataset, Inventory, InventoryItem, Lookup, Slot, SlotState, Unknown,
    Urn, WriteError,
};
use serde_json::{Value, json};

use crate::server::Server;

fn survey(server: &Server) -> (Vec<Dataset>, Vec<Unknown>) {
    let (mut datasets, mut unknown) = (Vec::new(), Vec::new());
    Catalog::uncached(server.client()).survey(&mut |item| match item {
        InventoryItem::Dataset(dataset) => datasets.push(*dataset),
        InventoryItem::Unknown(it) => unknown.push(it),
        InventoryItem::Edge { .. } | InventoryItem::Fetched { .. } => {}
    });
    (datasets, unknown)
}

fn with_columns(server: &Server) -> Dataset {
    survey(server).0.into_iter().find(|it| !it.columns.is_empty()).unwrap()
}

#[expect(clippy::disallowed_methods, reason = "the test stands for the person")]
fn approved(urn: &Urn, slot: &Slot, before: &SlotState, after: &[String]) -> Approval {
    let (slot, before, after) = (slot.clone(), before.clone(), after.to_vec());
    let change = Change { slot, before, after, source: String::new() };
    Approval::ask(urn, &change, |_| Ok::<_, ()>(Answer::Yes)).unwrap().unwrap()
}

fn failing(entity_type: &str) -> Value {
    json!({"kind": "status", "code": 500, "match": format!("GET /openapi/v3/entity/{entity_type}?")})
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_survey_agrees_with_fresh_reads() {
    let server = Server::standin();
    let ((datasets, unknown), catalog) = (survey(&server), Catalog::uncached(server.client()));
    assert!(unknown.is_empty() && !datasets.is_empty(), "{unknown:?}");
    for dataset in datasets {
        assert_eq!(catalog.dataset(&dataset.asset.urn.clone()), Lookup::Found(dataset));
    }
    assert_eq!(catalog.entity(&"urn:li:corpuser:nobody".parse().unwrap()), Lookup::Absent);
    server.assert_no_warnings();
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_failed_type_makes_unknown_just_what_rests_on_it() {
    let server = Server::standin();
    let whole = survey(&server).0;
    for failed in ["dataJob", "chart", "dashboard", "container", "schemaField", "domain"] {
        server.fault(failing(failed));
        let (datasets, unknown) = survey(&server);
        server.clear_faults();
        let is_lineage = matches!(failed, "dataJob" | "chart" | "dashboard");
        assert_eq!(datasets.len() + unknown.len(), whole.len() + 1, "{failed}");
        assert_eq!(datasets.len() == whole.len(), is_lineage, "{failed}");
        for dataset in datasets {
            assert!(whole.iter().any(|it| it.asset == dataset.asset), "{failed}");
            assert_eq!(dataset.downstream.is_err(), is_lineage);
            assert_eq!(dataset.upstream.is_err(), failed == "dataJob");
        }
    }
    server.fault(failing("dataset"));
    assert!(matches!(survey(&server), (none, one) if none.is_empty() && one.len() == 1));
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_list_cut_short_still_gives_what_was_read() {
    let server = Server::standin();
    let table = |number| Write {
        urn: Urn::for_dataset("zeta", &format!("t{number}"), "PROD").unwrap(),
        aspect: "status".into(),
        value: json!({"removed": false}),
        if_version: None,
    };
    server.client().write(&Vec::from_iter((0..600).map(table))).unwrap();
    server.fault(json!({"kind": "status", "code": 500, "match": "scrollId="}));
    let (datasets, unknown) = survey(&server);
    assert!((400..=500).contains(&datasets.len()), "{}", datasets.len());
    assert!(datasets.iter().all(|it| it.downstream.is_err()));
    assert_eq!(Vec::from_iter(unknown.iter().map(|it| &it.urn)), [&None]);
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_malformed_aspect_makes_only_its_dataset_unknown() {
    let server = Server::standin();
    let [good, bad] = ["good", "bad"].map(|it| Urn::for_dataset("hive", it, "PROD").unwrap());
    let page = json!({"entities": [{"urn": good}, {"urn": bad, "ownership": {"value": {}}}]});
    let mut fault = failing("dataset");
    (fault["code"], fault["body"]) = (json!(200), json!(page.to_string()));
    server.fault(fault);
    let (datasets, unknown) = survey(&server);
    assert_eq!(Vec::from_iter(datasets.into_iter().map(|it| it.asset.urn)), [good]);
    assert_eq!(Vec::from_iter(unknown.into_iter().map(|it| it.urn)), [Some(bad)]);
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_the_guard_sees_each_repair_and_its_reverse_despite_cache_and_mirror() {
    let (server, cache) = (Server::standin(), tempfile::tempdir().unwrap());
    let Dataset { asset, columns, .. } = with_columns(&server);
    hedgerow_catalog::sync(&server.client(), cache.path(), &mut |_| {}).unwrap();
    let catalog = Catalog::live(server.client(), cache.path());
    let (editor, urn, column) = (catalog.editor().unwrap(), &asset.urn, &columns[0].name);
    let guard_sees = || {
        let patience = Duration::from_secs(60);
        let limits = Limits { deadline: Instant::now() + patience, max_age: patience };
        json!(catalog.clone().within(limits).show(urn.as_str()).answers().unwrap()).to_string()
    };
    let original = guard_sees();
    for (slot, value) in [
        (Slot::Owners, "urn:li:corpuser:new"),
        (Slot::Description, "New text"),
        (Slot::Domains, "urn:li:domain:new"),
        (Slot::ColumnTags { column: column.to_uppercase() }, "urn:li:tag:New"),
        (Slot::ColumnTerms { column: column.clone() }, "urn:li:glossaryTerm:New"),
    ] {
        let before = editor.read(urn, &slot).unwrap();
        let mut values = if slot == Slot::Description { vec![] } else { before.values.clone() };
        values.push(value.to_owned());
        editor.write(approved(urn, &slot, &before, &values)).unwrap();
        let after = editor.read(urn, &slot).unwrap();
        assert_eq!(after.values, values);
        assert!(guard_sees().contains(value), "{slot:?}");
        assert_eq!(editor.write(approved(urn, &slot, &before, &[])), Err(WriteError::Changed));
        editor.write(approved(urn, &slot, &after, &before.values)).unwrap();
        assert_eq!(guard_sees(), original);
    }
    server.assert_no_warnings();
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_failed_write_says_whether_it_may_have_happened() {
    let server = Server::standin();
    let (urn, slot) = (with_columns(&server).asset.urn, Slot::Description);
    let editor = Catalog::uncached(server.client()).editor().unwrap();
    let before = editor.read(&urn, &slot).unwrap();
    let write = |urn: &Urn| {
        format!("{:?}", editor.write(approved(urn, &slot, &before, &["Text".to_owned()])))
    };
    for (code, outcome) in [
        (412, "Changed"),
        (401, "Refused"),
        (429, "Refused"),
        (500, "Uncertain"),
        (503, "Uncertain"),
    ] {
        server.fault(json!({"kind": "status", "code": code, "match": "async=false", "times": 1}));
        assert!(write(&urn).starts_with(&format!("Err({outcome}")), "{code}");
    }
    let nowhere = Urn::for_dataset("hive", "nowhere", "PROD").unwrap();
    assert!(write(&nowhere).starts_with("Err(Refused"));
    assert!(!server.client().read_aspect(&[nowhere], "status").unwrap()[0].exists);
    server.fault(json!({"kind": "truncate", "match": "async=false"}));
    assert!(write(&urn).starts_with("Err(Uncertain"));
    assert_eq!(editor.read(&urn, &slot).unwrap().values, ["Text"]);
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_an_owner_repairs_and_undoes_without_the_broad_privilege() {
    let server = Server::standin();
    let Dataset { asset, columns, .. } = with_columns(&server);
    let (editor, urn, column) = (
        Catalog::uncached(server.client()).editor().unwrap(),
        &asset.urn,
        columns[0].name.to_uppercase(),
    );
    let set = |slot: &Slot, values: &[String]| {
        editor.write(approved(urn, slot, &editor.read(urn, slot).unwrap(), values))?;
        assert_eq!(editor.read(urn, slot).unwrap().values, values, "{slot:?}");
        Ok::<_, WriteError>(())
    };
    let repairs = [
        (Slot::Owners, "urn:li:corpuser:northstar-analyst"),
        (Slot::Description, "New text"),
        (Slot::Domains, "urn:li:domain:kestrel-freight"),
        (Slot::ColumnTags { column: column.clone() }, "urn:li:tag:PII"),
        (Slot::ColumnTerms { column }, "urn:li:glossaryTerm:PersonalData"),
    ];
    repairs.iter().for_each(|(slot, _)| set(slot, &[]).unwrap());
    server.fault(json!({"kind": "status", "code": 403, "match": "async=false"}));
    for (slot, value) in &repairs {
        set(slot, &[(*value).to_owned()]).unwrap();
        set(slot, &[]).unwrap();
    }
    server.assert_no_warnings();
    server.fault(json!({"kind": "status", "code": 403, "match": "mutation"}));
    assert!(matches!(set(&Slot::Description, &["Text".to_owned()]), Err(WriteError::Refused(_))));
}
