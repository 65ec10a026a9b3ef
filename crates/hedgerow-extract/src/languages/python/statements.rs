//! Statements, and what branches leave in the variables.

use std::collections::BTreeMap;
use std::mem::{replace, take};

use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};

use super::Python;
use super::value::{Foreign, Value};

impl Python<'_, '_> {
    /// True if the block always leaves early.
    pub(super) fn block(&mut self, body: &[Stmt]) -> bool {
        let mut leaves = false;
        for statement in body {
            leaves |= self.statement(statement);
            // Code that is written down counts even where today's constants would skip it.
            if leaves && self.walker.executes {
                break;
            }
        }
        leaves
    }

    pub(super) fn statement(&mut self, statement: &Stmt) -> bool {
        if !self.enter() {
            return true;
        }
        let mut leaves = false;
        match statement {
            Stmt::Expr(it) => drop(self.eval(&it.value)),
            Stmt::Assign(it) => self.assignment(&it.targets, &it.value),
            Stmt::AnnAssign(it) => match (&it.value, &*it.target) {
                (Some(value), target) => self.assignment(std::slice::from_ref(target), value),
                (None, target) => self.assign(target, Value::Unknown),
            },
            Stmt::AugAssign(it) => {
                let (left, right) = (self.eval(&it.target), self.eval(&it.value));
                let value = self.binary(&left, it.op, &right);
                self.keep(&value);
                self.assign(&it.target, value);
            }
            Stmt::Return(it) => {
                let value = it.value.as_ref().map_or(Value::None, |value| self.eval(value));
                self.keep(&value);
                self.frame.returned.push(value);
                leaves = true;
            }
            Stmt::If(it) => leaves = self.conditional(it),
            Stmt::For(it) => {
                let items = self.eval(&it.iter).items();
                // A list may have been filled in a way that was not followed, but not a listing.
                let is_idle = items.is_empty() && self.walker.left_out.has_listing;
                let outer = is_idle
                    .then(|| (replace(&mut self.is_idle, true), take(&mut self.walker.left_out)));
                let items = if items.is_empty() { vec![Value::Unknown] } else { items };
                self.rounds(items, |python, item| {
                    python.assign(&it.target, item);
                    python.block(&it.body);
                });
                if let Some(outer) = outer {
                    (self.is_idle, self.walker.left_out) = outer;
                }
                self.block(&it.orelse);
            }
            Stmt::While(it) => {
                self.eval(&it.test);
                self.alternatives(&[&it.body, &it.orelse]);
            }
            Stmt::With(it) => {
                for item in &it.items {
                    let value = self.eval(&item.context_expr);
                    item.optional_vars.iter().for_each(|name| self.assign(name, value.clone()));
                }
                leaves = self.block(&it.body);
            }
            Stmt::Try(it) => {
                self.block(&it.body);
                let handlers = it.handlers.iter().map(|ExceptHandler::ExceptHandler(h)| &*h.body);
                self.alternatives(&[&*it.orelse].into_iter().chain(handlers).collect::<Vec<_>>());
                self.block(&it.finalbody);
            }
            Stmt::Match(it) => {
                self.eval(&it.subject);
                self.alternatives(&it.cases.iter().map(|case| &*case.body).collect::<Vec<_>>());
            }
            Stmt::Assert(it) => self.quoted(&it.test),
            Stmt::Raise(it) => it.exc.iter().for_each(|exception| self.quoted(exception)),
            Stmt::FunctionDef(it) => self.define_function(it),
            Stmt::ClassDef(it) => self.define_class(it),
            Stmt::Import(it) => self.import(it),
            Stmt::ImportFrom(it) => self.import_from(it),
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                if let Some(scope) = self.scopes.get_mut(self.frame.scope) {
                    scope.shared.extend(names.iter().map(ToString::to_string));
                }
            }
            Stmt::IpyEscapeCommand(it) => self.line_magic(&self.written(it)),
            Stmt::Break(_) | Stmt::Continue(_) => leaves = true,
            Stmt::Delete(_) | Stmt::TypeAlias(_) | Stmt::Pass(_) => {}
        }
        self.depth -= 1;
        leaves
    }

    fn quoted(&mut self, expression: &Expr) {
        let outer = std::mem::replace(&mut self.quoting, true);
        self.eval(expression);
        self.quoting = outer;
    }

    fn assignment(&mut self, targets: &[Expr], value: &Expr) {
        let value = self.eval(value);
        for target in targets {
            if !super::sinks::is_for_people(&self.written(target)) {
                self.keep(&value);
            }
            self.assign(target, value.clone());
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Value) {
        match target {
            Expr::Name(name) => {
                // A name such as `spark` says what a value is when nothing else does.
                let value = if let Value::Unknown = value {
                    Foreign::named(&name.id).into()
                } else {
                    value
                };
                self.set(&name.id, value);
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                for (index, target) in (0..).zip(elts) {
                    self.assign(target, super::expressions::item(&value, &Value::Int(index)));
                }
            }
            Expr::Starred(starred) => self.assign(&starred.value, Value::Unknown),
            Expr::Attribute(attribute) => {
                if let Value::Scope(scope) | Value::Class(scope) = self.eval(&attribute.value) {
                    self.set_in(scope, &attribute.attr, value);
                }
            }
            Expr::Subscript(subscript) => {
                let (owner, key) = (self.eval(&subscript.value), self.eval(&subscript.slice));
                if let Value::Dict(entries, _) = &owner {
                    self.steps += entries.len() / 8;
                    let entries = entries.iter().cloned().chain([(key.text(), value)]);
                    self.assign(&subscript.value, Value::dict(entries.collect()));
                } else if owner.foreign().is_some_and(|owner| owner.trail == "os.environ") {
                    self.call.env.insert(key.text().to_string(), Some(value.text().into()));
                }
            }
            _ => {}
        }
    }

    fn conditional(&mut self, statement: &ast::StmtIf) -> bool {
        let others = statement.elif_else_clauses.iter().map(|it| (it.test.as_ref(), &*it.body));
        let mut bodies: Vec<&[Stmt]> = Vec::new();
        for (test, body) in [(Some(&*statement.test), &*statement.body)].into_iter().chain(others) {
            let truth = test.map_or(Some(true), |test| self.eval(test).truth());
            let truth = truth.filter(|_| self.walker.executes || self.importing || test.is_none());
            bodies.extend((truth != Some(false)).then_some(body));
            if truth == Some(true) {
                return self.alternatives(&bodies);
            }
        }
        bodies.push(&[]);
        self.alternatives(&bodies)
    }

    /// Reads each block from the same state. A variable may then have any value that one left.
    fn alternatives(&mut self, bodies: &[&[Stmt]]) -> bool {
        if let [only] = bodies {
            return self.block(only);
        }
        let (mut all_leave, known_scopes) = (true, self.scopes.len());
        let mut outcomes: BTreeMap<(usize, String), Vec<Value>> = BTreeMap::new();
        for body in bodies {
            self.branches.push(Default::default());
            all_leave &= self.block(body);
            let replaced = self.branches.pop().unwrap_or_default();
            for ((index, name), old) in replaced.into_iter().filter(|(at, _)| at.0 < known_scopes) {
                let Some(scope) = self.scopes.get_mut(index) else { continue };
                let new = match old {
                    Some(old) => scope.names.insert(name.clone(), old),
                    None => scope.names.remove(&name),
                };
                outcomes.entry((index, name)).or_default().extend(new);
            }
        }
        for ((scope, name), mut values) in outcomes {
            if values.len() < bodies.len() {
                values.extend(self.find(scope, &name).map(|(_, old)| old.clone()));
            }
            self.set_in(scope, &name, Value::either(values));
        }
        all_leave
    }
}
