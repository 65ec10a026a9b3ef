//! What may be written where one client's people can read it.

use hedgerow_model::{Asset, Domain, Match};
use hedgerow_policy::Policy;

/// Whether only this client has the asset. Another allowed domain may be shared with other clients.
pub(crate) fn is_clients_own(policy: &Policy, asset: &Asset) -> bool {
    let only_allowed = policy.allowed_domains.first().filter(|_| policy.allowed_domains.len() == 1);
    let own = policy.active_domain.as_ref().or(only_allowed);
    let is_own = |domain: &Domain| domain.chain().any(|urn| Some(urn) == own);
    !asset.domains.is_empty() && asset.domains.iter().all(is_own)
}

/// Whether the title is hedgerow's. One that a person wrote may name any client.
pub(crate) fn has_built_in_title(policy: &Policy, found: &Match) -> bool {
    let rules = policy.rules();
    rules.iter().any(|rule| rule.built_in && rule.id == found.rule_id && rule.title == found.title)
}

/// Whether the id is like hedgerow's own, and so cannot hold a name.
pub(crate) fn has_plain_id(found: &Match) -> bool {
    let number = found.rule_id.strip_prefix("ZR-");
    number.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
}
