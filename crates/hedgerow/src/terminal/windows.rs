//! The console. It goes through the standard streams, which alone turn its UTF-16 into UTF-8 and back.

use std::io::{self, IsTerminal, Read, Write};
use std::os::windows::io::AsRawHandle;

use console::{Key, Term};
use windows_sys::Win32::System::Console::FlushConsoleInputBuffer;

pub(super) struct Device;

pub(super) fn open() -> io::Result<Device> {
    if !io::stderr().is_terminal() {
        return Err(io::Error::other("its error output is redirected"));
    }
    // This fails for a pipe that is only named like a terminal.
    discard_typed(&Device).map(|()| Device)
}

#[expect(unsafe_code, reason = "the standard library cannot discard what was typed ahead")]
pub(super) fn discard_typed(_: &Device) -> io::Result<()> {
    // SAFETY: the call takes any handle, and fails on one that is not a console's.
    match unsafe { FlushConsoleInputBuffer(io::stdin().as_raw_handle()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

pub(super) fn read_key(console: &mut Device, prompt: &str) -> io::Result<Option<char>> {
    discard_typed(console)?;
    console.write_all(prompt.as_bytes())?;
    Ok(match Term::stderr().read_key_raw()? {
        Key::CtrlC | Key::Char('\x04' | '\x1a') => None,
        Key::Enter => Some('\r'),
        Key::Char(key) => Some(key),
        _ => Some('\0'),
    })
}

pub(super) fn user() -> String {
    std::env::var("USERNAME").unwrap_or_else(|_| "an unnamed user".to_owned())
}

impl Read for Device {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        io::stdin().read(buffer)
    }
}

impl Write for Device {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        io::stderr().write(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
