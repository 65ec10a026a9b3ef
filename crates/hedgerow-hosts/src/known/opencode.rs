//! OpenCode. Its plugin, `opencode.js`, passes events on in Claude Code's form, with OpenCode's own tools.

use serde_json::Value;

use crate::event::EventKind;
use crate::{Host, Layout, Payload, Setup};

pub(super) const HOST: &dyn Host = &OpenCode;

struct OpenCode;

const TOOLS: &[(&str, &str)] = &[
    ("bash", "Bash"),
    ("write", "Write"),
    ("edit", "Edit"),
    ("read", "Read"),
    ("grep", "Grep"),
    ("glob", "Glob"),
    ("list", "LS"),
    ("question", "AskUserQuestion"),
];
const ARGUMENTS: &[(&str, &str)] = &[
    ("filePath", "file_path"),
    ("oldString", "old_string"),
    ("newString", "new_string"),
    ("replaceAll", "replace_all"),
    ("patchText", "command"),
];

static SETUP: Setup = Setup {
    programs: &["opencode"],
    folder: ".config/opencode",
    project_folder: Some(".opencode"),
    folder_variable: "OPENCODE_CONFIG_DIR",
    hooks_file: "plugins/hedgerow.js",
    layout: Layout::Module(include_str!("opencode.js")),
    variables: &["OPENCODE_PURE"],
    off_options: &["--pure"],
    ..Setup::USUAL
};

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn normalise(&self, payload: &mut Payload) -> EventKind {
        match mcp_name(payload) {
            Some(name) => payload.set("tool_name", name),
            None => {
                payload.translate("tool_name", TOOLS);
                payload.copy_arguments(ARGUMENTS);
                payload.enter_folder("workdir");
            }
        }
        EventKind::of(payload, &[])
    }

    fn project_variable(&self) -> Option<&'static str> {
        None
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }
}

/// `a_b_c` does not say where the server's name ends, so the plugin sends the servers' names.
fn mcp_name(payload: &Payload) -> Option<String> {
    let name = payload.text("tool_name").filter(|it| *it != "apply_patch")?;
    let servers = payload.get("mcp_servers")?.as_array()?.iter().filter_map(Value::as_str);
    let split = |server| {
        Some((
            server,
            name.strip_prefix(&str::replace(
                server,
                |c: char| !c.is_ascii_alphanumeric() && c != '-',
                "_",
            ))?
            .strip_prefix('_')?,
        ))
    };
    let (server, tool) = servers.filter_map(split).max_by_key(|(server, _)| server.len())?;
    Some(format!("mcp__{server}__{tool}"))
}
