//! What each host wants in its settings.

use hedgerow_guard::Host;
use serde_json::{Map, Value};

use crate::command::shell_line;
use crate::program::NAME;

/// Well above the hook's own deadline, because a host throws a late answer away.
const SECONDS: u64 = 15;

pub(crate) struct Profile {
    /// In the home folder or a project.
    pub folder: &'static str,
    pub folder_variable: &'static str,
    /// The variable names the folder's parent, and not the folder.
    pub variable_is_home: bool,
    /// Where hooks are installed.
    pub file: &'static str,
    /// Another file that it reads, which outranks the first.
    pub other_file: Option<&'static str>,
    pub before_tool: &'static str,
    pub after_tool: &'static [&'static str],
    pub other_events: &'static [&'static str],
    pub write_tool: &'static str,
    pub ticks_per_second: u64,
    pub session_end_seconds: u64,
    /// It takes `args`, and then starts no shell.
    pub has_exec_form: bool,
    /// Without `onFailure`, a host blocks whatever event a hook fails on, unless its status is 1.
    pub has_on_failure: bool,
    /// It lists and disables hooks by name.
    pub names_hooks: bool,
    pub allows_comments: bool,
}

const CLAUDE_CODE: Profile = Profile {
    folder: ".claude",
    folder_variable: "CLAUDE_CONFIG_DIR",
    variable_is_home: false,
    file: "settings.json",
    other_file: Some("settings.local.json"),
    before_tool: "PreToolUse",
    after_tool: &["PostToolUse", "PostToolUseFailure"],
    other_events: &["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd", "ConfigChange"],
    write_tool: "Write",
    ticks_per_second: 1,
    session_end_seconds: SECONDS,
    has_exec_form: true,
    has_on_failure: true,
    names_hooks: false,
    allows_comments: false,
};

const CODEX: Profile = Profile {
    folder: ".codex",
    folder_variable: "CODEX_HOME",
    file: "hooks.json",
    other_file: Some("config.toml"),
    after_tool: &["PostToolUse"],
    other_events: &["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"],
    write_tool: "apply_patch",
    session_end_seconds: 3,
    has_exec_form: false,
    ..CLAUDE_CODE
};

const GEMINI: Profile = Profile {
    folder: ".gemini",
    folder_variable: "GEMINI_CLI_HOME",
    variable_is_home: true,
    file: "settings.json",
    other_file: None,
    before_tool: "BeforeTool",
    after_tool: &["AfterTool"],
    other_events: &["SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"],
    write_tool: "write_file",
    ticks_per_second: 1000,
    session_end_seconds: SECONDS,
    has_exec_form: false,
    has_on_failure: false,
    names_hooks: true,
    allows_comments: true,
};

impl Profile {
    pub(crate) fn of(host: Host) -> &'static Self {
        match host {
            Host::ClaudeCode => &CLAUDE_CODE,
            Host::Codex => &CODEX,
            Host::Gemini => &GEMINI,
        }
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = &'static str> {
        let rest = self.after_tool.iter().chain(self.other_events).copied();
        [self.before_tool].into_iter().chain(rest)
    }

    pub(crate) fn is_about_tools(&self, event: &str) -> bool {
        event == self.before_tool || self.after_tool.contains(&event)
    }
}

/// Our entry for one event. A missing binary stops tool calls, but never a prompt or a turn's end.
pub(crate) fn entry(host: Host, event: &str, program: &str) -> Value {
    let profile = Profile::of(host);
    let mut entry = Map::new();
    let mut set = |key: &str, value: Value| entry.insert(key.to_owned(), value);
    if profile.names_hooks {
        set("name", NAME.into());
    }
    set("type", "command".into());
    // Other hosts read Claude Code's settings and drop `args`. On Windows, though, its shell may be
    // Bash or PowerShell, and no quoting suits both.
    if profile.has_exec_form && cfg!(windows) && program != NAME {
        set("command", program.into());
        set("args", ["hook", host.name()].as_slice().into());
    } else {
        // PowerShell gives 1 for a missing program already, and its older versions have no `||`.
        let only_warns =
            !(profile.has_on_failure || profile.is_about_tools(event) || cfg!(windows));
        let ending = if only_warns { " || exit 1" } else { "" };
        set("command", (shell_line(program, host) + ending).into());
    }
    let seconds = if event == "SessionEnd" { profile.session_end_seconds } else { SECONDS };
    set("timeout", (seconds * profile.ticks_per_second).into());
    if profile.has_on_failure && event == profile.before_tool {
        set("onFailure", "block".into());
    }
    entry.into()
}

pub(crate) fn matches_everything(matcher: Option<&Value>) -> bool {
    matcher.is_none_or(|it| matches!(it.as_str(), Some("" | "*" | ".*")))
}
