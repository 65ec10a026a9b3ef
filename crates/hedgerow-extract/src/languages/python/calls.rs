//! The project's own functions and classes, and where each call goes.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use hedgerow_sql::looks_like_sql;
use ruff_python_ast::{self as ast, Expr, Stmt};

use super::bodies;
use super::value::{Args, Foreign, Value};
use super::{EASY_STEPS, Frame, Python};
use crate::base::{Text, listed};

/// Decorators that do not hand a function to a framework, which would call it.
const INERT: &str =
    "staticmethod classmethod property cached_property cache lru_cache contextmanager";

pub(super) struct Function {
    definition: Rc<Definition>,
    /// The latest result, once it has been called.
    result: Option<Value>,
    active: bool,
    /// It has run SQL or a command, or used a bucket.
    reaches_data: bool,
    /// It was decorated or used as a value, so code that we cannot see may call it.
    handed_on: bool,
    /// The class that it belongs to.
    class: Option<usize>,
    imported: bool,
}

struct Definition {
    name: String,
    frame: Frame,
    parameters: ast::Parameters,
    defaults: Vec<Option<Value>>,
    decorators: Vec<String>,
    body: Body,
}

enum Body {
    Block(Rc<ast::Suite>),
    /// Lines of an imported module, which are parsed when they are first called.
    Later(Range<usize>, OnceCell<(Rc<Text>, ast::Suite)>),
    Lambda(Box<Expr>),
}

impl Python<'_, '_> {
    pub(super) fn define_function(&mut self, it: &ast::StmtFunctionDef) {
        let last_name = |decorator: &ast::Decorator| {
            let text = self.written(&decorator.expression);
            text.split('(').next().and_then(|name| name.rsplit('.').next()).map(str::to_owned)
        };
        let decorators = it.decorator_list.iter().filter_map(last_name).collect();
        let known = self.options.len();
        for decorator in &it.decorator_list {
            self.eval(&decorator.expression);
        }
        // The options that click or pytest declares for it.
        let options = Value::dict(self.options.split_off(known));
        let body = match self.frame.bodies.get(&bodies::key_of(it)).cloned() {
            Some(bodies::Body::Lines(lines)) => Body::Later(lines, OnceCell::new()),
            Some(bodies::Body::Parsed(body)) => Body::Block(body),
            None => Body::Block(it.body.clone().into()),
        };
        let function = self.define(&it.name, &it.parameters, decorators, &options, body);
        self.set(&it.name, function);
    }

    pub(super) fn define_lambda(&mut self, it: &ast::ExprLambda) -> Value {
        let parameters = it.parameters.as_deref().cloned().unwrap_or_default();
        let body = Body::Lambda(it.body.clone());
        let function = self.define("", &parameters, Vec::new(), &Value::None, body);
        if self.importing { function } else { self.mention(function) }
    }

    fn define(
        &mut self,
        name: &str,
        parameters: &ast::Parameters,
        decorators: Vec<String>,
        options: &Value,
        body: Body,
    ) -> Value {
        let defaults = parameters.iter_non_variadic_params().map(|it| {
            options.get(it.name()).cloned().or_else(|| it.default().map(|value| self.eval(value)))
        });
        let defaults = defaults.collect();
        let handed_on = !self.importing && decorators.iter().any(|name| !listed(INERT, name));
        let (name, parameters, frame) =
            (name.into(), parameters.clone(), self.frame_in(self.frame.scope));
        let definition =
            Rc::new(Definition { name, frame, parameters, defaults, decorators, body });
        let imported = self.importing;
        self.functions.push(Function {
            definition,
            result: None,
            active: false,
            reaches_data: false,
            handed_on,
            class: None,
            imported,
        });
        Value::Function(self.functions.len() - 1, None)
    }

    fn frame_in(&self, scope: usize) -> Frame {
        let Frame { code, bodies, file, .. } = &self.frame;
        Frame {
            code: Rc::clone(code),
            bodies: Rc::clone(bodies),
            file: Rc::clone(file),
            scope,
            returned: Vec::new(),
            yielded: Vec::new(),
        }
    }

