//! The steward's queue, repairs and coverage, as its scans and its journal left them.

use std::collections::BTreeMap;

use hedgerow_catalog::Catalog;
use hedgerow_model::{Domain, Provider, Urn};
use hedgerow_steward::mend::{Answer, Step, journalled_steps};
use hedgerow_steward::{Counts, History, Point, Steward};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::Report;
use super::audience::Audience;

const LONGEST_QUEUE: usize = 500;

pub(super) fn describe(report: &Report, catalog: &Catalog, audience: &mut Audience) -> Value {
    let (History { time, mut queue, mut trend }, steps) = read(report, audience);
    let is_recent = |time: Timestamp| report.since.is_none_or(|since| since <= time);
    trend.retain(|point| is_recent(point.time));
    queue.retain(|it| audience.may_name(&it.urn));
    if queue.len() > LONGEST_QUEUE {
        audience.notes.push(format!("The queue lists its {LONGEST_QUEUE} most severe findings."));
    }
    let listed = queue.iter().take(LONGEST_QUEUE).map(|it| {
        let asset = it.urn.short_name();
        json!({ "kind": it.kind, "asset": asset, "column": it.column, "severity": it.severity })
    });
    let repairs = steps.iter().filter_map(|step| {
        let yes = step.decisions.last().filter(|it| it.answer == Answer::Yes)?;
        (is_recent(yes.at) && audience.may_name(&step.finding.urn)).then(|| {
            json!({
                "time": yes.at,
                "kind": step.finding.kind,
                "asset": step.finding.urn.short_name(),
                "column": step.finding.column,
                "by": audience.person(&yes.by),
                "outcome": step.outcome,
                "undo": step.undoes.is_some(),
            })
        })
    });
    let repairs = Vec::from_iter(repairs);
    json!({
        "scanned_at": time,
        "open": queue.len(),
        "queue": Vec::from_iter(listed),
        "repairs": repairs,
        "coverage": coverage(&trend, catalog, audience),
    })
}

fn read(report: &Report, audience: &mut Audience) -> (History, Vec<Step>) {
    let steward = match Steward::open(report.settings, Some(report.workspace), None) {
        Ok(steward) => steward,
        Err(cause) => {
            audience.admit("Scans and repairs could not be read", &cause);
            return Default::default();
        }
    };
    let history = steward.history();
    let history = history.inspect_err(|cause| audience.admit("Scans could not be read", cause));
    let steps = journalled_steps(steward.state_dir());
    let steps = steps.inspect_err(|cause| audience.admit("Repairs could not be read", cause));
    (history.unwrap_or_default(), steps.unwrap_or_default())
}

fn coverage(trend: &[Point], catalog: &Catalog, audience: &mut Audience) -> Vec<Value> {
    if trend.is_empty() {
        return Vec::new();
    }
    // A server is asked only to place a domain, and not just for its display name.
    let mut domains: Vec<Domain> = Vec::new();
    if audience.is_client || catalog.provider() != Provider::Live {
        match catalog.domains() {
            Ok(found) => domains = found,
            Err(cause) => audience.admit("The catalog's domains could not be read", &cause),
        }
    }
    let point = |time: Timestamp, counts: &Counts| {
        let Counts { datasets, with } = counts;
        json!({ "time": time, "datasets": datasets, "measures": with })
    };
    let mut series: BTreeMap<&Urn, Vec<Value>> = BTreeMap::new();
    for Point { time, coverage } in trend {
        for (urn, counts) in &coverage.domains {
            series.entry(urn).or_default().push(point(*time, counts));
        }
    }
    let whole = (!audience.is_client).then(|| {
        let points = Vec::from_iter(trend.iter().map(|it| point(it.time, &it.coverage.catalog)));
        json!({ "domain": "The whole catalog", "points": points })
    });
    let by_urn: BTreeMap<&Urn, &Domain> = domains.iter().map(|it| (&it.urn, it)).collect();
    let each = series.into_iter().filter_map(|(urn, points)| {
        let (domain, policy) = (by_urn.get(urn), audience.policy);
        let is_inside = domain.map_or(policy.allowed_domains.contains(urn), |it| policy.allows(it));
        let name = domain.map_or(urn.short_name(), |it| &it.name);
        (is_inside || !audience.is_client).then(|| json!({ "domain": name, "points": points }))
    });
    whole.into_iter().chain(each).collect()
}
