//! What a tool call would touch, and how. Nothing from the call is ever executed.
//!
//! [`extract`] picks a reader by the tool's name. Readers nest: the shell finds a script, the
//! script calls `psql`, and `psql` includes a file. They all share one `Walker`, which holds the
//! directory, the budget, the files changed so far, and the findings. Code travels between them as
//! `Text`, which remembers where each byte was written, and as a `Stream` through pipes and files.
//!
//! | To support another | Add a row to |
//! |---|---|
//! | SQL client | `clients::table::CLIENTS` |
//! | dump, restore or drop tool | a `TOOLS` table in `bulk` |
//! | object store program | `stores::table::TOOLS` |
//! | program with a reader of its own | `programs::PROGRAMS` |
//! | program that runs another | `programs::wrappers::WRAPPERS` |
//! | program that changes files | `programs::files::CHANGERS` |
//! | agent whose settings hold the hook | `hosts::HOSTS` |
//! | kind of file, run or written | `language::LANGUAGES` |
//! | Python call that reaches a database | `python::table::SINKS` |
//! | family of MCP tools | `mcp::SERVERS` |
//!
//! Every change to a file, by any tool, goes through `Walker::change`.

mod address;
mod apply_patch;
mod bulk;
mod change;
mod clients;
mod datahub;
mod dbt;
mod embedded;
mod file_tools;
mod hosts;
mod jobs;
mod language;
mod literals;
mod mcp;
mod not_known;
mod paths;
mod programs;
mod python;
mod reference;
mod runners;
mod saved;
mod shell;
mod sql;
mod stores;
mod stream;
mod tamper;
mod text;
mod walker;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use hedgerow_model::time::Deadline;
use hedgerow_model::{Action, Tool, ToolCall, ToolKind};
use serde_json::Value;

use crate::text::Text;
use crate::walker::Walker;

pub use crate::hosts::weakens_hooks;
pub use crate::reference::{client_reference, language_reference, program_reference};
pub use crate::saved::{extract_file, may_hold_code};

/// What a call's meaning depends on, besides the call and the files on disk.
///
/// It has no `Debug`, because the environment holds secrets.
#[derive(Clone, Default)]
pub struct Surroundings {
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    /// The guard's own folder, which no call may change.
    pub state_dir: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
    pub deadline: Option<Deadline>,
    /// The dbt projects read so far. Clones share them, and do not see later changes on disk.
    pub dbt: hedgerow_dbt::Projects,
    /// Saved files that are each read whole in the same pass, so that no other need lead to them.
    pub read_apart: Arc<HashSet<PathBuf>>,
}

impl Surroundings {
    /// This process's home folder and environment, with no deadline.
    pub fn of_process(state_dir: impl Into<Option<PathBuf>>) -> Self {
        let variables = std::env::vars_os();
        let env = variables
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self {
            home: std::env::home_dir(),
            state_dir: state_dir.into(),
            env: env.collect(),
            ..Self::default()
        }
    }
}

/// Reads a call. Whatever may reach data and could not be read, in time or at all, is listed in
/// [`Action::unreadable`] beside what was found.
pub fn extract(call: &ToolCall, surroundings: &Surroundings) -> Action {
    let start = std::path::absolute(&call.cwd).unwrap_or_else(|_| call.cwd.clone());
    let start = paths::absolute(&start, "");
    let mut walker = Walker::new(&start, surroundings);
    let tool_kind = read_tool(&mut walker, Tool::named(&call.tool_name), &call.input);
    if walker.is_incomplete {
        walker.visit_named_paths(&mcp::texts(&call.input));
    }
    surroundings.dbt.files_read().iter().for_each(|path| walker.consult(path));
    Action { tool_name: call.tool_name.clone(), tool_kind, ..walker.finish() }
}

fn read_tool(walker: &mut Walker<'_>, tool: Tool<'_>, input: &Value) -> ToolKind {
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
