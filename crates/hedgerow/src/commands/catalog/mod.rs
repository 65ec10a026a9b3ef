//! `hedgerow catalog`

mod copying;
mod import;
mod record;
mod show;
mod warehouse;

use hedgerow_catalog::{Store, StoreError};
use hedgerow_model::text::ago;
use hedgerow_workspace::{Settings, Source};
use jiff::Timestamp;

use crate::{CommandResult, Context, Failure, output};

/// Import, mirror or record a catalog, and look assets up
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog import metadata.json
  hedgerow catalog list
  hedgerow catalog sync
  hedgerow catalog show northstar.marketing_leads")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Import(import::Args),
    /// List the sources in the embedded catalog
    #[command(after_help = "\
Examples:
  hedgerow catalog list
  hedgerow catalog list --json")]
    List,
    /// Remove one source from the embedded catalog
    #[command(after_help = "\
Examples:
  hedgerow catalog remove acme")]
    Remove {
        /// Its name, as `hedgerow catalog list` shows it
        source: String,
    },
    Show(show::Args),
    /// Mirror the DataHub server's whole catalog into its cache
    ///
    /// The guard works without a mirror. A sync that fails or is interrupted keeps the earlier one.
    #[command(after_help = "\
Examples:
  hedgerow catalog sync
  hedgerow catalog sync --json")]
    Sync,
    Record(record::Args),
    /// Wait for a silent server, so that hooks need not
    #[command(hide = true)]
    Watch,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let settings = Settings::from_env()?;
        match self.command {
            Command::Import(args) => args.run(&settings, context),
            Command::List => list(&settings, context),
            Command::Remove { source } => remove(source, &settings, context),
            Command::Show(args) => args.run(&settings, context),
            Command::Sync => sync(&settings, context),
            Command::Watch => settings
                .catalog(context.workspace().as_ref())
                .watch_outage()
                .map_err(|cause| Failure::new(format!("the server cannot be watched: {cause}"))),
            Command::Record(args) => args.run(&settings, context),
        }
    }
}

fn list(settings: &Settings, context: &mut Context) -> CommandResult {
    let path = settings.home.catalog_path();
    let mut sources = Vec::new();
    if Store::is_filled(&path)? {
        sources = Store::open(&path)?.sources()?;
        warn_if_outranked(settings, context);
    }
    context.show(&sources, |out| {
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
    })
}

fn remove(source: String, settings: &Settings, context: &mut Context) -> CommandResult {
    let path = settings.home.catalog_path();
    if !Store::is_filled(&path)? {
        return Err(StoreError::NoSuchSource(source).into());
    }
    let removed = Store::open(&path)?.remove(&source)?;
    let text = format!("Removed `{}`. Its files are untouched.", removed.name);
    context.show(removed, |out| out.paragraph(&text))
}

fn sync(settings: &Settings, context: &mut Context) -> CommandResult {
    let client = settings.client(context.workspace().as_ref())?;
    let cache = settings.home.cache_dir(&client);
    let summary = copying::watch(|progress| hedgerow_catalog::sync(&client, &cache, progress))
        .map_err(|error| Failure::from(error).with_help("Any earlier mirror is as it was."))?;
    copying::warn_of_gaps(&summary);
    let text = format!("Mirrored {}.", copying::contents(&summary));
    context.show(summary, |out| out.paragraph(&text))
}

/// For when the embedded catalog has sources, and the guard might not be reading them.
fn warn_if_outranked(settings: &Settings, context: &Context) {
    let cause = match settings.source(context.workspace().as_ref()) {
        Ok(Source::Embedded | Source::None) => return,
        Ok(Source::Live(server)) => format!("{} names the server {}", server.set_by, server.url()),
        Ok(Source::Fixture(_)) => "project.yaml names a fixture".to_owned(),
        Ok(Source::Files(_)) => "project.yaml lists its own catalog files".to_owned(),
        Err(error) => error.to_string(),
    };
    output::warn(&format!("the embedded catalog is not used here: {cause}"));
}
