//! The scan's logic, on a catalog held in memory.

use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use hedgerow_model::{
    Asset, Column, Dataset, Deprecation, Domain, Inventory, InventoryItem, Label, Lookup,
    LookupError, Unknown, Urn,
};
use hedgerow_workspace::{Home, Settings};
use tempfile::TempDir;

use crate::{Filter, Kind, Profile, Scan, Steward, Timed};

#[derive(Default)]
struct Fake {
    datasets: Vec<Dataset>,
    entities: Vec<Asset>,
    unknown: Vec<Unknown>,
    /// The survey ends only when this is closed.
    stall: Option<Mutex<mpsc::Receiver<()>>>,
}

impl Inventory for Fake {
    fn survey(&self, visit: &mut dyn FnMut(InventoryItem)) {
        self.datasets.iter().for_each(|it| visit(InventoryItem::Dataset(it.clone().into())));
        self.unknown.iter().for_each(|it| visit(InventoryItem::Unknown(it.clone())));
        self.stall.iter().for_each(|it| it.lock().unwrap().iter().for_each(drop));
    }

    fn dataset(&self, urn: &Urn) -> Lookup<Dataset> {
        Lookup::among(self.datasets.iter().filter(|it| it.asset.urn == *urn).cloned().collect())
    }

    fn entity(&self, urn: &Urn) -> Lookup<Asset> {
        Lookup::among(self.entities.iter().filter(|it| it.urn == *urn).cloned().collect())
    }
}

fn urn(text: &str) -> Urn {
    let whole = Urn::parse(format!("urn:li:{text}"));
    whole.unwrap_or_else(|_| Urn::for_dataset("hive", text, "PROD").unwrap())
}

/// A dataset with no gap, until `spoil` has had it.
fn table(name: &str, spoil: impl FnOnce(&mut Dataset)) -> Dataset {
    let ancestors = vec![urn("domain:acme")];
    let mut dataset = Dataset {
        asset: Asset {
            owners: vec![urn("corpuser:ada")],
            description: Some("Described.".into()),
            domains: vec![Domain { urn: urn("domain:sales"), name: "Sales".into(), ancestors }],
            ..Asset::new(urn(name))
        },
        columns: Vec::new(),
        containers: Vec::new(),
        upstream: Ok(vec![urn("source")]),
        downstream: Ok(Vec::new()),
        has_assertion: Ok(false),
        properties: Ok(Vec::new()),
    };
    spoil(&mut dataset);
    dataset
}

fn unowned(name: &str) -> Dataset {
    table(name, |it| it.asset.owners.clear())
}

fn column(name: &str, label: Option<Label>) -> Column {
    Column { name: name.into(), terms: label.into_iter().collect(), ..Column::default() }
}

struct Fixture(TempDir);

impl Fixture {
    fn new(profile: &str) -> Self {
        let fixture = Self(TempDir::new().unwrap());
        std::fs::write(fixture.profile(), format!("version: 1\n{profile}")).unwrap();
        fixture
    }

    fn profile(&self) -> PathBuf {
        self.0.path().join("profile.yaml")
    }

    fn over(&self, inventory: impl Inventory + 'static) -> Steward {
        let settings = Settings::isolated(Home::at(self.0.path()));
        let steward = Steward::open(&settings, None, Some(&self.profile())).unwrap();
        steward.with_inventory(Box::new(inventory))
    }

    fn with(&self, datasets: Vec<Dataset>) -> Steward {
        self.over(Fake { datasets, ..Fake::default() })
    }
}

fn scan(steward: &Steward) -> Scan {
    steward.scan(&Filter::default(), &mut |_, _| {}).unwrap()
}

fn found(scan: &Scan) -> Vec<String> {
    scan.findings.iter().map(|it| format!("{} {}", it.kind.as_str(), it.urn.short_name())).collect()
}

#[test]
fn each_gap_is_found_once_and_a_failed_read_is_never_a_gap() {
    let fixture = Fixture::new("");
    let scan = scan(&fixture.with(vec![
        table("fine", |_| {}),
        unowned("a"),
        table("b", |it| it.asset.description = Some(" ".into())),
        table("c", |it| it.asset.domains.clear()),
        table("d", |it| it.upstream = Ok(Vec::new())),
        table("e", |it| it.upstream = Err(LookupError::new("down"))),
    ]));
    let gaps = ["missing-domain c", "missing-owner a", "missing-description b", "orphan d"];
    assert_eq!(found(&scan), gaps);
    assert!(!scan.unknown.is_empty() && scan.unknown.iter().all(|it| it.urn == Some(urn("e"))));
}

