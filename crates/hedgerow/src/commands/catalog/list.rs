//! `hedgerow catalog list`

use hedgerow_catalog::Store;
use hedgerow_model::text::ago;
use hedgerow_workspace::Settings;
use jiff::Timestamp;

use super::warn_if_outranked;
use crate::{Context, Failure};

/// List the sources in the embedded catalog
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog list
  hedgerow catalog list --json")]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, settings: &Settings, context: &mut Context) -> Result<(), Failure> {
        let path = settings.home.catalog_path();
        let mut sources = Vec::new();
        if Store::is_filled(&path)? {
            sources = Store::open(&path)?.sources()?;
            warn_if_outranked(settings, context);
        }
        let Context { out, json, .. } = context;
        if *json {
            return out.json(&sources);
        }
        if sources.is_empty() {
            out.paragraph("Nothing is imported. Add a source with `hedgerow catalog import FILE`.");
        }
        for (index, source) in sources.iter().enumerate() {
            if index > 0 {
                out.blank();
            }
            out.heading(&source.name);
            out.field("Datasets", &source.datasets.to_string());
            out.field("Imported", &ago(source.imported_at, Timestamp::now()));
            out.list("Files", source.files.iter().map(|file| file.display()));
        }
        Ok(())
    }
}
