use hedgerow_catalog::{Catalog, Store};
use hedgerow_model::{Answer, Approval, Change, Intent, Lookup, Slot, SlotState, Urn, WriteError};
use serde_json::json;

use crate::inventory::{datasets, schema};
use crate::support::*;

const NAME: &str = "db.s.t";

fn bare() -> Vec<serde_json::Value> {
    vec![schema(&dataset(NAME), &["[version=2.0].[type=string].Email"])]
}

fn set(catalog: &Catalog, slot: &Slot, values: &[&str]) -> Result<String, WriteError> {
    let (editor, urn) = (catalog.editor().unwrap(), urn(&dataset(NAME)));
    let values = Vec::from_iter(values.iter().map(|it| (*it).to_owned()));
    editor.write(approved(&urn, slot, editor.read(&urn, slot).unwrap(), values))
}

#[expect(clippy::disallowed_methods, reason = "the test stands for the person")]
fn approved(urn: &Urn, slot: &Slot, before: SlotState, after: Vec<String>) -> Approval {
    let change = Change { slot: slot.clone(), before, after, source: String::new() };
    Approval::ask(urn, &change, |_| Ok::<_, ()>(Answer::Yes)).unwrap().unwrap()
}

fn held(catalog: &Catalog, slot: &Slot) -> Vec<String> {
    catalog.editor().unwrap().read(&urn(&dataset(NAME)), slot).unwrap().values
}

fn import(scratch: &Scratch, records: Vec<serde_json::Value>) {
    scratch.import(None, &[scratch.write("0.json", json!(records).to_string())]).unwrap();
}

#[test]
fn each_repair_is_seen_survives_an_import_and_can_be_taken_back() {
    let scratch = Scratch::with(&[bare(), bare()]);
    let (catalog, original) = (scratch.catalog(), scratch.asset(NAME));
    for (slot, value) in [
        (Slot::Owners, "urn:li:corpuser:ann"),
        (Slot::Description, "Text"),
        (Slot::Domains, "urn:li:domain:ours"),
        (Slot::ColumnTags { column: "email".into() }, "urn:li:tag:PII"),
        (Slot::ColumnTerms { column: "Email".into() }, "urn:li:glossaryTerm:Personal"),
    ] {
        set(&catalog, &slot, &[value]).unwrap();
        import(&scratch, bare());
        assert_eq!(held(&catalog, &slot), [value]);
        assert!(json!(scratch.asset(NAME)).to_string().contains(value), "{slot:?}");
        assert_eq!(datasets(&catalog)[0].asset, scratch.asset(NAME));
        set(&catalog, &slot, &[]).unwrap();
        assert_eq!(scratch.asset(NAME), original);
    }
}

#[test]
fn a_domain_reaches_the_indexes_and_goes_with_the_last_source() {
    let scratch = Scratch::with(&[bare(), vec![schema(&dataset("elsewhere"), &[])]]);
    set(&scratch.catalog(), &Slot::Domains, &["urn:li:domain:ours"]).unwrap();
    assert_eq!(scratch.reading(table("db.s.new"), Intent::Write), "~ PROD ours");
    assert_eq!(scratch.catalog().shows_any_in(&[urn("urn:li:domain:ours")]), Ok(true));
    let mut store = Store::open(scratch.path()).unwrap();
    assert_eq!(store.sources().unwrap().len(), 2);
    store.remove("0").unwrap();
    assert_eq!(scratch.catalog().show(NAME), Lookup::Absent);
    assert_eq!(datasets(&scratch.catalog()).len(), 1);
}

