//! A project's macros. Each is a template of its own, compiled when it is first called, so one
//! that cannot be compiled spoils no other.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use minijinja::value::Rest;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};

use super::scope::Scope;
use super::values::{hole, is_hole};
use crate::files::extension;
use crate::scan::{blocks, part};
use crate::{Kind, Project};

/// Instructions for one template or one call of a macro.
pub(super) const FUEL: u64 = 500_000;
const MAX_NESTING: usize = 60;
/// minijinja's lists and maps cannot be changed in place.
const CHANGING_METHODS: [&str; 7] =
    ["append", "extend", "update", "pop", "insert", "remove", "add"];

/// The macros of dbt's own that decide where a model is built, as its documentation describes them.
const BUILT_IN: [(&str, &str); 1] = [(
    "generate_schema_name_for_env",
    "{% macro generate_schema_name_for_env(custom, node) %}\
     {{ custom if custom and target.name == 'prod' else target.schema }}{% endmacro %}",
)];

/// For templates that are rendered once.
pub(super) static JINJA: LazyLock<Environment<'static>> = LazyLock::new(environment);

pub(crate) struct Macros {
    /// By `package.name`. The project's own have no package.
    pub(super) code: Arc<BTreeMap<String, Arc<str>>>,
    pub(super) jinja: Environment<'static>,
    own_package: String,
}

impl Macros {
    pub(crate) fn of(project: &Project) -> Self {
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
    pub(super) fn find(&self, package: &str, name: &str) -> Option<String> {
        let package = if package == self.own_package { "" } else { package };
        Some(format!("{package}.{name}")).filter(|key| self.code.contains_key(key))
    }

    pub(super) fn find_anywhere(&self, name: &str) -> Option<String> {
        self.code
            .keys()
            .find(|key| key.split_once('.').is_some_and(|(_, own)| own == name))
            .cloned()
    }
}

fn environment() -> Environment<'static> {
    let mut jinja = Environment::new();
    jinja.set_fuel(Some(FUEL));
    jinja.set_recursion_limit(MAX_NESTING);
    jinja.set_debug(false);
    jinja.set_undefined_behavior(UndefinedBehavior::Chainable);
    jinja.set_auto_escape_callback(|_| AutoEscape::None);
    for name in ["as_bool", "as_number", "as_text", "as_native"] {
        jinja.add_filter(name, |value: Value| value);
    }
    jinja.add_filter("tojson", |_: Rest<Value>| hole());
    jinja.add_filter("default", |value: Value, rest: Rest<Value>| {
        let is_missing = value.is_undefined() || is_hole(&value);
        let is_empty = rest.get(1).is_some_and(Value::is_true) && !value.is_true();
        if is_missing || is_empty {
            rest.first().cloned().unwrap_or_else(|| "".into())
        } else {
            value
        }
    });
    jinja.set_unknown_method_callback(|state, value, method, arguments| {
        match minijinja_contrib::pycompat::unknown_method_callback(state, value, method, arguments)
        {
            Err(error) if error.kind() == ErrorKind::UnknownMethod => {
                if CHANGING_METHODS.contains(&method) {
                    Scope::note_partial(state);
                }
                Ok(hole())
            }
            answer => answer,
        }
    });
    jinja
}
