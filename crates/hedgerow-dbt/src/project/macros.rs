//! A project's macros. Each is a template of its own, compiled when it is first called, so one
//! that cannot be compiled spoils no other.

use std::collections::BTreeMap;
use std::sync::Arc;

use minijinja::Environment;

use crate::run::render::JINJA;
use crate::scan::{blocks, part};
use crate::{Kind, Project, extension};

/// The macros of dbt's own that decide where a model is built, as its documentation describes them.
const BUILT_IN: [(&str, &str); 1] = [(
    "generate_schema_name_for_env",
    "{% macro generate_schema_name_for_env(custom, node) %}\
     {{ custom if custom and target.name == 'prod' else target.schema }}{% endmacro %}",
)];

pub(crate) struct Macros {
    /// By `package.name`. The project's own have no package.
    pub(crate) code: Arc<BTreeMap<String, Arc<str>>>,
    pub(crate) jinja: Environment<'static>,
    own_package: String,
}

impl Macros {
    pub(super) fn of(project: &Project) -> Self {
        let mut code: BTreeMap<String, Arc<str>> =
            BUILT_IN.iter().map(|(name, code)| (format!(".{name}"), (*code).into())).collect();
        let is_macro = |(kind, path): &&(Kind, std::path::PathBuf)| {
            *kind == Kind::Macro && extension(path) == "sql"
        };
        for (_, path) in project.listing().iter().filter(is_macro) {
            // The macros of a file that cannot be read are unknown ones.
            let Ok(content) = project.files.read(path) else { continue };
            let package = project.package_of(path);
            let package = if package.root == project.root() { "" } else { &package.name };
            for block in blocks(&content, "macro") {
                code.insert(
                    format!("{package}.{}", block.name),
                    part(&content, block.whole).into(),
                );
            }
        }
        let (code, mut jinja) = (Arc::new(code), JINJA.clone());
        let shared = Arc::clone(&code);
        jinja.set_loader(move |key| Ok(shared.get(key).map(ToString::to_string)));
        Self { code, jinja, own_package: project.own.name.clone() }
    }

    /// The key of a macro in one package.
    pub(crate) fn find(&self, package: &str, name: &str) -> Option<String> {
        let package = if package == self.own_package { "" } else { package };
        Some(format!("{package}.{name}")).filter(|key| self.code.contains_key(key))
    }

    pub(crate) fn find_anywhere(&self, name: &str) -> Option<String> {
        self.code
            .keys()
            .find(|key| key.split_once('.').is_some_and(|(_, own)| own == name))
            .cloned()
    }
}
