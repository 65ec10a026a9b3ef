//! What writing, editing, moving or removing a file of a dbt project would lead to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow_dbt::{DbtError, Kind, Node, PROFILES_FILE, Project, Relation, Run, Runs, essence};
use hedgerow_model::{Confidence, Intent, Target, Touch};

use super::reader::{Reader, table_name};
use super::{extension, is_global, is_yaml, may_be_in_project};
use crate::Walker;
use crate::base::{Change, Finding, HOLE, Text};

/// A project's file just before it changes.
pub(crate) struct Watch {
    pub(super) path: PathBuf,
    pub(super) runs: Runs,
    /// None if the file is new.
    pub(super) before: Option<Text>,
    removes: bool,
    /// The whole file is given, so all of it counts, changed or not.
    is_whole: bool,
    is_copy: bool,
}

/// The project, with what the call has done so far to the wanted files.
fn runs(
    walker: &mut Walker<'_>,
    root: &Path,
    wanted: impl Fn(&Path) -> bool,
) -> Result<Runs, DbtError> {
    let overlay = super::overlay(walker, wanted);
    walker.context.dbt.runs(root, overlay, || super::options(walker, root))
}

/// Leaving out the models that the call has changed keeps a change to many of them linear.
fn is_setting(path: &Path, root: &Path) -> bool {
    path.ends_with(PROFILES_FILE) || (is_yaml(path) && path.starts_with(root))
}

/// Whether a file is SQL that only means something as part of a dbt project.
pub(crate) fn reads_sql_of(walker: &mut Walker<'_>, path: &Path, code: &str) -> bool {
    let root = (extension(path) == "sql").then(|| Project::root_of(path)).flatten();
    let runs = root.and_then(|root| runs(walker, root, |it| is_setting(it, root)).ok());
    let Some(run) = runs.as_ref().and_then(|runs| runs.first()) else { return false };
    match run.project.kind_of(path) {
        // A folder of seeds or snapshots may as well hold plain SQL.
        Some(Kind::Seed | Kind::Snapshot) => !run.project.nodes_in(path, Some(code)).is_empty(),
        kind => kind.is_some(),
    }
}

impl Watch {
    pub(crate) fn of(walker: &mut Walker<'_>, path: &Path, change: &Change) -> Option<Self> {
        let removes = matches!(change, Change::Remove);
        if matches!(change, Change::Attributes) || !(removes || may_be_in_project(path)) {
            return None;
        }
        let is_profiles = path.ends_with(PROFILES_FILE);
        let root = Project::root_of(path)
            .or_else(|| is_profiles.then(|| Project::root_of(walker.start))?)?;
        // The two versions of a file of properties are compared within one project.
        let wanted = |it: &Path| is_setting(it, root) && (it != path || is_global(path));
        let runs = match runs(walker, root, wanted) {
            Ok(runs) => runs,
            Err(cause) => {
                walker.written(|walker| walker.unreadable(cause));
                return None;
            }
        };
        if !(is_global(path) || runs.first()?.project.overlaps(path)) {
            return None;
        }
        walker.allow_for(&runs.first()?.project);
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
                self.settings(walker, &after);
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
            reader.node(node, &placed, None);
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
        if (changed || self.is_whole) && reads_sql_of(walker, &self.path, after) {
            Reader::new(walker, run, after.clone()).scan(after);
        }
        if changed
            && after.contains("generate_")
            && let Some(runs) = self.runs_after(walker)
        {
            self.moves(walker, &runs, after);
        }
    }

    /// The project with the change made.
    pub(super) fn runs_after(&self, walker: &mut Walker<'_>) -> Option<Runs> {
        let root = self.runs.first()?.project.root();
        runs(walker, root, |path| path == self.path || is_setting(path, root)).ok()
    }
}
