//! DataHub's identifiers.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

const PREFIX: &str = "urn:li:";
const DATASET_PREFIX: &str = "urn:li:dataset:";
const PLATFORM_PREFIX: &str = "urn:li:dataPlatform:";

/// A well-formed DataHub URN. Case matters, and escapes are kept as written.
/// Clones share their text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Urn(Arc<str>);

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
    pub fn parse(text: impl AsRef<str>) -> Result<Self, UrnError> {
        let urn = Self(text.as_ref().into());
        match urn.problem() {
            None => Ok(urn),
            Some(problem) => Err(UrnError { text: urn.into(), problem }),
        }
    }

    /// Builds a dataset's URN, escaping the characters that DataHub reserves in a name.
    pub fn for_dataset(platform: &str, name: &str, environment: &str) -> Result<Self, UrnError> {
        let name = name.replace(',', "%2C").replace('(', "%28").replace(')', "%29");
        Self::parse(format!("{DATASET_PREFIX}({PLATFORM_PREFIX}{platform},{name},{environment})"))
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
        let mut parts = Vec::new();
        tuple_members(self.id(), |part| parts.push(part))
            .map_or_else(|| vec![self.id()], |()| parts)
    }

    pub fn dataset(&self) -> Option<DatasetKey<'_>> {
        let id = self.0.strip_prefix(DATASET_PREFIX)?;
        let (mut parts, mut count) = ([""; 3], 0);
        tuple_members(id, |part| {
            parts.get_mut(count).into_iter().for_each(|place| *place = part);
            count += 1;
        })?;
        let [platform, name, environment] = parts;
        let platform = platform.strip_prefix(PLATFORM_PREFIX)?;
        (count == 3 && !name.is_empty() && !environment.is_empty()).then_some(DatasetKey {
            platform,
            name,
            environment,
        })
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
        if self.dataset().is_some() {
            return None;
        }
        let Some((entity_type, id)) = self.type_and_id() else {
            return Some("it must look like urn:li:<type>:<id>");
        };
        if entity_type.is_empty() || !entity_type.chars().all(|c| c.is_ascii_alphanumeric()) {
            Some("its type must be a word such as `dataset` or `domain`")
        } else if id.trim().is_empty() {
            Some("its id is empty")
        } else if id.starts_with('(') && tuple_members(id, drop).is_none() {
            Some("its brackets do not balance")
        } else if entity_type == "dataset" {
            Some("a dataset is urn:li:dataset:(urn:li:dataPlatform:<platform>,<name>,<ENV>)")
        } else {
            None
        }
    }
}

/// Visits each member. `None` if this is no tuple.
fn tuple_members<'a>(id: &'a str, mut visit: impl FnMut(&'a str)) -> Option<()> {
    let inner = id.strip_prefix('(')?.strip_suffix(')')?;
    let (mut start, mut depth) = (0, 0_usize);
    for (at, byte) in inner.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' => depth = depth.checked_sub(1)?,
            b',' if depth == 0 => {
                visit(inner.get(start..at)?);
                start = at + 1;
            }
            _ => {}
        }
    }
    visit(inner.get(start..)?);
    (depth == 0).then_some(())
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
        urn.as_str().to_owned()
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
