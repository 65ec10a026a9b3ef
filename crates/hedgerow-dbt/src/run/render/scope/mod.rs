//! The names that a template can see, and the notes that one rendering keeps.

mod functions;
pub(super) mod jinja;
pub(super) mod values;

use std::sync::{Arc, Mutex, MutexGuard};
use std::{fmt, mem};

use minijinja::value::{Object, ObjectRepr};
use minijinja::{Error, ErrorKind, State, Value};

use self::functions::FUNCTIONS;
use self::jinja::{FUEL, JINJA};
use self::values::{Table, TargetValue, hole};
use super::Rendered;
use crate::files::lock;
use crate::{HOLE, Relation, Run};

const MAX_DEPTH: usize = 12;
/// Instructions for one rendering, with every macro that it calls.
const ALL_FUEL: u64 = 4 * FUEL;
/// The name under which a scope can be found from inside a template.
const ITSELF: &str = "__scope__";

#[derive(Clone)]
pub(super) struct TemplateScope {
    pub(super) run: Arc<Run>,
    pub(super) package: Arc<str>,
    pub(super) this: Option<Arc<Relation>>,
    /// False while parsing. Nothing is looked up then, so placing one node never places another.
    pub(super) executes: bool,
    notes: Arc<Mutex<Notes>>,
}

#[derive(Default)]
pub(super) struct Notes {
    pub(super) rendered: Rendered,
    /// What `return()` was given, while its error unwinds the macro.
    pub(super) returned: Option<Value>,
    pub(super) asked_if_incremental: bool,
    pub(super) is_first_build: bool,
    depth: usize,
    fuel_used: u64,
}

/// A name that can be called, or that has others inside it.
#[derive(Debug)]
pub(super) enum Name {
    Function(TemplateScope, String),
    Macro(TemplateScope, String),
    Package(TemplateScope, String),
}

impl fmt::Debug for TemplateScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("context")
    }
}

impl TemplateScope {
    pub(super) fn new(
        run: &Arc<Run>,
        package: &str,
        this: Option<Relation>,
        executes: bool,
    ) -> Self {
        let notes = Notes { is_first_build: run.options.full_refresh, ..Notes::default() };
        let (run, notes) = (Arc::clone(run), Arc::new(Mutex::new(notes)));
        Self { run, package: package.into(), this: this.map(Arc::new), executes, notes }
    }

