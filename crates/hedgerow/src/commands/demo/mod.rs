//! `hedgerow demo`

mod stage;
mod tour;

use crate::context::Context;
use crate::failure::CommandResult;

/// Take a tour on a bundled catalog, with no set-up
///
/// It runs the real engine in a temporary folder, and leaves your own state alone.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow demo
  hedgerow demo --json")]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        tour::run(context)
    }
}
