//! What has changed since the last scan, or since a baseline.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use hedgerow_model::Urn;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Coverage, Scan, Steward, StewardError, stored};
use crate::{Finding, Kind, Severity};

/// A year of daily scans, and some more.
const LONGEST_TREND: usize = 400;

/// A gap's kind and column.
pub(super) type Mark = (Kind, Option<String>);

/// What a scan saw of one dataset, whatever it reported.
#[derive(Clone, Debug)]
pub(super) struct Seen {
    pub gaps: Vec<Mark>,
    pub settled: Vec<Kind>,
    pub is_selected: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    time: Option<Timestamp>,
    open: BTreeMap<Urn, Vec<Mark>>,
    /// The last scan of each day on which one read everything, oldest first.
    trend: Vec<Point>,
    /// Unlike `open`, it leaves out what was waived, dismissed or never reported.
    #[serde(default)]
    queue: Vec<Queued>,
}

/// What the scans so far have left behind.
#[derive(Default, Deserialize)]
pub struct History {
    /// When the last scan was.
    pub time: Option<Timestamp>,
    /// The most severe first.
    #[serde(default)]
    pub queue: Vec<Queued>,
    pub trend: Vec<Point>,
}

/// A finding, as the last scan that looked for it reported it.
#[derive(Serialize, Deserialize)]
pub struct Queued {
    pub kind: Kind,
    pub urn: Urn,
    pub column: Option<String>,
    pub severity: Severity,
}

#[derive(Serialize, Deserialize)]
pub struct Point {
    pub time: Timestamp,
    pub coverage: Coverage,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Changes {
    /// When the last scan was. `None` on the first, when nothing is new or fixed.
    pub since: Option<Timestamp>,
    /// Ids of findings.
    pub new: Vec<String>,
    pub fixed: Vec<Fixed>,
    /// Ids of findings that `mend` repaired, and that are back.
    pub erased: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fixed {
    pub id: String,
    pub kind: Kind,
    pub urn: Urn,
    pub column: Option<String>,
}

impl Steward {
    /// It reads no catalog, and takes no lock.
    pub fn history(&self) -> Result<History, StewardError> {
        stored::read(&self.history_path).map(Option::unwrap_or_default)
    }

    /// Compares a scan with the last one, and keeps it for the next. `repaired` holds the ids of
    /// our own repairs. What was filtered out or could not be read stays as it was remembered.
    pub fn remember(&self, scan: &Scan, repaired: &[String]) -> Result<Changes, StewardError> {
        let _lock = stored::lock(&self.history_path)?;
        let mut memory: Memory = stored::read(&self.history_path)?.unwrap_or_default();
        let repaired: HashSet<&String> = repaired.iter().collect();
        let ids = |wanted: &dyn Fn(&Finding) -> bool| -> Vec<String> {
            scan.findings.iter().filter(|it| wanted(it)).map(|it| it.id.clone()).collect()
        };
        let erased = ids(&|it| repaired.contains(&it.id));
        let new = ids(&|it| {
            let is_it = |mark: &Mark| is_same(mark, it.kind, it.column.as_deref());
            memory.time.is_some() && !memory.open.get(&it.urn).is_some_and(|o| o.iter().any(is_it))
        });
        let changes = Changes { since: memory.time, new, erased, fixed: memory.update(scan) };
        memory.requeue(scan);
        if !scan.seen.is_empty() || scan.is_whole {
            stored::write(&self.history_path, &memory)?;
        }
        Ok(changes)
    }
}

impl Memory {
    fn requeue(&mut self, scan: &Scan) {
        self.queue.retain(|old| {
            let Some(seen) = scan.seen.get(&old.urn) else { return !scan.is_whole };
            let is_known = seen.settled.contains(&old.kind)
                || seen.gaps.iter().any(|mark| is_same(mark, old.kind, old.column.as_deref()));
            !(is_known && seen.is_selected && scan.filter.admits_kind(old.kind))
        });
        self.queue.extend(scan.findings.iter().map(|it| Queued {
            kind: it.kind,
            urn: it.urn.clone(),
            column: it.column.clone(),
            severity: it.severity,
        }));
        self.queue.sort_by_key(|it| Reverse(it.severity));
    }

    fn update(&mut self, scan: &Scan) -> Vec<Fixed> {
        let (is_first, mut fixed) = (self.time.replace(scan.time).is_none(), Vec::new());
        for (urn, seen) in &scan.seen {
            let is_shown = |kind| is_first || seen.is_selected && scan.filter.admits_kind(kind);
            let mut open: Vec<Mark> =
                seen.gaps.iter().filter(|(kind, _)| is_shown(*kind)).cloned().collect();
            for (kind, column) in self.open.remove(urn).unwrap_or_default() {
                if open.iter().any(|mark| is_same(mark, kind, column.as_deref())) {
                    continue;
                } else if is_shown(kind) && seen.settled.contains(&kind) {
                    let id = Finding::id_of(kind, urn, column.as_deref());
                    fixed.push(Fixed { id, kind, urn: urn.clone(), column });
                } else {
                    open.push((kind, column));
                }
            }
            if !open.is_empty() {
                self.open.insert(urn.clone(), open);
            }
        }
        if scan.is_whole {
            // A dataset that has gone takes its gaps with it, but nobody fixed them.
            self.open.retain(|urn, _| scan.seen.contains_key(urn));
            let day = |time: Timestamp| time.as_second().div_euclid(86_400);
            self.trend.retain(|point| day(point.time) != day(scan.time));
            self.trend.push(Point { time: scan.time, coverage: scan.coverage.clone() });
            self.trend.drain(..self.trend.len().saturating_sub(LONGEST_TREND));
        }
        fixed
    }
}

fn is_same(mark: &Mark, kind: Kind, column: Option<&str>) -> bool {
    let (ours, theirs) = (mark.1.as_deref().unwrap_or_default(), column.unwrap_or_default());
    let lower = |name| str::chars(name).flat_map(char::to_lowercase);
    mark.0 == kind && lower(ours).eq(lower(theirs))
}

/// The findings of an earlier `scan --json`.
#[derive(Debug)]
pub struct Baseline(HashSet<String>);

impl Baseline {
    pub fn load(path: &Path) -> Result<Self, StewardError> {
        #[derive(Deserialize)]
        struct Earlier {
            total: usize,
            findings: Vec<Named>,
        }
        #[derive(Deserialize)]
        struct Named {
            id: String,
        }
        let fault = |problem| Err(StewardError::stored(path, problem));
        match stored::read::<Earlier>(path)? {
            None => fault("there is no such baseline; make one with `hedgerow scan --json`"),
            Some(earlier) if earlier.total > earlier.findings.len() => {
                fault("this baseline is incomplete; make it again without --limit")
            }
            Some(earlier) => Ok(Self(earlier.findings.into_iter().map(|it| it.id).collect())),
        }
    }

    pub fn lacks(&self, finding: &Finding) -> bool {
        !self.0.contains(&finding.id)
    }
}
