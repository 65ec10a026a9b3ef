use hedgerow_catalog::{Catalog, LineageRequest, Store, StoreError};
use hedgerow_model::{Intent, Lookup};
use serde_json::{Value, json};

use crate::support::*;

fn one_table(name: &str) -> String {
    json!([in_domain(&dataset(name), "a")]).to_string()
}

fn names(scratch: &Scratch) -> Vec<String> {
    Store::open(scratch.path()).unwrap().sources().unwrap().into_iter().map(|it| it.name).collect()
}

#[test]
fn every_form_of_record_applies_in_order() {
    let t = dataset("t");
    let tag_change = |kind, value| change(kind, &t, "globalTags", value);
    let add = |path: &str| json!({"op": "add", "path": path, "value": {"tag": "urn:li:tag:new"}});
    let remove = |path: &str| json!({"op": "remove", "path": path});
    let keyed = |op: Value| json!({"arrayPrimaryKeys": {"tags": ["attribution\u{241f}source", "tag"]}, "patch": [op]});
    let as_string = json!({"entityUrn": t, "aspectName": "globalTags", "aspect": {"value": tags(&["new"]).to_string()}});
    let aspects = json!([{"com.linkedin.pegasus2avro.common.GlobalTags": tags(&["new"])}]);
    let snapshot = json!({"proposedSnapshot": {"com.linkedin.DatasetSnapshot": {"urn": t, "aspects": aspects}}});
    let on_column = json!([add("/editableSchemaFieldInfo/a~1b/globalTags/tags/urn:li:tag:new")]);
    for (record, expected) in [
        (tag_change("UPSERT", tags(&["new"])), "new"),
        (tag_change("RESTATE", tags(&["new"])), "new"),
        (tag_change("CREATE", tags(&["new"])), "old"),
        (tag_change("CREATE_ENTITY", tags(&["new"])), "old"),
        (tag_change("DELETE", Value::Null), ""),
        (as_string, "new"),
        (snapshot, "new"),
        (tag_change("UPSERT", json!({"tags": {"array": [{"tag": "urn:li:tag:new"}]}})), "new"),
        (tag_change("PATCH", json!([add("/tags/urn:li:tag:new")])), "new old"),
        (tag_change("PATCH", json!([add("/tags//urn:li:tag:new")])), "new old"),
        (tag_change("PATCH", keyed(add("/tags//urn:li:tag:new"))), "new old"),
        (tag_change("PATCH", json!([remove("/tags/urn:li:tag:old")])), ""),
        (tag_change("PATCH", keyed(remove("/tags//urn:li:tag:old"))), ""),
        (tag_change("PATCH", keyed(remove("/tags/urn:li:x:other/urn:li:tag:old"))), "old"),
        (change("PATCH", &t, "editableSchemaMetadata", on_column), "old new"),
        (json!({"bucket": 1, "resource": t}), "old"),
    ] {
        let scratch = Scratch::with(&[vec![tag_change("UPSERT", tags(&["old"])), record.clone()]]);
        assert_eq!(tag_names(&scratch.asset("t")).join(" "), expected, "{record}");
    }
}

#[test]
fn the_summary_counts_live_subjects_and_skipped_aspects() {
    let scratch = Scratch::new();
    let records = json!([
        upsert(&dataset("profiled"), "datasetProfile", json!({"rowCount": 1})),
        upsert(&dataset("a"), "upstreamLineage", json!({"upstreams": [{"dataset": dataset("far")}]})),
        upsert(&dataset("soft"), "status", json!({"removed": true})),
        in_domain(&dataset("hard"), "a"),
        {"entityUrn": dataset("hard"), "changeType": "DELETE", "aspectName": "datasetKey"},
    ]);
    let summary = scratch.import(None, &[scratch.write("c.json", records.to_string())]).unwrap();
    assert_eq!((summary.source.as_str(), summary.datasets, summary.records), ("c", 2, 5));
    assert_eq!(summary.skipped, [("datasetProfile".to_owned(), 1)].into());
    assert_eq!(scratch.catalog().show("hard"), Lookup::Absent);
}

