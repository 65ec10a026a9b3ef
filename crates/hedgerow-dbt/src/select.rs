//! Which nodes and sources a command selects. What cannot be worked out selects every node, and
//! excludes none.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use crate::project::SELECTORS_FILE;
use crate::yaml::{items, text};
use crate::{HOLE, Run, Source, Use, threads};

const MAX_NESTING: usize = 8;

/// Indexes into the project's nodes, and after those into its sources.
type Set = BTreeSet<usize>;

/// The selecting flags of a command.
#[derive(Clone, Debug, Default)]
pub struct Selectors {
    pub select: Vec<String>,
    pub exclude: Vec<String>,
    /// A name in `selectors.yml`.
    pub selector: Option<String>,
}

pub struct Selection<'a> {
    /// Indexes into the project's nodes.
    pub nodes: Vec<usize>,
    /// Those that a selector names or leads to. None if nothing narrows the command.
    pub sources: Option<Vec<Source<'a>>>,
}

struct Selecting<'a> {
    run: &'a Arc<Run>,
    fits: fn(&str, &str) -> bool,
    sources: OnceCell<Vec<Source<'a>>>,
    /// From each node to its parents, and from each parent to its children.
    edges: OnceCell<[HashMap<usize, Vec<usize>>; 2]>,
    definitions: Value,
}

impl Run {
    /// `fits` says whether a pattern with wildcards matches a text.
    pub fn select<'a>(
        self: &'a Arc<Self>,
        selectors: &Selectors,
        fits: fn(&str, &str) -> bool,
    ) -> Selection<'a> {
        // Without this file's definitions, a named selector selects everything.
        let file = self.project.files.yaml(&self.project.root().join(SELECTORS_FILE));
        let (sources, edges, definitions) =
            (OnceCell::new(), OnceCell::new(), file.unwrap_or_default());
        let selecting = Selecting { run: self, fits, sources, edges, definitions };
        let is_plain = selectors.select.is_empty() && selectors.selector.is_none();
        let mut listed = items(selecting.definitions.get("selectors")).iter();
        let default = listed.find(|it| {
            is_plain && selectors.exclude.is_empty() && it.get("default") == Some(&true.into())
        });
        let named = selectors.selector.as_deref().or(default.and_then(|it| text(it, "name")));
        let chosen = match named {
            Some(name) => selecting.named(name, true, 0),
            None if is_plain => selecting.or_unknown(None, true),
            None => selecting.union(&selectors.select.join(" "), true),
        };
        let chosen = &chosen - &selecting.union(&selectors.exclude.join(" "), false);
        let count = self.project.nodes().len();
        if chosen.len() > count / 2 {
            self.place_all();
        }
        let sources = chosen.range(count..).filter_map(|at| selecting.sources().get(at - count));
        Selection {
            nodes: chosen.range(..count).copied().collect(),
            sources: (!is_plain).then(|| sources.copied().collect()),
        }
    }

    /// Everything that a node's code depends on.
    fn uses(self: &Arc<Self>, node: &crate::Node) -> Vec<Use> {
        let code = self.project.code(node).unwrap_or_default();
        let scanned = node.scan(code).uses.into_iter().map(|(used, _)| used);
        let rendered = (!node.is_python()).then(|| self.parse(node.package(), code).uses);
        scanned.chain(rendered.into_iter().flatten()).collect()
    }
}

impl<'a> Selecting<'a> {
    fn sources(&self) -> &[Source<'a>] {
        self.sources.get_or_init(|| self.run.project.sources().collect())
    }

    /// `includes` is false inside an exclusion.
    fn or_unknown(&self, known: Option<Set>, includes: bool) -> Set {
        known.unwrap_or_else(|| (0..self.run.project.nodes().len()).filter(|_| includes).collect())
    }

    fn union(&self, words: &str, includes: bool) -> Set {
        let intersection = |word: &str| {
            let sets = word.split(',').map(|term| self.or_unknown(self.term(term), includes));
            sets.reduce(|a, b| &a & &b).unwrap_or_default()
        };
        words.split_whitespace().flat_map(intersection).collect()
    }

    fn named(&self, name: &str, includes: bool, depth: usize) -> Set {
        let mut listed = items(self.definitions.get("selectors")).iter();
        match listed.find(|it| text(it, "name") == Some(name)).and_then(|it| it.get("definition")) {
            Some(definition) if depth < MAX_NESTING => {
                self.defined(definition, includes, depth + 1)
            }
            _ => self.or_unknown(None, includes),
        }
    }

    fn defined(&self, definition: &Value, includes: bool, depth: usize) -> Set {
        if let Some(words) = definition.as_str() {
            return self.union(words, includes);
        }
        let parts = items(definition.get("union").or(definition.get("intersection")));
        let only_excludes =
            |it: &&Value| it.as_object().is_some_and(|it| it.keys().eq(["exclude"]));
        let exclusions = parts.iter().filter(only_excludes).chain([definition]);
        let exclusions = exclusions.flat_map(|it| items(it.get("exclude")));
        let excluded: Set = exclusions.flat_map(|it| self.defined(it, !includes, depth)).collect();
        let sets = parts
            .iter()
            .filter(|it| !only_excludes(it))
            .map(|it| self.defined(it, includes, depth));
        let shorthand = || {
            let (method, value) = definition.as_object()?.iter().next()?;
            Some((method.as_str(), value.as_str()?))
        };
        let chosen =
            match text(definition, "method").zip(text(definition, "value")).or_else(shorthand) {
                _ if definition.get("union").is_some() => sets.flatten().collect(),
                _ if !parts.is_empty() => sets.reduce(|a, b| &a & &b).unwrap_or_default(),
                Some(("selector", name)) => self.named(name, includes, depth),
                Some((method, value)) => {
                    let sign = |key, sign| {
                        if definition.get(key) == Some(&true.into()) { sign } else { "" }
                    };
                    let steps = |key| definition.get(key).map(Value::to_string).unwrap_or_default();
                    let term = [
                        sign("childrens_parents", "@"),
                        &steps("parents_depth"),
                        sign("parents", "+"),
                        method,
                        ":",
                        value,
                        sign("children", "+"),
                        &steps("children_depth"),
                    ];
                    self.or_unknown(self.term(&term.concat()), includes)
                }
                None => self.or_unknown(None, includes),
            };
        &chosen - &excluded
    }