    pub(super) fn define_class(&mut self, it: &ast::StmtClassDef) {
        let bases = self.spread(it.bases());
        let own = bases
            .iter()
            .filter_map(|base| if let Value::Class(at) = base { Some(*at) } else { None });
        let (parents, first) = (own.collect(), self.functions.len());
        let body = self.new_scope(vec![self.frame.scope]);
        let outer = std::mem::replace(&mut self.frame.scope, body);
        self.block(&it.body);
        self.frame.scope = outer;
        // Methods see the names around the class, and not the class's own.
        let names = self.scopes.get_mut(body).map(|scope| std::mem::take(&mut scope.names));
        let class = self.new_scope(parents);
        for (name, value) in names.unwrap_or_default() {
            self.set_in(class, &name, value);
        }
        let fields = it.body.iter().filter_map(|it| it.as_ann_assign_stmt()?.target.as_name_expr());
        let fields = fields.map(|name| Text::from(name.id.as_str()).into());
        self.set_in(class, "__fields__", Value::list(fields.collect()));
        if bases
            .iter()
            .any(|base| base.foreign().is_some_and(|it| it.trail.ends_with("BaseSettings")))
        {
            self.fill_settings(class, &self.written(it));
        }
        let has_framework = !self.importing && bases.iter().any(|base| base.foreign().is_some());
        for method in self.functions.iter_mut().skip(first) {
            if method.definition.frame.scope == body {
                method.class = Some(class);
                method.handed_on |= has_framework;
            }
        }
        self.set(&it.name, Value::Class(class));
    }

    pub(super) fn mention(&mut self, value: Value) -> Value {
        for option in value.options().iter().filter(|_| !self.importing) {
            if let Value::Function(index, _) = option
                && let Some(function) = self.functions.get_mut(*index)
            {
                function.handed_on = true;
            }
        }
        value
    }

    /// A function as an attribute of a module, a class or an instance.
    pub(super) fn bound(&mut self, index: usize, owner: usize) -> Value {
        let Some(function) = self.functions.get(index) else { return Value::Unknown };
        let is = |names| function.definition.decorators.iter().any(|name| listed(names, name));
        let owner = function.class.filter(|_| !is("staticmethod")).map(|_| owner);
        if is("property cached_property") {
            return self.run_function(index, owner, &Args::default());
        }
        self.mention(Value::Function(index, owner))
    }

    pub(super) fn call_expression(&mut self, call: &ast::ExprCall) -> Value {
        let (callee, method) = match &*call.func {
            Expr::Attribute(it) => (self.eval(&it.value), Some(it)),
            other => (self.eval(other), None),
        };
        let args = self.arguments(&call.arguments);
        let outer = std::mem::replace(&mut self.walker.here, self.frame.code.slice(start_of(call)));
        let result = match method {
            None => callee.map(|callee| self.apply(callee, &args)),
            Some(it) => match super::stdlib::grown(&callee, &it.attr, &args) {
                Some(grown) => {
                    self.steps += grown.items().len() / 8;
                    self.assign(&it.value, grown);
                    Value::None
                }
                None => callee.map(|owner| self.method(owner, &it.attr, &args)),
            },
        };
        self.walker.here = outer;
        result
    }

    fn arguments(&mut self, given: &ast::Arguments) -> Args {
        let open = given.args.iter().any(Expr::is_starred_expr);
        let mut args = Args { positional: self.spread(&given.args), named: Vec::new(), open };
        for keyword in &given.keywords {
            match (&keyword.arg, self.eval(&keyword.value)) {
                (Some(name), value) => args.named.push((name.as_str().into(), value)),
                (None, Value::Dict(entries, _)) => args.named.extend_from_slice(&entries),
                (None, _) => args.open = true,
            }
        }
        args
    }

