//! Which findings are wanted.

use hedgerow_clients::Clients;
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
    /// As [`crate::Finding::client`] has it.
    pub client: Option<String>,
}

impl Filter {
    /// By anything but a client.
    pub(super) fn is_narrow(&self) -> bool {
        !(self.domains.is_empty() && self.platforms.is_empty() && self.kinds.is_empty())
            || self.urn.is_some()
    }

    /// A dataset in two clients' domains is both of theirs.
    pub(super) fn admits_client(
        &self,
        client: Option<&str>,
        chain: &[&Urn],
        clients: &Clients,
    ) -> bool {
        self.client.as_ref().is_none_or(|wanted| {
            client.is_some_and(|it| it.eq_ignore_ascii_case(wanted))
                || clients.named(wanted).is_some_and(|it| chain.contains(&&it.domain))
        })
    }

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
