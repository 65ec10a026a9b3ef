//! The `hedgerow` command.
//!
//! [`cli`] defines the command line, and each command is a file under [`commands`]. A command is
//! given a [`context::Context`], prints through [`output`], and returns an exit status or a
//! [`failure::Failure`].

mod arguments;
mod cli;
mod commands;
mod context;
mod failure;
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
use crate::failure::{CommandResult, Failure};

/// musl's own allocator has one lock for all threads. With glibc, this one would slow every start.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    survive_file_size_limit();
    let result = match commands::hook::Args::from_process() {
        Some(hook) => hook.run().map(|()| ExitCode::SUCCESS),
        None => run(Cli::parse()),
    };
    result.unwrap_or_else(|failure| {
        output::report(&failure);
        ExitCode::from(failure.status)
    })
}

fn run(cli: Cli) -> CommandResult<ExitCode> {
    let dir = match cli.command {
        Command::Mcp(_) => cli.dir.or_else(commands::mcp::project_dir),
        _ => cli.dir,
    };
    let mut context = Context::new(dir, cli.json)?;
    let result = cli.command.run(&mut context);
    let written = context.out.finish();
    result.and_then(|status| written.map(|()| status))
}

/// Makes a write past `ulimit -f` an error like a full disk, and not the end of the process.
fn survive_file_size_limit() {
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the standard library has no way to ignore a signal")]
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}
