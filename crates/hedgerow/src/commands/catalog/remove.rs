//! `hedgerow catalog remove`

use hedgerow_catalog::{Store, StoreError};
use hedgerow_workspace::Settings;

use crate::{Context, Failure};

/// Remove one source from the embedded catalog
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog remove acme")]
pub(super) struct Args {
    /// Its name, as `hedgerow catalog list` shows it
    source: String,
}

impl Args {
    pub(super) fn run(self, settings: &Settings, context: &mut Context) -> Result<(), Failure> {
        let path = settings.home.catalog_path();
        if !Store::is_filled(&path)? {
            return Err(StoreError::NoSuchSource(self.source).into());
        }
        let removed = Store::open(&path)?.remove(&self.source)?;
        if context.json {
            return context.out.json(&removed);
        }
        context.out.paragraph(&format!("Removed `{}`. Its files are untouched.", removed.name));
        Ok(())
    }
}
