//! The steward's queue, repairs and coverage, as its scans and its journal left them.

use std::collections::{BTreeMap, HashMap, HashSet};

use hedgerow_catalog::Catalog;
use hedgerow_model::{Domain, Provider, Urn};
use hedgerow_steward::mend::{Answer, Outcome, Step, is_repairable, journalled_steps};
use hedgerow_steward::{Counts, Finding, History, Point, Queued, Steward};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::audience::Audience;
use super::{Extent, Report};

const LONGEST_QUEUE: usize = 500;

pub(super) fn describe(report: &Report, catalog: &Catalog, audience: &mut Audience) -> Value {
    let faults = audience.faults.len();
    let (History { time, mut queue, mut set_aside, mut trend, extent }, steps) =
        read(report, audience);
    let id = if let Extent::Client { id } = report.extent { Some(id) } else { None };
    let is_theirs = |client: Option<&str>| id.is_none() || client == id;
    let is_recent = |time: Timestamp| report.since.is_none_or(|since| since <= time);
    trend.retain(|point| is_recent(point.time));
    let (repaired, reopened) = changed_since(time, &steps);
    let is_open =
        |it: &Queued| !repaired.contains(&Finding::id_of(it.kind, &it.urn, it.column.as_deref()));
    queue.retain(|it| is_theirs(it.client.as_deref()) && is_open(it));
    let own_id = report.listed_client(audience).map(|it| it.id.as_str());
    let is_probably_theirs = |it: &&Queued| own_id.is_some() && it.client.as_deref() == own_id;
    let unnamed =
        queue.iter().filter(is_probably_theirs).filter(|it| !audience.may_name(&it.urn)).count();
    queue.retain(|it| audience.may_name(&it.urn));
    set_aside.retain(|(urn, client)| is_theirs(client.as_deref()) && audience.may_name(urn));
    let is_reopened = reopened.iter().any(|it| {
        let client = it.finding.client.as_deref();
        if audience.is_client {
            client.is_some() && client == own_id || audience.may_name(&it.finding.urn)
        } else {
            is_theirs(client)
        }
    });
    let whole_at = extent.whole_at.max(id.and_then(|id| extent.whole_for.get(id)).copied());
    let is_client = audience.is_client;
    let listed = queue.iter().take(LONGEST_QUEUE).map(|it| {
    json!({
        "kind": it.kind, "asset": it.urn.short_name(), "column": it.column, "severity": it.severity,
        "environment": it.urn.dataset().map(|key| key.environment),
        // Evidence may name a table upstream.
        "reason": it.evidence.as_ref().filter(|_| !is_client),
        "client": it.client.as_ref().filter(|_| !is_client),
        "command": command(it, id).filter(|_| !is_client),
    })
});
    let repairs = steps.iter().filter_map(|step| {
        let yes = step.decisions.last().filter(|it| it.answer == Answer::Yes)?;
        let is_shown =
            is_recent(yes.at) && (is_theirs(step.finding.client.as_deref()) || is_client);
        (is_shown && audience.may_name(step.target())).then(|| {
            json!({
                "time": yes.at,
                "kind": step.finding.kind,
                "asset": step.entity.as_ref().map_or(step.finding.urn.short_name(), |it| &it.name),
                "column": step.finding.column.as_ref().filter(|_| step.closes().count() == 1),
                "closes": step.closes().count(),
                "by": audience.person(&yes.by),
                "outcome": step.outcome,
                "undo": step.undoes.is_some(),
            })
        })
    });
    let (repairs, coverage) =
        (Vec::from_iter(repairs), coverage(&trend, catalog, id.is_some(), audience));
    json!({
        "scanned_at": time,
        "whole_at": whole_at,
        "client_id": id.filter(|_| !is_client),
        "failed_at": extent.failed_at,
        "is_unread": audience.faults.len() > faults || audience.has_catalog_failed,
        "is_reopened": is_reopened,
        "open": queue.len(),
        "unnamed": unnamed,
        "set_aside": set_aside.len(),
        "queue": Vec::from_iter(listed),
        "repairs": repairs,
        "coverage": coverage,
    })
}

/// The ids of the findings that a scan still lists, only because they were repaired after it. Then
/// the undoings that brought back findings which it lacks.
fn changed_since(scan: Option<Timestamp>, steps: &[Step]) -> (HashSet<&String>, Vec<&Step>) {
    let (mut repaired, mut reopened) = (HashSet::new(), HashMap::new());
    let is_later = |step: &Step| step.decisions.last().map(|it| it.at) > scan;
    for step in steps.iter().filter(|it| it.outcome == Outcome::Verified && is_later(it)) {
        for id in step.closes() {
            if step.undoes.is_none() {
                reopened.remove(id);
                repaired.insert(id);
            } else if !repaired.remove(id) {
                reopened.insert(id, step);
            }
        }
    }
    (repaired, reopened.into_values().collect())
}

fn command(gap: &Queued, client: Option<&str>) -> Option<String> {
    let column = gap.column.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
    let target = format!("{}{column}@{}", gap.kind.as_str(), gap.urn);
    let words =
        ["hedgerow", "mend"].into_iter().chain(client.into_iter().flat_map(|id| ["--client", id]));
    shlex::try_join(words.chain(["--target", &target])).ok().filter(|_| is_repairable(gap.kind))
}

fn read(report: &Report, audience: &mut Audience) -> (History, Vec<Step>) {
    let steward = match Steward::open(report.settings, report.workspace, None) {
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

fn coverage(
    trend: &[Point],
    catalog: &Catalog,
    is_narrowed: bool,
    audience: &mut Audience,
) -> Vec<Value> {
    let is_narrowed = is_narrowed || audience.is_client;
    if trend.is_empty() {
        return Vec::new();
    }
    // A server is asked only to place a domain, and not just for its display name.
    let mut domains: Vec<Domain> = Vec::new();
    if is_narrowed || catalog.provider() != Provider::Live {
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
    let whole = (!is_narrowed).then(|| {
        let points = Vec::from_iter(trend.iter().map(|it| point(it.time, &it.coverage.catalog)));
        json!({ "domain": "The whole catalog", "points": points })
    });
    let by_urn: BTreeMap<&Urn, &Domain> = domains.iter().map(|it| (&it.urn, it)).collect();
    let each = series.into_iter().filter_map(|(urn, points)| {
        let (domain, policy) = (by_urn.get(urn), audience.policy);
        let is_inside = policy.is_some_and(|policy| {
            domain.map_or(policy.allowed_domains.contains(urn), |it| policy.allows(it))
        });
        let name = domain.map_or(urn.short_name(), |it| &it.name);
        (is_inside || !is_narrowed).then(|| json!({ "domain": name, "points": points }))
    });
    whole.into_iter().chain(each).collect()
}
