//! The engine's answer, with every rule that matched.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{LineagePath, Provenance, Urn, rule_id};

/// Ordered by severity, so that combining verdicts is `max`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Mode {
    #[default]
    Enforce,
    /// Records what would have happened, and stops only tampering.
    Audit,
    /// The same as `enforce`.
    Demo,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    None,
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// What happens to the call.
    pub verdict: Verdict,
    /// What the rules say. It is stricter than `verdict` only in audit mode.
    pub policy_verdict: Verdict,
    pub mode: Mode,
    /// Every match. The one that decides comes first.
    pub matches: Vec<Match>,
    /// Every catalogued asset that the call touches or may touch.
    pub evidence_urns: Vec<Urn>,
    pub provenance: Provenance,
}

/// One rule that held for one subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Match {
    pub rule_id: String,
    pub title: String,
    /// The rule's own verdict. See [`Match::effect`] for what it does here.
    pub verdict: Verdict,
    pub risk: Risk,
    pub standing: Standing,
    pub explanation: String,
    pub remediation: String,
    pub required_approver: Option<String>,
    pub subject: Subject,
    pub alternative: Option<Alternative>,
}

/// Whether a match counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Standing {
    Applies,
    /// An exception turned this ask into an allow.
    Excepted {
        approver: String,
        reason: String,
        expires_at: jiff::Timestamp,
    },
    /// It applies, because the exception that covered it has run out.
    ExceptionExpired {
        expired_at: jiff::Timestamp,
    },
    /// The person was asked earlier in this session, and that call ran.
    AskedBefore,
}

/// What a match is about, with the evidence that the answer shows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Subject {
    /// An index into the action's touches. `None` if the match is about the call as a whole.
    pub touch: Option<usize>,
    pub name: String,
    /// The asset, or each candidate of an ambiguous name. Empty if it is not catalogued.
    pub urns: Vec<Urn>,
    /// The name of the asset's domain: one outside the boundary, if it has such.
    pub client: Option<String>,
    pub domain: Option<Urn>,
    /// The asset has a domain outside the boundary.
    pub foreign: bool,
    /// Set if the asset is not catalogued, so that its client and environment are only probable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inferred_from: Option<String>,
    /// What its connection or its folder shows, as a sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placed_by: Option<String>,
    /// This client's own DEV connection, on which the call could run instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub development: Option<String>,
    pub sensitive_columns: Vec<String>,
    pub lineage: Vec<LineagePath>,
}

/// A catalogued asset inside the boundary that could be used instead.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alternative {
    pub urn: Urn,
    pub name: String,
    /// A clause such as "its replacement in the catalog".
    pub why: String,
}

impl Standing {
    /// The id under which the record marks an applied or an expired exception.
    pub fn mark(&self) -> Option<&'static str> {
        match self {
            Self::Excepted { .. } => Some(rule_id::EXCEPTED),
            Self::ExceptionExpired { .. } => Some(rule_id::EXCEPTION_EXPIRED),
            Self::Applies | Self::AskedBefore => None,
        }
    }
}

impl Subject {
    /// The client as a person is told it.
    pub fn shown_client(&self) -> Option<String> {
        let hedge = if self.inferred_from.is_some() { "probably " } else { "" };
        self.client.as_ref().map(|client| format!("{hedge}{client}"))
    }
}

impl Match {
    /// The rule's title as a person is told it, without a full stop.
    pub fn shown_title(&self) -> String {
        let hedge = if self.subject.inferred_from.is_some() { ", probably" } else { "" };
        format!("{}{hedge}", self.title.trim_end_matches('.'))
    }

    /// What this match contributes to the call's verdict.
    pub fn effect(&self) -> Verdict {
        match self.standing {
            Standing::Applies | Standing::ExceptionExpired { .. } => self.verdict,
            Standing::Excepted { .. } | Standing::AskedBefore => Verdict::Allow,
        }
    }
}

impl Decision {
    pub fn deciding_match(&self) -> Option<&Match> {
        self.matches.first()
    }

    /// The id of the rule that decided, or ZR-012 where an exception did.
    pub fn rule_id(&self) -> Option<&str> {
        self.deciding_match().map(|found| match found.standing {
            Standing::Excepted { .. } => found.standing.mark().unwrap_or(&found.rule_id),
            _ => &found.rule_id,
        })
    }
}
