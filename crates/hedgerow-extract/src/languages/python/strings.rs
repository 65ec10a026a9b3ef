//! String literals, and the ways in which strings are put together.

use ruff_python_ast::{self as ast, FStringPart, InterpolatedStringElement as Element};

use super::Python;
use super::value::{Args, Value};
use crate::base::Text;
use crate::languages::embedded::{fill_braces, fill_dollars, fill_percents, unescaped};

impl Python<'_, '_> {
    pub(super) fn string_literal(&self, it: &ast::ExprStringLiteral) -> Value {
        let parts: Vec<Text> = it.value.iter().map(|part| self.literal(part)).collect();
        Text::join(&parts, "").into()
    }

    fn literal(&self, part: &ast::StringLiteral) -> Text {
        let written = self.written(part);
        let quoted = written.trim_start_matches(char::is_alphabetic);
        let quotes = if quoted.starts_with("'''") || quoted.starts_with("\"\"\"") { 3 } else { 1 };
        let content = quoted.get(quotes..quoted.len().saturating_sub(quotes)).unwrap_or_default();
        placed(written.part(content), &part.value)
    }

    pub(super) fn formatted_literal(&mut self, it: &ast::ExprFString) -> Value {
        let mut whole = Value::from(Text::default());
        for part in &it.value {
            let elements = match part {
                FStringPart::Literal(literal) => {
                    whole = whole.followed_by(&self.literal(literal).into());
                    continue;
                }
                FStringPart::FString(formatted) => &formatted.elements,
            };
            for element in elements {
                let piece = match element {
                    Element::Literal(it) => placed(self.written(it), &it.value).into(),
                    Element::Interpolation(it) => {
                        let value = self.eval(&it.expression);
                        let quote =
                            Value::from(Text::from(if it.conversion.is_repr() { "'" } else { "" }));
                        quote.followed_by(&value).followed_by(&quote)
                    }
                };
                whole = self.binary(&whole, ast::Operator::Add, &piece);
            }
        }
        whole
    }
}

/// A literal's value, with the positions of its source wherever the two can be matched.
fn placed(written: Text, value: &str) -> Text {
    if written.as_str() == value {
        return written;
    }
    let plain = unescaped(&written);
    let single = plain.replaced("{{", &"{".into()).replaced("}}", &"}".into());
    let found = [plain, single].into_iter().find(|text| text.as_str() == value);
    found.unwrap_or_else(|| written.spliced([(0..written.len(), value.into())]))
}

pub(super) fn percent(template: &Text, values: &Value) -> Value {
    let items =
        if let Value::List(items, _) = values { items.to_vec() } else { vec![values.clone()] };
    each_choice(&items, |choose| {
        let mut items = items.iter();
        fill_percents(template, |name| {
            let value = if name.is_empty() { items.next() } else { values.get(name) };
            value.map_or_else(Text::hole, choose)
        })
    })
}

/// Builds a text once for each option that the values have, taking the options side by side.
fn each_choice(values: &[Value], build: impl Fn(&dyn Fn(&Value) -> Text) -> Text) -> Value {
    let most = values.iter().map(|value| value.options().len()).max().unwrap_or(1);
    Value::either((0..most).map(|turn| {
        build(&|value| {
            value.options().iter().cycle().nth(turn).map_or_else(Text::hole, Value::text)
        })
        .into()
    }))
}

/// None for a method that strings do not have.
pub(super) fn method(text: &Text, name: &str, args: &Args) -> Option<Value> {
    let field = |name: &str| args.get(name).or_else(|| args.get("0")?.get(name));
    let all: Vec<Value> = args.all().cloned().collect();
    let parts =
        |parts: Vec<&str>| Value::list(parts.iter().map(|it| text.part(it).into()).collect());
    Some(match name {
        "format" | "format_map" => each_choice(&all, |choose| {
            let mut unnamed = args.positional.iter();
            fill_braces(text, |name| {
                if name.is_empty() { unnamed.next() } else { field(name) }
                    .map_or_else(Text::hole, choose)
            })
        }),
        "substitute" | "safe_substitute" => each_choice(&all, |choose| {
            fill_dollars(text, |name| Some(field(name).map_or_else(Text::hole, choose)))
        }),
        "render" => each_choice(&all, |choose| {
            let given = args.named.iter().chain(args.get("0").map_or(&[][..], Value::entries));
            let variables = given.map(|(name, value)| (name.to_lowercase(), choose(value)));
            crate::languages::sql::without_jinja(text, &variables.collect())
        }),
        "join" => args.value("0").map(|list| {
            let items = list.items();
            each_choice(&items, |choose| Text::join(items.iter().map(choose), text))
        }),
        "replace" => each_choice(&all, |choose| {
            text.replaced(&args.value("0").text(), &choose(&args.value("1")))
        }),
        "strip" | "lstrip" | "rstrip" => {
            let set = args.text("0");
            let strips = |c: char| set.as_ref().map_or(c.is_whitespace(), |set| set.contains(c));
            let rest = if name == "rstrip" { text } else { text.trim_start_matches(strips) };
            text.part(if name == "lstrip" { rest } else { rest.trim_end_matches(strips) }).into()
        }
        "lower" if text.position(0).is_none() && !text.has_hole() => {
            Text::from(text.to_lowercase().as_str()).into()
        }
        // Names match in any case, so the text keeps its positions. It is no longer one sure value.
        "lower" | "upper" | "casefold" => Value::Either(vec![text.clone().into()].into()),
        "split" => match args.text("0 sep") {
            Some(separator) if !separator.is_empty() => {
                parts(text.split(separator.as_str()).collect())
            }
            _ => parts(text.split_whitespace().collect()),
        },
        "splitlines" => parts(text.lines().collect()),
        // Those after `decode` are SQLAlchemy's and psycopg's, on SQL that we keep as a string.
        "encode" | "decode" | "bindparams" | "columns" | "execution_options" | "as_string" => {
            text.clone().into()
        }
        // A BigQuery dataset, which we keep as its name.
        "table" => Text::join([text, &args.value("0").text()], ".").into(),
        "startswith" | "endswith" if !text.has_hole() && args.positional.len() == 1 => {
            let given = args.value("0");
            let ends = if let Value::List(..) = given { given.items() } else { vec![given] };
            let fits = |end: &Value| {
                let end = end.sure()?.as_str();
                Some(if name == "endswith" { text.ends_with(end) } else { text.starts_with(end) })
            };
            let answers: Option<Vec<bool>> = ends.iter().map(fits).collect();
            answers
                .filter(|it| !it.is_empty())
                .map_or(Value::Unknown, |it| Value::Bool(it.contains(&true)))
        }
        "startswith" | "endswith" | "find" | "count" | "index" => Value::Unknown,
        _ => return None,
    })
}
