//! `hedgerow demo`

mod folder;
mod report;
mod seed;
mod tour;
mod verify;

use crate::{CommandResult, Context};

/// Take a tour on a bundled catalog, with no set-up
///
/// The tour runs the real engine in a temporary folder, and leaves your own state alone.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow demo
  hedgerow demo --json
  hedgerow demo report --out demo.html
  hedgerow demo seed && hedgerow demo verify")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    Report(report::Args),
    Seed(seed::Args),
    Verify(verify::Args),
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        match self.command {
            None => tour::run(context),
            Some(Command::Report(args)) => args.run(context),
            Some(Command::Seed(args)) => args.run(context),
            Some(Command::Verify(args)) => args.run(context),
        }
    }
}
