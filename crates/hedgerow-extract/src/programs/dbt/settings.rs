//! What a change to a project's YAML brings: new places to build in or read from, new hooks, new
//! tables that tests compare with, and new values of variables.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use hedgerow_dbt::{Declarations, Node, Placed, Relation, Run, Runs, Source, hooks_in, parse_yaml};
use hedgerow_model::Intent;
use serde_json::Value;

use super::change::Watch;
use super::is_global;
use super::reader::Reader;
use super::words::Words;
use crate::Walker;
use crate::base::{HOLE, Text};

/// Somewhere that the project builds in or reads from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Site {
    role: Role,
    relation: Relation,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Role {
    DefaultTarget,
    OtherTarget,
    Source(String, String),
}

/// The sites of each target, in the order of the runs.
type Sites = Vec<Vec<Site>>;

impl Watch {
    pub(super) fn settings(&self, walker: &mut Walker<'_>, after: &Text) {
        let before = self.before.as_deref().unwrap_or_default();
        if before == after.as_str() {
            return;
        }
        let new = match parse_yaml(after) {
            Ok(new) => new,
            Err(cause) => {
                return walker
                    .unreadable_at(format!("{} {cause}", walker.shown(&self.path)), after);
            }
        };
        let (old, words) = (parse_yaml(before).unwrap_or_default(), Words::of(after));
        let Some(runs) = self.runs_after(walker) else { return };
        if is_global(&self.path) {
            self.moves(walker, &runs, after);
        } else {
            let [old, new] = [&old, &new].map(|yaml| Declarations::of(&self.path, yaml));
            let names: BTreeSet<&str> = old.configured().chain(new.configured()).collect();
            let [old, new] = [(before, &old), (after.as_str(), &new)]
                .map(|(code, version)| self.sites_given(code, version, &names, &new));
            self.touch_new(walker, &self.runs, old, new, &words);
        }
        let Some(run) = runs.first() else { return };
        for hook in added(hooks_in(&old), hooks_in(&new)) {
            Reader::new(walker, run, words.spelling(hook)).hook(hook, None);
        }
        for relation in added(tested_against(&old), tested_against(&new)) {
            let query = format!("select * from {{{{ {relation} }}}}");
            Reader::new(walker, run, words.spelling(relation)).hook(&query, None);
        }
        let known = variables(&old);
        let changed: Vec<_> =
            variables(&new).into_iter().filter(|it| !known.contains(it)).collect();
        for (at, node) in run.project.nodes().iter().enumerate().take_while(|_| !changed.is_empty())
        {
            if walker.context.read_apart.contains(&node.path) {
                continue;
            }
            let code = run.project.code(node).unwrap_or_default();
            let uses_any = changed.iter().any(|(name, _)| code.contains(name.as_str()));
            if let Some((node, placed)) = uses_any.then(|| run.node(at)).flatten() {
                Reader::new(walker, run, after.clone()).node(node, placed, None);
            }
        }
    }

    /// For a change that can move any table of the project.
    pub(super) fn moves(&self, walker: &mut Walker<'_>, runs: &Runs, after: &Text) {
        let all = |runs: &Runs| {
            let sources = runs.first().into_iter().flat_map(|run| run.project.sources());
            sites(runs, sources, |run| {
                let nodes = run.project.nodes().iter().enumerate();
                let built = nodes.filter(|(_, node)| node.kind.has_table());
                built.filter_map(|(at, _)| schema(run.node(at)?.1)).collect()
            })
        };
        if !Arc::ptr_eq(&self.runs, runs) {
            self.touch_new(walker, runs, all(&self.runs), all(runs), &Words::of(after));
        }
    }

