//! The command in a hook's entry: how ours is written, and how it is recognised.

use std::path::Path;

use hedgerow_guard::Host;
use serde_json::Value;

use crate::profile::Profile;
use crate::program::has_our_name;

pub(crate) fn shell_line(program: &str, host: Host) -> String {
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
    pub(crate) fn of(host: Host, entry: &Value) -> Option<Self> {
        let command = entry.get("command")?.as_str()?.to_owned();
        let args = entry.get("args").filter(|_| Profile::of(host).has_exec_form);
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
        let is_ours = verb == "hook" && Host::named(&host).is_some();
        (is_ours && has_our_name(Path::new(&program))).then_some(program)
    }

    /// Whether a shell would find nothing in it to expand.
    pub(crate) fn is_literal(&self, program: &str) -> bool {
        match self {
            Self::Exec(..) => true,
            Self::Shell(line) => {
                Host::ALL.into_iter().any(|host| without_ending(line) == shell_line(program, host))
            }
        }
    }
}

pub(crate) fn is_ours(host: Host, entry: &Value) -> bool {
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
