//! A yes that only a person at the keyboard can give.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::io::{self, BufRead, BufReader, IsTerminal, Write};

use hedgerow_model::text::escape_controls;

use crate::Failure;

/// The controlling terminal, which no pipe or redirection can stand in for.
pub(crate) struct Terminal(platform::Device);

impl Terminal {
    /// `command` names what needs it, for the error.
    pub(crate) fn open(command: &str) -> Result<Self, Failure> {
        let refuse = |cause: &str| {
            Failure::new(format!("`hedgerow {command}` needs a terminal, and {cause}"))
                .with_help("Run it yourself, in a terminal of your own.")
        };
        if !io::stdin().is_terminal() {
            return Err(refuse("its input is not one"));
        }
        platform::open().map(Self).map_err(|cause| refuse(&format!("could not open one: {cause}")))
    }

    /// Whoever is logged in here.
    pub(crate) fn user(&self) -> String {
        platform::user()
    }

    /// Shows `lines` and asks. Only `y` or `yes`, typed after that, is a yes.
    pub(crate) fn confirm(&mut self, lines: &[String], question: &str) -> io::Result<bool> {
        Ok(self.choose(lines, question)?.is_some_and(|answer| is_yes(&answer)))
    }

    /// Like [`Self::confirm`], for a question with other answers too. `None` at the end of input.
    pub(crate) fn choose(
        &mut self,
        lines: &[String],
        question: &str,
    ) -> io::Result<Option<String>> {
        for line in lines {
            writeln!(self.0, "{}", escape_controls(line))?;
        }
        platform::discard_typed(&self.0)?;
        self.read_line(&format!("{question} [y/N]"))
    }

    pub(crate) fn say(&mut self, line: &str) -> io::Result<()> {
        writeln!(self.0, "{}", escape_controls(line))
    }

    /// For what cannot be undone: only the whole word `yes` will do.
    pub(crate) fn choose_word(&mut self, question: &str) -> io::Result<bool> {
        platform::discard_typed(&self.0)?;
        Ok(self.read_line(question)?.is_some_and(|it| it.eq_ignore_ascii_case("yes")))
    }

    /// One key, with no Enter after it. `None` at the end of input.
    pub(crate) fn key(&mut self, prompt: &str) -> io::Result<Option<char>> {
        let key = platform::read_key(&mut self.0, &format!("{} ", escape_controls(prompt)))?;
        writeln!(self.0, "{}", key.filter(char::is_ascii_graphic).unwrap_or(' '))?;
        Ok(key)
    }

    /// Text that approves nothing, and so may be typed ahead. `None` at the end of input.
    pub(crate) fn read_line(&mut self, prompt: &str) -> io::Result<Option<String>> {
        // One write, so that the echo of a quick answer cannot land inside the prompt.
        self.0.write_all(format!("{} ", escape_controls(prompt)).as_bytes())?;
        let mut answer = Vec::new();
        BufReader::new(&mut self.0).read_until(b'\n', &mut answer)?;
        if !answer.ends_with(b"\n") {
            writeln!(self.0)?;
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(answer.trim_ascii()).into_owned()))
    }
}

pub(crate) fn is_yes(answer: &str) -> bool {
    answer.eq_ignore_ascii_case("y") || answer.eq_ignore_ascii_case("yes")
}
