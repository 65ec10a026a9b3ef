//! Leave to pass one ask rule, for one asset or domain, until a time.

use hedgerow_model::{Asset, Domain, Standing, Urn, Verdict};
use jiff::Timestamp;
use serde::Serialize;

use crate::builtin::FLOOR;
use crate::format::ExceptionFile;
use crate::policy::rule::canonical_id;
use crate::spelling::{filled, urn_of_type};
use crate::{Policy, PolicyError};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Exception {
    pub rule_id: String,
    pub scope: ExceptionScope,
    pub expires_at: Timestamp,
    pub approver: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ExceptionScope {
    /// One asset, with its siblings.
    Urn(Urn),
    /// One domain, with its sub-domains.
    Domain(Urn),
}

/// No exception lifts a rule about tampering or about not knowing.
pub fn may_be_excepted(rule_id: &str) -> bool {
    !FLOOR.contains(&rule_id)
}

impl Exception {
    pub(crate) fn compile(file: &ExceptionFile, policy: &Policy) -> Result<Self, PolicyError> {
        let (rule_id, place) = (canonical_id(&file.rule_id.value), file.rule_id.place);
        let rules = policy.rules();
        let Some(rule) = rules.iter().find(|rule| rule.id == rule_id) else {
            let ids: Vec<&str> = rules.iter().map(|rule| rule.id.as_str()).collect();
            return Err(place.unknown("rule", &rule_id, &ids));
        };
        if rule.verdict == Verdict::Deny {
            let error =
                place.error(format!("{rule_id} is a deny rule, and no exception lifts a deny"));
            return Err(error.help("remove the exception; only an ask rule can have one"));
        }
        let scope = match (&file.scope.value.urn, &file.scope.value.domain) {
            (Some(urn), None) => ExceptionScope::Urn(urn_of_type(urn, None)?),
            (None, Some(domain)) => ExceptionScope::Domain(urn_of_type(domain, Some("domain"))?),
            _ => {
                let error = file.scope.place.error("a scope has exactly one of `urn` and `domain`");
                return Err(error.help("write one exception for each"));
            }
        };
        let written = file.expires_at.value.trim();
        let expires_at = written.parse().map_err(|_| {
            let error =
                file.expires_at.place.error(format!("`{written}` is not a time with an offset"));
            error.help("write it like 2027-03-01T00:00:00Z or 2027-03-01T09:00:00+01:00")
        })?;
        let approver = filled(&file.approver, "approver")?;
        Ok(Self { rule_id, scope, expires_at, approver, reason: file.reason.clone() })
    }

    fn covers(&self, asset: &Asset, policy: &Policy) -> bool {
        match &self.scope {
            ExceptionScope::Urn(urn) => {
                !asset.is_inferred() && (asset.urn == *urn || asset.siblings.contains(urn))
            }
            // An asset that a third client also holds is more than the approver agreed to.
            ExceptionScope::Domain(urn) => {
                let beneath = |domain: &Domain| domain.chain().any(|above| above == urn);
                asset.domains.iter().any(beneath)
                    && asset.domains.iter().all(|domain| beneath(domain) || policy.allows(domain))
            }
        }
    }
}

impl Policy {
    /// How the exceptions leave an ask rule's match on this asset.
    pub(crate) fn standing(&self, rule_id: &str, asset: &Asset, now: Timestamp) -> Standing {
        let covering =
            self.exceptions.iter().filter(|it| it.rule_id == rule_id && it.covers(asset, self));
        match covering.max_by_key(|exception| exception.expires_at) {
            None => Standing::Applies,
            Some(exception) if now < exception.expires_at => Standing::Excepted {
                approver: exception.approver.clone(),
                reason: exception.reason.clone(),
                expires_at: exception.expires_at,
            },
            Some(exception) => Standing::ExceptionExpired { expired_at: exception.expires_at },
        }
    }
}
