//! A gap in the catalog.

use std::sync::Arc;

use hedgerow_model::{Urn, digest};
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::Kind;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The same in every scan that finds this gap.
    pub id: String,
    pub kind: Kind,
    pub urn: Urn,
    pub column: Option<Arc<str>>,
    pub severity: Severity,
    /// What was seen, in a sentence.
    pub evidence: Arc<str>,
    /// The sum of the points in `ranking`.
    pub score: u32,
    pub ranking: Arc<[Factor]>,
    /// Its id in `clients.yaml`, or else that of the dataset's top domain. For a dataset with no domain, it is only probable.
    #[serde(default)]
    pub client: Option<Arc<str>>,
    #[serde(default)]
    pub client_is_probable: bool,
}

/// One reason why a finding ranks where it does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Factor {
    pub points: u32,
    pub reason: String,
}

impl Severity {
    pub(crate) fn of(score: u32) -> Self {
        match score {
            80.. => Self::Critical,
            40.. => Self::High,
            20.. => Self::Medium,
            _ => Self::Low,
        }
    }
}

impl Finding {
    /// Baselines, waivers and journals store this, so it must never change.
    pub fn id_of(kind: Kind, urn: &Urn, column: Option<&str>) -> String {
        let column = column.unwrap_or_default().to_lowercase();
        digest::short(format!("{}\n{urn}\n{column}", kind.as_str()), 12)
    }
}
