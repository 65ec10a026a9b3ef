//! Everything that commands print. Results go to stdout, the rest to stderr.
//!
//! All text is escaped here, so that no command can forget to.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use hedgerow_model::Verdict;
use hedgerow_model::text::{escape_controls, visible};
use serde::Serialize;

use crate::Failure;

pub(crate) const WIDTH: usize = 80;
const LABEL_WIDTH: usize = 13;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

pub(crate) fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Allow => GOOD,
        Verdict::Ask => CAUTION,
        Verdict::Deny => BAD,
    }
}

/// Standard output. After a failed write it prints no more, and [`Self::finish`] tells why.
pub(crate) struct Output {
    stdout: BufWriter<io::Stdout>,
    coloured: bool,
    failed: Option<io::Error>,
}

impl Output {
    pub(crate) fn new() -> Self {
        let coloured = AutoStream::auto(io::stdout()).current_choice() == ColorChoice::AlwaysAnsi;
        Self { stdout: BufWriter::new(io::stdout()), coloured, failed: None }
    }

    /// Text for a program to read, with its layout as given.
    pub(crate) fn raw(&mut self, text: impl Display) {
        self.write(visible(&text.to_string()));
    }

    fn write(&mut self, text: impl Display) {
        if self.failed.is_none() {
            self.failed = write!(self.stdout, "{text}").err();
        }
    }

    pub(crate) fn json(&mut self, value: &impl Serialize) -> Result<(), Failure> {
        if self.failed.is_none() {
            match serde_json::to_writer_pretty(Visible(&mut self.stdout), value) {
                Err(error) if error.is_io() => self.failed = Some(error.into()),
                other => other?,
            }
        }
        self.blank();
        Ok(())
    }

    /// A leading apostrophe keeps a spreadsheet from running a cell as a formula.
    pub(crate) fn csv_row(&mut self, cells: &[String]) {
        let quoted = |text: &String| {
            let text = escape_controls(text);
            let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            format!("\"{guard}{}\"", text.replace('"', "\"\""))
        };
        self.raw(cells.iter().map(quoted).collect::<Vec<_>>().join(",") + "\r\n");
    }

    pub(crate) fn blank(&mut self) {
        self.raw('\n');
    }

    /// One line made of differently styled parts. It is not wrapped.
    pub(crate) fn spans(&mut self, spans: &[(Style, &str)]) {
        for (style, text) in spans {
            let style = if self.coloured { *style } else { PLAIN };
            self.write(format_args!("{style}{}{style:#}", escape_controls(text)));
        }
        self.blank();
    }

    pub(crate) fn heading(&mut self, text: &str) {
        for line in wrap(text, WIDTH) {
            self.spans(&[(BOLD, &line)]);
        }
    }

    pub(crate) fn paragraph(&mut self, text: &str) {
        self.hanging(PLAIN, "", text);
    }

    /// A label, and its value wrapped in a column beside it.
    pub(crate) fn field(&mut self, label: &str, value: &str) {
        self.hanging(DIM, &format!("{label:LABEL_WIDTH$}"), value);
    }

    /// A field with one value to a line. It prints nothing if there are none.
    pub(crate) fn list(&mut self, label: &str, values: impl IntoIterator<Item = impl Display>) {
        for (index, value) in values.into_iter().enumerate() {
            self.field(if index == 0 { label } else { "" }, &value.to_string());
        }
    }

    /// `lead`, then `text` wrapped so that its later lines start under its first.
    pub(crate) fn hanging(&mut self, style: Style, lead: &str, text: &str) {
        let indent = " ".repeat(lead.chars().count());
        for (index, line) in wrap(text, WIDTH.saturating_sub(indent.len())).iter().enumerate() {
            let lead = if index == 0 { (style, lead) } else { (PLAIN, indent.as_str()) };
            self.spans(&[lead, (PLAIN, line)]);
        }
    }

    /// What is left for the user to do. It prints nothing if that is nothing.
    pub(crate) fn next_steps(&mut self, steps: impl IntoIterator<Item = impl AsRef<str>>) {
        for (number, step) in (1..).zip(steps) {
            if number == 1 {
                self.blank();
                self.heading("Next");
            }
            self.hanging(BOLD, &format!("  {number}. "), step.as_ref());
        }
    }

    /// Before a question on the terminal, or work that takes a while.
    pub(crate) fn flush(&mut self) {
        if self.failed.is_none() {
            self.failed = self.stdout.flush().err();
        }
    }

    /// Whether there is no point in producing more.
    pub(crate) fn is_closed(&self) -> bool {
        self.failed.is_some()
    }

    /// A reader that left early, as `head` does, is not a failure and changes no exit status.
    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        match self.failed.take().or_else(|| self.stdout.flush().err()) {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Failure::new(format!("the output could not be written: {error}")))
            }
            _ => Ok(()),
        }
    }
}

/// One JSON object, with the keys of `first` and then those of `second`.
pub(crate) fn joined(first: impl Serialize, second: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Joined<A, B> {
        #[serde(flatten)]
        first: A,
        #[serde(flatten)]
        second: B,
    }
    Joined { first, second }
}

/// For JSON, whose writer never splits a character between two writes.
struct Visible<W>(W);

impl<W: Write> Write for Visible<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = str::from_utf8(bytes).map_err(io::Error::other)?;
        self.0.write_all(visible(text).as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Names, paths and URNs stay whole, so that they can be copied.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&escape_controls(text), options).into_iter().map(Into::into).collect()
}

/// A line of progress.
pub(crate) fn log(message: &str) {
    to_stderr(&format!("{}\n", escape_controls(message)));
}

pub(crate) fn warn(message: &str) {
    to_stderr(&labelled(CAUTION, "warning", message));
}

pub(crate) fn report(failure: &Failure) {
    let mut text = labelled(BAD, "error", &failure.message);
    text.extend(failure.details.iter().map(|line| format!("  {}\n", escape_controls(line))));
    text.extend(failure.help.iter().map(|help| labelled(BOLD, "help", help)));
    to_stderr(&text);
}

/// In a log, a message stays on one line so that it can be searched for.
fn labelled(style: Style, label: &str, message: &str) -> String {
    let indent = label.len() + 2;
    let lines = if io::stderr().is_terminal() {
        wrap(message, WIDTH - indent)
    } else {
        vec![escape_controls(message).into_owned()]
    };
    format!("{style}{label}:{style:#} {}\n", lines.join(&format!("\n{:indent$}", "")))
}

fn to_stderr(text: &str) {
    // There is nowhere left to report a failure of stderr itself.
    let _ = anstream::stderr().write_all(text.as_bytes());
}
