//! `hedgerow catalog import`

use std::path::PathBuf;

use hedgerow_catalog::Catalog;
use hedgerow_catalog::{ImportError, ImportSummary, Placement, Store, StoreError};
use hedgerow_model::Urn;
use hedgerow_model::text::counted;
use hedgerow_workspace::Settings;

use super::warn_if_outranked;
use crate::arguments::{domain_urn, environment};
use crate::commands::setup::Link;
use crate::output::{self, Output};
use crate::{CommandResult, Context, Failure, progress};

/// Import a database's tables, DataHub metadata files, or a dbt manifest
///
/// The files of one command are one source. Importing a source again replaces only that source,
/// and an import that fails changes nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog import --from postgres://db.acme.example/shop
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

    /// Read a database's tables through your own psql, mysql, snow, bq, databricks, duckdb or sqlite3:
    /// an address, a saved connection or a file
    #[arg(long, value_name = "CONNECTION", conflicts_with = "files")]
    from: Option<String>,
    /// What DataHub's `file` sink writes; or dbt's manifest.json, and its catalog.json if you have it
    #[arg(required_unless_present = "from", value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub(super) fn run(self, settings: &Settings, context: &mut Context) -> CommandResult {
        let placement = Placement { domain: self.domain, environment: self.env };
        if let Some(from) = &self.from {
            let unchanged = |it: Failure| Failure {
                help: it.help.clone().or(Some("The catalog is as it was before.".to_owned())),
                ..it
            };
            let (summary, marked) = super::warehouse::import(
                from,
                self.source.as_deref(),
                &placement,
                settings,
                context,
            )
            .map_err(unchanged)?;
            warn_if_outranked(settings, context);
            return context.show(
                output::joined(serde_json::json!({ "pii_candidates": marked }), &summary),
                |out| {
                    let tables =
                        counted(usize::try_from(summary.datasets).unwrap_or(usize::MAX), "table");
                    out.paragraph(&format!(
                        "Imported {tables} as `{}`. By their names, {} may hold personal data.",
                        summary.source,
                        counted(marked, "column")
                    ));
                },
            );
        }
        let mut store = Store::open(settings.home.catalog_path())?;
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
        if let Some(clients) = settings.clients().ok().filter(|it| !it.clients.is_empty())
            && !Link::missing(
                settings,
                &clients,
                &Catalog::embedded(&settings.home.catalog_path()).domains()?,
            )
            .is_empty()
        {
            output::warn(
                "run `hedgerow setup` now, which links your clients to this catalog's domains",
            );
        }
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