    /// The sites that a file of properties bears on, if it held this version. The rest of the
    /// project is not looked at, which keeps a check of all its files linear.
    fn sites_given(
        &self,
        code: &str,
        version: &Declarations,
        configured: &BTreeSet<&str>,
        latest: &Declarations,
    ) -> Sites {
        let Some(project) = self.runs.first().map(|run| &run.project) else { return Vec::new() };
        let defined = project.nodes_in(&self.path, Some(code));
        let named = configured.iter().flat_map(|name| project.nodes_named(name));
        let nodes: Vec<&Node> =
            named.filter(|node| node.path != self.path).chain(&defined).collect();
        // A source that only moves here from another file is not new.
        let gone =
            latest.sources().filter(|it| version.source(it.names().0, it.names().1).is_none());
        let elsewhere = gone.filter_map(|source| project.declared_elsewhere(source));
        sites(&self.runs, version.sources().chain(elsewhere), |run| {
            nodes.iter().filter_map(|node| schema(&run.place_given(node, version))).collect()
        })
    }

    fn touch_new(
        &self,
        walker: &mut Walker<'_>,
        runs: &Runs,
        old: Sites,
        new: Sites,
        words: &Words<'_>,
    ) {
        let mut known: HashSet<Site> = old.into_iter().flatten().collect();
        for (run, sites) in runs.iter().zip(new) {
            let is_beside_models = run.project.kind_of(&self.path).is_some();
            let mut reader = Reader::new(walker, run, words.text.clone());
            for Site { role, relation } in sites.into_iter().filter(|it| known.insert(it.clone())) {
                let is_source = matches!(role, Role::Source(..));
                // A source that follows the target is covered by the touch of the target.
                if is_source && relation.database == run.output.database && !is_beside_models {
                    continue;
                }
                let parts = [&relation.name].into_iter().chain(&relation.database);
                let offset = parts.filter_map(|part| words.find(part)).next().unwrap_or(0);
                let intent = if is_source { Intent::Read } else { Intent::Write };
                reader.touch(&relation, intent, offset);
            }
        }
    }
}

/// Sources count under the default target alone.
fn sites<'a>(
    runs: &Runs,
    sources: impl Iterator<Item = Source<'a>>,
    schemas: impl Fn(&Arc<Run>) -> Vec<Relation>,
) -> Sites {
    let built = |(index, run): (usize, &Arc<Run>)| {
        let role = if index == 0 { Role::DefaultTarget } else { Role::OtherTarget };
        let schemas = schemas(run).into_iter().chain([run.in_target(HOLE)]);
        schemas.map(|relation| Site { role: role.clone(), relation }).collect()
    };
    let mut sites: Sites = runs.iter().enumerate().map(built).collect();
    if let Some((first, run)) = sites.first_mut().zip(runs.first()) {
        first.extend(sources.map(|source| Site {
            role: Role::Source(source.names().0.into(), source.names().1.into()),
            relation: run.source_relation(source),
        }));
    }
    sites
}

/// Where a node's table is built, if it has one.
fn schema(placed: &Placed) -> Option<Relation> {
    (placed.is_enabled() && !placed.is_ephemeral())
        .then(|| Relation { name: HOLE.into(), ..placed.relation.clone() })
}

/// Each text that is new, once.
fn added<'a>(old: Vec<&'a str>, mut new: Vec<&'a str>) -> Vec<&'a str> {
    let mut known: HashSet<&str> = old.into_iter().collect();
    new.retain(|text| known.insert(text));
    new
}

/// Each `ref(…)` or `source(…)` that is the argument of a test, such as `relationships`.
fn tested_against(settings: &Value) -> Vec<&str> {
    let (mut found, mut pending) = (Vec::new(), vec![(settings, false)]);
    while let Some((value, in_test)) = pending.pop() {
        pending.extend(value.as_array().into_iter().flatten().map(|it| (it, in_test)));
        for (key, inner) in value.as_object().into_iter().flatten() {
            pending.push((inner, in_test || key == "tests" || key == "data_tests"));
        }
        let is_relation = |it: &&str| it.starts_with("ref(") || it.starts_with("source(");
        found.extend(value.as_str().filter(|_| in_test).filter(is_relation));
    }
    found
}

/// The variables of a project file, with those that it scopes to a package.
fn variables(settings: &Value) -> Vec<(&String, &Value)> {
    let all = settings.get("vars").and_then(Value::as_object).into_iter().flatten();
    all.flat_map(|it| it.1.as_object().into_iter().flatten().chain([it])).collect()
}
