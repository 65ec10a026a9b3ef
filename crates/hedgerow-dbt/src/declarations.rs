//! What one file of properties says about where tables are. The rest of it is not kept.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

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
                for (file, config) in versions(entry) {
                    configs.entry(file).or_default().push((kind, config));
                }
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

    /// Each versioned model's name, with the name of a file that defines one of its versions.
    pub(crate) fn versioned(&self) -> impl Iterator<Item = (&str, &str)> {
        self.configs.iter().filter_map(|(file, configs)| {
            Some((text(&configs.first()?.1, "versioned_name")?, file.as_str()))
        })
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

/// Each name that the file of one of a model's versions may have, with that version's config.
fn versions(model: &Value) -> Vec<(String, Value)> {
    let (name, listed) = (text(model, "name").unwrap_or_default(), items(model.get("versions")));
    let spelt =
        |version: &Value| version.as_str().map_or_else(|| version.to_string(), str::to_owned);
    let number = |version: &&Value| spelt(version).parse::<f64>().unwrap_or_default();
    let greatest =
        listed.iter().filter_map(|it| it.get("v")).max_by(|a, b| number(a).total_cmp(&number(b)));
    let (latest, mut found) = (model.get("latest_version").or(greatest).map(spelt), Vec::new());
    for (entry, version) in listed.iter().filter_map(|it| Some((it, spelt(it.get("v")?)))) {
        let levels = [model, entry].into_iter().filter_map(|it| it.get("config")?.as_object());
        let mut config = serde_json::Map::from_iter(
            levels.flatten().map(|(key, value)| (key.clone(), value.clone())),
        );
        let is_latest = latest.as_ref() == Some(&version);
        let pointer = crate::manifest::pointer_name(config.get("latest_version_pointer"), name)
            .filter(|_| is_latest)
            .map(str::to_owned);
        let added = json!({ "versioned_name": name, "version": version, "is_latest": is_latest, "pointer": pointer });
        config.extend(added.as_object().cloned().unwrap_or_default());
        let usual =
            [format!("{name}_v{version}")].into_iter().chain(is_latest.then(|| name.to_owned()));
        let files = text(entry, "defined_in")
            .map_or_else(|| Vec::from_iter(usual), |it| vec![it.to_owned()]);
        found.extend(files.into_iter().map(|file| (file, Value::Object(config.clone()))));
    }
    found
}
