//! The YAML files beside the models. They are mostly descriptions and can run to megabytes, so one
//! is parsed only when it holds a name that is wanted.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::files::File;
use crate::{DbtError, Declarations, Node, Project, Source, extension};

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

impl Properties {
    pub(crate) fn of(project: &Project) -> Self {
        let (mut files, mut names) = (Vec::new(), HashMap::<String, Vec<usize>>::new());
        let (listing, mut unread) = (project.listing().iter(), Vec::new());
        for (_, path) in listing.filter(|(_, path)| matches!(extension(path), "yml" | "yaml")) {
            let file = project.files.open(path);
            let Ok(code) = file.content.as_deref() else {
                unread.push(Listed {
                    has_sources: true,
                    has_configs: true,
                    has_versions: false,
                    file,
                });
                continue;
            };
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
            let has_versions = code.contains("versions:");
            let has_sources = code.contains("sources") && code.contains("tables");
            files.push(Listed {
                has_sources,
                has_configs: code.contains("config") || has_versions,
                has_versions,
                file,
            });
        }
        let declared =
            files.iter().filter(|it| it.has_versions).filter_map(|it| it.file.declarations().ok());
        let versioned = declared
            .flat_map(Declarations::versioned)
            .map(|(model, file)| (file.to_owned(), model.to_owned()))
            .collect();
        Self { files, names, versioned, unread }
    }

    /// The files that may hold an entry with this name, apart from one.
    fn naming(&self, name: &str, except: Option<&Path>) -> impl Iterator<Item = &Listed> {
        // The index is cut at each `name`, even one inside a name.
        let key = key_of(name.split("name").next().unwrap_or_default());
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
        let files = self.properties().files.iter().filter(|it| it.has_sources);
        files.filter_map(|it| it.file.declarations().ok()).flat_map(|it| it.sources())
    }

    /// The source of the same names in any other file.
    pub fn declared_elsewhere(&self, source: Source<'_>) -> Option<Source<'_>> {
        self.properties().declared(source.names(), Some(source.path))
    }
}
