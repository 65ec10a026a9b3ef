//! The YAML files beside the models. They are mostly descriptions and can run to megabytes, so one
//! is parsed only when it holds a name that is wanted.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use memchr::memmem;
use serde_json::Value;

use crate::files::File;
use crate::{DbtError, Declarations, Node, Project, Source, extension, threads};

pub(crate) struct Properties {
    files: Vec<Listed>,
    /// The files in which each word follows `name:`.
    names: HashMap<String, Vec<usize>>,
    /// Each versioned model, by the name of a file that defines one of its versions.
    versioned: HashMap<String, String>,
    /// A file that could not be read may hold any name.
    unread: Vec<Listed>,
}

struct Listed {
    file: Arc<File>,
    has_sources: bool,
    has_configs: bool,
    has_versions: bool,
}

impl Listed {
    fn of(file: Arc<File>) -> Self {
        let Ok(code) = file.content.as_deref() else {
            return Self { has_sources: true, has_configs: true, has_versions: false, file };
        };
        let has = |word: &str| memmem::find(code.as_bytes(), word.as_bytes()).is_some();
        let (has_sources, has_versions) = (has("sources") && has("tables"), has("versions:"));
        Self { has_sources, has_configs: has("config") || has_versions, has_versions, file }
    }

    /// Each word that follows `name:`.
    fn names(&self) -> Vec<&str> {
        let code = self.file.content.as_deref().unwrap_or_default();
        let rests = memmem::find_iter(code.as_bytes(), "name")
            .filter_map(|at| code.get(at + "name".len()..));
        let values =
            rests.filter_map(|rest| rest.trim_start_matches(['"', '\'', ' ']).strip_prefix(':'));
        values.map(key_of).collect()
    }
}

impl Properties {
    pub(crate) fn of(project: &Project) -> Self {
        let paths = project.listing().iter().map(|(_, path)| path);
        let paths = Vec::from_iter(paths.filter(|path| matches!(extension(path), "yml" | "yaml")));
        let listed = threads::map(&paths, |path| Listed::of(project.files.open(path)));
        let (files, unread): (Vec<_>, Vec<_>) = listed.partition(|it| it.file.content.is_ok());
        let mut names = HashMap::<String, Vec<usize>>::new();
        for (at, words) in threads::map(&files, Listed::names).enumerate() {
            for word in words {
                match names.get_mut(word) {
                    Some(holders) if holders.last() == Some(&at) => {}
                    Some(holders) => holders.push(at),
                    None => drop(names.insert(word.to_owned(), vec![at])),
                }
            }
        }
        let declared =
            files.iter().filter(|it| it.has_versions).filter_map(|it| it.file.declarations().ok());
        let versioned = declared
            .flat_map(Declarations::versioned)
            .map(|(model, file)| (file.to_owned(), model.to_owned()))
            .collect();
        Self { files, names, versioned, unread }
    }

    /// Parses now, and on every core, the files that a look at every node would parse one by one.
    pub(crate) fn parse_all(&self) {
        self.parse(|it| it.has_configs || it.has_sources);
    }

    fn parse(&self, is_wanted: fn(&Listed) -> bool) -> Vec<&Declarations> {
        let files = Vec::from_iter(self.files.iter().filter(|it| is_wanted(it)));
        threads::map(&files, |it| it.file.declarations().ok()).flatten().collect()
    }

    /// The files that may hold an entry with this name, apart from one.
    fn naming(&self, name: &str, except: Option<&Path>) -> impl Iterator<Item = &Listed> {
        let key = key_of(name);
        let files = self.names.get(key).into_iter().flatten().filter_map(|at| self.files.get(*at));
        files.chain(&self.unread).filter(move |it| except != Some(&it.file.path))
    }

    /// The name of the model that a file of this name defines, which differs for a version.
    pub(crate) fn model_in<'a>(&'a self, file: &'a str) -> &'a str {
        self.versioned.get(file).map_or(file, String::as_str)
    }

    /// The error is why a file that may hold the config could not be read.
    pub(crate) fn config(
        &self,
        node: &Node,
        except: Option<&Path>,
    ) -> Result<Option<&Value>, &DbtError> {
        let model = self.model_in(&node.name);
        let files = || self.naming(model, except).filter(|it| it.has_configs);
        match files().find_map(|it| it.file.declarations().ok()?.config(node)) {
            None => files().find_map(|it| it.file.declarations().err()).map_or(Ok(None), Err),
            found => Ok(found),
        }
    }

    pub(crate) fn source(&self, source: &str, table: &str) -> Result<Source<'_>, DbtError> {
        self.declared((source, table), None).ok_or_else(|| {
            let broken = self.naming(source, None).find_map(|it| it.file.declarations().err());
            broken
                .cloned()
                .unwrap_or_else(|| DbtError::UndeclaredSource(source.to_owned(), table.to_owned()))
        })
    }

    fn declared(&self, (source, table): (&str, &str), except: Option<&Path>) -> Option<Source<'_>> {
        let mut files = self.naming(source, except).filter(|it| it.has_sources);
        files.find_map(|it| it.file.declarations().ok()?.source(source, table))
    }
}

fn key_of(value: &str) -> &str {
    let value = value.trim_start().trim_start_matches(['"', '\'']);
    value.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

impl Project {
    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.properties().parse(|it| it.has_sources).into_iter().flat_map(Declarations::sources)
    }

    /// The source of the same names in any other file.
    pub fn declared_elsewhere(&self, source: Source<'_>) -> Option<Source<'_>> {
        self.properties().declared(source.names(), Some(source.path))
    }
}
