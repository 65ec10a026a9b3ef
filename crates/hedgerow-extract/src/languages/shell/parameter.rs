//! `$NAME` and `${NAME…}`.

use std::rc::Rc;

use hedgerow_model::wildcard::matches;

use super::Shell;
use super::state::{numbered, scalar};
use crate::base::paths::is_glob;
use crate::base::{Text, leading_name, tail};

/// Matching a pattern against every prefix is quadratic, so longer values become unknown.
const MAX_TRIMMED_BYTES: usize = 1_000;

impl Shell<'_, '_> {
    /// A variable of the script's, or else of the process's.
    pub(super) fn items(&self, name: &str) -> Option<Rc<Vec<(String, Text)>>> {
        if let Some(variable) = self.state.get(name) {
            return Some(variable.items);
        }
        let context = self.walker.context;
        let value = match (name, &context.home) {
            ("PWD", _) => self.state.cwd.as_path().into(),
            ("HOME", Some(home)) => home.as_path().into(),
            _ => context.env.get(name)?.as_str().into(),
        };
        Some(Rc::new(scalar(value)))
    }

    pub(super) fn value(&self, name: &str) -> Option<Text> {
        self.items(name)?.first().map(|(_, value)| value.clone())
    }

    pub(super) fn parameter(&mut self, expression: &Text) -> Vec<Text> {
        let indirect = expression.strip_prefix('!').filter(|rest| !rest.is_empty());
        let body = indirect.unwrap_or(expression);
        let name = body.get(..leading_name(body).len().max(1)).unwrap_or_default();
        let (index, operation) =
            match tail(body, name.len()).strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                Some((index, rest)) => (Some(self.operand(&expression.part(index))), rest),
                None => (None, tail(body, name.len())),
            };
        let values = match (indirect, index.as_deref()) {
            (None, index) => self.lookup(name, index),
            (Some(_), Some("@" | "*")) => self
                .items(name)
                .map(|items| items.iter().map(|(key, _)| key.as_str().into()).collect()),
            (Some(_), _) => self.value(name).and_then(|name| self.lookup(&name, None)),
        };
        let test = operation.strip_prefix(':').unwrap_or(operation);
        let is_set = values.as_ref().is_some_and(|values| {
            test == operation || values.iter().any(|value| !value.is_empty())
        });
        let operand = expression.part(tail(test, 1));
        match test.chars().next() {
            Some(sign @ ('-' | '=')) if !is_set => {
                let default = self.operand(&operand);
                if sign == '=' {
                    self.set(name, default.clone());
                }
                vec![default]
            }
            Some('+') => vec![if is_set { self.operand(&operand) } else { Text::default() }],
            // The agent's shell may have variables that ours does not.
            None | Some('-' | '=' | '?') => values.unwrap_or_else(|| vec![Text::hole()]),
            Some(_) => {
                let values = values.unwrap_or_else(|| vec![Text::hole()]);
                let operation = expression.part(operation);
                if let ("@", Some(Ok(from))) =
                    (name, operation.strip_prefix(':').map(str::parse::<usize>))
                {
                    return values.into_iter().skip(from.saturating_sub(1)).collect();
                }
                values
                    .iter()
                    .map(|value| self.transform(value, &operation).unwrap_or_else(Text::hole))
                    .collect()
            }
        }
    }

    fn lookup(&self, name: &str, index: Option<&str>) -> Option<Vec<Text>> {
        let (items, index) = match name {
            "0" => return Some(vec![self.name.clone()]),
            "@" | "*" => (Rc::new(numbered(self.state.arguments.clone()?)), name),
            _ => match name.parse::<usize>() {
                Ok(number) => {
                    return Some(vec![
                        self.state.arguments.as_ref()?.get(number.checked_sub(1)?)?.clone(),
                    ]);
                }
                Err(_) => (self.items(name)?, index.unwrap_or("0")),
            },
        };
        let values = items.iter().map(|(_, value)| value);
        match index {
            "@" => Some(values.cloned().collect()),
            "*" => Some(vec![Text::join(values, " ")]),
            _ => items.iter().find(|(key, _)| key == index).map(|(_, value)| vec![value.clone()]),
        }
    }

    fn transform(&mut self, value: &Text, operation: &Text) -> Option<Text> {
        let sign = operation.chars().next()?;
        let doubled = tail(operation, 1).starts_with(sign);
        let argument = tail(operation, 1 + usize::from(doubled));
        match sign {
            '^' if doubled && !value.has_hole() => Some(value.to_uppercase().into()),
            ',' if doubled => Some(value.to_lowercase().into()),
            '#' | '%' if value.len() > MAX_TRIMMED_BYTES => {
                self.walker.leave_out(format_args!(
                    "a value that is trimmed is over the limit of {MAX_TRIMMED_BYTES} bytes"
                ));
                None
            }
            '#' | '%' if !value.has_hole() => {
                // Expansion would drop the quotes that make a wildcard a plain character.
                let quoted = [(r"\?", "[?]"), ("'?'", "[?]"), ("\"?\"", "[?]"), (r"\*", "[*]")];
                let pattern = quoted.iter().fold(operation.part(argument), |text, (from, to)| {
                    text.replaced(from, &(*to).into())
                });
                let pattern = self.operand(&pattern);
                let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
                let cuts =
                    cuts.map(|(head, rest)| if sign == '#' { (head, rest) } else { (rest, head) });
                let kept = cuts.filter(|(cut, _)| matches(&pattern, cut)).map(|(_, kept)| kept);
                let kept = if doubled {
                    kept.min_by_key(|kept| kept.len())
                } else {
                    kept.max_by_key(|kept| kept.len())
                };
                (!pattern.has_hole()).then(|| value.part(kept.unwrap_or(value)))
            }
            '/' if !argument.starts_with(['#', '%']) => {
                let (from, to) = argument.split_once('/').unwrap_or((argument, ""));
                let (from, to) =
                    (self.operand(&operation.part(from)), self.operand(&operation.part(to)));
                let found =
                    value.match_indices(from.as_str()).take(if doubled { usize::MAX } else { 1 });
                let is_plain = !from.is_empty() && !is_glob(&from) && !from.has_hole();
                is_plain
                    .then(|| value.spliced(found.map(|(at, _)| (at..at + from.len(), to.clone()))))
            }
            _ => None,
        }
    }
}
