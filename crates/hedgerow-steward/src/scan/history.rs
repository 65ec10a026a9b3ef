//! What has changed since the last scan, or since a baseline.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use hedgerow_disk::json::{self, Versioned};
use hedgerow_model::Urn;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Coverage, SCAN_VERSION, Scan, Steward, StewardError};
use crate::{Finding, Kind, Severity};

/// Two scans a day for a year, and some more.
const LONGEST_TREND: usize = 800;

/// A gap in one dataset.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Mark {
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<Arc<str>>,
    /// From the last scan that looked for it. `None` if it was waived, dismissed or never reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<u32>,
    /// Only where it says more than the kind does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    evidence: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    client: Option<Arc<str>>,
}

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
    open: BTreeMap<Urn, Box<[Mark]>>,
    /// The first and the last scan of each day that read everything, oldest first.
    trend: Vec<Point>,
    #[serde(default)]
    extent: Extent,
}

/// How far the remembered gaps can be taken for all that there are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Extent {
    /// The last scan that had no filter, and read everything.
    pub whole_at: Option<Timestamp>,
    /// The same for scans whose only filter was a client, by its id.
    #[serde(default)]
    pub whole_for: BTreeMap<String, Timestamp>,
    /// The last scan, if it could not read everything.
    pub failed_at: Option<Timestamp>,
}

/// What the scans so far have left behind.
#[derive(Default)]
pub struct History {
    /// When the last scan was.
    pub time: Option<Timestamp>,
    /// The most severe first.
    pub queue: Vec<Queued>,
    pub trend: Vec<Point>,
    pub extent: Extent,
}

/// A finding, as the last scan that looked for it reported it.
pub struct Queued {
    pub kind: Kind,
    pub urn: Urn,
    pub column: Option<String>,
    pub severity: Severity,
    pub evidence: Option<Arc<str>>,
    pub client: Option<Arc<str>>,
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
        let Memory { time, open, trend, extent } =
            json::read(&self.history_path, SCAN_VERSION)?.unwrap_or_default();
        let marks = open.iter().flat_map(|(urn, marks)| marks.iter().map(move |mark| (urn, mark)));
        let mut ranked = Vec::from_iter(marks.filter_map(|(urn, it)| Some((it.score?, urn, it))));
        ranked
            .sort_unstable_by_key(|(score, urn, it)| (Reverse(*score), it.kind, *urn, &it.column));
        let queue = ranked.into_iter().map(|(score, urn, it)| Queued {
            kind: it.kind,
            urn: urn.clone(),
            column: it.column.as_deref().map(str::to_owned),
            severity: Severity::of(score),
            evidence: it.evidence.clone(),
            client: it.client.clone(),
        });
        Ok(History { time, queue: queue.collect(), trend, extent })
    }

    /// Compares a scan with the last one, and keeps it for the next. `repaired` holds the ids of
    /// our own repairs. What was filtered out or could not be read stays as it was remembered.
    pub fn remember(&self, scan: &Scan, repaired: &[String]) -> Result<Changes, StewardError> {
        let _lock = json::lock(&self.history_path)?;
        let mut memory: Memory = json::read(&self.history_path, SCAN_VERSION)?.unwrap_or_default();
        let repaired: HashSet<&String> = repaired.iter().collect();
        let ids = |wanted: &dyn Fn(&Finding) -> bool| -> Vec<String> {
            scan.findings.iter().filter(|it| wanted(it)).map(|it| it.id.clone()).collect()
        };
        let erased = ids(&|it| repaired.contains(&it.id));
        let new = ids(&|it| {
            let is_it = |mark: &Mark| mark.is(it.kind, it.column.as_deref());
            memory.time.is_some() && !memory.open.get(&it.urn).is_some_and(|o| o.iter().any(is_it))
        });
        let (since, has_read) = (memory.time, !scan.seen.is_empty() || scan.is_whole);
        let fixed = if has_read { memory.update(scan) } else { Vec::new() };
        memory.extent.failed_at = (!scan.is_whole || !scan.unknown.is_empty()).then_some(scan.time);
        if memory.extent.failed_at.is_none() && !scan.filter.is_narrow() {
            match &scan.filter.client {
                Some(client) => memory.extent.whole_for.insert(client.clone(), scan.time),
                None => memory.extent.whole_at.replace(scan.time),
            };
        }
        json::write(&self.history_path, &Versioned { version: SCAN_VERSION, body: &memory })?;
        Ok(Changes { since, new, erased, fixed })
    }
}

impl Memory {
    fn update(&mut self, scan: &Scan) -> Vec<Fixed> {
        let (is_first, mut fixed) = (self.time.replace(scan.time).is_none(), Vec::new());
        for (urn, seen) in &scan.seen {
            let is_shown = |kind| is_first || seen.is_selected && scan.filter.admits_kind(kind);
            let mut open = Vec::from_iter(seen.gaps.iter().filter(|it| is_shown(it.kind)).cloned());
            for old in self.open.remove(urn).unwrap_or_default() {
                let (kind, column) = (old.kind, old.column.as_deref());
                if open.iter().any(|mark| mark.is(kind, column)) {
                    continue;
                } else if is_shown(kind) && seen.settled.contains(&kind) {
                    let (id, column) = (Finding::id_of(kind, urn, column), column.map(Into::into));
                    fixed.push(Fixed { id, kind, urn: urn.clone(), column });
                } else {
                    open.push(old);
                }
            }
            if !open.is_empty() {
                self.open.insert(urn.clone(), open.into());
            }
        }
        if scan.is_whole {
            // A dataset that has gone takes its gaps with it, but nobody fixed them.
            self.open.retain(|urn, _| scan.seen.contains_key(urn));
            let day = |time: Timestamp| time.as_second().div_euclid(86_400);
            // The day's first scan is what its repairs are measured against.
            if self.trend.iter().filter(|point| day(point.time) == day(scan.time)).count() > 1 {
                self.trend.pop();
            }
            self.trend.push(Point { time: scan.time, coverage: scan.coverage.clone() });
            self.trend.drain(..self.trend.len().saturating_sub(LONGEST_TREND));
        }
        fixed
    }
}

impl Mark {
    pub(super) fn new(kind: Kind, column: Option<Arc<str>>) -> Self {
        Self { kind, column, score: None, evidence: None, client: None }
    }

    pub(super) fn report(&mut self, finding: &Finding) {
        let varies =
            matches!(self.kind, Kind::PiiUntagged | Kind::DeprecatedInUse | Kind::MissingProperty);
        (self.score, self.client) = (Some(finding.score), finding.client.clone());
        self.evidence = varies.then(|| Arc::clone(&finding.evidence));
    }

    fn is(&self, kind: Kind, column: Option<&str>) -> bool {
        let (ours, theirs) =
            (self.column.as_deref().unwrap_or_default(), column.unwrap_or_default());
        let lower = |name| str::chars(name).flat_map(char::to_lowercase);
        self.kind == kind && lower(ours).eq(lower(theirs))
    }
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
        match json::read::<Earlier>(path, SCAN_VERSION)? {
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
