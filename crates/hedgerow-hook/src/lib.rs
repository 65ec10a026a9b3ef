//! One run of the hook: a host's payload in, at most one answer out.
//!
//! [`Hook::answer`] is the whole path. `input` reads the payload, and has the guard decide if it is
//! a call. `call` then has `recorder` write the audit trail, and prints the answer. Any other event
//! goes to `events`. All of this runs under the one deadline, and has an answer ready if it fails.

mod approval;
mod call;
mod error;
mod events;
mod follow_up;
mod input;
mod named_paths;
mod recorder;
mod session;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow_guard::deadline::abort;
use hedgerow_hosts::{Host, Variable};
use hedgerow_model::time::Clock;
use hedgerow_workspace::{Home, NoHome, Settings};

use input::ParsedInput;

/// All that the hook takes from its process, so that a test can give it others.
pub struct Hook {
    /// The host on the command line. The payload may show that another sent it.
    pub host: &'static dyn Host,
    pub clock: Clock,
    pub settings: Result<Settings, NoHome>,
    pub dir: Option<PathBuf>,
    pub variable: Variable,
    pub spawn: SpawnJob,
}

/// Work that takes longer than a hook may.
#[derive(Clone, Copy, Debug)]
pub enum BackgroundJob {
    /// Writing what is due to DataHub.
    WriteBack,
    /// Indexing the catalog's files.
    Index,
    /// Emptying the audit trail's log, which syncs the disk.
    Tidy,
    /// Testing a silent server until it answers again.
    Watch,
}

/// Starts a process that outlives the hook, to do the job for the workspace at this root.
pub type SpawnJob = fn(BackgroundJob, &Path) -> io::Result<()>;

/// Answers the event on stdin.
pub fn run_hook(host: &'static dyn Host, spawn: SpawnJob) -> io::Result<()> {
    let clock = Clock::start();
    abort::survive();
    // The default report quotes the panic's message, which may hold part of the call.
    std::panic::set_hook(Box::new(|_| {}));
    // A folder that has been deleted has no name, and may still be inside a workspace.
    let dir = std::env::current_dir().ok().or_else(|| std::env::var_os("PWD").map(PathBuf::from));
    let hook = Hook {
        host,
        clock,
        settings: Settings::from_env(),
        dir,
        variable: |name| std::env::var_os(name),
        spawn,
    };
    hook.answer(io::stdin(), &mut io::stdout()).inspect(|()| abort::exit_if_parked())
}

impl Hook {
    /// The only error is an output that cannot be written.
    pub fn answer(
        self,
        input: impl Read + Send + 'static,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let hook = Arc::new(self);
        match input::read(&hook, input) {
            ParsedInput::Call(record, recorder) => {
                print(output, call::answer(&hook, record, recorder))
            }
            ParsedInput::Other(caller, event) => events::answer(hook, caller, *event, output),
        }
    }

    /// With no state folder there is no list of clients, and policies must still be found.
    fn settings_or_none(&self) -> Settings {
        self.settings().cloned().unwrap_or_else(|NoHome| Settings::isolated(Home::at("")))
    }

    fn settings(&self) -> Result<&Settings, NoHome> {
        self.settings.as_ref().map_err(|NoHome| NoHome)
    }
}

fn print(output: &mut dyn Write, text: Option<String>) -> io::Result<()> {
    abort::answer_instead(|| text.map_or(Ok(()), |text| writeln!(output, "{text}")))
}
