//! Renders dbt's Jinja with no warehouse behind it. What only a warehouse could say is a hole.

mod functions;
mod macros;
mod scope;
mod values;

use std::sync::Arc;

use minijinja::value::Kwargs;
use serde_json::{Map, Value};

pub(crate) use self::macros::Macros;
use self::scope::Scope;
use self::values::from_json;
use crate::{Relation, Run, UNKNOWN, Use};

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
    /// The code of each macro that it called.
    pub macros: Vec<Arc<str>>,
    /// It called a macro whose code is not in the project, such as one of dbt's own.
    pub calls_unknown_macro: bool,
    pub(crate) configs: Vec<Value>,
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
        let scope = Scope::new(self, package, this.cloned(), true);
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
        let key = macros.find(package, name).or_else(|| macros.find_anywhere(name))?;
        let scope = Scope::new(self, "", None, true);
        let named: Kwargs =
            arguments.iter().map(|(k, value)| (k.as_str(), from_json(value))).collect();
        scope.call_macro(&key, &[named.into()]);
        Some(scope.finish())
    }

    /// Renders as dbt does while it parses: `ref` and `source` are noted, and not looked up.
    pub(crate) fn parse(self: &Arc<Self>, package: &str, code: &str) -> Rendered {
        let scope = Scope::new(self, package, None, false);
        scope.render_body(code);
        scope.finish()
    }

    /// A setting in YAML, rendered. None if it is empty.
    pub(crate) fn text(self: &Arc<Self>, package: &str, setting: &Value) -> Option<String> {
        let text = match setting {
            Value::Null => return None,
            Value::String(text) if text.contains('{') => {
                self.parse(package, text).sql.pop().unwrap_or_else(|| UNKNOWN.into())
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
        let scope = Scope::new(self, "", None, false);
        present(&scope.call_macro(&key, &[custom.into(), from_json(&node())]).to_string())
    }
}

fn present(text: &str) -> Option<String> {
    let text = text.trim().trim_matches(['"', '`']);
    (!text.is_empty() && !text.eq_ignore_ascii_case("none")).then(|| text.to_owned())
}
