//! The command line. Each command's own arguments and examples are in its file.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::output::WIDTH;
use crate::telemetry::traced;
use crate::{CommandResult, Context, commands};

/// Keeps a coding agent inside one client's data
#[derive(Parser)]
#[command(name = "hedgerow", version, max_term_width = WIDTH, after_help = "\
Examples:
  hedgerow demo
  hedgerow setup ~/clients
  hedgerow doctor
  hedgerow audit summary

Exit status: 0 done or allow, 1 failure, 2 usage, 6 deny, 7 ask.")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,

    /// Use the workspace of this folder instead of the current one
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 100)]
    pub(crate) dir: Option<PathBuf>,

    /// Print the result as JSON
    #[arg(long, global = true, display_order = 101)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Demo(commands::demo::Args),
    Setup(commands::setup::Args),
    Run(commands::run::Args),
    Init(commands::init::Args),
    Client(commands::clients::client::Args),
    Claim(commands::clients::claim::Args),
    Connections(commands::clients::connections::Args),
    Install(commands::install::Install),
    Uninstall(commands::install::Uninstall),
    Status(commands::status::Args),
    Doctor(commands::doctor::Args),
    Policy(commands::policy::Args),
    Catalog(commands::catalog::Args),
    Evaluate(commands::evaluate::Args),
    Check(commands::check::Args),
    Hook(commands::hook::Args),
    Extract(commands::extract::Args),
    Approve(commands::approve::Args),
    Request(commands::request::Args),
    Mend(commands::mend::Args),
    Undo(commands::undo::Args),
    Audit(commands::audit::Args),
    Replay(commands::replay::Args),
    Report(commands::report::Args),
    Finalize(commands::finalize::Args),
    Scan(commands::scan::Args),
    Mcp(commands::mcp::Args),
    Completions(commands::completions::Args),
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult<ExitCode> {
        match self {
            Self::Demo(args) => args.run(context),
            Self::Setup(args) => args.run(context),
            Self::Run(args) => return args.run(context),
            Self::Init(args) => args.run(context),
            Self::Client(args) => args.run(context),
            Self::Claim(args) => args.run(context),
            Self::Connections(args) => args.run(context),
            Self::Install(args) => args.run(context),
            Self::Uninstall(args) => args.run(context),
            Self::Status(args) => args.run(context),
            Self::Doctor(args) => return args.run(context),
            Self::Policy(args) => args.run(context),
            Self::Catalog(args) => args.run(context),
            Self::Evaluate(args) => return args.run(context),
            Self::Check(args) => return args.run(context),
            Self::Hook(args) => args.run(),
            Self::Extract(args) => args.run(context),
            Self::Approve(args) => args.run(context),
            Self::Request(args) => args.run(context),
            Self::Mend(args) => traced("mend", || args.run(context)),
            Self::Undo(args) => traced("undo", || args.run(context)),
            Self::Audit(args) => args.run(context),
            Self::Replay(args) => args.run(context),
            Self::Report(args) => args.run(context),
            Self::Finalize(args) => args.run(context),
            Self::Scan(args) => traced("scan", || args.run(context)),
            Self::Mcp(_) => traced("mcp", || commands::mcp::run(context)),
            Self::Completions(args) => args.run(context),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
