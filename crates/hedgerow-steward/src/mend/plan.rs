//! Gathers findings into the fewest changes that close them, each to one entity.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hedgerow_clients::Clients;
use hedgerow_model::Urn;
use itertools::Itertools;

use super::propose::{CatalogSummary, Proposal};
use crate::scan::rank::ASKED;
use crate::{Finding, Kind, whose};

/// The findings that one change would close.
pub struct Task {
    /// Never empty, and all of one kind.
    pub findings: Vec<Finding>,
    /// Set if the change is to the database or schema that holds them.
    pub(super) container: Option<Container>,
}

pub(super) struct Container {
    pub urn: Urn,
    pub proposal: Option<Proposal>,
    /// What takes this task's place if the person splits it.
    pub parts: Vec<Task>,
}

impl Task {
    pub(super) fn of(findings: Vec<Finding>) -> Self {
        Self { findings, container: None }
    }
}

/// `chosen` is the domain that was set for the round. The summary is taken only if two tables lack one.
pub(super) fn tasks<'s>(
    findings: Vec<Finding>,
    summary: impl Fn() -> &'s CatalogSummary,
    clients: &Clients,
    chosen: Option<&Urn>,
) -> Vec<Task> {
    let (mut tasks, mut homeless, mut columns) =
        (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for finding in findings {
        match finding.kind {
            Kind::MissingDomain => homeless.push(finding),
            Kind::PiiUntagged => columns.entry(finding.urn.clone()).or_default().push(finding),
            _ => tasks.push(Task::of(vec![finding])),
        }
    }
    tasks.extend(columns.into_values().map(Task::of));
    tasks.extend(match homeless.len() {
        0 | 1 => homeless.into_iter().map(|it| Task::of(vec![it])).collect(),
        _ => by_container(homeless, 0, summary(), clients, chosen),
    });
    ranked(tasks)
}

/// What made the guard ask comes first. The rest go by the points of all the gaps that they close.
fn ranked(mut tasks: Vec<Task>) -> Vec<Task> {
    tasks.sort_by_cached_key(|task| {
        let was_asked =
            task.findings.iter().flat_map(|it| it.ranking.iter()).any(|it| it.points >= ASKED);
        Reverse((was_asked, task.findings.iter().map(|it| u64::from(it.score)).sum::<u64>()))
    });
    tasks
}

/// Groups by the container at this depth, where 0 is the outermost.
fn by_container(
    findings: Vec<Finding>,
    depth: usize,
    summary: &CatalogSummary,
    clients: &Clients,
    chosen: Option<&Urn>,
) -> Vec<Task> {
    let above =
        |finding: &Finding, depth| summary.containers_of(&finding.urn).iter().rev().nth(depth);
    let (mut tasks, mut groups) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for finding in findings {
        match above(&finding, depth) {
            Some(container) => groups.entry(container).or_default().push(finding),
            None => tasks.push(Task::of(vec![finding])),
        }
    }
    for (urn, findings) in groups {
        let is_schema = findings.iter().all(|it| above(it, depth + 1).is_none());
        let proposals = findings.iter().map(|it| summary.domain_of(clients, &it.urn)).collect_vec();
        let proposal = chosen.map(Proposal::chosen).or(proposals.iter().flatten().next().cloned());
        let agrees = |values: Vec<&str>| {
            let all = values.into_iter().chain(summary.domains_in(urn).map(Urn::as_str));
            all.unique().at_most_one().is_ok_and(|it| it.is_none_or(|it| !it.contains(" or urn:")))
        };
        let is_divided = |it: &Finding| {
            whose::is_divided(clients, &it.urn, summary.containers_of(&it.urn).len() - depth)
        };
        // A domain on it also reaches the tables that were not chosen, and those still to come.
        let fits = findings.len() > 1
            && summary.has_only(urn, findings.len())
            && agrees(proposals.iter().flatten().map(|it| it.value.as_str()).collect())
            && agrees(chosen.iter().map(|it| it.as_str()).collect())
            && (is_schema || chosen.is_some() || proposals.iter().all(Option::is_some))
            && !findings.first().is_some_and(is_divided);
        let parts = ranked(by_container(findings.clone(), depth + 1, summary, clients, chosen));
        // A database is no better than its only schema, and claims more.
        if fits && parts.len() > 1 {
            let container = Container { urn: urn.clone(), proposal, parts };
            tasks.push(Task { findings, container: Some(container) });
        } else {
            tasks.extend(parts);
        }
    }
    tasks
}
