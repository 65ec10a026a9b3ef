//! What is said about connections when a session begins.

use std::path::Path;

use hedgerow_clients::saved::{self, Saved, ThisMachine};
use hedgerow_policy::Policy;
use hedgerow_workspace::{Settings, Workspace};
use itertools::Itertools;

use super::shown;

const MOST_LISTED: usize = 20;

pub(super) fn for_the_model(workspace: &Workspace, policy: &Policy) -> String {
    let own = workspace.connections(policy);
    if own.is_empty() {
        return String::new();
    }
    let mut listed =
        own.iter().take(MOST_LISTED).map(|it| shown(&format!("{} ({})", it.at, it.environment)));
    format!(
        "\nThis client's connections are {}. Work on a DEV one where you can. \
         `hedgerow connections` shows them all, with the names that lead to them.",
        listed.join(", ")
    )
}

/// For the user alone, since they may name another client.
pub(super) fn warnings(
    workspace: &Workspace,
    policy: &Policy,
    settings: &Settings,
    cwd: &Path,
) -> Vec<String> {
    let own = workspace.client(policy);
    if !workspace.knows_its_client(policy) {
        return Vec::new();
    }
    let warning = |Saved { source, address, .. }: Saved| {
        let (client, claim) = match workspace.clients.claim_on(&address) {
            Some((owner, claim)) => (Some(owner.client()?), claim),
            None => (
                own,
                policy
                    .connections
                    .iter()
                    .filter(|it| it.at.covers(&address))
                    .max_by_key(|it| it.at.specificity())?,
            ),
        };
        let whose = match client
            .filter(|it| Some(*it) != own && !policy.allowed_domains.contains(&it.domain))
        {
            Some(other) => format!("{}'s", other.name),
            None if policy.is_production(&claim.environment) => "production".to_owned(),
            None => return None,
        };
        Some(shown(&format!(
            "hedgerow: a call that names no server may reach {} ({source}), which is {whose}.",
            address.server()
        )))
    };
    let machine = &mut ThisMachine { home: settings.user_home.clone() };
    saved::defaults(&cwd.join(".env"), machine).into_iter().filter_map(warning).unique().collect()
}
