//! From the datasets that a step's queries found to the candidates that it yields.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hedgerow_model::wildcard::matches_stars;
use hedgerow_model::{Asset, Candidate, Column, Urn};
use itertools::Itertools;

use super::plan::{Filter, Outcome, Step, Subject};
use crate::aspects::Aspects;
use crate::facts::Facts;
use crate::names::{Name, Space, ends_with};

impl Filter {
    /// Keeps those that may be meant, going by their names alone.
    pub(super) fn narrow(&self, urns: &mut Vec<Urn>) {
        urns.retain(|urn| Name::of(urn).is_some_and(|name| self.admits(urn, &name)));
        if let Self::Path { segments, .. } = self {
            // Of the folders that hold the path, only the nearest is meant.
            let holds = |urn: &Urn| {
                let depth = depth(urn);
                let literal = segments.get(..depth)?.iter().all(|segment| !segment.contains('*'));
                literal.then_some(depth)
            };
            let nearest = urns.iter().filter_map(holds).max();
            urns.retain(|urn| holds(urn).is_none() || holds(urn) == nearest);
        }
    }

    fn admits(&self, urn: &Urn, name: &Name<'_>) -> bool {
        let is_table = name.space == Space::Table;
        let ends_as = |pattern: &Vec<String>| {
            let mut segments = name.text.rsplit('.');
            pattern
                .iter()
                .rev()
                .all(|wanted| segments.next().is_some_and(|it| matches_stars(wanted, it)))
        };
        match self {
            Self::Entity(_) => true,
            Self::Pattern(matcher) => matcher.admits(urn),
            Self::Ending(patterns) => is_table && patterns.iter().any(ends_as),
            Self::Shard(patterns) => name.platform == "bigquery" && patterns.iter().any(ends_as),
            Self::Whole(whole) => is_table && ends_with(&name.text, whole),
            Self::Inside(space, scope) => {
                name.space == *space && name.namespace_ending(scope).is_some()
            }
            Self::Database(database) => is_table && name.namespace_ending(database).is_some(),
            Self::Path { segments, beneath } => {
                let overlaps = |path: &str| {
                    (*beneath || path.split('/').count() <= segments.len())
                        && segments
                            .iter()
                            .zip(path.split('/'))
                            .all(|(wanted, it)| matches_stars(wanted, it))
                };
                let slashes = name.text.matches('/').count();
                let mut from_bucket =
                    name.endings().take_while(|it| it.matches('/').count() == slashes);
                !is_table && from_bucket.any(overlaps)
            }
        }
    }

    /// What the name alone could not settle, because it may begin with a platform instance.
    fn confirms(&self, urn: &Urn, versions: &[Aspects]) -> bool {
        let either_form = |test: &dyn Fn(&str) -> bool| {
            Name::of(urn)
                .is_some_and(|name| test(&name.text) || test(name.without_instance(versions)))
        };
        match self {
            // A domain is a client whether or not anybody has described it.
            Self::Entity(urn) if urn.entity_type() == "domain" => true,
            _ if versions.is_empty() => false,
            Self::Whole(whole) => either_form(&|name| name == whole),
            Self::Database(database) => either_form(&|name| {
                name.strip_prefix(database.as_str()).is_some_and(|rest| rest.starts_with('.'))
            }),
            _ => true,
        }
    }
}