#[test]
fn only_a_label_that_means_personal_data_classifies_a_column() {
    let configured = "targets: { pii_term: urn:li:glossaryTerm:Private }";
    for (profile, label, is_a, is_classified) in [
        ("", "tag:PII", None, true),
        ("", "glossaryTerm:Classes.PersonalData", None, true),
        ("", "glossaryTerm:3f2a", None, true),
        ("", "glossaryTerm:Email", Some("glossaryTerm:pii"), true),
        ("", "tag:Non-PII", None, false),
        ("", "tag:NonPII", Some("tag:PII"), false),
        ("", "tag:not%20PII", None, false),
        ("", "tag:Personal_Loans", None, false),
        (configured, "glossaryTerm:Email", Some("glossaryTerm:Private"), true),
        (configured, "tag:PII", None, false),
    ] {
        let mark = Label { is_a: is_a.map(urn).into_iter().collect(), ..urn(label).into() };
        let datasets = vec![table("customers", |it| {
            it.columns = vec![column("email", None)];
            it.asset.columns = vec![column("EMAIL", Some(mark))].into();
        })];
        let named = Asset { name: "Personal data".into(), ..Asset::new(urn("glossaryTerm:3f2a")) };
        let fixture = Fixture::new(profile);
        let steward = fixture.over(Fake { datasets, entities: vec![named], ..Fake::default() });
        assert_eq!(scan(&steward).findings.is_empty(), is_classified, "{label}");
    }
}

#[test]
fn a_column_inherits_suspicion_from_a_direct_upstream_only() {
    let copy = |name, from| {
        table(name, |it| {
            (it.upstream, it.columns) = (Ok(vec![urn(from)]), vec![column("Attr_7", None)]);
        })
    };
    let tagged = vec![column("attr_7", Some(urn("tag:PII").into()))];
    let fixture = Fixture::new("");
    let steward = fixture.with(vec![
        copy("far", "near"),
        copy("near", "raw"),
        table("raw", |it| it.columns = tagged),
    ]);
    let scan = scan(&steward);
    assert_eq!(found(&scan), ["pii-untagged near"]);
    assert!(matches!(steward.still_holds(&scan.findings.iter().next().unwrap()), Lookup::Found(_)));
    assert_eq!(
        fixture
            .with(vec![table("near", |_| {})])
            .still_holds(&scan.findings.iter().next().unwrap()),
        Lookup::Absent
    );
}

#[test]
fn deprecated_is_in_use_only_if_something_current_lies_downstream() {
    let old = |name, to| {
        table(name, |it| {
            it.asset.deprecation = Some(Deprecation::default());
            it.downstream = Ok(vec![urn(to)]);
        })
    };
    let datasets =
        vec![old("a", "b"), old("b", "chart:live"), old("c", "d"), old("d", "c"), old("e", "gone")];
    let (fixture, entities) = (Fixture::new(""), vec![Asset::new(urn("chart:live"))]);
    let scan = scan(&fixture.over(Fake { datasets, entities, ..Fake::default() }));
    assert_eq!(found(&scan), ["deprecated-in-use a", "deprecated-in-use b"]);
}

#[test]
fn a_critical_asset_within_two_hops_outweighs_a_little_reach() {
    let link = |name, to| Dataset { downstream: Ok(vec![urn(to)]), ..unowned(name) };
    let fixture = Fixture::new("");
    let mut steward = fixture.with(vec![
        link("a", "b"),
        link("b", "c"),
        link("c", "dashboard:kpi"),
        unowned("d"),
    ]);
    steward.critical = vec![urn("dashboard:kpi")];
    let scan = scan(&steward);
    let findings: Vec<_> = scan.findings.iter().collect();
    let order: Vec<_> = findings.iter().map(|it| (it.urn.short_name(), it.score)).collect();
    assert_eq!(order, [("b", 51), ("c", 48), ("a", 31), ("d", 25)]);
}

#[test]
fn the_nearest_domain_decides_and_waivers_expire() {
    let fixture = Fixture::new(&format!(
        "detectors: {{ missing-domain: false }}
targets: {{ coverage: {{ owner: 50 }} }}
domains:
  - {{ domain: urn:li:domain:acme, targets: {{ assertions: true, properties: [urn:li:structuredProperty:tier] }} }}
  - {{ domain: urn:li:domain:sales, detectors: {{ missing-assertion: false }} }}
waivers:
  - {{ urn: '{}', reason: Soon gone, expires: 2999-01-01 }}
  - {{ domain: urn:li:domain:acme, kind: missing-owner, reason: Moving, expires: 2001-01-01 }}",
        urn("b")
    ));
    let steward =
        fixture.with(vec![unowned("a"), unowned("b"), table("c", |it| it.asset.domains.clear())]);
    let first = scan(&steward);
    assert_eq!(found(&first), ["missing-owner a", "missing-property a"]);
    assert_eq!((first.waived, first.warnings.len()), (2, 1));
    assert_eq!((first.goals[0].actual, first.goals[0].met), (Some(33), false));
    steward.dismiss(&first.findings.iter().next().unwrap(), "ada", "Scratch table").unwrap();
    let second = scan(&steward);
    assert_eq!((second.dismissed, second.findings.len()), (1, 1));
}

