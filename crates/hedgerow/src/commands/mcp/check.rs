//! The tool `check_action`.

use std::path::PathBuf;

use rmcp::model::{JsonObject, Tool, ToolAnnotations, object};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::commands::evaluate::{self, report};
use crate::{Context, Failure};

pub(super) const NAME: &str = "check_action";

pub(super) fn definition() -> Tool {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let schema = json!({
        "type": "object",
        "properties": {
            "command": text("A shell command"),
            "sql": text("SQL to be run on a warehouse"),
            "file": text("The path of a file to be written. It needs `content`"),
            "content": text("What would be written to `file`"),
            "input": { "type": "object", "description": "A tool's whole input. It needs `tool`" },
            "tool": text("The tool, as Claude Code names it. By default, whichever fits the rest"),
        },
        "additionalProperties": false,
    });
    let description = "Gives hedgerow's verdict (allow, ask or deny) on an action, with the reason \
        and what to do instead. Nothing is run or recorded. Give exactly one of `command`, `sql`, \
        `file` and `input`.";
    Tool::new(NAME, description, object(schema)).annotate(ToolAnnotations::new().read_only(true))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    #[serde(alias = "tool_name")]
    tool: Option<String>,
    command: Option<String>,
    sql: Option<String>,
    file: Option<PathBuf>,
    content: Option<String>,
    #[serde(alias = "tool_input")]
    input: Option<JsonObject>,
}

pub(super) fn call(context: &Context, arguments: Value) -> Result<Value, Failure> {
    let Arguments { mut tool, command, sql, file, content, input } =
        serde_json::from_value(arguments)?;
    let given = [command.is_some(), sql.is_some(), file.is_some(), input.is_some()];
    if given.into_iter().filter(|is_given| *is_given).count() != 1 {
        return Err(Failure::usage("give exactly one of `command`, `sql`, `file` and `input`"));
    }
    if file.is_some() != content.is_some() {
        return Err(Failure::usage("`file` and `content` go together"));
    }
    if input.is_some() && tool.is_none() {
        return Err(Failure::usage("`input` needs `tool`"));
    }
    // A tool that ignores `sql` would give an allow that means nothing.
    if sql.is_some() && !tool.get_or_insert("mcp__db__execute_sql".into()).starts_with("mcp__") {
        return Err(Failure::usage("`sql` goes only with an MCP tool; leave out `tool`"));
    }
    let input = input.map(Value::Object).or(sql.map(|sql| json!({ "sql": sql })));
    let input = input.map(|input| input.to_string());
    let call = evaluate::Args { tool, command, file, content, input, ..Default::default() };
    let decided = call.judge(context)?;
    Ok(report(&evaluate::deciding(&decided)?.decision, &decided.action))
}
