//! From a catalog to ranked findings.
//!
//! `survey` passes over the catalog once and runs the detectors. `rank` weighs each gap by the
//! lineage `graph` and the audit trail's `usage`. `history` compares one scan with another.

mod baseline;
mod columns;
mod compact;
mod coverage;

mod error;
mod filter;
mod findings;
mod graph;
mod history;
pub(crate) mod labels;
mod memory;
pub(crate) mod rank;
mod steward;

mod survey;
#[cfg(test)]
mod tests;
mod timed;
pub(crate) mod usage;

use std::collections::BTreeSet;
use std::sync::Arc;

use hedgerow_model::{Unknown, Urn};
use hedgerow_policy::Policy;
use jiff::Timestamp;

use self::compact::{ByNode, Pool, Urns};
use self::history::Seen;
use self::memory::Mark;
use self::rank::Weight;
use self::survey::Survey;
use self::usage::Usage;
use crate::profile::Waiver;
use crate::via_mcp::qualified;
use crate::{Finding, Kind, Span};

pub use self::baseline::Baseline;
pub use self::coverage::{Counts, Coverage, Goal};
pub use self::error::StewardError;
pub use self::filter::Filter;
pub use self::findings::Findings;
pub use self::history::{Changes, Extent, Fixed, History, Point, Queued};
pub use self::steward::Steward;

pub use self::timed::Timed;

/// The version of the files that scans keep, and of what `scan --json` prints.
pub const SCAN_VERSION: u32 = 1;

#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub time: Timestamp,
    /// How many were read and pass the filter.
    pub datasets: usize,
    pub findings: Findings,
    pub unknown: Vec<Unknown>,
    /// How many findings were left out for these reasons.
    pub waived: usize,
    pub dismissed: usize,
    coverage: Coverage,
    /// Those of the datasets that pass the filter.
    domains: BTreeSet<Urn>,
    pub goals: Vec<Goal>,
    pub warnings: Vec<String>,
    /// What the route to the catalog cannot see or guarantee.
    pub limits: Vec<String>,
    filter: Filter,
    urns: Arc<Urns>,
    seen: ByNode<Seen>,
    /// Nothing in the catalog was missed, inside the filter or outside it.
    is_whole: bool,
}

impl Steward {
    /// Reads the whole catalog and changes nothing. `progress` is told an entity type, and how
    /// many of that type have been read.
    pub fn scan(
        &self,
        filter: &Filter,
        progress: &mut dyn FnMut(&str, u64),
    ) -> Result<Scan, StewardError> {
        self.scan_within(filter, None, progress)
    }

    /// With a boundary, only datasets known to be inside it are selected.
    pub(crate) fn scan_within(
        &self,
        filter: &Filter,
        boundary: Option<&Policy>,
        progress: &mut dyn FnMut(&str, u64),
    ) -> Result<Scan, StewardError> {
        let mut span = Span::start("hedgerow.scan");
        let scan = self
            .find_gaps(filter, boundary, progress)
            .inspect_err(|_| span.fail("it could not run"))?;
        span.count("hedgerow.datasets", scan.datasets);
        span.count("hedgerow.findings", scan.findings.len());
        span.count("hedgerow.unknown", scan.unknown.len());
        if !scan.unknown.is_empty() {
            span.fail("part of the catalog could not be read");
        }
        Ok(scan)
    }

