//! Which of the catalog's domains is which client's.

use hedgerow_clients::{Clients, with_domain};
use hedgerow_discovery::is_named_after;
use hedgerow_model::{Domain, Urn};
use hedgerow_workspace::{Settings, Workspace};
use itertools::Itertools;

use crate::CommandResult;

/// A client that was listed before the catalog came. Until it has its domain, its own tables pass for another client's.
pub(crate) struct Link {
    pub(crate) id: String,
    pub(crate) domain: Urn,
}

impl Link {
    pub(crate) fn missing(settings: &Settings, clients: &Clients, domains: &[Domain]) -> Vec<Self> {
        // Where that cannot be read, neither could `clients`.
        let text = hedgerow_model::encoding::decode_lossy(
            &std::fs::read(settings.home.clients_path()).unwrap_or_default(),
        )
        .into_owned();
        let is_taken = |domain: &Domain| {
            clients.clients.iter().any(|it| domain.chain().any(|urn| *urn == it.domain))
        };
        let free = domains.iter().filter(|it| !is_taken(it)).cloned().collect_vec();
        // A domain with no name of its own is only what an import of ours placed tables in.
        let is_described =
            |urn: &Urn| domains.iter().any(|it| it.urn == *urn && it.name != urn.id());
        let unlinked = clients.clients.iter().filter(|it| {
            !is_described(&it.domain)
                && it.holdings.folders.iter().all(|it| Workspace::at(it).is_none())
        });
        let links = unlinked
            .filter_map(|client| {
                let domain = domain_named(&free, &client.name)
                    .or_else(|| domain_named(&free, &client.id))?
                    .urn
                    .clone();
                with_domain(&text, &client.id, &domain)
                    .map(|_| Self { id: client.id.clone(), domain })
            })
            .collect_vec();
        let counts = links.iter().map(|it| it.domain.clone()).counts();
        links.into_iter().filter(|it| counts.get(&it.domain) == Some(&1)).collect()
    }

    pub(crate) fn write(&self, settings: &Settings) -> CommandResult {
        crate::commands::clients::edit(
            settings,
            |text| Ok(with_domain(text, &self.id, &self.domain).unwrap_or_default()),
            |clients| clients.named(&self.id).is_some_and(|it| it.domain == self.domain),
        )
    }
}

/// The one top-level domain that has the client's name.
pub(crate) fn domain_named<'a>(domains: &'a [Domain], client: &str) -> Option<&'a Domain> {
    let named = domains
        .iter()
        .filter(|it| is_named_after(&it.name, client) || is_named_after(it.urn.id(), client))
        .collect_vec();
    let is_exact = |it: &&&Domain| {
        it.name.eq_ignore_ascii_case(client) || it.urn.id().eq_ignore_ascii_case(client)
    };
    let tops =
        named.iter().filter(|it| named.iter().all(|other| !it.ancestors.contains(&other.urn)));
    named.iter().find(is_exact).or_else(|| tops.exactly_one().ok()).copied()
}
