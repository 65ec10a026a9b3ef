//! Reads a host's settings as strictly as the host does, which drops a file that it cannot read.

use std::path::Path;

use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde_json::Value;

use crate::Setup;

#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct SyntaxError {
    /// In bytes.
    pub offset: usize,
    pub problem: String,
}

impl SyntaxError {
    pub fn at(offset: usize, problem: impl ToString) -> Self {
        Self { offset, problem: problem.to_string() }
    }
}

impl From<ParseError> for SyntaxError {
    fn from(error: ParseError) -> Self {
        Self::at(error.range().start, error.kind())
    }
}

/// TOML or JSON, by the file's name.
pub fn parse(setup: &Setup, path: &Path, text: &str) -> Result<Value, SyntaxError> {
    if path.extension().is_some_and(|it| it == "toml") {
        return toml::from_str(text).map_err(|error| {
            SyntaxError::at(error.span().unwrap_or_default().start, error.message())
        });
    }
    Ok(json_tree(setup, text)?.map(Value::from).unwrap_or_default())
}

/// `None` for a file with nothing in it.
pub fn json_tree<'a>(setup: &Setup, text: &'a str) -> Result<Option<ast::Value<'a>>, SyntaxError> {
    let tree =
        parse_to_ast(text, &CollectOptions::default(), &strict(setup.allows_comments))?.value;
    tree.iter().try_for_each(|value| check_strings(value, text))?;
    Ok(tree)
}

pub fn strict(allow_comments: bool) -> ParseOptions {
    ParseOptions {
        allow_comments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

/// The parser takes a line break inside a string, and the hosts do not. It also bounds the depth.
fn check_strings(value: &ast::Value<'_>, text: &str) -> Result<(), SyntaxError> {
    match value {
        ast::Value::Object(it) => {
            it.properties.iter().try_for_each(|it| check_strings(&it.value, text))
        }
        ast::Value::Array(it) => it.elements.iter().try_for_each(|it| check_strings(it, text)),
        _ => match text.get(value.start()..value.end()).and_then(|raw| raw.find(|c| c < ' ')) {
            Some(at) => {
                Err(SyntaxError::at(value.start() + at, "a string holds a control character"))
            }
            None => Ok(()),
        },
    }
}
