//! Renders dbt's Jinja with no warehouse behind it. What only a warehouse could say is a hole.

mod scope;

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use minijinja::value::Kwargs;
use serde_json::{Map, Value};

use self::scope::TemplateScope;
use self::scope::values::{Watched, from_json};
use crate::files::lock;
use crate::{HOLE, Relation, Run, Use};

pub(crate) use self::scope::jinja::JINJA;

/// What rendering a template showed.
#[derive(Debug, Default)]
pub struct Rendered {
    /// Its text: once for each way in which `is_incremental()` can answer.
    pub sql: Vec<String>,
    /// What it sends to the warehouse while it is being rendered.
    pub queries: Vec<String>,
    pub uses: Vec<Use>,
    /// Some of it could not be rendered, so its code and that of [`Self::macros`] need a scan.
    pub is_partial: bool,
    /// A limit on instructions or on the depth of macros is why it is partial.
    pub is_over_limit: bool,
    /// The code of each macro that it called.
    pub macros: Vec<Arc<str>>,
    /// It called a macro whose code is not in the project, such as one of dbt's own.
    pub calls_unknown_macro: bool,
    pub(crate) configs: Vec<Value>,
}

/// What one run has rendered already. Most models repeat the settings of their neighbours.
#[derive(Default)]
pub(crate) struct Known {
    /// By package and template.
    settings: Mutex<HashMap<(String, String), Arc<Rendered>>>,
    /// By macro and custom name, where the macro did not look at the node.
    names: Mutex<HashMap<(String, Option<String>), String>>,
}

impl Run {
    /// Renders a model, a hook or an inline query. `this` is the table being built.
    pub fn render(
        self: &Arc<Self>,
        path: &std::path::Path,
        code: &str,
        this: Option<&Relation>,
    ) -> Rendered {
        let package = &self.project.package_of(path).name;
        let scope = TemplateScope::new(self, package, this.cloned(), true);
        scope.render_body(code);
        if scope.try_first_build() {
            scope.render_body(code);
        }
        scope.finish()
    }

    /// Runs a macro as `run-operation` would. None if the project has no such macro.
    pub fn operate(
        self: &Arc<Self>,
        name: &str,
        arguments: &Map<String, Value>,
    ) -> Option<Rendered> {
        let (package, name) = name.rsplit_once('.').unwrap_or(("", name));
        let macros = self.project.macros();
        let Some(key) = macros.find(package, name).or_else(|| macros.find_anywhere(name)) else {
            let sql =
                arguments.get("sql").and_then(Value::as_str).filter(|_| name == "run_query")?;
            return Some(Rendered { queries: vec![sql.to_owned()], ..Rendered::default() });
        };
        let scope = TemplateScope::new(self, "", None, true);
        let named: Kwargs =
            arguments.iter().map(|(k, value)| (k.as_str(), from_json(value))).collect();
        scope.call_macro(&key, &[named.into()]);
        Some(scope.finish())
    }

    /// Renders as dbt does while it parses: `ref` and `source` are noted, and not looked up.
    pub(crate) fn parse(self: &Arc<Self>, package: &str, code: &str) -> Rendered {
        let scope = TemplateScope::new(self, package, None, false);
        scope.render_body(code);
        scope.finish()
    }

    /// The same for a short template that many nodes share.
    pub(crate) fn parse_setting(self: &Arc<Self>, package: &str, code: &str) -> Arc<Rendered> {
        let key = (package.to_owned(), code.to_owned());
        let known = lock(&self.known.settings).get(&key).cloned();
        known.unwrap_or_else(|| {
            let rendered = Arc::new(self.parse(package, code));
            lock(&self.known.settings).insert(key, Arc::clone(&rendered));
            rendered
        })
    }

    /// A setting in YAML, rendered. None if it is empty.
    pub(crate) fn text(self: &Arc<Self>, package: &str, setting: &Value) -> Option<String> {
        let text = match setting {
            Value::Null => return None,
            Value::String(text) if text.contains('{') => {
                self.parse_setting(package, text).sql.last().cloned().unwrap_or_else(|| HOLE.into())
            }
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        present(&text)
    }

    /// What the project's own `generate_<part>_name` gives, if it has one.
    pub(crate) fn generated_name(
        self: &Arc<Self>,
        part: &str,
        custom: Option<&str>,
        node: impl FnOnce() -> Value,
    ) -> Option<String> {
        let (macros, name) = (self.project.macros(), format!("generate_{part}_name"));
        let key =
            macros.find("", &name).or_else(|| macros.find("", &format!("default__{name}")))?;
        let key = (key, custom.map(str::to_owned));
        if let Some(name) = lock(&self.known.names).get(&key) {
            return present(name);
        }
        let node = Arc::new(Watched { value: from_json(&node()), is_read: false.into() });
        let arguments = [custom.into(), minijinja::Value::from_dyn_object(Arc::clone(&node))];
        let name =
            TemplateScope::new(self, "", None, false).call_macro(&key.0, &arguments).to_string();
        if !node.is_read.load(Ordering::Relaxed) {
            lock(&self.known.names).insert(key, name.clone());
        }
        present(&name)
    }
}

fn present(text: &str) -> Option<String> {
    let text = text.trim().trim_matches(['"', '`']);
    (!text.is_empty() && !text.eq_ignore_ascii_case("none")).then(|| text.to_owned())
}
