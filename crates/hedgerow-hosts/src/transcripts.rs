//! The tool calls in the transcripts that Claude Code and Codex keep of their sessions.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use hedgerow_model::ToolCall;
use serde_json::{Value, json};

/// The hosts that keep transcripts, each with the subfolder of its own folder that holds them.
pub const FOLDERS: [(&str, &str); 3] =
    [("claude-code", "projects"), ("codex", "sessions"), ("codex", "archived_sessions")];

/// A longer line is a tool's result or a picture, and is passed over.
const LONGEST_LINE: u64 = 16 << 20;

pub struct PastCall {
    /// Where the agent was started.
    pub project: PathBuf,
    pub call: ToolCall,
    pub time: Option<String>,
}

/// Gives each call to `take`, one line at a time. Returns how many lines that may hold one could not be read.
pub fn read(mut input: impl BufRead, take: &mut dyn FnMut(PastCall)) -> io::Result<usize> {
    let (mut line, mut unread, mut project, mut cwd) =
        (Vec::new(), 0, None::<PathBuf>, PathBuf::new());
    loop {
        line.clear();
        match input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(unread),
            LONGEST_LINE => drop(input.skip_until(b'\n')?),
            _ => {}
        }
        let text = String::from_utf8_lossy(&line);
        let marks = ["\"tool_use\"", "_call\"", "\"session_meta\"", "\"turn_context\""];
        let has_call = marks.iter().any(|mark| text.contains(mark));
        if !has_call && project.is_some() {
            continue;
        }
        let Ok(entry) = serde_json::from_str::<Value>(&text) else {
            unread += usize::from(has_call);
            continue;
        };
        if let Some(folder) =
            entry.get("cwd").or(entry.pointer("/payload/cwd")).and_then(Value::as_str)
        {
            cwd = folder.into();
            project.get_or_insert_with(|| cwd.clone());
        }
        let blocks =
            entry.pointer("/message/content").and_then(Value::as_array).into_iter().flatten();
        let calls = blocks
            .filter_map(|it| of_claude(it, &cwd))
            .chain(entry.get("payload").and_then(|it| of_codex(it, &cwd)));
        for call in calls {
            let time = entry.get("timestamp").and_then(Value::as_str).map(str::to_owned);
            take(PastCall { project: project.clone().unwrap_or_default(), call, time });
        }
    }
}

fn of_claude(block: &Value, cwd: &Path) -> Option<ToolCall> {
    let name = block
        .get("name")
        .filter(|_| block.get("type").is_some_and(|it| it == "tool_use"))?
        .as_str()?;
    Some(ToolCall {
        tool_name: name.to_owned(),
        input: block.get("input")?.clone(),
        cwd: cwd.to_owned(),
    })
}

/// Under the names that its hook would have been given.
fn of_codex(item: &Value, cwd: &Path) -> Option<ToolCall> {
    let text = |key| item.get(key).and_then(Value::as_str);
    let input = match text("type")? {
        "function_call" => serde_json::from_str(text("arguments")?).ok()?,
        "custom_tool_call" => json!({ "command": item.get("input")? }),
        "local_shell_call" => item.get("action")?.clone(),
        _ => return None,
    };
    let cwd = cwd.join(input.get("workdir").and_then(Value::as_str).unwrap_or_default());
    let (tool_name, input) = match (
        text("namespace").filter(|it| it.starts_with("mcp")),
        text("name").unwrap_or("shell"),
    ) {
        (Some(server), tool) => (format!("{}__{tool}", server.trim_end_matches('_')), input),
        (None, "exec_command" | "shell" | "shell_command") => {
            let command = match input.get("cmd").or(input.get("command"))? {
                Value::Array(words) => {
                    shlex::try_join(words.iter().filter_map(Value::as_str)).ok()?.into()
                }
                line => line.clone(),
            };
            ("Bash".to_owned(), json!({ "command": command }))
        }
        (None, other) => (other.to_owned(), input),
    };
    Some(ToolCall { tool_name, input, cwd })
}
