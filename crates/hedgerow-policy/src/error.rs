//! Faults in a policy file, each with its place.

use std::fmt;

use hedgerow_model::text::{escape_controls, unseen_space};
use serde_saphyr::{Error as YamlError, MessageFormatter, UserMessageFormatter};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct PolicyError {
    pub line: u64,
    pub column: u64,
    pub message: String,
    pub help: Option<String>,
}

/// A line and a column in the policy file.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub line: u64,
    pub column: u64,
}

impl Place {
    pub(crate) const START: Self = Self { line: 1, column: 1 };

    pub fn error(self, message: impl AsRef<str>) -> PolicyError {
        let message = escape_controls(message.as_ref()).into_owned();
        PolicyError { line: self.line, column: self.column, message, help: None }
    }

    /// An error for a word that is not one of `choices`.
    pub(crate) fn unknown(self, what: &str, word: &str, choices: &[&str]) -> PolicyError {
        self.error(format!("unknown {what} `{word}`")).help(suggestion(word, choices))
    }
}

impl From<serde_saphyr::Location> for Place {
    fn from(location: serde_saphyr::Location) -> Self {
        Self { line: location.line().max(1), column: location.column().max(1) }
    }
}

impl PolicyError {
    pub fn in_yaml(error: YamlError, text: &str) -> Self {
        let place = error.location().map_or(Place::START, Place::from);
        let error = match error.original_error() {
            YamlError::SerdeUnknownField { field, expected, .. } => {
                place.unknown("key", field, expected)
            }
            YamlError::SerdeUnknownVariant { variant, expected, .. } if variant == "~" => {
                place.error("this key has no value").help(suggestion("", expected))
            }
            YamlError::SerdeUnknownVariant { variant, expected, .. } => {
                place.unknown("value", variant, expected)
            }
            YamlError::SerdeMissingField { field, .. } => {
                place.error(format!("the key `{field}` is missing")).help(format!("add `{field}:`"))
            }
            YamlError::DuplicateMappingKey { key: Some(key), .. } => {
                place.error(format!("duplicate key `{key}`")).help("keep only one of them")
            }
            YamlError::Unexpected { expected: "sequence start", .. } => {
                place.error("expected a list").help("write it like [a, b], or [] for none")
            }
            YamlError::Unexpected { expected: "mapping start", .. } => {
                place.error("expected keys with values").help("write it like { key: value }")
            }
            YamlError::InvalidScalar { ty: "u32" | "i64", .. } => {
                place.error("expected a whole number").help("write only digits, without quotes")
            }
            other => place.error(UserMessageFormatter.format_message(other)),
        };
        Self { help: unseen_space(text, error.line).or(error.help), ..error }
    }

    pub fn help(self, help: impl AsRef<str>) -> Self {
        Self { help: Some(escape_controls(help.as_ref()).into_owned()), ..self }
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)?;
        self.help.as_ref().map_or(Ok(()), |help| write!(f, " ({help})"))
    }
}

/// The closest choice if one is close, else all of them.
pub(crate) fn suggestion(word: &str, choices: &[&str]) -> String {
    const CLOSE: f64 = 0.6;
    let word = word.to_lowercase();
    let likeness = |choice: &str| {
        let choice = choice.to_lowercase();
        let unqualified = choice.rsplit('.').next().unwrap_or(&choice);
        let to = |other: &str| strsim::normalized_damerau_levenshtein(&word, other);
        to(&choice).max(to(unqualified))
    };
    let closest = choices.iter().map(|choice| (likeness(choice), choice));
    match closest.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, choice)) if score >= CLOSE => format!("did you mean `{choice}`?"),
        _ => format!("use one of: {}", choices.join(", ")),
    }
}
