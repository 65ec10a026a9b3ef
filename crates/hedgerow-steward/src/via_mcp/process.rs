//! The server's process: what it is told, and that it ends.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use hedgerow_model::LookupError;
use secrecy::ExposeSecret;

use super::Launch;

pub(super) const LONGEST_MESSAGE: usize = 32 << 20;
const LONGEST_LOG_LINE: usize = 64 << 10;
const GRACE: Duration = Duration::from_secs(2);

/// What Python and uv need. Any other variable might be another server's token.
const INHERITED: [&str; 15] = [
    "PATH",
    "HOME",
    "USERPROFILE",
    "SYSTEMROOT",
    "APPDATA",
    "LOCALAPPDATA",
    "TEMP",
    "TMP",
    "LANG",
    "LC_",
    "XDG_",
    "UV_",
    "PYTHON",
    "SSL_CERT_",
    "REQUESTS_CA_BUNDLE",
];

const SETTINGS: [(&str, &str); 6] = [
    ("DATAHUB_TELEMETRY_ENABLED", "false"),
    ("FASTMCP_CHECK_FOR_UPDATES", "off"),
    // A default view would hide datasets from the search, and from its total too.
    ("DATAHUB_MCP_DISABLE_DEFAULT_VIEW", "true"),
    ("DATAHUB_MCP_DOCUMENT_TOOLS_DISABLED", "true"),
    ("DESCRIPTION_LENGTH_LIMIT", "100000000"),
    ("LOGURU_LEVEL", "WARNING"),
];

pub(super) struct Process {
    child: Child,
    input: Sender<Option<String>>,
}

/// Threads do the reading and writing, so that a server that hangs never blocks a caller.
pub(super) struct Pipes {
    /// `None` closes it.
    pub input: Sender<Option<String>>,
    /// `None` stands for a message that is too long.
    pub output: Receiver<Option<String>>,
    /// The last lines of stderr.
    pub last_lines: Arc<Mutex<Vec<String>>>,
    /// Disconnects once stderr has been read to its end.
    pub silence: Receiver<()>,
}

impl Process {
    pub(super) fn server(
        words: &[String],
        launch: &Launch<'_>,
    ) -> Result<(Self, Pipes), LookupError> {
        let (mut command, connection) = (command(words, launch.dir)?, launch.connection);
        command.env("DATAHUB_GMS_URL", connection.url());
        command.env("TOOLS_IS_MUTATION_ENABLED", launch.may_write.to_string());
        command.envs(connection.token.iter().map(|it| ("DATAHUB_GMS_TOKEN", it.expose_secret())));
        command.envs(connection.tls.ca_bundle.iter().map(|path| ("REQUESTS_CA_BUNDLE", path)));
        Self::spawn(&mut command)
    }

    fn spawn(command: &mut Command) -> Result<(Self, Pipes), LookupError> {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().map_err(|cause| {
            let program = command.get_program().display();
            LookupError::new(format!("the MCP server `{program}` could not be started: {cause}"))
        })?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let ((input, unsent), (received, output)) =
            (mpsc::channel::<Option<String>>(), mpsc::sync_channel(0));
        let (last_lines, (speaking, silence)) =
            (Arc::<Mutex<Vec<String>>>::default(), mpsc::channel());
        let kept = Arc::clone(&last_lines);
        // A failed write needs no report: the server has ended, and the reader finds that.
        thread::spawn(move || {
            let mut stdin = stdin?;
            unsent
                .iter()
                .map_while(|line| line)
                .try_for_each(|line| stdin.write_all(line.as_bytes()))
                .ok()
        });
        thread::spawn(move || {
            lines(stdout?, LONGEST_MESSAGE).try_for_each(|it| received.send(it).ok())
        });
        thread::spawn(move || {
            let _speaking: Sender<()> = speaking;
            for line in
                lines(stderr?, LONGEST_LOG_LINE).flatten().filter(|line| !line.trim().is_empty())
            {
                let mut kept = kept.lock().ok()?;
                kept.push(line.trim().to_owned());
                if kept.len() > 3 {
                    kept.remove(0);
                }
            }
            Some(())
        });
        Ok((Self { child, input: input.clone() }, Pipes { input, output, last_lines, silence }))
    }
}

impl Drop for Process {
    /// Each step fails only if the process has already ended.
    fn drop(&mut self) {
        let _ = self.input.send(None);
        // uvx passes this signal on to the server. It could not pass on a kill.
        #[cfg(unix)]
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_child(&self.child),
            rustix::process::Signal::TERM,
        );
        let asked = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && asked.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(10));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The first line that the command prints for `--version`.
pub(super) fn version(words: &[String], dir: &Path, limit: Duration) -> Option<String> {
    let (_process, pipes) = Process::spawn(command(words, dir).ok()?.arg("--version")).ok()?;
    pipes.input.send(None).ok()?;
    pipes.output.recv_timeout(limit).ok()?
}

pub(super) fn is_on_path(program: &str) -> bool {
    let file = format!("{program}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|dir| dir.join(&file).is_file())
}

fn command(words: &[String], dir: &Path) -> Result<Command, LookupError> {
    let (program, arguments) =
        words.split_first().ok_or_else(|| LookupError::new("the MCP command is empty"))?;
    let mut command = if program.contains(std::path::is_separator) {
        Command::new(std::path::absolute(program).map_err(LookupError::new)?)
    } else {
        Command::new(program)
    };
    let inherited = env::vars_os().filter(|(name, _)| {
        let name = name.to_string_lossy().to_ascii_uppercase();
        name.ends_with("_PROXY") || INHERITED.iter().any(|start| name.starts_with(start))
    });
    command.args(arguments).current_dir(dir).env_clear().envs(inherited).envs(SETTINGS);
    Ok(command)
}

/// Gives `None` for a line of over `longest` bytes. Ends with the stream, or at its first error.
fn lines(stream: impl Read, longest: usize) -> impl Iterator<Item = Option<String>> {
    let (mut reader, mut is_cut) = (BufReader::new(stream), false);
    std::iter::from_fn(move || {
        if is_cut {
            reader.skip_until(b'\n').ok()?;
        }
        let mut line = Vec::new();
        let length = reader.by_ref().take(longest as u64).read_until(b'\n', &mut line).ok()?;
        is_cut = length == longest && !line.ends_with(b"\n");
        (length > 0).then(|| (!is_cut).then(|| String::from_utf8_lossy(&line).into_owned()))
    })
}
