//! A project and its installed packages. Each part is read when it is first needed, and once.

pub(crate) mod macros;
pub(crate) mod properties;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use self::macros::Macros;
use crate::files::{Files, is_template, stem};
use crate::project::properties::Properties;
use crate::scan::{blocks, part};
use crate::yaml::{items, text};
use crate::{DbtError, Scan, extension};

pub const PROJECT_FILE: &str = "dbt_project.yml";
pub const PROFILES_FILE: &str = "profiles.yml";
pub const VARS_FILE: &str = "vars.yml";
pub(crate) const SELECTORS_FILE: &str = "selectors.yml";

/// What the files in one of a project's folders are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Model,
    Seed,
    Snapshot,
    Test,
    Analysis,
    Macro,
}

/// Each kind's key in the project file, and the key that lists its folders.
const KINDS: [(Kind, &str, &str); 6] = [
    (Kind::Model, "models", "model-paths"),
    (Kind::Seed, "seeds", "seed-paths"),
    (Kind::Snapshot, "snapshots", "snapshot-paths"),
    (Kind::Test, "tests", "test-paths"),
    (Kind::Analysis, "analyses", "analysis-paths"),
    (Kind::Macro, "macros", "macro-paths"),
];

impl Kind {
    pub fn has_table(self) -> bool {
        matches!(self, Self::Model | Self::Seed | Self::Snapshot)
    }

    pub(crate) fn key(self) -> &'static str {
        KINDS.iter().find(|(kind, ..)| *kind == self).map_or("", |(_, key, _)| key)
    }

    pub(crate) fn resource_type(self) -> &'static str {
        if self == Self::Analysis { "analysis" } else { self.key().trim_end_matches('s') }
    }
}

pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) root: PathBuf,
    pub(crate) settings: Value,
    pub(crate) folders: Vec<(Kind, PathBuf)>,
}

/// A model, seed, snapshot, singular test or analysis.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub name: String,
    pub path: PathBuf,
    /// Its package, its folders and its name.
    pub(crate) fqn: Vec<String>,
    code: OnceLock<Result<Arc<str>, DbtError>>,
}

type IndexedNodes = (Vec<Node>, HashMap<String, Vec<usize>>);

pub struct Project {
    pub(crate) files: Files,
    pub(crate) own: Package,
    installed: OnceLock<Vec<Package>>,
    listing: OnceLock<Vec<(Kind, PathBuf)>>,
    nodes: OnceLock<IndexedNodes>,
    properties: OnceLock<Properties>,
    macros: OnceLock<Macros>,
}

impl Package {
    fn open(files: &Files, root: &Path) -> Result<Self, DbtError> {
        let (mut settings, vars) = (files.yaml(&root.join(PROJECT_FILE))?, root.join(VARS_FILE));
        if let Some(settings) = settings.as_object_mut().filter(|_| files.exists(&vars)) {
            settings
                .extend(files.yaml(&vars)?.get("vars").map(|it| ("vars".to_owned(), it.clone())));
        }
        let mut folders = Vec::new();
        for (kind, usual, key) in KINDS {
            let listed = items(settings.get(key)).iter().filter_map(Value::as_str);
            let names = listed.chain(settings.get(key).is_none().then_some(usual));
            folders.extend(names.map(|name| (kind, root.join(name).components().collect())));
        }
        let name = text(&settings, "name").unwrap_or_default().to_owned();
        Ok(Self { name, root: root.to_owned(), settings, folders })
    }

    fn folder_of(&self, path: &Path) -> Option<&(Kind, PathBuf)> {
        // A search for the folder's name rules most folders out, and is quicker than comparing paths.
        let text = path.as_os_str().as_encoded_bytes();
        let may_hold = |folder: &Path| {
            folder
                .file_name()
                .is_none_or(|name| memchr::memmem::find(text, name.as_encoded_bytes()).is_some())
        };
        let holding =
            self.folders.iter().filter(|(_, folder)| may_hold(folder) && path.starts_with(folder));
        holding.max_by_key(|(_, folder)| folder.as_os_str().len())
    }
}

impl Node {
    pub fn is_python(&self) -> bool {
        extension(&self.path) == "py"
    }

    pub fn scan(&self, code: &str) -> Scan {
        if self.is_python() { Scan::of_python(code) } else { Scan::of_template(code) }
    }

    pub(crate) fn package(&self) -> &str {
        self.fqn.first().map_or("", String::as_str)
    }
}

impl Project {
    /// The nearest folder with a project file, from `path` upward.
    pub fn root_of(path: &Path) -> Option<&Path> {
        path.ancestors().find(|folder| folder.join(PROJECT_FILE).is_file())
    }

    pub(crate) fn open(root: &Path, files: Files) -> Result<Arc<Self>, DbtError> {
        Ok(Arc::new(Self {
            own: Package::open(&files, root)?,
            files,
            installed: OnceLock::new(),
            listing: OnceLock::new(),
            nodes: OnceLock::new(),
            properties: OnceLock::new(),
            macros: OnceLock::new(),
        }))
    }

    pub fn root(&self) -> &Path {
        &self.own.root
    }

    /// The project file's content.
    pub fn settings(&self) -> &Value {
        &self.own.settings
    }

    /// What the project's own folder that holds `path` is for.
    pub fn kind_of(&self, path: &Path) -> Option<Kind> {
        self.own.folder_of(path).map(|(kind, _)| *kind)
    }

    /// Whether removing `path` would take any of the project's own folders, or part of one.
    pub fn overlaps(&self, path: &Path) -> bool {
        self.own.folders.iter().any(|(_, it)| it.starts_with(path) || path.starts_with(it))
    }