#[test]
fn encodings_and_records_larger_than_the_window() {
    let long = "é".repeat(1 << 20);
    let text = json!([upsert(&dataset("café"), "datasetProperties", json!({"description": long}))])
        .to_string();
    let marked = format!("\u{feff}{text}");
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    for bytes in [
        marked.clone().into_bytes(),
        wide(&marked, u16::to_be_bytes),
        wide(&marked, u16::to_le_bytes),
    ] {
        let scratch = Scratch::new();
        scratch.import(None, &[scratch.write("c.json", bytes)]).unwrap();
        assert!(scratch.asset("CAFÉ").description.unwrap() == long);
    }
}

#[test]
fn a_bad_file_is_located_and_loses_nothing() {
    let scratch = Scratch::new();
    scratch.import(None, &[scratch.write("c.json", one_table("kept"))]).unwrap();
    let good = in_domain(&dataset("partial"), "a");
    let head =
        format!("[{good},\n{{\"entityUrn\": \"urn:li:tag:x\", \"aspectName\": \"globalTags\",\n");
    for (text, place, cause) in [
        ("text".to_owned(), "1:1: record 1", "expected a JSON list"),
        ("{\"rows\": {}}".to_owned(), "1:1: record 1", "not a DataHub metadata record"),
        ("[\n7]".to_owned(), "2:1: record 1", "expected a record"),
        ("[]\n[]".to_owned(), "2:1", "more text"),
        (format!("[{good}\n"), "2:1: record 2", "ends before"),
        (format!("[{good},{}x", "\n".repeat(1 << 21)), "2097153:1: record 2", "expected a record"),
        (head.clone(), "3:1: record 2", "ends in the middle"),
        (format!("{head}\"changeType\": \"MERGE\"}}]"), "3:21: record 2", "unknown variant"),
        (
            format!("{head}\"aspect\": {{\"json\": {{\n\"tags\": 7}}}}}}]"),
            "4:9: record 2",
            "`globalTags` of urn:li:tag:x",
        ),
        (
            format!("{head}\"aspect\": {{\"json\": {{\"tag\": []}}}}}}]"),
            "3:30: record 2",
            "missing field `tags`",
        ),
        (format!("{head}\"aspect\": {{\"value\": \"{{\"}}}}]"), "3:21: record 2", "EOF"),
        (format!("{head}\"aspect\": null}}]"), "2:1: record 2", "no `aspect.json`"),
    ] {
        let message =
            scratch.import(None, &[scratch.write("c.json", text)]).unwrap_err().to_string();
        assert!(
            message.contains(&format!("c.json:{place}")) && message.contains(cause),
            "{message}"
        );
        assert_eq!(scratch.asset("kept").name, "kept");
        assert_eq!(scratch.catalog().show("partial"), Lookup::Absent);
    }
}

#[test]
fn an_import_replaces_only_its_own_source() {
    let scratch = Scratch::new();
    let a = scratch.write("x/c.json", one_table("first"));
    let b = scratch.write("y/c.json", one_table("other"));
    scratch.import(None, std::slice::from_ref(&a)).unwrap();
    scratch.import(None, std::slice::from_ref(&b)).unwrap();
    scratch.import(None, &[scratch.write("x/../x/c.json", one_table("second"))]).unwrap();
    assert_eq!(names(&scratch), ["c", "y/c"]);
    assert_eq!(scratch.catalog().show("first"), Lookup::Absent);
    assert_eq!(scratch.import(None, &[a, b]).unwrap().replaced, ["c", "y/c"]);

    scratch.import(Some("live"), &[scratch.write("monday.json", one_table("monday"))]).unwrap();
    scratch.import(Some("live"), &[scratch.write("friday.json", one_table("friday"))]).unwrap();
    assert_eq!(scratch.catalog().origin(), "c, live");
    assert_eq!(scratch.catalog().show("monday"), Lookup::Absent);

    let mut store = Store::open(scratch.path()).unwrap();
    assert_eq!(store.remove("c").unwrap().datasets, 2);
    assert!(matches!(store.remove("c"), Err(StoreError::NoSuchSource(_))));
    assert_eq!(scratch.catalog().show("other"), Lookup::Absent);
    assert_eq!(scratch.asset("friday").name, "friday");
}

