//! The tools that a call can be for.

/// A tool, from its name. Every host's tools are given Claude Code's names first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool<'a> {
    Bash,
    PowerShell,
    Monitor,
    Write,
    /// `Edit` or `MultiEdit`.
    Edit,
    NotebookEdit,
    ApplyPatch,
    /// One of a host's own tools that runs nothing, such as `Read`.
    Harmless,
    Mcp {
        server: &'a str,
        name: &'a str,
    },
    /// It may run something, so its arguments are searched for commands and queries.
    Unknown(&'a str),
}

/// The hosts' own tools that run nothing, in snake case, whatever their text mentions. The calls of
/// an agent that one of them starts come to the hook one by one.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "read", "view", "read_file", "read_many_files", "notebook_read", "ls", "list_dir",
    "list_directory", "glob", "grep", "rg", "grep_search", "search_file_content", "codebase_search",
    "web_fetch", "webfetch", "web_search", "websearch", "google_web_search", "tool_search", "lsp",
    "todo_write", "todowrite", "todo_read", "write_todos", "update_plan", "enter_plan_mode",
    "exit_plan_mode", "ask_user_question", "ask_user", "request_user_input", "task", "agent",
    "task_create", "task_update", "task_get", "task_list", "task_output", "task_stop", "spawn_agent",
    "send_message", "send_input", "workflow", "skill", "slash_command", "save_memory", "cron_create",
    "schedule_wakeup", "structured_output", "bash_output", "kill_shell", "report_intent",
];

impl<'a> Tool<'a> {
    /// The name under which a change of a host's settings is recorded.
    pub const SETTINGS_CHANGE: &'static str = "ConfigChange";

    pub fn named(name: &'a str) -> Self {
        if let Some(rest) = name.strip_prefix("mcp__") {
            let (server, name) = rest.rsplit_once("__").unwrap_or(("", rest));
            return Self::Mcp { server, name };
        }
        match name {
            "Bash" => Self::Bash,
            "PowerShell" => Self::PowerShell,
            "Monitor" => Self::Monitor,
            "Write" => Self::Write,
            "Edit" | "MultiEdit" => Self::Edit,
            "NotebookEdit" => Self::NotebookEdit,
            "apply_patch" => Self::ApplyPatch,
            _ if HARMLESS.contains(&snake_case(name).as_str()) => Self::Harmless,
            _ => Self::Unknown(name),
        }
    }
}

/// One spelling for the names of tools and of their arguments.
pub fn snake_case(name: &str) -> String {
    let (mut snake, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_ascii_uppercase() {
            snake.push('_');
        }
        after_lower = c.is_ascii_lowercase();
        snake.push(if matches!(c, '-' | '.' | ':' | ' ' | '/') {
            '_'
        } else {
            c.to_ascii_lowercase()
        });
    }
    snake
}
