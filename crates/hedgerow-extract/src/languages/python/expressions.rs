//! Expressions, apart from calls.

use std::rc::Rc;

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, Number, Operator, UnaryOp};

use super::value::{Foreign, Value};
use super::{Python, strings};
use crate::base::{Text, listed};

impl Python<'_, '_> {
    pub(super) fn eval(&mut self, expression: &Expr) -> Value {
        if !self.enter() {
            return Value::Unknown;
        }
        let value = match expression {
            Expr::Name(it) => self.name(&it.id),
            Expr::Call(it) => self.call_expression(it),
            Expr::Attribute(it) => {
                let owner = self.eval(&it.value);
                owner.map(|owner| self.attribute(owner, &it.attr))
            }
            Expr::BinOp(it) => self.chain(it),
            Expr::StringLiteral(it) => self.string_literal(it),
            Expr::FString(it) => self.formatted_literal(it),
            Expr::Subscript(it) => self.subscript(it),
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => Value::list(self.spread(elts)),
            Expr::Lambda(it) => self.define_lambda(it),
            Expr::Await(it) => self.eval(&it.value),
            _ => self.rarer(expression),
        };
        self.depth -= 1;
        if self.walker.spend_bytes(value.weight()) { value } else { Value::Unknown }
    }

    /// Charges a new value's text to the budget, so that a string cannot double without end.
    pub(super) fn built(&mut self, value: Value) -> Value {
        if self.walker.spend_value(value.weight()) { value } else { Value::Unknown }
    }