    /// Whether a file can bear on the project, by where it is.
    pub(crate) fn may_read(&self, path: &Path) -> bool {
        [PROJECT_FILE, PROFILES_FILE, SELECTORS_FILE, VARS_FILE]
            .iter()
            .any(|name| path.ends_with(name))
            || self.packages().any(|package| package.folder_of(path).is_some())
    }

    /// The project itself, then what it has installed.
    pub(crate) fn packages(&self) -> impl Iterator<Item = &Package> {
        let installed = self.installed.get_or_init(|| {
            let folder = text(self.settings(), "packages-install-path").unwrap_or("dbt_packages");
            let entries = self.root().join(folder).read_dir().into_iter().flatten().flatten();
            // dbt refuses to run with a broken package, so there is nothing in one to judge.
            entries.filter_map(|entry| Package::open(&self.files, &entry.path()).ok()).collect()
        });
        std::iter::once(&self.own).chain(installed)
    }

    pub(crate) fn package_of(&self, path: &Path) -> &Package {
        let holding = self.packages().filter(|package| package.folder_of(path).is_some());
        holding.last().unwrap_or(&self.own)
    }

    pub(crate) fn listing(&self) -> &[(Kind, PathBuf)] {
        self.listing.get_or_init(|| {
            let folders = self.packages().flat_map(|package| &package.folders);
            let list = |(kind, folder): &(Kind, PathBuf)| {
                self.files.list(folder).into_iter().map(|path| (*kind, path)).collect::<Vec<_>>()
            };
            folders.flat_map(list).collect()
        })
    }

    /// With those of its packages.
    pub fn file_count(&self) -> usize {
        self.listing().len()
    }

    pub fn nodes(&self) -> &[Node] {
        &self.indexed_nodes().0
    }

    /// The indexes of the nodes with a name. A model's versions go by its name too.
    pub(crate) fn named(&self, name: &str) -> &[usize] {
        self.indexed_nodes().1.get(name).map_or(&[], Vec::as_slice)
    }

    /// The nodes with this name that have a table.
    pub fn nodes_named(&self, name: &str) -> impl Iterator<Item = &Node> {
        self.named(name).iter().filter_map(|at| self.nodes().get(*at))
    }

    fn indexed_nodes(&self) -> &IndexedNodes {
        self.nodes.get_or_init(|| {
            let paths = self.listing().iter().map(|(_, path)| path);
            let nodes: Vec<Node> = paths.flat_map(|path| self.nodes_in(path, None)).collect();
            let mut index: HashMap<String, Vec<usize>> = HashMap::new();
            for (at, node) in nodes.iter().enumerate().filter(|(_, node)| node.kind.has_table()) {
                let model =
                    Some(self.properties().model_in(&node.name)).filter(|it| *it != node.name);
                for name in [node.name.as_str()].into_iter().chain(model) {
                    index.entry(name.to_owned()).or_default().push(at);
                }
            }
            (nodes, index)
        })
    }

    /// The nodes that a file defines, with `content` in place of its own if that is given.
    pub fn nodes_in(&self, path: &Path, content: Option<&str>) -> Vec<Node> {
        let package = self.package_of(path);
        let Some((kind, folder)) = package.folder_of(path) else { return Vec::new() };
        let node = |name: String, code: Option<&str>| {
            let inside = path.parent().and_then(|parent| parent.strip_prefix(folder).ok());
            let folders = inside.into_iter().flatten().map(|it| it.to_string_lossy().into_owned());
            let fqn = [package.name.clone()].into_iter().chain(folders).chain([name.clone()]);
            let code = code.map_or_else(OnceLock::new, |code| Ok(code.into()).into());
            Node { kind: *kind, name, path: path.to_owned(), fqn: fqn.collect(), code }
        };
        let read = || content.map_or_else(|| self.files.read(path), |content| Ok(content.into()));
        match (kind, extension(path)) {
            _ if is_template(path)
                && self.settings().pointer("/flags/allow_jinja_file_extensions")
                    != Some(&true.into()) =>
            {
                Vec::new()
            }
            (Kind::Seed, "csv") => vec![node(stem(path), Some(""))],
            (Kind::Snapshot, "sql") => {
                let Ok(code) = read() else { return vec![node(stem(path), None)] };
                // The padding keeps each offset what it is in the file.
                let padded =
                    |body: std::ops::Range<usize>| " ".repeat(body.start) + part(&code, body);
                let blocks = blocks(&code, "snapshot").into_iter();
                blocks.map(|block| node(block.name.into(), Some(&padded(block.body)))).collect()
            }
            (Kind::Snapshot | Kind::Model, "yml" | "yaml") => {
                let code = read().ok().filter(|code| code.contains("relation:"));
                let yaml = code.and_then(|code| crate::parse_yaml(&code).ok()).unwrap_or_default();
                let snapshot = |entry: &Value| {
                    let code = format!("select * from {{{{ {} }}}}", text(entry, "relation")?);
                    let node = node(text(entry, "name")?.into(), Some(&code));
                    Some(Node { kind: Kind::Snapshot, ..node })
                };
                items(yaml.get("snapshots")).iter().filter_map(snapshot).collect()
            }
            (Kind::Test, _) if path.starts_with(folder.join("generic")) => Vec::new(),
            (Kind::Model, "sql" | "py") | (Kind::Test | Kind::Analysis, "sql") => {
                vec![node(stem(path), content)]
            }
            _ => Vec::new(),
        }
    }

    pub fn code<'a>(&self, node: &'a Node) -> Result<&'a str, &'a DbtError> {
        node.code.get_or_init(|| self.files.read(&node.path)).as_deref()
    }

    pub(crate) fn macros(&self) -> &Macros {
        self.macros.get_or_init(|| Macros::of(self))
    }

    pub(crate) fn properties(&self) -> &Properties {
        self.properties.get_or_init(|| Properties::of(self))
    }
}