impl Step {
    pub(super) fn candidates<'a>(&self, urns: &'a [Urn], facts: &mut Facts<'a>) -> Vec<Candidate> {
        let urns: Vec<&Urn> =
            urns.iter().filter(|urn| self.filter.confirms(urn, facts.versions(urn))).collect();
        let spans_folders = match &self.filter {
            Filter::Path { segments, .. } => {
                segments.iter().any(|segment| segment.contains('*'))
                    || urns.iter().any(|urn| depth(urn) > segments.len())
            }
            _ => false,
        };
        match &self.outcome {
            Outcome::Each if !spans_folders => each(distinct(urns, facts)),
            Outcome::EachOrUnlisted(scope) => {
                let known = each(distinct(urns.clone(), facts));
                scope.add_unlisted(&urns, facts, known)
            }
            Outcome::Each | Outcome::Together => together(distinct(urns, facts)),
            Outcome::Everything(scope) => everything(scope, urns, facts),
            Outcome::ByNamespace(scope) => {
                let ending = &scope.namespace;
                let mut namespaces: BTreeMap<Option<String>, Vec<&Urn>> = BTreeMap::new();
                for urn in urns {
                    let full =
                        Name::of(urn).and_then(|it| it.namespace_ending(ending).map(str::to_owned));
                    namespaces.entry(full).or_default().push(urn);
                }
                namespaces.into_values().flat_map(|urns| everything(scope, urns, facts)).collect()
            }
            Outcome::Placed(scope) => scope.placed(&urns, facts),
        }
    }
}

fn depth(urn: &Urn) -> usize {
    Name::of(urn).map_or(0, |name| name.text.split('/').count())
}

/// Each entity's assets. Siblings that agree are one table, shown as the warehouse has it.
fn distinct<'a>(urns: Vec<&'a Urn>, facts: &mut Facts<'a>) -> Vec<Vec<Asset>> {
    let mut entities: Vec<Vec<Asset>> = urns.into_iter().map(|urn| facts.assets(urn)).collect();
    merge_twins(&mut entities);
    let is_model = |asset: &Asset| asset.urn.dataset().is_some_and(|key| key.platform == "dbt");
    entities.sort_by_cached_key(|assets| assets.first().map(|it| (it.removed, is_model(it))));
    let identity = |asset: &Asset| {
        let group = asset.siblings.iter().chain([&asset.urn]).min().cloned();
        (group, asset.environment.clone(), asset.domains.clone())
    };
    let mut seen = BTreeSet::new();
    entities.retain(|assets| seen.insert(Vec::from_iter(assets.iter().map(identity))));
    entities
}

/// A duplicate in another letter case that has no domain is the same table as its twin that has one.
fn merge_twins(entities: &mut Vec<Vec<Asset>>) {
    let key = |asset: &Asset| asset.urn.as_str().to_lowercase();
    let is_placed = |assets: &[Asset]| assets.iter().any(|it| !it.domains.is_empty());
    if entities.iter().all(|it| is_placed(it)) {
        return;
    }
    let placed = BTreeSet::from_iter(entities.iter().filter(|it| is_placed(it)).flatten().map(key));
    let twins = entities
        .extract_if(.., |it| !is_placed(it) && it.iter().any(|it| placed.contains(&key(it))));
    let twins = twins.flatten().into_group_map_by(key);
    for asset in entities.iter_mut().flatten() {
        for twin in twins.get(&key(asset)).into_iter().flatten() {
            asset.tags.extend_from_slice(&twin.tags);
            asset.terms.extend_from_slice(&twin.terms);
            let is_news = |it: &&Column| !it.tags.is_empty() || !it.terms.is_empty();
            Arc::make_mut(&mut asset.columns).extend(twin.columns.iter().filter(is_news).cloned());
        }
    }
}

fn each(entities: Vec<Vec<Asset>>) -> Vec<Candidate> {
    entities.into_iter().flatten().map(Candidate::from).collect()
}

fn everything<'a>(scope: &Subject, urns: Vec<&'a Urn>, facts: &mut Facts<'a>) -> Vec<Candidate> {
    let known = together(distinct(urns.clone(), facts));
    scope.add_unlisted(&urns, facts, known)
}

/// One candidate that holds them all, and another for each further placement that any of them has.
fn together(entities: Vec<Vec<Asset>>) -> Vec<Candidate> {
    let readings = entities.iter().map(Vec::len).max().unwrap_or(0);
    let reading = |choice| Candidate {
        assets: entities.iter().filter_map(|it| it.iter().cycle().nth(choice)).cloned().collect(),
    };
    (0..readings).map(reading).collect()
}