    fn method(&mut self, owner: &Value, name: &str, args: &Args) -> Value {
        match owner {
            Value::Scope(_) | Value::Class(_) => {
                self.attribute(owner, name).map(|callee| self.apply(callee, args))
            }
            Value::Str(text) => {
                let known = super::strings::method(text, name, args);
                let known =
                    known.map(|it| if it.weight() > text.weight() { self.built(it) } else { it });
                known.unwrap_or_else(|| self.library(&Foreign::default(), name, args))
            }
            Value::List(..) | Value::Dict(..) => {
                super::stdlib::collection_method(owner, name, args)
            }
            Value::Path(path) | Value::File(path) => self.file_method(path, name, args),
            Value::Unread(_) => owner.clone(),
            Value::Foreign(foreign) => self.library(foreign, name, args),
            Value::None => Value::Unknown,
            Value::Excess => {
                self.library(&Foreign::default(), name, args);
                Value::Excess
            }
            _ => self.library(&Foreign::default(), name, args),
        }
    }

    pub(super) fn apply(&mut self, callee: &Value, args: &Args) -> Value {
        match callee {
            Value::Function(index, owner) => self.run_function(*index, *owner, args),
            Value::Class(class) => Value::Scope(self.instantiate(*class, args)),
            Value::Foreign(foreign) => {
                let (trail, name) = foreign.trail.rsplit_once('.').unwrap_or(("", &foreign.trail));
                let owner = Foreign { trail: trail.into(), ..Foreign::clone(foreign) };
                self.library(&owner, name, args)
            }
            Value::Excess => self.method(callee, "", args),
            _ => self.library(&Foreign::default(), "", args),
        }
    }

    fn instantiate(&mut self, class: usize, args: &Args) -> usize {
        let instance = self.new_scope(vec![class]);
        if let Some((_, Value::Function(index, _))) = self.find(class, "__init__") {
            self.run_function(*index, Some(instance), args);
            return instance;
        }
        let fields = self.find(class, "__fields__").map(|(_, it)| it.strings()).unwrap_or_default();
        let given = fields.into_iter().zip(args.positional.iter().cloned());
        for (name, value) in given.chain(args.named.iter().cloned()) {
            self.set_in(instance, &name, value);
        }
        instance
    }

    fn run_function(&mut self, index: usize, owner: Option<usize>, args: &Args) -> Value {
        let key = (self.steps > EASY_STEPS).then(|| (index, owner, passed_texts(args)));
        let Some(function) = self.functions.get_mut(index) else { return Value::Unknown };
        let known = key.as_ref().and_then(|key| self.passed.get(key));
        if let Some(result) = known.filter(|_| !function.reaches_data) {
            return result.clone();
        }
        // A function that walks folders is followed for as long as it is given one.
        let is_folder = |arg: &Value| {
            self.walker.left_out.has_listing
                && arg.sure().is_some_and(|it| it.contains('/') && self.walker.path(it).is_dir())
        };
        if function.active && !args.all().any(is_folder) {
            return function.result.clone().unwrap_or_default();
        }
        let (was_active, reached) = (std::mem::replace(&mut function.active, true), self.reached);
        let definition = Rc::clone(&function.definition);
        let scope = self.new_scope(vec![definition.frame.scope]);
        let outer = std::mem::replace(&mut self.frame, Frame { scope, ..definition.frame.clone() });
        self.bind(&definition, owner, args);
        let result = match &definition.body {
            Body::Lambda(body) => self.eval(body),
            Body::Block(body) => self.run_body(&definition, body),
            Body::Later(lines, parsed) => {
                let (code, statements) = parsed.get_or_init(|| {
                    // Indented lines parse only as a block.
                    let code = definition.frame.code.slice(lines.clone()).between("if True:\n", "");
                    let statements = self.parse(&code, &code);
                    (Rc::new(code), statements)
                });
                (self.frame.code, self.frame.bodies) = (Rc::clone(code), Rc::default());
                let block = statements.first().and_then(Stmt::as_if_stmt);
                self.run_body(&definition, block.map_or(&[], |it| &it.body))
            }
        };
        self.frame = outer;
        if let Some(function) = self.functions.get_mut(index) {
            function.active = was_active;
            function.reaches_data |= self.reached > reached;
            function.result = Some(result.clone()).filter(|_| !self.importing);
        }
        self.passed.extend(key.filter(|_| !self.importing).map(|key| (key, result.clone())));
        result
    }

