//! Which findings are wanted.

use hedgerow_model::Urn;

use crate::Kind;

/// All that is set must hold, and any one entry of a list will do. The default is everything.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// URNs or ids, each with its sub-domains.
    pub domains: Vec<String>,
    /// URNs or ids.
    pub platforms: Vec<String>,
    pub kinds: Vec<Kind>,
    /// Part of the URN, in any letter case.
    pub urn: Option<String>,
}

impl Filter {
    pub(super) fn admits_kind(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }

    pub(super) fn admits_urn(&self, urn: &Urn) -> bool {
        let on = |wanted: &String| {
            let wanted = wanted.trim_start_matches("urn:li:dataPlatform:");
            urn.dataset().is_some_and(|key| key.platform.eq_ignore_ascii_case(wanted))
        };
        let holds = |text: &String| urn.as_str().to_lowercase().contains(&text.to_lowercase());
        (self.platforms.is_empty() || self.platforms.iter().any(on))
            && self.urn.as_ref().is_none_or(holds)
    }

    pub(super) fn admits_domains(&self, chain: &[&Urn]) -> bool {
        let names = |wanted: &String| {
            chain.iter().any(|urn| urn.as_str() == wanted || urn.id().eq_ignore_ascii_case(wanted))
        };
        self.domains.is_empty() || self.domains.iter().any(names)
    }
}