    /// Such as `2+tag:nightly+`.
    fn term(&self, term: &str) -> Option<Set> {
        if term.contains(HOLE) || term.contains("{{") {
            return None;
        }
        let steps =
            |digits: &str| if digits.is_empty() { Some(usize::MAX) } else { digits.parse().ok() };
        if let Some(rest) = term.strip_prefix('@') {
            let below = self.reach(self.method(rest)?, 1, usize::MAX);
            return Some(self.reach(below, 0, usize::MAX));
        }
        let up = term.split_once('+').and_then(|(digits, rest)| Some((steps(digits)?, rest)));
        let (up, rest) = up.unwrap_or((0, term));
        let down = rest.rsplit_once('+').and_then(|(rest, digits)| Some((steps(digits)?, rest)));
        let (down, rest) = down.unwrap_or((0, rest));
        let chosen = self.method(rest)?;
        Some(&self.reach(chosen.clone(), 0, up) | &self.reach(chosen, 1, down))
    }

    fn method(&self, term: &str) -> Option<Set> {
        let is_file = [".sql", ".py", ".csv"].iter().any(|end| term.ends_with(end));
        let usual = if term.contains(['/', '\\']) {
            "path"
        } else if is_file {
            "file"
        } else {
            "fqn"
        };
        let (method, value) = term.split_once(':').unwrap_or((usual, term));
        let (project, fits) = (&self.run.project, self.fits);
        let starts = |parts: &[&str], wanted: &str| {
            (1..=parts.len()).any(|n| fits(wanted, &parts.get(..n).unwrap_or_default().join(".")))
        };
        if method == "source" {
            let sources = (project.nodes().len()..).zip(self.sources());
            let named = sources.filter(|(_, source)| {
                let (package, (group, table)) =
                    (&project.package_of(source.path).name, source.names());
                starts(&[group, table], value)
                    || (value.contains('.') && starts(&[package, group, table], value))
            });
            return Some(named.map(|(at, _)| at).collect());
        }
        if method == "tag" || method.starts_with("config.") {
            self.run.place_all();
        }
        let mut chosen = Set::new();
        let path = value.replace('\\', "/");
        let path = path.trim_start_matches("./").trim_end_matches('/');
        for (at, node) in project.nodes().iter().enumerate() {
            let fqn: Vec<&str> = node.fqn.iter().map(String::as_str).collect();
            let is_chosen = match method {
                "fqn" => {
                    fits(value, &node.name)
                        || project.named(value).contains(&at)
                        || value.replace(".v", "_v") == node.name
                        || starts(&fqn, value)
                        || starts(fqn.get(1..)?, value)
                }
                "path" => {
                    let inside = node.path.strip_prefix(project.root()).unwrap_or(&node.path);
                    let mut folders = inside.ancestors().chain(node.path.ancestors());
                    folders.any(|it| {
                        fits(&path.replace("**/", "*"), &it.to_string_lossy().replace('\\', "/"))
                    })
                }
                "file" => {
                    fits(value, &node.path.file_name()?.to_string_lossy()) || value == node.name
                }
                "package" => {
                    fits(value, node.package())
                        || (value == "this" && node.package() == project.own.name)
                }
                "resource_type" => value == node.kind.resource_type(),
                "tag" | "config.tags" => {
                    let tags = items(self.run.node(at)?.1.config.get("tags"));
                    tags.iter().filter_map(Value::as_str).any(|tag| fits(value, tag))
                }
                "config.materialized" => {
                    self.run.node(at)?.1.text("materialized").unwrap_or("view") == value
                }
                _ => return None,
            };
            chosen.extend(is_chosen.then_some(at));
        }
        Some(chosen)
    }

    /// Adds what lies within `steps` of the set: upward in direction 0, and downward in 1.
    fn reach(&self, mut set: Set, direction: usize, steps: usize) -> Set {
        let mut edge: Vec<usize> = set.iter().copied().collect();
        for _ in 0..steps {
            let edges = self.edges.get_or_init(|| self.graph()).get(direction);
            let next = edge.iter().filter_map(|at| edges?.get(at)).flatten().copied();
            edge = next.filter(|at| set.insert(*at)).collect();
            if edge.is_empty() {
                break;
            }
        }
        set
    }

    fn graph(&self) -> [HashMap<usize, Vec<usize>>; 2] {
        let (run, nodes) = (self.run, self.run.project.nodes());
        run.place_all();
        let sources: HashMap<_, _> =
            self.sources().iter().map(|it| it.names()).zip(nodes.len()..).collect();
        let parent = |used: Use| match &used {
            Use::Source { source, table } => sources.get(&(source, table)).copied(),
            Use::Ref { .. } => self.run.referent(&used),
        };
        let parents = threads::map(nodes, |node| run.uses(node))
            .map(|all| all.into_iter().filter_map(parent));
        let upward =
            parents.enumerate().flat_map(|(at, all)| all.map(move |it| (at, it))).collect_vec();
        let downward = upward.iter().map(|&(child, parent)| (parent, child)).into_group_map();
        [upward.into_iter().into_group_map(), downward]
    }
}
