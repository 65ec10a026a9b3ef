//! The `hedgerow` command.
//!
//! [`cli`] defines the command line, and each command is a file under [`commands`]. A command is
//! given a [`context::Context`], prints through [`output`], and returns an exit status or a
//! [`failure::Failure`].

mod cli;
mod commands;
mod context;
mod failure;
#[cfg(quick_start)]
mod maths;
mod output;
mod output_file;
mod progress;
mod telemetry;
mod terminal;
mod verdict;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};
use crate::context::Context;
use crate::failure::CommandResult;

fn main() -> ExitCode {
    hedgerow_guard::survive_file_size_limit();
    let result = match commands::hook::Args::from_process() {
        Some(hook) => hook.run(),
        None => run(Cli::parse()),
    };
    result.unwrap_or_else(|failure| {
        output::report(&failure);
        ExitCode::from(failure.status)
    })
}

fn run(cli: Cli) -> CommandResult {
    let dir = match cli.command {
        Command::Mcp(_) => cli.dir.or_else(commands::mcp::project_dir),
        _ => cli.dir,
    };
    let mut context = Context::new(dir, cli.json)?;
    let result = cli.command.run(&mut context);
    let written = context.out.finish();
    result.and_then(|status| written.map(|()| status))
}