#[test]
fn readers_see_the_last_finished_import_while_one_runs() {
    let scratch = Scratch::new();
    scratch.import(None, &[scratch.write("c.json", one_table("old"))]).unwrap();
    let mut seen = Vec::new();
    let mut look = |_| seen.push(matches!(scratch.catalog().show("old"), Lookup::Found(_)));
    let files = [scratch.write("c.json", one_table("new"))];
    Store::open(scratch.path()).unwrap().import(None, &files, &mut look).unwrap();
    assert_eq!(seen, [true, false]);
}

#[test]
fn a_missing_or_newer_store_fails_and_is_left_alone() {
    let scratch = Scratch::new();
    let lineage = LineageRequest { critical: &[], wanted: &|_| false };
    let evidence = scratch.catalog().evidence(&[touch(table("t"), Intent::Read)], &lineage);
    assert!(
        matches!(evidence.resolutions[0].lookup, Lookup::Failed(_)) && evidence.provenance.degraded
    );
    assert!(!Store::is_filled(scratch.path()).unwrap() && !scratch.path().exists());

    scratch.import(None, &[scratch.write("c.json", one_table("t"))]).unwrap();
    assert!(Store::is_filled(scratch.path()).unwrap());
    rusqlite::Connection::open(scratch.path())
        .unwrap()
        .pragma_update(None, "user_version", 2)
        .unwrap();
    let before = std::fs::read(scratch.path()).unwrap();
    assert!(matches!(Store::open(scratch.path()), Err(StoreError::Newer { found: 2, .. })));
    assert!(matches!(scratch.catalog().show("t"), Lookup::Failed(_)));
    assert!(before == std::fs::read(scratch.path()).unwrap());
}

#[cfg(unix)]
#[test]
fn the_stores_files_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::with(&[vec![]]);
    for entry in scratch.path().parent().unwrap().read_dir().unwrap() {
        assert_eq!(entry.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn project_files_are_indexed_on_first_use_and_when_they_change() {
    let scratch = Scratch::new();
    let file = scratch.write("c.json", one_table("first"));
    let catalog = Catalog::files(std::slice::from_ref(&file), &scratch.path());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(catalog.show("first").answers().map(<[_]>::len), Ok(1)));
        }
    });
    catalog.refresh(&mut |_| panic!("nothing has changed")).unwrap();
    scratch.write("c.json", one_table("the_second"));
    assert_eq!(catalog.show("first"), Lookup::Absent);
    scratch.write("c.json", "[");
    assert!(matches!(catalog.show("the_second"), Lookup::Failed(_)));
    std::fs::remove_file(file).unwrap();
    assert!(matches!(catalog.show("the_second"), Lookup::Failed(_)));
}

