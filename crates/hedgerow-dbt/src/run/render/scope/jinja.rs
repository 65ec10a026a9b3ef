//! The template engine, set up to behave as dbt's does.

use std::sync::LazyLock;

use minijinja::value::Rest;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};

use super::TemplateScope;
use super::values::{hole, is_hole};

/// Instructions for one template or one call of a macro.
pub(super) const FUEL: u64 = 500_000;

const MAX_NESTING: usize = 60;

/// minijinja's lists and maps cannot be changed in place.
const CHANGING_METHODS: [&str; 7] =
    ["append", "extend", "update", "pop", "insert", "remove", "add"];

/// For templates that are rendered once.
pub(crate) static JINJA: LazyLock<Environment<'static>> = LazyLock::new(environment);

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
                    TemplateScope::note(state, |rendered| rendered.is_partial = true);
                }
                Ok(hole())
            }
            answer => answer,
        }
    });
    jinja
}
