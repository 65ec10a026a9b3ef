//! `hedgerow connections`

use hedgerow_clients::saved::{self, ThisMachine};
use hedgerow_workspace::Settings;
use itertools::Itertools;
use serde_json::json;

use crate::commands::policy::with_source_line;
use crate::{CommandResult, Context};

/// Show this client's connections, and the names that lead to them
///
/// It shows no secret and nothing of another client's, so an agent may run it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow connections
  hedgerow connections --json")]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let workspace = context.require_workspace()?;
        let policy = workspace.policy().map_err(with_source_line)?;
        let saved = saved::named(&mut ThisMachine { home: Settings::from_env()?.user_home });
        let own = workspace.connections(&policy);
        let rows = own.iter().map(|claim| {
            let leads_here = |it: &&saved::Saved| match workspace.clients.claim_on(&it.address) {
                Some((_, nearest)) => nearest == *claim,
                None => claim.at.covers(&it.address),
            };
            (claim, saved.iter().filter(leads_here).collect_vec())
        });
        let rows = rows.collect_vec();
        let listed = rows.iter().map(|(claim, names)| {
            let names = names.iter().map(|it| json!({ "name": it.name, "found_in": it.source }));
            json!({ "at": claim.at.to_string(), "env": claim.environment, "names": names.collect_vec() })
        });
        context.show(
            json!({ "client": policy.active_client, "connections": listed.collect_vec() }),
            |out| {
                if rows.is_empty() {
                    out.paragraph(&format!(
                        "{} has no connections yet. A person can add one with `hedgerow claim`.",
                        policy.active_client
                    ));
                }
                for (claim, names) in &rows {
                    out.heading(&format!("{} ({})", claim.at, claim.environment));
                    names.iter().for_each(|it| out.hanging(crate::output::PLAIN, "  ", &it.source));
                }
            },
        )
    }
}