#[test]
fn a_fault_in_the_profile_has_a_line_and_a_way_out() {
    for (text, wanted) in [
        ("detecters: {}", "did you mean `detectors`"),
        ("detectors: { orfan: false }", "did you mean `orphan`"),
        ("targets: { pii_tag: PII }", "did you mean `urn:li:tag:PII`"),
        ("targets: { coverage: { owner: 101 } }", "from 0 to 100"),
        ("waivers: [{ kind: orphan, reason: x, expires: 2999-01-01 }]", "what it covers"),
        ("waivers: [{ id: 0123456789ab, reason: x, expires: soon }]", "not a date"),
        ("waivers: [{ id: 0123456789ab, reason: x }]", "`expires` is missing"),
    ] {
        let fixture = Fixture::new(text);
        let error = Profile::load(&fixture.profile()).unwrap_err().to_string();
        assert!(error.contains("profile.yaml:2:") && error.contains(wanted), "{error}");
    }
}

#[test]
fn what_was_filtered_out_or_unread_is_not_fixed() {
    let fixture = Fixture::new("");
    let changes = |fake: Fake, filter: Filter, repaired: &[String]| {
        let steward = fixture.over(fake);
        let changes = steward.remember(&steward.scan(&filter, &mut |_, _| {}).unwrap(), repaired);
        changes.map(|it| (it.new.len(), it.fixed.len(), it.erased.len())).unwrap()
    };
    let of = |datasets| Fake { datasets, ..Fake::default() };
    let later = || of(vec![table("a", |_| {}), unowned("b")]);
    let outage = vec![Unknown { urn: None, what: "the rest".into(), cause: "down".into() }];
    assert_eq!(changes(of(vec![unowned("a")]), Filter::default(), &[]), (0, 0, 0));
    assert_eq!(
        changes(Fake { unknown: outage, ..of(vec![table("z", |_| {})]) }, Filter::default(), &[]),
        (0, 0, 0)
    );
    assert_eq!(
        changes(later(), Filter { kinds: vec![Kind::Orphan], ..Filter::default() }, &[]),
        (0, 0, 0)
    );
    assert_eq!(
        changes(later(), Filter { urn: Some("zz".into()), ..Filter::default() }, &[]),
        (0, 0, 0)
    );
    assert_eq!(changes(later(), Filter::default(), &[]), (1, 1, 0));
    let repaired = [crate::Finding::id_of(Kind::MissingOwner, &urn("a"), None)];
    assert_eq!(changes(of(vec![unowned("a")]), Filter::default(), &repaired), (1, 0, 1));
}

#[test]
fn a_newer_history_is_refused_untouched_and_a_broken_trail_is_unknown() {
    let fixture = Fixture::new("");
    let steward = fixture.with(vec![unowned("a")]);
    std::fs::write(&steward.history_path, r#"{"version":2}"#).unwrap();
    std::fs::write(&steward.trail_path, "not a database, and long enough to be read as one")
        .unwrap();
    let scan = scan(&steward);
    assert_eq!((scan.findings.len(), scan.unknown[0].what.as_str()), (1, "the audit trail"));
    assert!(steward.remember(&scan, &[]).unwrap_err().to_string().contains("newer"));
    assert_eq!(std::fs::read_to_string(&steward.history_path).unwrap(), r#"{"version":2}"#);
}

#[test]
fn a_catalog_that_hangs_is_unknown_once_time_is_up() {
    let (_open, stall) = mpsc::channel();
    let fake = Fake { stall: Some(Mutex::new(stall)), ..Fake::default() };
    let scan = scan(&Fixture::new("").over(Timed::new(fake, Duration::from_millis(20))));
    assert!(scan.unknown[0].cause.contains("time limit"));
}

#[test]
fn a_candidate_is_found_among_more_columns_than_wait_in_memory() {
    let wide = |number: usize| {
        table(&format!("wide{number}"), |it| {
            it.columns = vec![column(&"x".repeat(1 << 20), None), column("Code", None)];
            it.upstream = Ok(vec![urn(if number.is_multiple_of(9) { "source" } else { "other" })]);
        })
    };
    let marked = Some(urn("glossaryTerm:PII").into());
    let source = table("source", |it| it.columns = vec![column("code", marked)]);
    let steward = Fixture::new("").with((0..10).map(wide).chain([source]).collect());

    assert_eq!(found(&scan(&steward)), ["pii-untagged wide0", "pii-untagged wide9"]);
}

#[test]
fn datasets_that_are_alike_keep_their_own_history() {
    let fixture = Fixture::new("");
    let changes = |datasets| {
        let steward = fixture.with(datasets);
        steward.remember(&scan(&steward), &[]).unwrap()
    };
    changes(vec![unowned("c"), unowned("b"), unowned("a"), table("d", |_| {})]);

    let later = changes(vec![unowned("d"), table("c", |_| {}), unowned("b"), table("a", |_| {})]);

    let fixed: Vec<_> = later.fixed.iter().map(|it| it.urn.short_name()).collect();
    assert_eq!(fixed, ["a", "c"]);
    assert_eq!(later.new, [crate::Finding::id_of(Kind::MissingOwner, &urn("d"), None)]);
    let queue = fixture.with(Vec::new()).history().unwrap().queue;
    assert_eq!(Vec::from_iter(queue.iter().map(|it| it.urn.short_name())), ["b", "d"]);
}
