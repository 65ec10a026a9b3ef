//! The YAML files beside the models. They are mostly descriptions and can run to megabytes, so one
//! is parsed only when it holds a name that is wanted.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::files::{extension, items, parse_yaml, text};
use crate::project::Project;

pub(crate) struct Properties {
    files: Vec<File>,
    /// The files in which each word follows `name:`.
    names: HashMap<String, Vec<usize>>,
}

struct File {
    path: PathBuf,
    content: Result<Arc<str>, String>,
    has_sources: bool,
    parsed: OnceLock<Result<Value, String>>,
}

/// One table of a source, as it is declared.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a Path,
    pub(crate) group: &'a Value,
    pub(crate) table: &'a Value,
}

impl File {
    fn parsed(&self) -> Result<&Value, &String> {
        let parse = || {
            parse_yaml(&self.content.clone()?)
                .map_err(|cause| format!("{} {cause}", self.path.display()))
        };
        self.parsed.get_or_init(parse).as_ref()
    }

    fn entries(&self, key: &str) -> &[Value] {
        items(self.parsed().ok().and_then(|yaml| yaml.get(key)))
    }

    fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        let groups = if self.has_sources { self.entries("sources") } else { &[] };
        groups.iter().flat_map(|group| {
            items(group.get("tables")).iter().map(|table| Source { path: &self.path, group, table })
        })
    }
}

impl Properties {
    pub(crate) fn of(project: &Project) -> Self {
        let (mut files, mut names) = (Vec::new(), HashMap::<String, Vec<usize>>::new());
        let listing = project.listing().iter();
        for (_, path) in listing.filter(|(_, path)| matches!(extension(path), "yml" | "yaml")) {
            let content = project.files.read(path);
            let code = content.as_deref().unwrap_or_default();
            for rest in code.split("name").skip(1) {
                let Some(value) = rest.trim_start_matches(['"', '\'', ' ']).strip_prefix(':')
                else {
                    continue;
                };
                let holders = names.entry(key_of(value).to_owned()).or_default();
                if holders.last() != Some(&files.len()) {
                    holders.push(files.len());
                }
            }
            let has_sources = code.contains("sources") && code.contains("tables");
            files.push(File { path: path.clone(), content, has_sources, parsed: OnceLock::new() });
        }
        Self { files, names }
    }

    fn naming(&self, name: &str) -> impl Iterator<Item = &File> {
        // The index is cut at each `name`, even one inside a name.
        let key = key_of(name.split("name").next().unwrap_or_default());
        self.names.get(key).into_iter().flatten().filter_map(|at| self.files.get(*at))
    }

    /// The entry for `name` in a list such as `models`.
    pub(crate) fn entry(&self, key: &str, name: &str) -> Option<&Value> {
        let mut entries = self.naming(name).flat_map(|file| file.entries(key));
        entries.find(|entry| text(entry, "name") == Some(name))
    }

    pub(crate) fn source(&self, source: &str, table: &str) -> Result<Source<'_>, String> {
        let mut declared = self.naming(source).flat_map(File::sources);
        declared.find(|it| it.names() == (source, table)).ok_or_else(|| {
            let broken = self.naming(source).find_map(|file| file.parsed().err()).cloned();
            broken.unwrap_or_else(|| format!("the dbt source {source}.{table} is not declared"))
        })
    }
}

fn key_of(value: &str) -> &str {
    let value = value.trim_start().trim_start_matches(['"', '\'']);
    value.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

impl Project {
    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.properties().files.iter().flat_map(File::sources)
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
