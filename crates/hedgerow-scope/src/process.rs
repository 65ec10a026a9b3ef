//! Runs a command so that whoever started hedgerow cannot tell that it stands between them.

use std::io;
use std::process::{Command, ExitCode, ExitStatus};

pub(crate) struct Ending(ExitStatus);

impl Ending {
    pub(crate) fn pass_on(self) -> ExitCode {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&self.0) {
            // For a signal that cannot be raised again, the status that a shell would give says the same.
            signal_hook::low_level::emulate_default_handler(signal).ok();
            return ExitCode::from(u8::try_from(128 + signal).unwrap_or(u8::MAX));
        }
        ExitCode::from(self.0.code().and_then(|it| u8::try_from(it).ok()).unwrap_or(1))
    }
}

#[cfg(unix)]
pub(crate) fn run(mut command: Command) -> io::Result<Ending> {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};
    use signal_hook::consts::{
        SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
    };
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;

    #[expect(unsafe_code, reason = "only the child can set these")]
    // SAFETY: the closure makes two system calls, and allocates nothing.
    unsafe {
        command.pre_exec(|| {
            // hedgerow ignores this one, and the command would inherit that.
            libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
            // SIGKILL cannot be caught, so the kernel must pass it on.
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            Ok(())
        });
    }
    // A signal that is ignored, as under nohup, gets no handler, and so stays ignored for the command.
    let passed_on = [SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM]
        .into_iter()
        .filter(|it| !is_ignored(*it));
    let mut signals = SignalsInfo::<WithOrigin>::new(passed_on.chain([SIGCHLD]))?;
    let child = Pid::from_child(&command.spawn()?);
    // A shell with job control waits for this process, and must see it stop when the command does.
    let stops = if io::IsTerminal::is_terminal(&io::stdin()) {
        WaitOptions::UNTRACED
    } else {
        WaitOptions::empty()
    };
    loop {
        match waitpid(Some(child), WaitOptions::NOHANG | stops)? {
            Some((_, status)) if status.stopped() => kill_process(getpid(), Signal::STOP)?,
            Some((_, status)) => return Ok(Ending(ExitStatus::from_raw(status.as_raw()))),
            None => {}
        }
        // Ctrl-C comes from no process, and the terminal has sent it to the command as well.
        let sent = signals
            .wait()
            .filter(|it| it.signal == SIGHUP || it.signal != SIGCHLD && it.process.is_some());
        for signal in sent.filter_map(|it| Signal::from_named_raw(it.signal)) {
            // It fails only if the command has just ended, which the next turn sees.
            kill_process(child, signal).ok();
        }
    }
}

#[cfg(windows)]
pub(crate) fn run(given: Command) -> io::Result<Ending> {
    // npm installs an agent as a `.cmd` file, which the standard library does not look for.
    let program = which::which(given.get_program()).map_err(|_| io::ErrorKind::NotFound)?;
    let mut command = Command::new(program);
    for (name, value) in given.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    given.get_current_dir().map(|it| command.current_dir(it));
    // The console sends Ctrl-C to the command too, and this process must outlive it to remove the views.
    signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())?;
    command.args(given.get_args()).status().map(Ending)
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library cannot say how a signal is handled")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
