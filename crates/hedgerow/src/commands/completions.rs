//! `hedgerow completions`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, CommandResult, Context};

/// Print a completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(hedgerow completions bash)
  hedgerow completions fish > ~/.config/fish/completions/hedgerow.fish")]
pub(crate) struct Args {
    /// The shell that will load the script
    shell: Shell,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hedgerow", &mut script);
        context.out.raw(String::from_utf8_lossy(&script));
        Ok(())
    }
}
