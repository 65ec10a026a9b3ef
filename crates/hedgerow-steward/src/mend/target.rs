//! `KIND[/COLUMN]@TEXT`: the findings that a round is about.

use std::fmt;
use std::str::FromStr;

use crate::{Finding, Kind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    kind: Kind,
    column: Option<String>,
    /// Found anywhere in the URN, in any letter case.
    text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("write it as KIND@TEXT or KIND/COLUMN@TEXT, where TEXT is part of a URN")]
    Shape,
    #[error(transparent)]
    Kind(#[from] crate::detectors::UnknownKind),
}

impl Target {
    pub fn matches(&self, finding: &Finding) -> bool {
        let lower = |column: Option<&str>| column.map(str::to_lowercase);
        finding.kind == self.kind
            && (self.column.is_none()
                || lower(self.column.as_deref()) == lower(finding.column.as_deref()))
            && finding.urn.as_str().to_lowercase().contains(&self.text.to_lowercase())
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(target: &str) -> Result<Self, TargetError> {
        let (head, text) = (target.split_once('@').filter(|(_, text)| !text.is_empty()))
            .ok_or(TargetError::Shape)?;
        let (kind, column) = head.split_once('/').map_or((head, None), |(a, b)| (a, Some(b)));
        Ok(Self { kind: kind.parse()?, column: column.map(str::to_owned), text: text.to_owned() })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = self.column.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
        write!(f, "{}{column}@{}", self.kind.as_str(), self.text)
    }
}
