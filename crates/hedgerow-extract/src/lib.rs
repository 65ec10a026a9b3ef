//! What a tool call would touch, and how. Nothing from the call is ever executed.
//!
//! [`extract`] picks a reader by the tool's name. Readers nest: the shell finds a script, the
//! script calls `psql`, and `psql` includes a file. They all share one `Walker`, which holds the
//! directory, the budget, the files changed so far, and the findings. Code travels between them as
//! `Text`, which remembers where each byte was written, and as a `Stream` through pipes and files.
//!
//! | To support another | Add a row to |
//! |---|---|
//! | SQL client | a family in `programs/sql_clients/known` |
//! | migration tool, test runner or orchestrator | a family in `programs/frameworks/known` |
//! | dump, restore or drop tool | a `TOOLS` table in `programs/bulk` |
//! | object store program | `programs/stores/table.rs` |
//! | program with a reader of its own | `programs::PROGRAMS` |
//! | program that runs another | `programs/unix/wrappers.rs` |
//! | program that changes files | `programs/unix/files.rs` |
//! | kind of file, run or written | `languages::LANGUAGES` |
//! | Python call that reaches a database | `languages/python/table.rs` |
//! | family of MCP tools | `tools::mcp::SERVERS` |

mod base;
mod connections;
mod files;
mod languages;
mod programs;
mod reference;
mod saved;
mod tamper;
mod tools;

use hedgerow_model::{Action, ToolCall};

use crate::base::{Walker, paths};
use crate::tools::mcp;

pub use crate::base::ExtractContext;
pub use crate::reference::{
    client_reference, framework_reference, language_reference, program_reference,
};
pub use crate::saved::{extract_file, may_hold_code};
pub use crate::tamper::weakens_hooks;

/// Reads a call. Whatever may reach data and could not be read, in time or at all, is listed in
/// [`Action::unreadable`] beside what was found.
pub fn extract(call: &ToolCall, context: &ExtractContext) -> Action {
    let start = std::path::absolute(&call.cwd).unwrap_or_else(|_| call.cwd.clone());
    let start = paths::absolute(&start, "");
    let mut walker = Walker::new(&start, context);
    let tool_kind = tools::read(&mut walker, &call.tool_name, &call.input);
    if walker.is_incomplete {
        walker.visit_named_paths(&mcp::texts(&call.input));
    }
    context.dbt.files_read().iter().for_each(|path| walker.consult(path));
    Action { tool_name: call.tool_name.clone(), tool_kind, ..walker.finish() }
}