#[test]
fn a_source_that_fills_the_gap_later_keeps_its_owner_and_wins_the_domain() {
    let (scratch, table) = (Scratch::with(&[bare()]), dataset(NAME));
    let (catalog, ann, bob) = (scratch.catalog(), "urn:li:corpuser:ann", "urn:li:corpuser:bob");
    set(&catalog, &Slot::Domains, &["urn:li:domain:ours"]).unwrap();
    set(&catalog, &Slot::Owners, &[ann]).unwrap();
    let owned = upsert(&table, "ownership", json!({"owners": [{"owner": bob}]}));
    import(&scratch, vec![in_domain(&table, "theirs"), owned]);
    assert_eq!(held(&catalog, &Slot::Domains), ["urn:li:domain:theirs"]);
    assert_eq!(held(&catalog, &Slot::Owners), [bob, ann]);
}

#[test]
fn a_stale_or_senseless_write_changes_nothing() {
    let scratch = Scratch::with(&[bare()]);
    let (catalog, table) = (scratch.catalog(), urn(&dataset(NAME)));
    let editor = catalog.editor().unwrap();
    let stale = editor.read(&table, &Slot::Description).unwrap();
    set(&catalog, &Slot::Description, &["Theirs"]).unwrap();
    let before = scratch.asset(NAME);
    let write =
        |urn| editor.write(approved(urn, &Slot::Description, stale.clone(), vec!["Ours".into()]));
    assert_eq!(write(&table), Err(WriteError::Changed));
    for outcome in [
        write(&urn(&dataset("nowhere"))),
        set(&catalog, &Slot::Owners, &["urn:li:tag:PII"]),
        set(&catalog, &Slot::Description, &[" "]),
        set(&catalog, &Slot::ColumnTags { column: "nothing".into() }, &["urn:li:tag:PII"]),
    ] {
        assert!(matches!(outcome, Err(WriteError::Refused(_))), "{outcome:?}");
    }
    assert_eq!(scratch.asset(NAME), before);
}

#[test]
fn files_are_repaired_in_their_index_and_a_fixture_not_at_all() {
    let (scratch, text) = (Scratch::new(), json!(bare()).to_string());
    let file = scratch.write("catalog.json", &text);
    let catalog = Catalog::files(std::slice::from_ref(&file), &scratch.path());
    set(&catalog, &Slot::Description, &["Text"]).unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    scratch.write("catalog.json", text + "\n");
    assert_eq!(held(&catalog, &Slot::Description), ["Text"]);
    let refusal = Catalog::fixture(&file, &scratch.path()).editor().err().unwrap();
    assert!(refusal.to_string().contains("read-only"));
}

#[test]
fn a_repaired_domain_leaves_the_indexes_as_an_import_makes_them() {
    let twin = on("dbt", "db.other.t");
    let neighbours = [
        vec![],
        vec![schema(&dataset("db.s.u"), &[])],
        vec![in_domain(&dataset("db.s.u"), "ours"), in_domain(&dataset("db.s.v"), "theirs")],
        vec![
            sibling(&twin, &dataset(NAME)),
            sibling(&dataset(NAME), &dataset("db.s.uncatalogued")),
        ],
    ];
    let indexes = |scratch: &Scratch| {
        let connection = rusqlite::Connection::open(scratch.path()).unwrap();
        let rows = "SELECT urn || placement FROM names
            UNION ALL SELECT namespace || samples.placement || (names.placement = samples.placement)
                      FROM samples JOIN names USING (urn)
            UNION ALL SELECT feature || hex(ids) FROM postings ORDER BY 1";
        let mut rows = connection.prepare(rows).unwrap();
        Vec::<String>::from_iter(rows.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap))
    };
    for neighbours in neighbours {
        let records = [bare(), neighbours].concat();
        let scratch = Scratch::with(std::slice::from_ref(&records));
        for domains in [&["urn:li:domain:ours"][..], &["urn:li:domain:theirs"], &[]] {
            let before = indexes(&scratch);
            set(&scratch.catalog(), &Slot::Domains, domains).unwrap();
            let updated = indexes(&scratch);
            import(&scratch, records.clone());
            assert_ne!(updated, before);
            assert_eq!(updated, indexes(&scratch), "{domains:?} in {records:?}");
        }
    }
}
