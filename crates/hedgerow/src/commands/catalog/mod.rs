//! `hedgerow catalog`

mod copying;
mod import;
mod list;
mod record;
mod remove;
mod show;
mod sync;

use std::process::ExitCode;

use hedgerow_workspace::{Settings, Source};

use crate::{CommandResult, Context, output};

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
    List(list::Args),
    Remove(remove::Args),
    Show(show::Args),
    Sync(sync::Args),
    Record(record::Args),
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let settings = Settings::from_env()?;
        match self.command {
            Command::Import(args) => args.run(&settings, context),
            Command::List(args) => args.run(&settings, context),
            Command::Remove(args) => args.run(&settings, context),
            Command::Show(args) => args.run(&settings, context),
            Command::Sync(args) => args.run(&settings, context),
            Command::Record(args) => args.run(&settings, context),
        }?;
        Ok(ExitCode::SUCCESS)
    }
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