#[test]
fn records_apply_alike_whether_or_not_they_are_adjacent() {
    let (t, reader) = (dataset("t"), dataset("reader"));
    let fields =
        |kind, name| change(kind, &t, "schemaMetadata", json!({"fields": [{"fieldPath": name}]}));
    let add = json!([{"op": "add", "path": "/fields/b", "value": {"fieldPath": "b"}}]);
    let gone = json!({"entityUrn": t, "changeType": "DELETE"});
    let reads =
        |from| upsert(&reader, "upstreamLineage", json!({"upstreams": [{"dataset": from}]}));
    for (later, columns, readers) in [
        (vec![in_domain(&t, "a"), in_domain(&reader, "a")], "a", 1),
        (vec![fields("UPSERT", "b")], "b", 1),
        (vec![fields("CREATE", "b")], "a", 1),
        (vec![change("PATCH", &t, "schemaMetadata", add)], "a b", 1),
        (vec![fields("DELETE", "a")], "", 1),
        (vec![fields("DELETE", "a"), fields("CREATE", "b")], "b", 1),
        (vec![gone, in_domain(&t, "a")], "", 1),
        (vec![reads(dataset("other"))], "a", 0),
        (vec![json!({"entityUrn": reader, "changeType": "DELETE"})], "a", 0),
    ] {
        for apart in [0, 100] {
            let others = (0..apart).map(|n| json!({"entityUrn": format!("urn:li:tag:{n}")}));
            let spaced = later.iter().flat_map(|it| others.clone().chain([it.clone()]));
            let records = [fields("UPSERT", "a"), reads(t.clone())].into_iter().chain(spaced);
            let scratch = Scratch::with(&[records.collect()]);
            let found = crate::inventory::datasets(&scratch.catalog());
            let found = found.iter().find(|it| it.asset.name == "t").unwrap();
            let names = Vec::from_iter(found.columns.iter().map(|it| it.name.as_str()));
            let seen = (names.join(" "), found.downstream.as_ref().unwrap().len());
            assert_eq!(seen, (columns.to_owned(), readers), "{later:?}, {apart} apart");
        }
    }
}

#[test]
fn a_store_whose_making_was_killed_is_an_empty_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let maker = rusqlite::Connection::open(path("live.db")).unwrap();
    let spill = "PRAGMA user_version = 0; PRAGMA cache_size = 1; BEGIN; CREATE TABLE t AS SELECT zeroblob(400000)";
    maker.execute_batch(spill).unwrap();
    for ending in ["db", "db-journal"] {
        std::fs::copy(path(&format!("live.{ending}")), path(&format!("killed.{ending}"))).unwrap();
    }
    assert!(!Store::is_filled(path("killed.db")).unwrap());
}

#[test]
fn patches_to_a_long_list_give_the_same_whether_they_come_together_or_apart() {
    let t = dataset("t");
    let patch = |aspect, op, path: String, value: Value| {
        change("PATCH", &t, aspect, json!([{"op": op, "path": path, "value": value}]))
    };
    let tag = |n: usize| json!({"tag": format!("urn:li:tag:{n}")});
    let mut records = Vec::new();
    for n in 0..150 {
        records.extend([
            patch(
                "schemaMetadata",
                "add",
                format!("/fields/c{n}"),
                json!({"fieldPath": format!("c{n}")}),
            ),
            patch("globalTags", "add", format!("/tags/urn:li:tag:{}", n % 130), tag(n % 130)),
            patch(
                "editableSchemaMetadata",
                "add",
                format!("/editableSchemaFieldInfo/c{}/globalTags/tags/urn:li:tag:{n}", n % 100),
                tag(n),
            ),
        ]);
    }
    records.push(patch("globalTags", "remove", "/tags/urn:li:tag:7".into(), Value::Null));
    records.push(patch("schemaMetadata", "remove", "/fields/c8".into(), Value::Null));
    let imported = |apart| {
        let others = (0..apart).map(|n| json!({"entityUrn": format!("urn:li:tag:other{n}")}));
        let spaced = records.iter().flat_map(|it| others.clone().chain([it.clone()]));
        let asset =
            crate::inventory::datasets(&Scratch::with(&[spaced.collect()]).catalog()).remove(0);
        let labels = |tags: &[hedgerow_model::Label]| {
            std::collections::BTreeSet::from_iter(tags.iter().map(|it| it.urn.clone()))
        };
        (
            labels(&asset.asset.tags),
            Vec::from_iter(asset.columns.iter().map(|it| (it.name.clone(), labels(&it.tags)))),
        )
    };
    let (tags, columns) = imported(0);
    assert_eq!((tags.len(), columns.len(), columns[0].1.len()), (129, 149, 2));
    assert_eq!((tags, columns), imported(70));

    records.push(patch("globalTags", "add", "/tags/x".into(), json!({"tag": 1})));
    let scratch = Scratch::new();
    let file = scratch.write("bad.json", Value::from(records).to_string());
    assert!(scratch.import(None, &[file]).unwrap_err().to_string().contains("globalTags"));
}
