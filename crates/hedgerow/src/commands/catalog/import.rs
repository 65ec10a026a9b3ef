//! `hedgerow catalog import`

use std::path::PathBuf;

use hedgerow_catalog::{ImportSummary, Store};
use hedgerow_model::text::counted;
use hedgerow_workspace::Settings;

use super::warn_if_outranked;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::{self, Output};
use crate::progress;

/// Import DataHub metadata files into the embedded catalog
///
/// The files of one command are one source. Importing a source again replaces only that source,
/// and an import that fails changes nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog import metadata.json
  hedgerow catalog import --source acme snowflake.json dbt.json")]
pub(super) struct Args {
    /// A name for the source. The default comes from the files' names
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    source: Option<String>,

    /// JSON files of metadata changes, as DataHub's `file` sink writes them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub(super) fn run(self, settings: &Settings, context: &mut Context) -> Result<(), Failure> {
        let mut store = Store::open(settings.home.catalog_path())?;
        let summary = progress::with_bar("Importing", |progress| {
            store.import(self.source.as_deref(), &self.files, progress)
        })
        .map_err(|error| Failure::from(error).with_help("The catalog is as it was before."))?;
        drop(store);
        if summary.datasets == 0 {
            output::warn("these files describe no datasets");
        }
        warn_if_outranked(settings, context);
        if context.json {
            return context.out.json(&summary);
        }
        print(&summary, &mut context.out);
        Ok(())
    }
}

fn print(summary: &ImportSummary, out: &mut Output) {
    let counted = |count: u64, noun| counted(usize::try_from(count).unwrap_or(usize::MAX), noun);
    out.paragraph(&format!(
        "Imported {} from {} as `{}`.",
        counted(summary.datasets, "dataset"),
        counted(summary.records, "record"),
        summary.source
    ));
    for earlier in &summary.replaced {
        out.paragraph(&format!("It replaces the earlier import `{earlier}`."));
    }
    if !summary.skipped.is_empty() {
        out.paragraph(&format!(
            "Skipped {} that hedgerow does not use; --json lists them.",
            counted(summary.skipped.values().sum(), "aspect")
        ));
    }
}