    /// Kept apart, so that the frames of the common path stay small.
    fn rarer(&mut self, expression: &Expr) -> Value {
        match expression {
            Expr::NoneLiteral(_) => Value::None,
            Expr::BooleanLiteral(it) => Value::Bool(it.value),
            Expr::NumberLiteral(ast::ExprNumberLiteral { value: Number::Int(number), .. }) => {
                number.as_i64().map_or(Value::Unknown, Value::Int)
            }
            Expr::Dict(it) => {
                let mut entries = Vec::new();
                for item in &it.items {
                    match (item.key.as_ref().map(|key| self.eval(key)), self.eval(&item.value)) {
                        (Some(key), value) => entries.push((key.text(), value)),
                        (None, other) => entries.extend_from_slice(other.entries()),
                    }
                }
                Value::dict(entries)
            }
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                let mut items = Vec::new();
                self.comprehend(generators, &mut |python| items.push(python.eval(elt)));
                Value::list(items)
            }
            Expr::DictComp(it) => {
                let mut entries = Vec::new();
                self.comprehend(&it.generators, &mut |python| {
                    let key = it.key.as_ref().map(|key| python.eval(key)).unwrap_or_default();
                    entries.push((key.text(), python.eval(&it.value)));
                });
                Value::dict(entries)
            }
            Expr::If(it) => match self.eval(&it.test).truth().filter(|_| self.walker.executes) {
                Some(truth) => self.eval(if truth { &it.body } else { &it.orelse }),
                None => Value::either([self.eval(&it.body), self.eval(&it.orelse)]),
            },
            Expr::BoolOp(it) => {
                let (decisive, mut possible) = (it.op == BoolOp::Or, Vec::new());
                for (index, operand) in it.values.iter().enumerate() {
                    let value = self.eval(operand);
                    let truth = value.truth();
                    possible.extend(
                        (truth != Some(!decisive) || index + 1 == it.values.len()).then_some(value),
                    );
                    if truth == Some(decisive) {
                        break;
                    }
                }
                Value::either(possible)
            }
            Expr::UnaryOp(it) => match (it.op, self.eval(&it.operand)) {
                (UnaryOp::Not, value) => value.truth().map_or(Value::Unknown, |t| Value::Bool(!t)),
                (UnaryOp::USub, Value::Int(number)) => Value::Int(number.saturating_neg()),
                _ => Value::Unknown,
            },
            Expr::Compare(it) => {
                let (left, right) = (self.eval(&it.left), self.spread(&it.comparators));
                let truth = match (&*it.ops, right.as_slice()) {
                    ([CmpOp::Eq | CmpOp::Is], [right]) => left.same(right),
                    ([CmpOp::NotEq | CmpOp::IsNot], [right]) => left.same(right).map(|same| !same),
                    ([op @ (CmpOp::In | CmpOp::NotIn)], [right]) => {
                        // A collection with a name may have been filled out of our sight.
                        let is_whole = !it.comparators.iter().any(|it| {
                            it.is_name_expr() || it.is_attribute_expr() || it.is_call_expr()
                        });
                        let found = contains(right, &left, is_whole);
                        found.map(|found| found == (*op == CmpOp::In))
                    }
                    _ => None,
                };
                truth.map_or(Value::Unknown, Value::Bool)
            }
            Expr::Named(it) => {
                let value = self.eval(&it.value);
                self.assign(&it.target, value.clone());
                value
            }
            Expr::Yield(ast::ExprYield { value: Some(value), .. }) => {
                let value = self.eval(value);
                self.frame.yielded.push(value);
                Value::Unknown
            }
            Expr::YieldFrom(it) => {
                let items = self.eval(&it.value).items();
                self.frame.yielded.extend(items);
                Value::Unknown
            }
            Expr::IpyEscapeCommand(it) => {
                self.line_magic(&self.written(it));
                Value::Unknown
            }
            _ => Value::Unknown,
        }
    }

    fn name(&mut self, name: &str) -> Value {
        match self.lookup(name) {
            Some(value) => self.mention(value),
            None if name == "__file__" => Text::from(self.frame.file.as_path()).into(),
            None => Foreign::named(name).into(),
        }
    }

    pub(super) fn attribute(&mut self, owner: &Value, name: &str) -> Value {
        match owner {
            Value::Scope(scope) | Value::Class(scope) => {
                let found = self.find(*scope, name).map(|(_, value)| value.clone());
                match found.or_else(|| self.submodule(*scope, name)) {
                    Some(Value::Function(index, None)) => self.bound(index, *scope),
                    Some(value) => value,
                    None => Foreign::named(name).into(),
                }
            }
            Value::Excess => Value::Excess,
            Value::Path(path) => super::system::path_attribute(path, name),
            // A member of an enumeration.
            Value::Str(_) if name == "value" => owner.clone(),
            Value::Foreign(foreign) => {
                let mut next = foreign.then(name);
                if listed("write writeStream", name) {
                    next.settings.insert("writes".into(), Text::default());
                }
                self.variable(&next.trail).unwrap_or_else(|| next.into())
            }
            _ => Foreign::named(name).into(),
        }
    }

    /// The values of a list of expressions, with each `*` unpacked.
    pub(super) fn spread(&mut self, expressions: &[Expr]) -> Vec<Value> {
        let mut values = Vec::new();
        for expression in expressions {
            match expression {
                Expr::Starred(starred) => values.extend(self.eval(&starred.value).items()),
                _ => values.push(self.eval(expression)),
            }
        }
        values
    }

    fn comprehend(&mut self, loops: &[ast::Comprehension], each: &mut dyn FnMut(&mut Self)) {
        let Some((first, rest)) = loops.split_first() else { return each(self) };
        if !self.enter() {
            return;
        }
        let items = self.eval(&first.iter).items();
        self.rounds(items, |python, item| {
            python.assign(&first.target, item);
            if first.ifs.iter().all(|test| python.eval(test).truth() != Some(false)) {
                python.comprehend(rest, each);
            }
        });
        self.depth -= 1;
    }

    fn subscript(&mut self, subscript: &ast::ExprSubscript) -> Value {
        let owner = self.eval(&subscript.value);
        if let Expr::Slice(slice) = &*subscript.slice {
            let start = slice.lower.as_ref().map_or(Value::Int(0), |lower| self.eval(lower));
            return match (&owner, start) {
                (Value::List(items, _), Value::Int(start)) => {
                    Value::list(items.iter().skip(start.try_into().unwrap_or(0)).cloned().collect())
                }
                (Value::List(..), _) => owner,
                _ => Value::Unknown,
            };
        }
        let key = self.eval(&subscript.slice);
        if owner.foreign().is_some_and(|owner| owner.trail == "os.environ") {
            return self.environment(&key.text(), None);
        }
        key.map(|key| item(&owner, key))
    }

    /// `a + b + c` leans left, and is walked without recursion.
    fn chain(&mut self, last: &ast::ExprBinOp) -> Value {
        let links = std::iter::successors(Some(last), |link| link.left.as_bin_op_expr());
        let links: Vec<_> = links.collect();
        let first = links.last().map(|link| self.eval(&link.left)).unwrap_or_default();
        links.iter().rev().fold(first, |left, link| {
            let right = self.eval(&link.right);
            self.binary(&left, link.op, &right)
        })
    }

    pub(super) fn binary(&mut self, left: &Value, operator: Operator, right: &Value) -> Value {
        let is_text = |value: &Value| value.options().iter().any(|it| it.string().is_some());
        self.steps += left.options().len() * right.options().len();
        let is_list = left.options().iter().any(|it| matches!(it, Value::List(..)));
        if operator == Operator::Add && !is_list && (is_text(left) || is_text(right)) {
            return self.built(left.followed_by(right));
        }
        let value = left.map(|left| match (left, operator) {
            (Value::Excess, _) => Value::Excess,
            (Value::List(items, _), Operator::Add) => {
                Value::list([items.to_vec(), right.items()].concat())
            }
            (Value::Dict(entries, _), Operator::BitOr) => {
                Value::dict([entries, right.entries()].concat())
            }
            (Value::Path(path), Operator::Div) => {
                right.map(|name| Value::Path(Rc::new(super::value::join_path(path, &name.text()))))
            }
            (Value::Str(template), Operator::Mod) => {
                right.map(|values| strings::percent(template, values))
            }
            _ => Value::Unknown,
        });
        self.built(value)
    }
}

/// `part in whole`, if that can be told.
fn contains(whole: &Value, part: &Value, is_whole: bool) -> Option<bool> {
    let part = part.sure()?;
    let Value::List(items, _) = whole else { return Some(whole.sure()?.contains(part.as_str())) };
    let items: Vec<&Text> = items.iter().map(Value::sure).collect::<Option<_>>()?;
    is_whole.then(|| items.contains(&part))
}

/// `owner[key]`. A key that is not known may be any of them.
pub(super) fn item(owner: &Value, key: &Value) -> Value {
    owner.map(|owner| match (owner, key) {
        (Value::Excess, _) | (_, Value::Excess) => Value::Excess,
        (Value::List(items, _), Value::Int(index))
            if items.last().is_some_and(Value::has_excess)
                && !usize::try_from(*index).is_ok_and(|index| index < items.len()) =>
        {
            Value::Excess
        }
        (Value::List(items, _), Value::Int(index)) => {
            let from_end = || items.len().checked_add_signed(isize::try_from(*index).ok()?);
            let index = usize::try_from(*index).ok().or_else(from_end);
            index.and_then(|index| items.get(index)).cloned().unwrap_or_default()
        }
        (Value::List(items, _), _) => Value::either(items.iter().cloned()),
        (Value::Dict(entries, _), _) if key.text().has_hole() => {
            Value::either(entries.iter().map(|(_, value)| value.clone()))
        }
        _ => owner.get(&key.text()).cloned().unwrap_or_default(),
    })
}
