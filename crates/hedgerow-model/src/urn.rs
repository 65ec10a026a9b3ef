//! DataHub's identifiers.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const PREFIX: &str = "urn:li:";
const PLATFORM_PREFIX: &str = "urn:li:dataPlatform:";

/// A well-formed DataHub URN. Case matters, and escapes are kept as written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Urn(String);

/// The three parts of a dataset's URN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DatasetKey<'a> {
    pub platform: &'a str,
    /// Begins with the platform instance, if there is one.
    pub name: &'a str,
    pub environment: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a DataHub URN: {problem}")]
pub struct UrnError {
    pub text: String,
    pub problem: &'static str,
}

impl Urn {
    pub fn parse(text: impl Into<String>) -> Result<Self, UrnError> {
        let urn = Self(text.into());
        match urn.problem() {
            None => Ok(urn),
            Some(problem) => Err(UrnError { text: urn.0, problem }),
        }
    }

    /// Builds a dataset's URN, escaping the characters that DataHub reserves in a name.
    pub fn for_dataset(platform: &str, name: &str, environment: &str) -> Result<Self, UrnError> {
        let name = name.replace(',', "%2C").replace('(', "%28").replace(')', "%29");
        Self::parse(format!("{PREFIX}dataset:({PLATFORM_PREFIX}{platform},{name},{environment})"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Such as `dataset`, `dashboard` or `domain`.
    pub fn entity_type(&self) -> &str {
        self.type_and_id().map_or("", |(entity_type, _)| entity_type)
    }

    /// Everything after the entity type.
    pub fn id(&self) -> &str {
        self.type_and_id().map_or("", |(_, id)| id)
    }

    /// The members of a tuple id such as `(looker,revenue)`. Any other id is one part.
    pub fn parts(&self) -> Vec<&str> {
        tuple_members(self.id()).unwrap_or_else(|| vec![self.id()])
    }

    pub fn dataset(&self) -> Option<DatasetKey<'_>> {
        if self.entity_type() != "dataset" {
            return None;
        }
        match self.parts().as_slice() {
            [platform, name, environment] if !name.is_empty() && !environment.is_empty() => {
                let platform = platform.strip_prefix(PLATFORM_PREFIX)?;
                Some(DatasetKey { platform, name, environment })
            }
            _ => None,
        }
    }

    /// What to call the entity when the catalog gives it no name.
    pub fn short_name(&self) -> &str {
        match self.dataset() {
            Some(key) => key.name,
            None => self.parts().last().copied().unwrap_or(self.id()),
        }
    }

    fn type_and_id(&self) -> Option<(&str, &str)> {
        self.0.strip_prefix(PREFIX)?.split_once(':')
    }

    fn problem(&self) -> Option<&'static str> {
        let Some((entity_type, id)) = self.type_and_id() else {
            return Some("it must look like urn:li:<type>:<id>");
        };
        if entity_type.is_empty() || !entity_type.chars().all(|c| c.is_ascii_alphanumeric()) {
            Some("its type must be a word such as `dataset` or `domain`")
        } else if id.trim().is_empty() {
            Some("its id is empty")
        } else if id.starts_with('(') && tuple_members(id).is_none() {
            Some("its brackets do not balance")
        } else if entity_type == "dataset" && self.dataset().is_none() {
            Some("a dataset is urn:li:dataset:(urn:li:dataPlatform:<platform>,<name>,<ENV>)")
        } else {
            None
        }
    }
}

fn tuple_members(id: &str) -> Option<Vec<&str>> {
    let inner = id.strip_prefix('(')?.strip_suffix(')')?;
    let (mut members, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, byte) in inner.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' => depth = depth.checked_sub(1)?,
            b',' if depth == 0 => {
                members.push(inner.get(start..at)?);
                start = at + 1;
            }
            _ => {}
        }
    }
    members.push(inner.get(start..)?);
    (depth == 0).then_some(members)
}

impl fmt::Display for Urn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for Urn {
    type Err = UrnError;

    fn from_str(text: &str) -> Result<Self, UrnError> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Urn {
    type Error = UrnError;

    fn try_from(text: String) -> Result<Self, UrnError> {
        Self::parse(text)
    }
}

impl From<Urn> for String {
    fn from(urn: Urn) -> Self {
        urn.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dataset_splits_into_its_key() {
        let urn = Urn::for_dataset("s3", "lake/a,b (old)", "PROD").unwrap();
        let name = "lake/a%2Cb %28old%29";
        assert_eq!(urn.dataset(), Some(DatasetKey { platform: "s3", name, environment: "PROD" }));
    }

    #[test]
    fn nested_tuples_split_only_at_the_top() {
        let urn = Urn::parse("urn:li:dataJob:(urn:li:dataFlow:(airflow,etl,prod),load)").unwrap();
        assert_eq!(urn.parts(), ["urn:li:dataFlow:(airflow,etl,prod)", "load"]);
        assert_eq!(urn.short_name(), "load");
    }

    #[test]
    fn malformed_text_is_refused() {
        for text in [
            "",
            "northstar",
            "urn:li:domain",
            "urn:li:domain: ",
            "urn:li::x",
            "urn:li:chart:(looker,x",
            "urn:li:chart:(a))",
            "urn:li:dataset:(snowflake,a.b,PROD)",
            "urn:li:dataset:(urn:li:dataPlatform:snowflake,a.b)",
        ] {
            assert!(Urn::parse(text).is_err(), "{text}");
        }
    }
}
