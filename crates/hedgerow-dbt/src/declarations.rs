//! What one file of properties says about where tables are. The rest of it is not kept.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::yaml::{items, text};
use crate::{Kind, Node};

const CONFIGURED: [Kind; 5] = [Kind::Model, Kind::Seed, Kind::Snapshot, Kind::Test, Kind::Analysis];

pub struct Declarations {
    pub(crate) path: PathBuf,
    /// Each entry's `config`, by the entry's name.
    configs: HashMap<String, Vec<(Kind, Value)>>,
    groups: Vec<Value>,
    /// The indexes of a group and of its table, by the table's name.
    tables: HashMap<String, Vec<(usize, usize)>>,
}

/// One table of a source, as it is declared.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a Path,
    pub(crate) group: &'a Value,
    pub(crate) table: &'a Value,
}

impl Declarations {
    pub fn of(path: &Path, yaml: &Value) -> Self {
        let (mut configs, mut tables) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for kind in CONFIGURED {
            for entry in items(yaml.get(kind.key())) {
                if let Some((name, config)) = text(entry, "name").zip(entry.get("config")) {
                    configs.entry(name.to_owned()).or_default().push((kind, config.clone()));
                }
            }
        }
        let groups = items(yaml.get("sources")).to_vec();
        for (in_file, group) in groups.iter().enumerate() {
            for (in_group, table) in items(group.get("tables")).iter().enumerate() {
                let name = text(table, "name").unwrap_or_default().to_owned();
                tables.entry(name).or_default().push((in_file, in_group));
            }
        }
        Self { path: path.to_owned(), configs, groups, tables }
    }

    /// The names of the nodes that it gives a config, in no order.
    pub fn configured(&self) -> impl Iterator<Item = &str> {
        self.configs.keys().map(String::as_str)
    }

    pub fn config(&self, node: &Node) -> Option<&Value> {
        let mut configs = self.configs.get(&node.name)?.iter();
        configs.find(|(kind, _)| *kind == node.kind).map(|(_, config)| config)
    }

    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.groups.iter().flat_map(|group| {
            items(group.get("tables")).iter().map(|table| Source { path: &self.path, group, table })
        })
    }

    pub fn source(&self, source: &str, table: &str) -> Option<Source<'_>> {
        let at = |&(in_file, in_group): &(usize, usize)| {
            let group = self.groups.get(in_file)?;
            let table = items(group.get("tables")).get(in_group)?;
            Some(Source { path: &self.path, group, table })
        };
        self.tables.get(table)?.iter().filter_map(at).find(|it| it.names().0 == source)
    }
}

impl<'a> Source<'a> {
    /// The two arguments of `source()`.
    pub fn names(self) -> (&'a str, &'a str) {
        let name = |entry| text(entry, "name").unwrap_or_default();
        (name(self.group), name(self.table))
    }

    pub fn has_tests(self) -> bool {
        let mut holders = items(self.table.get("columns")).iter().chain([self.table]);
        holders.any(|it| ["tests", "data_tests"].iter().any(|key| !items(it.get(key)).is_empty()))
    }

    pub fn has_freshness(self) -> bool {
        let setting = |it: &'a Value| it.pointer("/config/freshness").or(it.get("freshness"));
        setting(self.table).or(setting(self.group)).is_some_and(|value| !value.is_null())
    }
}
