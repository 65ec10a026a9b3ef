//! What a remote source relies on: few batches, and no failure mistaken for an answer.

use std::cell::Cell;
use std::time::Instant;

use hedgerow_model::{Confidence, Intent, Position, Resolution};

use super::*;
use crate::source::{Listing, NameQuery, Record, Records};
use crate::{awaits_index, store};

/// Counts the batches that it is asked, and leaves one of them unanswered.
struct Flaky<'a> {
    inner: &'a Snapshot,
    batches: Cell<usize>,
    dropped: usize,
}

impl Flaky<'_> {
    fn pass<T>(&self, answers: Vec<T>) -> Vec<T> {
        if self.batches.replace(self.batches.get() + 1) == self.dropped {
            Vec::new()
        } else {
            answers
        }
    }
}

impl Records for Flaky<'_> {
    fn read(&self, urns: &[Urn]) -> Vec<Record> {
        self.pass(self.inner.read(urns))
    }
}

impl Source for Flaky<'_> {
    fn find(&self, queries: &[NameQuery]) -> Vec<Result<Listing, LookupError>> {
        self.pass(self.inner.find(queries))
    }

    fn downstream(&self, urns: &[Urn]) -> Vec<Result<Listing, LookupError>> {
        self.pass(self.inner.downstream(urns))
    }

    fn domains(&self) -> Result<Vec<Urn>, LookupError> {
        self.inner.domains()
    }

    fn resembling(&self, features: &[String], within: &[Urn]) -> Result<Vec<Urn>, LookupError> {
        self.inner.resembling(features, within)
    }
}

fn agency(folder: &tempfile::TempDir) -> Snapshot {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/catalog.json");
    store::indexed(&[file], &folder.path().join("index"), &mut |_| {}).unwrap()
}

fn touch(name: &str) -> Touch {
    Touch {
        target: Target::Table(TableName::dotted(name)),
        raw: name.to_owned(),
        intent: Intent::Mutate,
        executes: true,
        confidence: Confidence::Exact,
        extractor: "sql".into(),
        position: Position::default(),
        connection: None,
    }
}

fn ask(
    inner: &Snapshot,
    names: &[String],
    critical: &[Urn],
    dropped: usize,
) -> (Vec<Resolution>, usize) {
    let touches: Vec<Touch> = names.iter().map(|name| touch(name)).collect();
    let source = Flaky { inner, batches: Cell::new(0), dropped };
    let lineage = LineageRequest { critical, wanted: &|_| true };
    (resolve_touches(&source, &mut Graph::default(), &touches, &lineage), source.batches.get())
}

#[test]
fn batches_do_not_grow_with_the_number_of_tables() {
    let folder = tempfile::tempdir().unwrap();
    let store = agency(&folder);
    let batches = |names: &[String]| ask(&store, names, &[], usize::MAX).1;
    let catalogued = ["orders", "customers", "order_items", "products", "stg_orders", "fct_orders"];
    let catalogued = catalogued.map(String::from);
    assert!(batches(&catalogued) <= 4);
    let fresh: Vec<String> = (0..200).map(|n| format!("northstar_dev.s{n}.t")).collect();
    assert_eq!(batches(&fresh), batches(&fresh[..1]));
}

#[test]
fn a_lost_batch_leaves_the_answer_right_or_degraded() {
    let folder = tempfile::tempdir().unwrap();
    let store = agency(&folder);
    let critical = [Urn::parse("urn:li:dashboard:(looker,northstar_revenue)").unwrap()];
    // A title is all that a lost batch may silently cost.
    let untitled = |answers: &[Resolution]| {
        format!("{answers:?}").replace("Northstar Revenue", "northstar_revenue")
    };
    for name in
        ["northstar_prod.analytics.fct_orders", "vehicles", "dim_member", "dispatch.fresh", "a.b.c"]
    {
        let names = [name.to_owned()];
        let (healthy, batches) = ask(&store, &names, &critical, usize::MAX);
        assert!(!is_degraded(&healthy[0]));
        assert!(is_degraded(&ask(&store, &names, &critical, 0).0[0]));
        for dropped in 1..batches {
            let (answers, _) = ask(&store, &names, &critical, dropped);
            assert!(
                is_degraded(&answers[0]) || untitled(&answers) == untitled(&healthy),
                "{name} {dropped}"
            );
        }
    }
}

#[test]
fn files_that_cannot_be_indexed_in_time_are_told_from_other_failures() {
    let folder = tempfile::tempdir().unwrap();
    let (file, index) = (folder.path().join("catalog.json"), folder.path().join("index"));
    std::fs::write(&file, "[]").unwrap();
    // The indexing waits for this lock, as if the files were large.
    drop(crate::Store::open(&index).unwrap());
    let holder = rusqlite::Connection::open(&index).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let limits = Limits { deadline: Instant::now(), max_age: std::time::Duration::ZERO };
    let lineage = LineageRequest { critical: &[], wanted: &|_| false };
    let awaits = |catalog: Catalog| awaits_index(&catalog.evidence(&[touch("t")], &lineage));
    assert!(awaits(Catalog::files(&[file], &index).within(limits)));
    assert!(!awaits(Catalog::files(&[folder.path().join("missing")], &index)));
}

fn is_degraded(resolution: &hedgerow_model::Resolution) -> bool {
    gap_in(resolution).is_some()
}
