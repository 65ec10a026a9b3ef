//! dbt's YAML, as JSON values.

use serde_json::Value;
use serde_saphyr::options::DuplicateKeyPolicy;

use crate::YamlError;

/// Reads YAML as leniently as dbt does.
pub fn parse_yaml(text: &str) -> Result<Value, YamlError> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        yaml_limit(&error).unwrap_or(YamlError::Invalid(error.location().map(|it| it.line())))
    })
}

/// What to say of YAML that may well be valid, and is too large or too deep for the parser.
pub fn yaml_limit(error: &serde_saphyr::Error) -> Option<YamlError> {
    use serde_saphyr::Error::*;
    let is_limit = match error.without_snippet() {
        Budget { .. } | AliasReplayLimitExceeded { .. } => true,
        AliasError { error, .. } => return yaml_limit(error),
        ExternalMessage { msg, .. } => msg.contains("recursion limit"),
        _ => false,
    };
    is_limit.then_some(YamlError::TooLarge)
}

/// The items of a list, or a lone value as a list of one.
pub(crate) fn items(value: Option<&Value>) -> &[Value] {
    match value {
        None | Some(Value::Null) => &[],
        Some(Value::Array(items)) => items,
        Some(one) => std::slice::from_ref(one),
    }
}

pub(crate) fn text<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.get(key)?.as_str()
}
