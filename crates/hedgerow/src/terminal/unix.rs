//! The controlling terminal.

use std::fs::File;
use std::io::{self, Read, Write};

use rustix::termios::{OptionalActions, QueueSelector, tcflush, tcgetattr, tcsetattr};

pub(super) type Device = File;

pub(super) fn open() -> io::Result<File> {
    File::options().read(true).write(true).open("/dev/tty")
}

pub(super) fn discard_typed(terminal: &File) -> io::Result<()> {
    Ok(tcflush(terminal, QueueSelector::IFlush)?)
}

/// Ctrl-C is read as a key too, so that the terminal is always left as it was.
pub(super) fn read_key(terminal: &mut File, prompt: &str) -> io::Result<Option<char>> {
    let (usual, mut key) = (tcgetattr(&terminal)?, [0]);
    let mut raw = usual.clone();
    raw.make_raw();
    tcsetattr(&terminal, OptionalActions::Flush, &raw)?;
    let read = terminal.write_all(prompt.as_bytes()).and_then(|()| terminal.read(&mut key));
    tcsetattr(&terminal, OptionalActions::Now, &usual)?;
    Ok((read? == 1 && ![[3], [4]].contains(&key)).then(|| char::from(key[0])))
}

/// The name is only what the environment says, so the system's number goes with it.
pub(super) fn user() -> String {
    let uid = rustix::process::getuid().as_raw();
    let name = ["USER", "LOGNAME"].iter().find_map(|key| std::env::var(key).ok());
    name.map_or_else(|| format!("uid {uid}"), |name| format!("{name} (uid {uid})"))
}