    fn find_gaps(
        &self,
        filter: &Filter,
        boundary: Option<&Policy>,
        progress: &mut dyn FnMut(&str, u64),
    ) -> Result<Scan, StewardError> {
        let (time, dismissed) = (Timestamp::now(), self.dismissals()?.dismissed);
        let usage = Usage::read(&self.trail_path, time);
        let Survey { graph, datasets, mut unknown, coverage, .. } =
            Survey::take(self, &usage, boundary, progress);
        let (waivers, expired): (Vec<_>, Vec<_>) =
            self.profile().waivers.iter().partition(|waiver| time < waiver.expires);
        let lapse = |it: &Waiver| format!("a waiver expired at {}: {}", it.expires, it.reason);
        let mut scan = Scan {
            time,
            goals: coverage.against(self.profile()),
            coverage,
            warnings: expired.into_iter().map(lapse).collect(),
            limits: self.limits(),
            filter: filter.clone(),
            is_whole: unknown.is_empty(),
            ..Scan::default()
        };
        let mut unmet: BTreeSet<&Urn> = self.profile().domains().collect();
        let near = graph.near(&self.critical);
        let (mut rows, mut ranked, mut rankings) = (Vec::new(), Pool::default(), Pool::default());
        for (node, summary) in datasets.iter() {
            let Some(urn) = &graph.urns.urn(node) else { continue };
            let domains: Vec<Urn> =
                summary.domains.iter().filter_map(|domain| graph.urns.urn(*domain)).collect();
            let domains: Vec<&Urn> = domains.iter().collect();
            unmet.retain(|domain| !domains.contains(domain));
            let is_selected = !summary.is_outside
                && filter.admits_urn(urn)
                && filter.admits_domains(&domains)
                && filter.admits_client(summary.client.as_deref(), &domains, &self.clients);
            let gaps =
                summary.gaps.iter().map(|it| Mark::new(it.kind, it.column.clone())).collect();
            let mut seen = Seen { gaps, settled: summary.settled.clone(), is_selected };
            if !is_selected {
                scan.seen.set(node, seen);
                continue;
            }
            scan.datasets += 1;
            scan.domains.extend(domains.iter().copied().cloned());
            let doubts = summary.doubts.iter().filter(|(kind, _)| filter.admits_kind(*kind));
            unknown.extend(doubts.map(|(kind, cause)| Unknown {
                urn: Some(urn.clone()),
                what: kind.as_str().to_owned(),
                cause: cause.to_string(),
            }));
            let weight = Weight {
                is_sensitive: summary.is_sensitive,
                has_candidates: summary.gaps.iter().any(|gap| gap.kind == Kind::PiiUntagged),
                reach: if summary.gaps.is_empty() { 0 } else { graph.reach(node) },
                critical: near.get(&node).copied(),
                client: summary.client.as_ref(),
                has_domain: !domains.is_empty(),
            };
            let gaps = summary.gaps.iter().zip(&mut seen.gaps);
            for (gap, mark) in gaps.filter(|(gap, _)| filter.admits_kind(gap.kind)) {
                let id = Finding::id_of(gap.kind, urn, gap.column.as_deref());
                if dismissed.contains_key(&id) {
                    scan.dismissed += 1;
                    mark.set_aside(weight.client);
                } else if waivers.iter().any(|it| it.covers(&id, gap.kind, urn, &domains)) {
                    scan.waived += 1;
                    mark.set_aside(weight.client);
                } else {
                    let mut found = rank::weigh(urn, gap.clone(), &weight, &usage, &mut rankings);
                    mark.report(&found);
                    if self.is_via_mcp
                        && let Some(evidence) =
                            qualified(gap.kind, &gap.evidence, gap.column.is_some())
                    {
                        found.evidence = evidence.into();
                    }
                    rows.push((node, ranked.share(found)));
                }
            }
            scan.seen.set(node, seen);
        }
        scan.urns = graph.urns.into();
        scan.findings = Findings::new(Arc::clone(&scan.urns), rows);
        let idle =
            |domain| format!("the profile has a section for {domain}, which no dataset is in");
        scan.warnings.extend(unmet.into_iter().map(idle));

        unknown.extend(usage.doubt);
        if boundary.is_some() {
            // What could not be read may be anyone's, so it is admitted to and not named.
            let is_placed = |urn: &Urn| scan.seen_of(urn).is_some();
            for it in unknown.iter_mut().filter(|it| !it.urn.as_ref().is_some_and(is_placed)) {
                let (what, cause) = ("part of the catalog".into(), "it could not be read".into());
                *it = Unknown { urn: None, what, cause };
            }
        }
        scan.list_unknown(unknown);
        if scan.datasets == 0 && scan.seen.len() > 0 {
            let read = scan.seen.len();
            scan.warnings
                .push(format!("the filters match no dataset of the {read} that were read"));
        }
        Ok(scan)
    }
}

impl Scan {
    /// A scan of one client or domain names no other.
    pub fn coverage(&self) -> Coverage {
        let mut coverage = self.coverage.clone();
        if self.filter.client.is_some() || !self.filter.domains.is_empty() {
            coverage.domains.retain(|urn, _| self.domains.contains(urn));
        }
        coverage
    }

    fn seen_of(&self, urn: &Urn) -> Option<&Seen> {
        self.seen.get(self.urns.find(urn)?)
    }

    /// Leaves out only what is certain to lie outside the filter.
    fn list_unknown(&mut self, mut unknown: Vec<Unknown>) {
        let may_be_selected = |urn: &Urn| match self.seen_of(urn) {
            Some(seen) => seen.is_selected,
            None => urn.dataset().is_none() || self.filter.admits_urn(urn),
        };
        unknown.retain(|it| it.urn.as_ref().is_none_or(may_be_selected));
        unknown.sort_by(|a, b| (&a.urn, &a.what).cmp(&(&b.urn, &b.what)));
        unknown.dedup();
        self.unknown = unknown;
    }
}
