//! The rules of age, with the example catalog for a server and a clock that the test moves.

use std::cell::Cell;
use std::path::Path;

use hedgerow_model::{Confidence, Intent, Lookup, Position, TableName, Target};
use jiff::SignedDuration;

use super::question::{Answer, Ask, Fault, Reply, Upstream};
use super::*;
use crate::store::{self, Snapshot};

const THEIRS: &str = "bluepeak.patient_contacts";
const DOWN: &str = "the server is down";

struct World {
    folder: tempfile::TempDir,
    catalog: Snapshot,
    now: Cell<Timestamp>,
    synced_at: Cell<Option<Timestamp>>,
    fails: Cell<fn(&Ask) -> bool>,
    omits_datasets: Cell<bool>,
    rounds: Cell<usize>,
}

fn example(folder: &Path) -> Snapshot {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/catalog.json");
    store::indexed(&[file], &folder.join("index"), &mut |_| {}).unwrap()
}

impl Upstream for World {
    fn answer(&self, asks: &[&Ask]) -> Vec<Answer> {
        self.rounds.set(self.rounds.get() + 1);
        let answer = |ask: &&Ask| match ask {
            _ if self.fails.get()(ask) => Err(Fault { is_outage: true, ..Fault::local(DOWN) }),
            Ask::Aspects(_) if self.omits_datasets.get() => Ok(Reply::Absent),
            _ => Ok(ask.put_to(&self.catalog).unwrap()),
        };
        asks.iter().map(answer).collect()
    }
}

impl World {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            catalog: example(folder.path()),
            folder,
            now: Cell::new("2026-01-01T00:00:00Z".parse().unwrap()),
            synced_at: Cell::new(None),
            fails: Cell::new(|_| false),
            omits_datasets: Cell::new(false),
            rounds: Cell::new(0),
        }
    }

    fn wait(&self, seconds: i64) {
        self.now.set(self.now.get() + SignedDuration::from_secs(seconds));
    }

    fn cache(&self) -> Cache {
        Cache::open(&self.folder.path().join("cache"))
    }

    fn ask(&self, name: &str, max_age: u64) -> Evidence {
        let touch = Touch {
            target: Target::Table(TableName::dotted(name)),
            raw: name.into(),
            intent: Intent::Read,
            executes: true,
            confidence: Confidence::Exact,
            extractor: "sql".into(),
            position: Position::default(),
            connection: None,
        };
        let (cache, clock) = (self.cache(), || self.now.get());
        let mirror = |at| -> Mirror { (Box::new(example(self.folder.path())), at) };
        let reader = Reader {
            upstream: self,
            cache: &cache,
            open_mirror: &|| self.synced_at.get().map(mirror),
            clock: &clock,
            max_age: Duration::from_secs(max_age),
            paused: outage::pause(&cache, "", &clock),
            state: State::default(),
        };
        self.rounds.set(0);
        let lineage = LineageRequest { critical: &[], wanted: &|_| false };
        let evidence = evidence(&reader, Provenance::default(), &[touch], &lineage);
        if reader.state.asked_server.get() {
            outage::record(&cache, "", reader.state.fault.borrow().as_ref(), clock());
        }
        evidence
    }

    /// How a name fares, and whether the server was asked.
    fn outcome(&self, name: &str, max_age: u64) -> (&'static str, bool) {
        let Evidence { provenance, resolutions } = self.ask(name, max_age);
        let outcome = match (&resolutions[0].lookup, gap_in(&resolutions[0])) {
            (_, Some(cause)) if !cause.to_string().contains(DOWN) => "unexplained",
            (Lookup::Failed(_), _) => "failed",
            (_, Some(_)) => "doubted",
            _ if provenance.degraded => "degraded",
            _ => "sure",
        };
        (outcome, self.rounds.get() > 0)
    }
}

