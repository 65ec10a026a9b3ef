//! Runs a command on a real pseudo-terminal, as a person at the keyboard would.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

pub(crate) struct Terminal {
    keyboard: File,
    child: Child,
    screen: Vec<u8>,
    /// How much of the screen has been waited for.
    seen: usize,
}

impl Terminal {
    /// `typed_ahead` is waiting before the command starts. With `piped`, stdin is a pipe that holds
    /// that text, and the terminal is still the controlling one.
    pub(crate) fn start(mut command: Command, typed_ahead: &str, piped: Option<&str>) -> Self {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).unwrap();
        pty::unlockpt(&master).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let device = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        let mut keyboard = File::from(master);
        keyboard.write_all(typed_ahead.as_bytes()).unwrap();

        let copy = || device.try_clone().unwrap();
        command.stdout(copy()).stderr(copy());
        match piped {
            Some(text) => {
                let (reader, mut writer) = std::io::pipe().unwrap();
                writer.write_all(text.as_bytes()).unwrap();
                command.stdin(reader)
            }
            None => command.stdin(copy()),
        };
        #[expect(unsafe_code, reason = "only the child can take a controlling terminal")]
        // SAFETY: the closure makes three system calls, and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                // A test run that was started in the background ignores Ctrl-C.
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(&device)?)
            });
        }
        Self { keyboard, child: command.spawn().unwrap(), screen: Vec::new(), seen: 0 }
    }

    /// Waits for the next `[y/N]`, and types.
    #[track_caller]
    pub(crate) fn answer(self, keys: &str) -> Self {
        self.wait_for("[y/N] ").types(keys)
    }

    #[track_caller]
    pub(crate) fn wait_for(mut self, prompt: &str) -> Self {
        while !String::from_utf8_lossy(&self.screen[self.seen..]).contains(prompt) {
            assert!(self.read(), "no prompt in:\n{}", String::from_utf8_lossy(&self.screen));
        }
        self.seen = self.screen.len();
        self
    }

    /// For a command that may end before it asks.
    pub(crate) fn agree_if_asked(mut self) -> Self {
        while !String::from_utf8_lossy(&self.screen).contains("[y/N] ") {
            if !self.read() {
                return self;
            }
        }
        self.types("y\n")
    }

    pub(crate) fn types(mut self, keys: &str) -> Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Ends the command with no chance to tidy up.
    pub(crate) fn kill(mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Asserts the exit status, and gives all that was shown.
    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> String {
        let (given, screen) = self.ends();
        assert_eq!(given, Some(status), "{screen}");
        screen
    }

    pub(crate) fn ends(mut self) -> (Option<i32>, String) {
        while self.read() {}
        let screen = String::from_utf8_lossy(&self.screen).replace("\r\n", "\n");
        (self.child.wait().unwrap().code(), screen)
    }

    /// False once the command has closed the terminal, which Linux reports as an error.
    fn read(&mut self) -> bool {
        let mut bytes = [0; 4096];
        let count = self.keyboard.read(&mut bytes).unwrap_or(0);
        self.screen.extend(&bytes[..count]);
        count > 0
    }
}
