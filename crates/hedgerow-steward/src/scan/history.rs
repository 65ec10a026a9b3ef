//! What has changed since the last scan.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use std::sync::Arc;

use hedgerow_disk::json;
use hedgerow_model::Urn;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::compact::{ByNode, Pool};
use super::memory::{Mark, Memory};
use super::{Coverage, Scan, Steward, StewardError};
use crate::{Finding, Kind, Severity};

/// Two scans a day for a year, and some more.
const LONGEST_TREND: usize = 800;

/// What a scan saw of one dataset, whatever it reported.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Seen {
    pub gaps: Vec<Mark>,
    pub settled: Vec<Kind>,
    pub is_selected: bool,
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
    /// The dataset and the client of each gap that was waived or dismissed.
    pub set_aside: Vec<(Urn, Option<Arc<str>>)>,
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
        let (mut ranked, mut set_aside) = (Vec::new(), Vec::new());
        let Memory { time, trend, extent } =
            Memory::read(&self.history_path, &mut |urn, marks| {
                let aside = marks.iter().filter(|it| it.is_set_aside);
                set_aside.extend(aside.map(|it| (urn.clone(), it.client.clone())));
                ranked
                    .extend(marks.into_iter().filter_map(|it| Some((it.score?, urn.clone(), it))));
            })?;
        ranked.sort_by_cached_key(|(score, urn, it)| {
            (Reverse(*score), it.kind, urn.clone(), it.column.clone())
        });
        let queue = ranked.into_iter().map(|(score, urn, it)| Queued {
            kind: it.kind,
            urn,
            column: it.column.as_deref().map(str::to_owned),
            severity: Severity::of(score),
            evidence: it.evidence,
            client: it.client,
        });
        Ok(History { time, queue: queue.collect(), set_aside, trend, extent })
    }

    /// Compares a scan with the last one, and keeps it for the next. `repaired` holds the ids of
    /// our own repairs. What was filtered out or could not be read stays as it was remembered.
    pub fn remember(&self, scan: &Scan, repaired: &[String]) -> Result<Changes, StewardError> {
        let _lock = json::lock(&self.history_path)?;
        let mut open = Open::default();
        let mut memory =
            Memory::read(&self.history_path, &mut |urn, marks| open.add(scan, urn, marks))?;
        let repaired: HashSet<&String> = repaired.iter().collect();
        let (since, mut new, mut erased) = (memory.time, Vec::new(), Vec::new());
        for finding in scan.findings.iter() {
            let known = scan.urns.find(&finding.urn).and_then(|node| open.seen.get(node));
            let is_it = |mark: &Mark| mark.is(finding.kind, finding.column.as_deref());
            if repaired.contains(&finding.id) {
                erased.push(finding.id.clone());
            }
            if since.is_some() && !known.into_iter().flatten().any(is_it) {
                new.push(finding.id);
            }
        }
        let mut fixed = Vec::new();
        if scan.seen.len() > 0 || scan.is_whole {
            fixed = open.update(scan, memory.time.replace(scan.time).is_none());
        }
        if scan.is_whole {
            add_to_trend(&mut memory.trend, scan);
        }
        memory.extent.failed_at = (!scan.is_whole || !scan.unknown.is_empty()).then_some(scan.time);
        if memory.extent.failed_at.is_none() && !scan.filter.is_narrow() {
            match &scan.filter.client {
                Some(client) => memory.extent.whole_for.insert(client.clone(), scan.time),
                None => memory.extent.whole_at.replace(scan.time),
            };
        }
        memory.write(&self.history_path, || {
            let seen = open.seen.iter().map(|(node, marks)| (scan.urns.text(node), marks));
            let unseen = open.unseen.iter().map(|(urn, marks)| (urn.as_str(), &**marks));
            seen.chain(unseen).filter(|(_, marks)| !marks.is_empty())
        })?;
        Ok(Changes { since, new, erased, fixed })
    }
}

/// The gaps that are remembered.
#[derive(Default)]
struct Open {
    /// Those of the datasets that the new scan read, by its numbers.
    seen: ByNode<Vec<Mark>>,
    unseen: Vec<(Urn, Arc<Vec<Mark>>)>,
    pool: Pool<Vec<Mark>>,
}

impl Open {
    fn add(&mut self, scan: &Scan, urn: Urn, marks: Vec<Mark>) {
        match scan.urns.find(&urn).filter(|node| scan.seen.get(*node).is_some()) {
            Some(node) => self.seen.set(node, marks),
            // A dataset that has gone takes its gaps with it, but nobody fixed them.
            None if scan.is_whole => {}
            None => self.unseen.push((urn, self.pool.share(marks))),
        }
    }

    fn update(&mut self, scan: &Scan, is_first: bool) -> Vec<Fixed> {
        let mut fixed = Vec::new();
        for (node, seen) in scan.seen.iter() {
            let is_shown = |kind| is_first || seen.is_selected && scan.filter.admits_kind(kind);
            let mut open = Vec::from_iter(seen.gaps.iter().filter(|it| is_shown(it.kind)).cloned());
            for old in self.seen.get(node).into_iter().flatten() {
                let (kind, column) = (old.kind, old.column.as_deref());
                if open.iter().any(|mark| mark.is(kind, column)) {
                    continue;
                } else if is_shown(kind) && seen.settled.contains(&kind) {
                    fixed.extend(scan.urns.urn(node).map(|urn| Fixed {
                        id: Finding::id_of(kind, &urn, column),
                        kind,
                        urn,
                        column: column.map(Into::into),
                    }));
                } else {
                    open.push(old.clone());
                }
            }
            self.seen.set(node, open);
        }
        fixed.sort_by(|a, b| a.urn.cmp(&b.urn));
        fixed
    }
}

fn add_to_trend(trend: &mut Vec<Point>, scan: &Scan) {
    let day = |time: Timestamp| time.as_second().div_euclid(86_400);
    // The day's first scan is what its repairs are measured against.
    if trend.iter().filter(|point| day(point.time) == day(scan.time)).count() > 1 {
        trend.pop();
    }
    trend.push(Point { time: scan.time, coverage: scan.coverage.clone() });
    trend.drain(..trend.len().saturating_sub(LONGEST_TREND));
}
