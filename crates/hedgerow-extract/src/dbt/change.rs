//! What writing, editing, moving or removing a file of a dbt project would lead to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow_dbt::{
    Kind, Node, PROFILES_FILE, PROJECT_FILE, Project, Relation, Run, Runs, essence, hooks_in,
    parse_yaml,
};
use hedgerow_model::{Confidence, Intent, Target, Touch};
use hedgerow_sql::HOLE;
use serde_json::Value;

use super::reader::{Reader, table_name};
use super::{extension, is_yaml, may_be_in_project};
use crate::change::Change;
use crate::text::Text;
use crate::walker::{Finding, Walker};

/// A project's file just before it changes.
pub(crate) struct Watch {
    path: PathBuf,
    runs: Runs,
    /// None if the file is new.
    before: Option<Text>,
    removes: bool,
    /// The whole file is given, so all of it counts, changed or not.
    is_whole: bool,
    is_copy: bool,
}

fn runs(walker: &mut Walker<'_>, root: &Path, changed: Option<&Path>) -> Result<Runs, String> {
    // Leaving out the models that the call has changed keeps a change to many of them linear.
    let overlay = super::overlay(walker, |path| {
        Some(path) == changed
            || path.ends_with(PROFILES_FILE)
            || (is_yaml(path) && path.starts_with(root))
    });
    walker.surroundings.dbt.runs(root, overlay, || super::options(walker, root))
}

/// Whether a file is SQL that only means something as part of a dbt project.
pub(crate) fn reads_sql_of(walker: &mut Walker<'_>, path: &Path) -> bool {
    let root = (extension(path) == "sql").then(|| Project::root_of(path)).flatten();
    let runs = root.and_then(|root| runs(walker, root, None).ok());
    let kind = runs.and_then(|runs| runs.first()?.project.kind_of(path));
    // A folder of seeds or snapshots may as well hold plain SQL.
    kind.is_some_and(|kind| !matches!(kind, Kind::Seed | Kind::Snapshot))
}

impl Watch {
    pub(crate) fn of(walker: &mut Walker<'_>, path: &Path, change: &Change) -> Option<Self> {
        let removes = matches!(change, Change::Remove);
        if matches!(change, Change::Attributes) || !(removes || may_be_in_project(path)) {
            return None;
        }
        let is_profiles = path.ends_with(PROFILES_FILE);
        let root = Project::root_of(path)
            .or_else(|| Project::root_of(walker.start).filter(|_| is_profiles))?;
        let runs = match runs(walker, root, None) {
            Ok(runs) => runs,
            Err(cause) => {
                walker.written(|walker| walker.unreadable(cause));
                return None;
            }
        };
        if !(is_profiles || path.ends_with(PROJECT_FILE) || runs.first()?.project.overlaps(path)) {
            return None;
        }
        let before =
            (!removes && extension(path) != "csv").then(|| walker.read(path).ok()).flatten();
        let is_copy = matches!(change, Change::Copy(_));
        let is_whole = is_copy || matches!(change, Change::Write(_));
        Some(Self { path: path.to_owned(), runs, before, removes, is_whole, is_copy })
    }

    /// Call it once the walker has the file's new content.
    pub(crate) fn judge(self, walker: &mut Walker<'_>) {
        walker.written(|walker| {
            let Some(run) = self.runs.first() else { return };
            if self.removes {
                let removed =
                    run.project.nodes().iter().filter(|it| it.path.starts_with(&self.path));
                return removed.for_each(|node| self.deployed(walker, node));
            }
            let loaded = walker.load(&walker.open(&self.path));
            // Version control is putting back what the file held before.
            if self.is_copy && loaded.gap.is_some() {
                return;
            }
            let after = Text::source(Some(&self.path), &loaded.text);
            if is_yaml(&self.path) {
                self.settings(walker, run, &after);
            }
            let nodes = run.project.nodes_in(&self.path, Some(&after));
            if extension(&self.path) == "csv" {
                let old = run.project.nodes().iter().filter(|node| node.path == self.path);
                old.for_each(|node| self.deployed(walker, node));
            } else if !nodes.is_empty() {
                self.nodes(walker, run, &nodes, &after);
            } else if extension(&self.path) == "sql" {
                self.macros(walker, run, &after);
            }
        });
    }

    fn nodes(&self, walker: &mut Walker<'_>, run: &Arc<Run>, nodes: &[Node], after: &Text) {
        let before = self.before.as_deref();
        let old =
            before.map(|code| run.project.nodes_in(&self.path, Some(code))).unwrap_or_default();
        let meaning = |node: &Node| Some(essence(run.project.code(node).ok()?).join(" "));
        let is_kept = |a: &Node, b: &Node| {
            a.name == b.name && (before == Some(after.as_str()) || meaning(a) == meaning(b))
        };
        for node in old.iter().filter(|old| !nodes.iter().any(|node| is_kept(old, node))) {
            self.deployed(walker, node);
        }
        for node in nodes {
            let is_unchanged = old.iter().any(|old| is_kept(old, node));
            if is_unchanged && (!self.is_whole || is_yaml(&self.path)) {
                continue;
            }
            let placed = run.place(node);
            let mut reader = Reader::new(walker, run, after.clone());
            reader.node(node, &placed);
            placed.hooks().iter().for_each(|hook| reader.hook(hook, Some(&placed.relation)));
            if !node.kind.has_table() || placed.is_ephemeral() {
                continue;
            }
            let offset = after.find("config").unwrap_or(0);
            for (index, run) in self.runs.iter().enumerate() {
                let mut relation =
                    if index == 0 { placed.relation.clone() } else { run.place(node).relation };
                let moves = !is_unchanged
                    && !old
                        .iter()
                        .any(|old| old.name == node.name && run.place(old).relation == relation);
                // Where another target builds is that target's choice, unless the model overrides it.
                if relation.database == run.output.database && !(index == 0 && moves) {
                    continue;
                }
                if !moves {
                    relation.name = HOLE.into();
                }
                Reader::new(walker, run, after.clone()).touch(&relation, Intent::Write, offset);
            }
        }
    }

