//! What a scan has to say, in any format.

use std::collections::HashSet;

use hedgerow_model::text::{ago, counted};
use hedgerow_model::{Provider, Unknown, Urn};
use hedgerow_steward::{Changes, Coverage, Finding, Findings, Goal, SCAN_VERSION, Scan};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

pub(super) struct Report<'a> {
    pub scan: &'a Scan,
    pub provider: Provider,
    pub origin: String,
    /// `None` if the earlier scans could not be read.
    pub changes: Option<&'a Changes>,
    /// The findings that the baseline lacks, if there is one.
    pub unexpected: Option<Findings>,
    pub limit: usize,
}

#[derive(Serialize)]
pub(super) struct Json<'a> {
    version: u32,
    time: Timestamp,
    provider: Provider,
    origin: &'a str,
    datasets: usize,
    total: usize,
    waived: usize,
    dismissed: usize,
    findings: Findings,
    unknown: &'a [Unknown],
    limits: &'a [String],
    changes: Option<&'a Changes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_in_baseline: Option<&'a Findings>,
    coverage: Coverage,
    goals: &'a [Goal],
}

impl Report<'_> {
    pub(super) fn as_json(&self) -> Json<'_> {
        let scan = self.scan;
        Json {
            version: SCAN_VERSION,
            time: scan.time,
            provider: self.provider,
            origin: &self.origin,
            datasets: scan.datasets,
            total: scan.findings.len(),
            waived: scan.waived,
            dismissed: scan.dismissed,
            findings: scan.findings.page(0, self.limit),
            unknown: &scan.unknown,
            limits: &scan.limits,
            changes: self.changes,
            not_in_baseline: self.unexpected.as_ref(),
            coverage: scan.coverage(),
            goals: &scan.goals,
        }
    }

    /// The findings to list, and a sentence if the limit cut some off.
    pub(super) fn listed(&self) -> (Findings, Option<String>) {
        let all = self.unexpected.as_ref().unwrap_or(&self.scan.findings);
        let (total, limit) = (all.len(), self.limit);
        let note = || format!("Showing {limit} of {total} findings. Raise --limit for more.");
        (all.page(0, limit), (total > limit).then(note))
    }

    /// Gives `erased`, `new` or nothing for a finding.
    pub(super) fn change(&self) -> impl Fn(&Finding) -> &'static str {
        let new: HashSet<&String> = self.changes.iter().flat_map(|it| &it.new).collect();
        let erased: HashSet<&String> = self.changes.iter().flat_map(|it| &it.erased).collect();
        move |finding| match &finding.id {
            id if erased.contains(id) => "erased",
            id if new.contains(id) => "new",
            _ => "",
        }
    }

    /// Labelled lines. `quote` is applied to all text that comes from outside.
    pub(super) fn summary(&self, quote: fn(&str) -> String) -> Vec<(&'static str, String)> {
        let scan = self.scan;
        let counts = scan.findings.kinds().counts().into_iter().sorted();
        let kinds = counts.map(|(it, n)| format!("{n} {}", it.as_str())).join(", ");
        let nothing = if scan.unknown.is_empty() { "none" } else { "none in what could be read" };
        let origin = if self.origin.is_empty() {
            String::new()
        } else {
            format!(": {}", quote(&self.origin))
        };
        let mut lines = vec![
            ("Catalog", format!("{}{origin}", self.provider.into_str())),
            ("Scanned", counted(scan.datasets, "dataset")),
            ("Findings", if kinds.is_empty() { nothing.to_owned() } else { kinds }),
        ];
        if scan.waived + scan.dismissed > 0 {
            lines.push((
                "Left out",
                format!("{} waived, {} dismissed", scan.waived, scan.dismissed),
            ));
        }
        if let Some(Changes { since: Some(since), new, fixed, .. }) = self.changes {
            let (new, fixed, when) = (new.len(), fixed.len(), ago(*since, scan.time));
            lines.push(("Changes", format!("{new} new and {fixed} fixed since the scan {when}")));
        }
        if let Some(changes) = self.changes.filter(|it| !it.erased.is_empty()) {
            let (count, ids) = (counted(changes.erased.len(), "repair"), changes.erased.join(", "));
            lines.push(("Erased", format!("{count} did not last: {ids}")));
        }
        if let Some(unexpected) = &self.unexpected {
            lines.push(("Baseline", counted(unexpected.len(), "new finding")));
        }
        for Goal { domain, measure, goal, actual, met } in &scan.goals {
            let place = domain.as_ref().map_or("the catalog".to_owned(), |urn| quote(urn.id()));
            let actual = actual.map_or("no datasets".to_owned(), |it| format!("{it}%"));
            let line =
                format!("{actual} of {place} with {}, against {goal}%", measure.with_article());
            lines.push((if *met { "Goal met" } else { "Goal missed" }, line));
        }
        lines.extend(scan.limits.iter().map(|limit| ("Limit", limit.clone())));
        lines
    }
}

pub(crate) fn describe_unknown(unknown: &Unknown) -> String {
    let place = unknown.urn.as_ref().map(|urn| format!(" of {urn}")).unwrap_or_default();
    format!("{}{place}: {}", unknown.what, unknown.cause)
}

/// The name, with what tells it from its namesakes.
pub(super) fn describe_dataset(urn: &Urn, column: Option<&str>) -> String {
    let key = urn.dataset().map(|key| format!(" ({}, {})", key.platform, key.environment));
    let column = column.map(|name| format!(", column {name}")).unwrap_or_default();
    format!("{}{}{column}", urn.short_name(), key.unwrap_or_default())
}

pub(super) fn describe_ranking(finding: &Finding) -> String {
    finding.ranking.iter().map(|it| format!("{} (+{})", it.reason, it.points)).join(", ")
}

pub(crate) fn whose(finding: &Finding) -> Option<String> {
    let hedge = if finding.client_is_probable { "probably " } else { "" };
    finding.client.as_ref().map(|client| format!("{hedge}{client}"))
}
