//! `hedgerow catalog import`

use std::path::PathBuf;

use hedgerow_catalog::{ImportError, ImportSummary, Placement, Store, StoreError};
use hedgerow_model::Urn;
use hedgerow_model::text::counted;
use hedgerow_workspace::Settings;

use super::warn_if_outranked;
use crate::arguments::{domain_urn, environment};
use crate::output::{self, Output};
use crate::{CommandResult, Context, Failure, progress};

/// Import DataHub metadata files, or a dbt manifest
///
/// The files of one command are one source. Importing a source again replaces only that source,
/// and an import that fails changes nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog import metadata.json
  hedgerow catalog import --source acme snowflake.json dbt.json
  hedgerow catalog import manifest.json --domain urn:li:domain:acme --env DEV")]
pub(super) struct Args {
    /// A name for the source. The default comes from the files' names
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    source: Option<String>,

    /// The client whose dbt project this is
    #[arg(long, value_name = "URN", value_parser = domain_urn)]
    domain: Option<Urn>,

    /// The environment of the manifest's target, such as DEV [default: PROD]
    #[arg(long, value_name = "ENV", value_parser = environment)]
    env: Option<String>,

    /// What DataHub's `file` sink writes; or dbt's manifest.json, and its catalog.json if you have it
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub(super) fn run(self, settings: &Settings, context: &mut Context) -> CommandResult {
        let mut store = Store::open(settings.home.catalog_path())?;
        let placement = Placement { domain: self.domain, environment: self.env };
        let summary = progress::with_bar("Importing", |progress| {
            store.import_placed(self.source.as_deref(), &self.files, &placement, progress)
        })
        .map_err(|error| match error {
            ImportError::Store(StoreError::Unconfirmed(_)) => Failure::from(error),
            _ => Failure::from(error).with_help("The catalog is as it was before."),
        })?;
        drop(store);
        if summary.datasets == 0 {
            output::warn("these files describe no datasets");
        }
        if summary.dbt_environment.is_some() && placement.domain.is_none() {
            output::warn(
                "without --domain nothing is placed with a client, so these tables can be asked \
                 about but never denied as another client's",
            );
        }
        warn_if_outranked(settings, context);
        context.show(&summary, |out| print(&summary, out))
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
    if let Some(environment) = &summary.dbt_environment {
        out.paragraph(&format!(
            "A manifest holds one target. Its models count as {environment} (--env), and its \
             sources as PROD. Import each other target's manifest too: outside the schemas that \
             a manifest builds, an uncatalogued table could be any client's."
        ));
    }
    if !summary.skipped.is_empty() {
        out.paragraph(&format!(
            "Skipped {} that hedgerow does not use; --json lists them.",
            counted(summary.skipped.values().sum(), "aspect")
        ));
    }
}