    /// A change to a node reaches its table in every target, once it is deployed.
    fn deployed(&self, walker: &mut Walker<'_>, node: &Node) {
        if !node.kind.has_table() || !walker.step() {
            return;
        }
        let mut tables: Vec<Relation> =
            self.runs.iter().map(|run| run.place(node).relation).collect();
        // Production is then built from a profile that we cannot see, under the same name.
        if let [only] = tables.as_mut_slice() {
            (only.database, only.schema) = (None, HOLE.into());
        }
        let place = Text::source(Some(&node.path), " ");
        for name in tables.iter().filter_map(table_name) {
            let finding = Finding {
                raw: node.name.clone(),
                target: Target::Table(name),
                intent: Intent::Mutate,
                confidence: Confidence::High,
                extractor: Touch::DEPLOYED,
            };
            walker.touch(finding, &place);
        }
    }

    fn macros(&self, walker: &mut Walker<'_>, run: &Arc<Run>, after: &Text) {
        let changed = self.before.as_deref().is_none_or(|before| essence(before) != essence(after));
        if (changed || self.is_whole) && reads_sql_of(walker, &self.path) {
            Reader::new(walker, run, after.clone()).scan(after);
        }
        if changed && after.contains("generate_") {
            self.moves(walker, after, &|_| true);
        }
    }

    fn settings(&self, walker: &mut Walker<'_>, run: &Arc<Run>, after: &Text) {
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
        let old = parse_yaml(before).unwrap_or_default();
        let is_global = self.path.ends_with(PROFILES_FILE) || self.path.ends_with(PROJECT_FILE);
        let Some(runs) = self.moves(walker, after, &|node| is_global || after.contains(&node.name))
        else {
            return;
        };
        let run = runs.first().unwrap_or(run);
        let known = hooks_in(&old);
        for hook in hooks_in(&new).into_iter().filter(|hook| !known.contains(hook)) {
            Reader::new(walker, run, after.clone()).hook(hook, None);
        }
        let known = tested_against(&old);
        for relation in tested_against(&new).into_iter().filter(|it| !known.contains(it)) {
            let query = format!("select * from {{{{ {relation} }}}}");
            Reader::new(walker, run, after.clone()).hook(&query, None);
        }
        let known = variables(&old);
        let changed: Vec<_> =
            variables(&new).into_iter().filter(|it| !known.contains(it)).collect();
        for (node, placed) in run.nodes().take(if changed.is_empty() { 0 } else { usize::MAX }) {
            let code = run.project.code(node).unwrap_or_default();
            if changed.iter().any(|(name, _)| code.contains(name.as_str())) {
                Reader::new(walker, run, after.clone()).node(node, placed);
            }
        }
    }

    /// Touches each place that the project will build in or read from, and did not before.
    fn moves(
        &self,
        walker: &mut Walker<'_>,
        after: &Text,
        affects: &dyn Fn(&Node) -> bool,
    ) -> Option<Runs> {
        let root = self.runs.first()?.project.root();
        let runs = runs(walker, root, Some(&self.path)).ok()?;
        let places = |runs: &Runs| {
            let mut found = Vec::new();
            for (index, run) in runs.iter().enumerate() {
                let nodes = run.project.nodes().iter().enumerate();
                let nodes = nodes.filter(|(_, node)| node.kind.has_table() && affects(node));
                let built = nodes.filter_map(|(at, _)| run.node(at)).map(|(_, placed)| placed);
                let built = built.filter(|it| it.is_enabled() && !it.is_ephemeral());
                let schemas = built.map(|it| Relation { name: HOLE.into(), ..it.relation.clone() });
                let schemas = schemas.chain([run.in_target(HOLE)]);
                let role = if index == 0 { "default" } else { "other" };
                found.extend(
                    schemas.map(|relation| (index, (role.to_owned(), Intent::Write, relation))),
                );
            }
            for run in runs.iter().take(1) {
                for source in run.project.sources() {
                    let (group, table) = source.names();
                    let place =
                        (format!("{group}.{table}"), Intent::Read, run.source_relation(source));
                    found.push((0, place));
                }
            }
            found
        };
        let mut known: HashSet<_> =
            places(&self.runs).into_iter().map(|(_, place)| place).collect();
        for (index, place) in places(&runs).into_iter().filter(|(_, it)| known.insert(it.clone())) {
            let (_, intent, relation) = place;
            // A source that follows the target is covered by the touch of the target.
            let run = runs.get(index)?;
            let follows = intent == Intent::Read && relation.database == run.output.database;
            if !follows || run.project.kind_of(&self.path).is_some() {
                let words = [&relation.name].into_iter().chain(&relation.database);
                let offset = words.filter_map(|word| after.find(word.as_str())).next().unwrap_or(0);
                Reader::new(walker, run, after.clone()).touch(&relation, intent, offset);
            }
        }
        Some(runs)
    }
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
