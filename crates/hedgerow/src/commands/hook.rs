//! `hedgerow hook`

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hedgerow_guard::{Host, run_hook};

use super::finalize::start_detached;
use crate::failure::{CommandResult, Failure};

/// Answer an agent host's event, read from stdin
///
/// The host runs this before each tool call. On safe work it prints nothing. Its exit status is 0
/// whatever the verdict, because the verdict is in what it prints. After a call it notes the
/// outcome, and when the agent stops it starts the write-back, both in silence.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow hook claude-code < payload.json")]
pub(crate) struct Args {
    /// The agent host that is calling
    #[arg(value_parser = host_parser())]
    host: Host,
}

pub(crate) fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::name))
        .try_map(|name| Host::named(&name).ok_or("there is no such host"))
}

impl Args {
    /// Recognises exactly `hook HOST`, so that the hook does not pay for building the whole
    /// command line.
    pub(crate) fn from_process() -> Option<Self> {
        let mut words = std::env::args_os().skip(1);
        let (command, host) = (words.next()?, words.next()?);
        let host = Host::named(host.to_str()?)?;
        (command == "hook" && words.next().is_none()).then_some(Self { host })
    }

    pub(crate) fn run(self) -> CommandResult {
        // Every host blocks a call on this status, and only some do on 1.
        const BLOCKING: u8 = 2;
        run_hook(self.host, start_detached).map(|()| ExitCode::SUCCESS).map_err(|cause| Failure {
            status: BLOCKING,
            ..Failure::new(format!("hedgerow could not give its answer: {cause}"))
        })
    }
}