    pub(super) fn notes(&self) -> MutexGuard<'_, Notes> {
        lock(&self.notes)
    }

    pub(super) fn finish(&self) -> Rendered {
        let mut notes = self.notes();
        notes.returned = None;
        mem::take(&mut notes.rendered)
    }

    /// Turns to the first build, if the code can tell it from a later one.
    pub(super) fn try_first_build(&self) -> bool {
        let mut notes = self.notes();
        notes.asked_if_incremental && !mem::replace(&mut notes.is_first_build, true)
    }

    pub(super) fn note(state: &State<'_, '_>, change: fn(&mut Rendered)) {
        if let Some(scope) = state.lookup(ITSELF).and_then(|it| it.downcast_object::<Self>()) {
            change(&mut scope.notes().rendered);
        }
    }

    pub(super) fn render_body(&self, code: &str) {
        let text = self.render(code);
        self.notes().rendered.sql.extend(text);
    }

    pub(super) fn render(&self, code: &str) -> Option<String> {
        self.within_limits(|| {
            let template = JINJA.template_from_str(code)?;
            let captured = template.render_captured(Value::from_object(self.clone()))?;
            self.charge(captured.state());
            Ok(captured.into_output())
        })
    }

    pub(super) fn call_macro(&self, key: &str, arguments: &[Value]) -> Value {
        let macros = self.run.project.macros();
        if let Some(code) = macros.code.get(key) {
            let called = &mut self.notes().rendered.macros;
            if !called.iter().any(|known| Arc::ptr_eq(known, code)) {
                called.push(Arc::clone(code));
            }
        }
        let (package, name) = key.split_once('.').unwrap_or_default();
        let package = if package.is_empty() { Arc::clone(&self.package) } else { package.into() };
        let result = self.within_limits(|| {
            let scope = Value::from_object(Self { package, ..self.clone() });
            let mut captured = macros.jinja.get_template(key)?.render_captured(scope)?;
            let text = captured.with_state_mut(|state| state.call_macro(name, arguments));
            self.charge(captured.state());
            self.notes().returned.take().map_or_else(|| text.map(Value::from), Ok)
        });
        result.unwrap_or_else(hole)
    }

    fn charge(&self, state: &State<'_, '_>) {
        self.notes().fuel_used += state.fuel_levels().map_or(0, |(used, _)| used);
    }

    /// None, with a note that the rendering is partial, if the work fails or cannot be afforded.
    fn within_limits<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Option<T> {
        let is_affordable = {
            let mut notes = self.notes();
            notes.depth += 1;
            notes.depth <= MAX_DEPTH && notes.fuel_used < ALL_FUEL
        };
        let result = is_affordable.then(work);
        let mut notes = self.notes();
        notes.rendered.is_over_limit |= (result.as_ref())
            .is_none_or(|it| it.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfFuel));
        let result = result.and_then(Result::ok);
        notes.depth -= 1;
        if result.is_none() {
            notes.rendered.is_partial = true;
            notes.rendered.calls_unknown_macro = true;
            // Work that fails does not say what it used.
            notes.fuel_used += FUEL / 32;
        }
        result
    }

    fn macro_or_package(&self, name: &str) -> Value {
        let (project, scope) = (&self.run.project, self.clone());
        let macros = project.macros();
        match macros.find(&self.package, name).or_else(|| macros.find("", name)) {
            Some(key) => Value::from_object(Name::Macro(scope, key)),
            None if project.packages().any(|package| package.name == name) => {
                Value::from_object(Name::Package(scope, name.into()))
            }
            None => hole(),
        }
    }
}

impl Object for TemplateScope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let output = &self.run.output;
        let this = || self.this.as_deref().cloned().unwrap_or_else(|| self.run.in_target(HOLE));
        Some(match key.as_str()? {
            ITSELF | "context" | "builtins" => Value::from_dyn_object(Arc::clone(self)),
            "range" | "dict" | "namespace" | "caller" | "loop" => return None,
            "target" => Value::from_object(TargetValue(output.clone())),
            "this" => Value::from_object(Table(this())),
            "database" => this().database.into(),
            "schema" => this().schema.into(),
            "execute" => self.executes.into(),
            "project_name" => self.run.project.own.name.as_str().into(),
            name if FUNCTIONS.contains(&name) => {
                Value::from_object(Name::Function(Self::clone(self), name.into()))
            }
            name => self.macro_or_package(name),
        })
    }
}

impl Object for Name {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.as_str()?;
        let inner = match &**self {
            Self::Function(scope, name) => {
                Some(Self::Function(scope.clone(), format!("{name}.{key}")))
            }
            Self::Package(scope, package) => scope
                .run
                .project
                .macros()
                .find(package, key)
                .map(|key| Self::Macro(scope.clone(), key)),
            Self::Macro(..) => None,
        };
        Some(inner.map_or_else(hole, Value::from_object))
    }

    fn call(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        arguments: &[Value],
    ) -> Result<Value, Error> {
        match &**self {
            Self::Function(scope, name) => scope.call_function(state, name, arguments),
            Self::Macro(scope, key) => Ok(scope.call_macro(key, arguments)),
            Self::Package(..) => Ok(hole()),
        }
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        method: &str,
        arguments: &[Value],
    ) -> Result<Value, Error> {
        self.get_value(&method.into()).unwrap_or_else(hole).call(state, arguments)
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HOLE)
    }
}
