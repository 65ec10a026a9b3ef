//! `hedgerow catalog sync`

use hedgerow_workspace::Settings;

use super::copying;
use crate::{Context, Failure};

/// Mirror the DataHub server's whole catalog into its cache
///
/// The guard works without a mirror. A sync that fails or is interrupted keeps the earlier one.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog sync
  hedgerow catalog sync --json")]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, settings: &Settings, context: &mut Context) -> Result<(), Failure> {
        let client = settings.client(context.workspace().as_ref())?;
        let cache = settings.home.cache_dir(&client);
        let summary = copying::watch(|progress| hedgerow_catalog::sync(&client, &cache, progress))
            .map_err(|error| Failure::from(error).with_help("Any earlier mirror is as it was."))?;
        copying::warn_of_gaps(&summary);
        if context.json {
            return context.out.json(&summary);
        }
        context.out.paragraph(&format!("Mirrored {}.", copying::contents(&summary)));
        Ok(())
    }
}
