//! One reader for each of an agent's tools.

pub(crate) mod apply_patch;
pub(crate) mod file_tools;
pub(crate) mod mcp;
mod reading;

use hedgerow_model::{Intent, Tool, ToolKind};
use serde_json::Value;

use crate::Walker;
use crate::base::Text;
use crate::languages::shell;

pub(crate) fn read(walker: &mut Walker<'_>, name: &str, input: &Value) -> ToolKind {
    let tool = Tool::named(name);
    match tool {
        Tool::Harmless | Tool::Unknown(_) => reading::read(walker, name, input),
        Tool::Mcp { name, .. } => reading::read(walker, name, input),
        // Whatever runs in a folder may read it.
        Tool::Bash | Tool::PowerShell => walker.use_file(".", Intent::Search, false, false),
        _ => {}
    }
    let (kind, ()) = match tool {
        Tool::Mcp { server, name } => return mcp::read(walker, server, name, input),
        // A monitor may watch a socket, and then has no command.
        Tool::Monitor if input.get("command").is_none() => return ToolKind::Shell,
        Tool::Bash | Tool::Monitor => (ToolKind::Shell, run_command(walker, input, Text::clone)),
        Tool::PowerShell => (ToolKind::Shell, run_command(walker, input, shell::from_powershell)),
        Tool::Write => (ToolKind::FileWrite, file_tools::write(walker, input)),
        Tool::Edit => (ToolKind::FileEdit, file_tools::edit(walker, input)),
        Tool::NotebookEdit => (ToolKind::FileEdit, file_tools::edit_notebook(walker, input)),
        Tool::ApplyPatch => (ToolKind::FileEdit, apply_patch::tool(walker, input)),
        Tool::Unknown(name) => (ToolKind::Other, mcp::read_unknown(walker, name, input)),
        Tool::Harmless => return ToolKind::Other,
    };
    kind
}

fn run_command(walker: &mut Walker<'_>, input: &Value, translate: fn(&Text) -> Text) {
    match input.get("command").and_then(Value::as_str) {
        Some(command) => shell::run_call(walker, &translate(&Text::source(None, command))),
        None => walker.unreadable("the call's command is missing or is not text"),
    }
}
