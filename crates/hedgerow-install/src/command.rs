//! A hook's entry in the settings: how ours is written, and how it is recognised.

use std::path::Path;

use hedgerow_hosts::{Installable, Layout};
use serde_json::{Map, Value};

use crate::NAME;
use crate::program::has_our_name;

/// In the largest dbt projects the hook may take 14 seconds, and a host throws a late answer away.
pub(crate) const SECONDS: u64 = 15;

fn shell_line(program: &str, host: Installable) -> String {
    let is_plain = program.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    let program = match (is_plain, cfg!(windows)) {
        (true, _) => program.to_owned(),
        (false, true) => format!("& '{}'", program.replace('\'', "''")),
        (false, false) => format!("'{}'", program.replace('\'', r"'\''")),
    };
    format!("{program} hook {}", host.name())
}

/// What a host starts for one entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Launch {
    Exec(String, Vec<String>),
    Shell(String),
}

impl Launch {
    pub(crate) fn of(host: Installable, entry: &Value) -> Option<Self> {
        let command = entry.get("command")?.as_str()?.to_owned();
        let args = entry.get("args").filter(|_| host.has_exec_form);
        Some(match args {
            Some(args) => Self::Exec(command, serde_json::from_value(args.clone()).ok()?),
            None => Self::Shell(command),
        })
    }

    /// The program, if this runs our hook and nothing else.
    pub(crate) fn our_program(&self) -> Option<String> {
        let words = match self {
            Self::Exec(program, args) => [program].into_iter().chain(args).cloned().collect(),
            Self::Shell(line) => split(without_ending(line))?,
        };
        let [program, verb, host] = <[String; 3]>::try_from(words).ok()?;
        let is_ours = verb == "hook" && Installable::named(&host).is_some();
        (is_ours && has_our_name(Path::new(&program))).then_some(program)
    }

    /// Whether a shell would find nothing in it to expand.
    pub(crate) fn is_literal(&self, program: &str) -> bool {
        match self {
            Self::Exec(..) => true,
            Self::Shell(line) => {
                Installable::all().any(|host| without_ending(line) == shell_line(program, host))
            }
        }
    }
}

pub(crate) fn is_ours(host: Installable, entry: &Value) -> bool {
    Launch::of(host, entry).is_some_and(|launch| launch.our_program().is_some())
}

fn without_ending(line: &str) -> &str {
    [" || exit 1", " || exit 2"].iter().find_map(|it| line.strip_suffix(it)).unwrap_or(line)
}

fn split(line: &str) -> Option<Vec<String>> {
    match line.strip_prefix("& ") {
        Some(powershell) => shlex::split(&powershell.replace("''", r"'\''")),
        None => shlex::split(line),
    }
}

/// Our entry for one event. A missing binary stops tool calls, but never a prompt or a turn's end.
pub(crate) fn entry(host: Installable, event: &str, program: &str) -> Value {
    let mut entry = Map::new();
    let mut set = |key: &str, value: Value| entry.insert(key.to_owned(), value);
    if host.names_hooks {
        set("name", NAME.into());
    }
    let is_flat = host.layout == Layout::Flat;
    if !is_flat {
        set("type", "command".into());
    }
    // Other hosts read Claude Code's settings and drop `args`. On Windows, though, its shell may be
    // Bash or PowerShell, and no quoting suits both.
    if host.has_exec_form && cfg!(windows) && program != NAME {
        set("command", program.into());
        set("args", ["hook", host.name()].as_slice().into());
    } else {
        // PowerShell gives 1 for a missing program already, and its older versions have no `||`.
        let only_warns = !(host.has_on_failure || host.is_about_tools(event) || cfg!(windows));
        let must_block = host.blocks_only_on_two && event == host.before_tool && !cfg!(windows);
        let ending = if must_block {
            " || exit 2"
        } else if only_warns {
            " || exit 1"
        } else {
            ""
        };
        set("command", (shell_line(program, host) + ending).into());
    }
    let seconds =
        if event == "SessionEnd" { SECONDS.min(host.session_end_seconds) } else { SECONDS };
    set("timeout", (seconds * host.ticks_per_second).into());
    if host.has_on_failure && event == host.before_tool {
        set("onFailure", "block".into());
    }
    if is_flat && event == host.before_tool {
        set("failClosed", true.into());
    }
    entry.into()
}

/// What an entry for tool calls lacks, of what [`entry`] writes so that a failed hook stops the call.
pub(crate) fn lacking_to_block(host: Installable, entry: &Value) -> Option<&'static str> {
    let has = |key: &str, value: Value| entry.get(key) == Some(&value);
    let command = entry.get("command").and_then(Value::as_str).unwrap_or_default();
    if host.has_on_failure && !has("onFailure", "block".into()) {
        Some("`onFailure` is not `block`")
    } else if host.layout == Layout::Flat && !has("failClosed", true.into()) {
        Some("`failClosed` is not `true`")
    } else {
        let lacks_ending =
            host.blocks_only_on_two && !cfg!(windows) && !command.ends_with(" || exit 2");
        lacks_ending.then_some("its command does not end in `|| exit 2`")
    }
}
