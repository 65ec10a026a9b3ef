//! What really became of a call, which its verdict alone does not say.

use hedgerow_audit::Record;
use hedgerow_model::{Match, Standing, Verdict, rule_id};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fate {
    /// No rule objected.
    Allowed,
    /// It was denied, or refused for want of a yes.
    Stopped,
    /// A person was asked. A host reports neither a no nor silence.
    Asked,
    /// By a yes to this call or to an earlier one, or by an exception.
    Approved,
    /// Audit mode let it through.
    Unenforced,
    /// It was denied, and the host ran it.
    Overridden,
    /// Not a call: other clients' assets were taken out of a call's result.
    Filtered,
    Unfiltered,
}

impl Fate {
    pub(super) fn of(record: &Record) -> Self {
        let is_enforced = record.verdict == record.policy_verdict;
        match (record.policy_verdict, record.outcome.is_some()) {
            _ if record.rule_id.as_deref() == Some(rule_id::WITHHELD) => {
                if is_enforced {
                    Self::Filtered
                } else {
                    Self::Unfiltered
                }
            }
            (Verdict::Allow, _) if record.decision.matches.iter().any(was_waived) => Self::Approved,
            (Verdict::Allow, _) => Self::Allowed,
            _ if !is_enforced => Self::Unenforced,
            (Verdict::Deny, true) => Self::Overridden,
            (Verdict::Deny, false) => Self::Stopped,
            (Verdict::Ask, ran) if ran || record.approval.is_some() => Self::Approved,
            (Verdict::Ask, _) if record.refused => Self::Stopped,
            (Verdict::Ask, _) => Self::Asked,
        }
    }

    pub(super) fn is_of_a_call(self) -> bool {
        !matches!(self, Self::Filtered | Self::Unfiltered)
    }
}

/// The rule would have asked, but for someone's earlier yes.
pub(super) fn was_waived(found: &Match) -> bool {
    matches!(found.standing, Standing::Excepted { .. } | Standing::AskedBefore)
}
