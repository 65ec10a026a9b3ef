//! `KIND[/COLUMN]@TEXT`, or a finding's id: the findings that a round is about.

use std::fmt;
use std::str::FromStr;

use crate::{Finding, Kind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Id(String),
    Like {
        kind: Kind,
        column: Option<String>,
        /// Found anywhere in the URN, in any letter case.
        text: String,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error(
        "give a finding's id, or write it as KIND@TEXT or KIND/COLUMN@TEXT, where TEXT is part of a URN"
    )]
    Shape,
    #[error(transparent)]
    Kind(#[from] crate::detectors::UnknownKind),
}

impl Target {
    pub fn matches(&self, finding: &Finding) -> bool {
        let lower = |column: Option<&str>| column.map(str::to_lowercase);
        match self {
            Self::Id(id) => finding.id.eq_ignore_ascii_case(id),
            Self::Like { kind, column, text } => {
                finding.kind == *kind
                    && (column.is_none()
                        || lower(column.as_deref()) == lower(finding.column.as_deref()))
                    && finding.urn.as_str().to_lowercase().contains(&text.to_lowercase())
            }
        }
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(target: &str) -> Result<Self, TargetError> {
        if !target.is_empty() && target.chars().all(|c| c.is_ascii_hexdigit()) {
            return Ok(Self::Id(target.to_owned()));
        }
        let (head, text) = (target.split_once('@').filter(|(_, text)| !text.is_empty()))
            .ok_or(TargetError::Shape)?;
        let (kind, column) = head.split_once('/').map_or((head, None), |(a, b)| (a, Some(b)));
        Ok(Self::Like {
            kind: kind.parse()?,
            column: column.map(str::to_owned),
            text: text.to_owned(),
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => f.write_str(id),
            Self::Like { kind, column: None, text } => write!(f, "{}@{text}", kind.as_str()),
            Self::Like { kind, column: Some(column), text } => {
                write!(f, "{}/{column}@{text}", kind.as_str())
            }
        }
    }
}