#[test]
fn evidence_ages_by_the_rules() {
    for (name, max_age, waited, is_down, expected) in [
        (THEIRS, 900, 59, false, ("sure", false)),
        (THEIRS, 900, 59, true, ("sure", false)),
        (THEIRS, 900, 60, false, ("sure", true)),
        (THEIRS, 900, 60, true, ("degraded", true)),
        (THEIRS, 900, 899, true, ("degraded", true)),
        (THEIRS, 900, 900, true, ("doubted", true)),
        (THEIRS, 10, 10, false, ("sure", true)),
        (THEIRS, 10, 10, true, ("doubted", true)),
        (THEIRS, 0, 0, false, ("sure", true)),
        (THEIRS, 900, -1, false, ("sure", true)),
        (THEIRS, 900, -1, true, ("doubted", true)),
        ("no.such.table", 900, 59, true, ("sure", false)),
        ("no.such.table", 900, 60, true, ("degraded", true)),
        ("no.such.table", 900, 900, true, ("failed", true)),
    ] {
        let world = World::new();
        assert_eq!(world.outcome(name, max_age), ("sure", true));
        world.wait(waited);
        world.fails.set(if is_down { |_| true } else { |_| false });
        assert_eq!(world.outcome(name, max_age), expected, "{name} {max_age} {waited} {is_down}");
    }
}

#[test]
fn the_mirror_ages_by_the_same_rules() {
    let world = World::new();
    world.synced_at.set(Some(world.now.get()));
    world.fails.set(|_| true);
    for expected in [("sure", false), ("degraded", true), ("doubted", true)] {
        assert_eq!(world.outcome(THEIRS, 900), expected);
        world.wait(500);
    }
}

#[test]
fn an_outage_pauses_requests_and_is_told_once() {
    let world = World::new();
    for _ in 0..2 {
        world.fails.set(|_| true);
        assert_eq!(world.outcome("a.b", 0), ("failed", true));
        assert_eq!(outage::untold(&world.cache(), world.now.get()).as_deref(), Some(DOWN));
        assert_eq!(outage::pause(&world.cache(), "http://proxy", &|| world.now.get()), None);
        world.wait(4);
        assert_eq!(world.outcome("a.b", 0), ("failed", false));
        world.wait(1);
        assert_eq!(world.outcome("a.b", 0), ("failed", true));
        assert_eq!(outage::untold(&world.cache(), world.now.get()), None);
        world.wait(5);
        world.fails.set(|_| false);
        assert_eq!(world.outcome("a.b", 0), ("sure", true));
    }
}

#[test]
fn a_partial_read_keeps_its_facts_and_its_doubt() {
    let world = World::new();
    world.fails.set(|ask| matches!(ask, Ask::Attached(_)));
    let resolution = world.ask(THEIRS, 900).resolutions.remove(0);
    assert!(resolution.doubt.is_some());
    assert!(resolution.lookup.answers().unwrap()[0].assets[0].all_tags().count() > 0);
}

#[test]
fn a_search_hit_that_cannot_be_read_is_not_absent() {
    let world = World::new();
    world.omits_datasets.set(true);
    assert!(matches!(world.ask(THEIRS, 900).resolutions[0].lookup, Lookup::Failed(_)));
}

#[test]
fn a_broken_cache_changes_nothing() {
    let untag = |mut bytes: Vec<u8>| {
        let places: Vec<usize> = memchr::memmem::find_iter(&bytes, b"tag:PII").collect();
        assert!(!places.is_empty());
        places.into_iter().for_each(|at| bytes[at + 4] = b'X');
        bytes
    };
    let damages: [fn(Vec<u8>) -> Vec<u8>; 4] =
        [untag, |_| Vec::new(), |bytes| vec![7; bytes.len()], |bytes| bytes[..5_000].to_vec()];
    for damage in damages {
        let world = World::new();
        let healthy = world.ask(THEIRS, 900);
        let file = world.folder.path().join("cache").join(cache::FILE);
        std::fs::write(&file, damage(std::fs::read(&file).unwrap())).unwrap();
        for _ in 0..3 {
            assert_eq!(world.ask(THEIRS, 900), healthy);
        }
        assert_eq!(world.rounds.get(), 0, "the cache was not mended");
    }
}
