//! `hedgerow hook`

use std::io::{self, BufRead, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hedgerow_hook::{BackgroundJob, run_hook};
use hedgerow_hosts::Installable;

use crate::{CommandResult, Failure};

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
    host: Installable,
}

pub(crate) fn host_parser() -> impl TypedValueParser<Value = Installable> {
    PossibleValuesParser::new(Installable::all().map(Installable::name))
        .try_map(|name| Installable::named(&name).ok_or("there is no such host"))
}

impl Args {
    /// Recognises exactly `hook HOST`, so that the hook does not pay for building the whole
    /// command line.
    pub(crate) fn from_process() -> Option<Self> {
        let mut words = std::env::args_os().skip(1);
        let Some(command) = words.next() else {
            return Installable::named("claude-code")
                .filter(|_| has_lost_its_arguments())
                .map(|host| Self { host });
        };
        let host = words.next()?;
        let host = Installable::named(host.to_str()?)?;
        (command == "hook" && words.next().is_none()).then_some(Self { host })
    }

    pub(crate) fn run(self) -> CommandResult {
        // Every host blocks a call on this status, and only some do on 1.
        const BLOCKING: u8 = 2;
        let failure = |cause| Failure::new(format!("hedgerow could not give its answer: {cause}"));
        run_hook(self.host.host, start_detached)
            .map_err(|it| Failure { status: BLOCKING, ..failure(it) })
    }
}

/// Some hosts run Claude Code's hooks without their `args`, and our usage would block every call.
fn has_lost_its_arguments() -> bool {
    let is_hook = ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "COPILOT_CLI"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    is_hook
        && !io::stdin().is_terminal()
        && io::stdin().lock().fill_buf().is_ok_and(|start| !start.is_empty())
}

/// The child shares no pipe or process group with the hook, so a host neither waits for it nor
/// ends it. A write-back reports through the outbox.
fn start_detached(job: BackgroundJob, workspace_root: &Path) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    match job {
        BackgroundJob::WriteBack => command.args(["finalize", "--due"]),
        BackgroundJob::Watch => command.args(["catalog", "watch"]),
        BackgroundJob::Index => command.arg("status"),
        BackgroundJob::Tidy => command.args(["audit", "tidy"]),
    };
    command.arg("-C").arg(workspace_root);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const DETACHED_IN_A_NEW_GROUP: u32 = 0x0000_0008 | 0x0000_0200;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            DETACHED_IN_A_NEW_GROUP,
        );
    }
    command.spawn().map(drop)
}