    fn run_body(&mut self, definition: &Definition, body: &[Stmt]) -> Value {
        // A function that may fall off its end has no certain result.
        let falls_off =
            !self.block(body) && self.frame.returned.iter().all(|it| it.truth().is_some());
        let returned = std::mem::take(&mut self.frame.returned);
        let yielded = std::mem::take(&mut self.frame.yielded);
        if yielded.is_empty() {
            Value::either(returned.into_iter().chain(falls_off.then_some(Value::Unknown)))
        } else if definition.decorators.iter().all(|name| name.ends_with("method")) {
            Value::list(yielded)
        } else {
            // A context manager or a fixture stands for what it yields.
            Value::either(yielded)
        }
    }

    fn bind(&mut self, definition: &Definition, owner: Option<usize>, args: &Args) {
        let parameters = &definition.parameters;
        let mut given = owner.map(Value::Scope).into_iter().chain(args.positional.iter().cloned());
        let by_position = parameters.posonlyargs.len() + parameters.args.len();
        let declared = parameters.iter_non_variadic_params().zip(&definition.defaults);
        for (index, (parameter, default)) in declared.enumerate() {
            let name = parameter.name().as_str();
            let named =
                || args.named.iter().find(|(key, _)| key.as_str() == name).map(|it| it.1.clone());
            // A caller that we cannot see may pass anything, so a default decides no branch.
            let counts = |it: &Value| !args.open || it.string().is_some() || it.truth().is_none();
            let positional = if index < by_position { given.next() } else { None };
            let value = positional.or_else(named).or_else(|| default.clone().filter(counts));
            let value = value.filter(|value| !matches!(value, Value::Unknown));
            self.set(name, value.unwrap_or_else(|| Foreign::named(name).into()));
        }
        if let Some(rest) = &parameters.vararg {
            self.set(&rest.name, Value::list(given.collect()));
        }
        if let Some(rest) = &parameters.kwarg {
            let others = args.named.iter().filter(|(name, _)| !parameters.includes(name));
            self.set(&rest.name, Value::dict(others.cloned().collect()));
        }
    }

    /// Reads the functions that no call has reached: in written code all of the file's own, and in
    /// code that runs those that may be called out of our sight.
    pub(super) fn call_the_rest(&mut self) {
        let args = Args { open: true, ..Args::default() };
        let mut tried = std::collections::HashSet::new();
        loop {
            let known = tried.len();
            // Callers tend to come last, and they know the arguments of the others.
            for index in (0..self.functions.len()).rev() {
                let Some(it) = self.functions.get(index).filter(|it| it.result.is_none()) else {
                    continue;
                };
                let is_named = it.class.is_some() && self.untraced.contains(&it.definition.name);
                let may_run = it.handed_on || (!it.imported && (is_named || !self.walker.executes));
                if may_run && tried.insert(index) && self.enter() {
                    let class = self.functions.get(index).and_then(|it| it.class);
                    let method = class.map(|class| self.instantiate(class, &args));
                    let callee =
                        method.map_or(Value::Function(index, None), |it| self.bound(index, it));
                    self.apply(&callee, &args);
                    self.depth -= 1;
                }
            }
            if tried.len() == known {
                return;
            }
        }
    }
}

/// The arguments that could name data, on their own or as parts of a name, or decide a branch.
fn passed_texts(args: &Args) -> String {
    let may_name = |text: &Text| !text.contains(['<', '\n']) || looks_like_sql(text);
    let texts = args.all().flat_map(|arg| match arg {
        Value::Path(name) | Value::File(name) => vec![Text::clone(name)],
        Value::Bool(truth) => vec![truth.to_string().into()],
        _ => arg.strings(),
    });
    texts.filter(may_name).map(|text| format!("{}\0", text.as_str())).collect()
}

/// The bracket that opens a call's arguments, which places what has no place of its own.
fn start_of(call: &ast::ExprCall) -> std::ops::Range<usize> {
    let start = call.arguments.range.start().to_usize();
    start..start + 1
}
