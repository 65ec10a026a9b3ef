//! pi. Its extension, `pi.js`, passes events on in Claude Code's form, with pi's own tools.

use serde_json::{Value, json};

use crate::event::EventKind;
use crate::{Host, Layout, Payload, Setup};

pub(super) const HOST: &dyn Host = &Pi;

struct Pi;

/// The calls of a `codemode` script come to the hook one by one, as a subagent's do.
const TOOLS: &[(&str, &str)] = &[
    ("bash", "Bash"),
    ("powershell", "PowerShell"),
    ("write", "Write"),
    ("edit", "MultiEdit"),
    ("read", "Read"),
    ("grep", "Grep"),
    ("find", "Glob"),
    ("ls", "LS"),
    ("codemode", "Task"),
];

static SETUP: Setup = Setup {
    programs: &["pi"],
    folder: ".pi/agent",
    project_folder: Some(".pi"),
    folder_variable: "PI_CODING_AGENT_DIR",
    hooks_file: "extensions/hedgerow.js",
    layout: Layout::Module(include_str!("pi.js")),
    off_options: &["--no-extensions", "--agent-dir"],
    ..Setup::USUAL
};

impl Host for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn normalise(&self, payload: &mut Payload) -> EventKind {
        payload.translate("tool_name", TOOLS);
        if let Some("Write" | "MultiEdit" | "Read") = payload.text("tool_name") {
            // It drops an `@` before a path.
            if let Some(path) = payload.argument("path").and_then(Value::as_str) {
                payload.set_argument("file_path", path.trim_start_matches('@').to_owned());
            }
            if let Some(edits) = payload.argument("edits").and_then(Value::as_array) {
                let edits = edits.iter().map(|it| json!({ "old_string": it.get("oldText"), "new_string": it.get("newText") }));
                payload.set_argument("edits", Value::from_iter(edits));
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
