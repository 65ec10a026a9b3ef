//! A project under one target and one set of variables: what each name stands for.

pub(crate) mod config;
pub(crate) mod profile;
pub(crate) mod render;

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::run::profile::outputs;
use crate::run::render::Known;
use crate::{DbtError, Node, Options, Output, Placed, Project, Relation, Source, Use, threads};

pub struct Run {
    pub project: Arc<Project>,
    pub options: Arc<Options>,
    pub output: Output,
    /// By the index of each of the project's nodes.
    placed: OnceLock<Vec<OnceLock<Placed>>>,
    all_placed: OnceLock<()>,
    pub(crate) known: Known,
}

/// A project under every target of its profile, the default one first. With no usable profile,
/// there is one run, whose target is unknown.
pub type Runs = Arc<[Arc<Run>]>;

impl Run {
    pub(crate) fn of_each_target(project: Arc<Project>, options: Options) -> Runs {
        let bare = Self::bare(project, options);
        // Code can be read without a profile. A command that needs one reports the cause.
        let outputs = outputs(&bare).unwrap_or_else(|_| vec![Output::unknown()]);
        outputs.into_iter().map(|output| bare.with(output)).collect()
    }

    pub(crate) fn new(project: Arc<Project>, options: Options) -> Result<Arc<Self>, DbtError> {
        let bare = Self::bare(project, options);
        Ok(bare.with(outputs(&bare)?.into_iter().next().unwrap_or_else(Output::unknown)))
    }

    /// A run whose target is unknown.
    pub fn bare(project: Arc<Project>, options: Options) -> Arc<Self> {
        Self::of(project, Arc::new(options), Output::unknown())
    }

    fn with(&self, output: Output) -> Arc<Self> {
        Self::of(Arc::clone(&self.project), Arc::clone(&self.options), output)
    }

    fn of(project: Arc<Project>, options: Arc<Options>, output: Output) -> Arc<Self> {
        let (placed, all_placed, known) = Default::default();
        Arc::new(Self { project, options, output, placed, all_placed, known })
    }

    /// The project's node at an index, with its table and its config.
    pub fn node(self: &Arc<Self>, index: usize) -> Option<(&Node, &Placed)> {
        let nodes = self.project.nodes();
        let cells = self.placed.get_or_init(|| nodes.iter().map(|_| OnceLock::new()).collect());
        let node = nodes.get(index)?;
        Some((node, cells.get(index)?.get_or_init(|| self.place(node))))
    }

    /// Places every node now, and on every core, for a caller that is about to look at most of them.
    pub(crate) fn place_all(self: &Arc<Self>) {
        self.all_placed.get_or_init(|| {
            self.project.properties().parse_all();
            threads::for_each(self.project.nodes().len(), &|at| {
                self.node(at);
            });
        });
    }

    /// The index of the node that a `ref` means.
    pub fn referent(self: &Arc<Self>, used: &Use) -> Option<usize> {
        let Use::Ref { package, name, version } = used else { return None };
        let rank = |index: &usize| {
            let (node, placed) = self.node(*index)?;
            let fits = package.as_ref().is_none_or(|package| package == node.package());
            let is_meant = match version {
                Some(version) => placed.text("version") == Some(version),
                None => placed.text("is_latest") == Some("true"),
            };
            fits.then(|| (!placed.is_enabled(), !is_meant, node.name != *name, *index))
        };
        self.project.named(name).iter().filter_map(rank).min().map(|(.., index)| index)
    }

    /// The table that a `ref` or a `source` means.
    pub fn relation(self: &Arc<Self>, used: &Use) -> Result<Relation, DbtError> {
        match used {
            Use::Source { source, table } => {
                Ok(self.source_relation(self.project.properties().source(source, table)?))
            }
            Use::Ref { name, .. } => Ok(match self.referent(used).and_then(|at| self.node(at)) {
                Some((_, placed)) => placed.relation.clone(),
                // It is yet to be written, or is in a package that is yet to be installed.
                None => self.in_target(name),
            }),
        }
    }

    /// Whether a `ref` is to a model of another project, which is not installed here.
    pub fn is_elsewhere(&self, used: &Use) -> bool {
        let Use::Ref { package: Some(package), .. } = used else { return false };
        let listed = || {
            self.project
                .files
                .yaml(&self.project.root().join("dependencies.yml"))
                .unwrap_or_default()
        };
        self.project.packages().all(|it| it.name != *package)
            && crate::yaml::items(listed().get("projects"))
                .iter()
                .any(|it| crate::yaml::text(it, "name") == Some(package))
    }

    pub fn in_target(&self, name: &str) -> Relation {
        let Output { database, schema, .. } = self.output.clone();
        Relation { database, schema, name: name.to_owned() }
    }

    pub fn source_relation(self: &Arc<Self>, source: Source<'_>) -> Relation {
        let package = &self.project.package_of(source.path).name;
        let setting = |entry: &Value, keys: &[&str]| {
            keys.iter().find_map(|key| self.text(package, entry.get(key)?))
        };
        let database = setting(source.group, &["database", "project", "catalog"]);
        Relation {
            database: database.or_else(|| self.output.database.clone()),
            schema: setting(source.group, &["schema", "dataset", "name"]).unwrap_or_default(),
            name: setting(source.table, &["identifier", "name"]).unwrap_or_default(),
        }
    }

    /// A variable as code in `package` sees it.
    pub(crate) fn var(&self, package: &str, name: &str) -> Option<&Value> {
        let owners = self.project.packages().filter(|it| it.name == package);
        let mut scopes =
            [&self.project.own].into_iter().chain(owners).filter_map(|it| it.settings.get("vars"));
        let scope = if package.is_empty() { &self.project.own.name } else { package };
        self.options.vars.get(name).or_else(|| {
            scopes.find_map(|vars| vars.get(scope).and_then(|it| it.get(name)).or(vars.get(name)))
        })
    }
}
