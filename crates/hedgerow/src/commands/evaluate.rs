//! `hedgerow evaluate`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hedgerow_guard::{CallDecision, Guard, WorkspaceDecision, explain};
use hedgerow_model::encoding::decode_lossy;
use hedgerow_model::{Action, Decision, ToolCall, ToolKind, Urn, Verdict};
use hedgerow_workspace::Settings;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{CommandResult, Context, Failure, output, progress, verdict};

/// Give the hook's verdict on a tool call, without running or recording it
///
/// The exit status is 0 for allow, 7 for ask and 6 for deny.
#[derive(clap::Args, Default)]
#[group(skip)]
#[command(override_usage = "hedgerow evaluate [OPTIONS] <--command|--file|--urn|--input>")]
#[command(group = clap::ArgGroup::new("call").required(true), after_help = "\
Examples:
  hedgerow evaluate --tool Bash --command 'psql -c \"table crm.customers\"'
  hedgerow evaluate --tool Write --file q.sql --content 'select * from t'
  hedgerow evaluate --tool mcp__db__query --input '{\"sql\": \"table t\"}' --explain")]
pub(crate) struct Args {
    /// The tool, as Claude Code names it [default: whichever fits the rest]
    #[arg(long, value_name = "NAME")]
    pub(super) tool: Option<String>,

    /// A shell command
    #[arg(long, group = "call", allow_hyphen_values = true)]
    pub(super) command: Option<String>,

    /// A file that is written
    #[arg(long, group = "call", value_name = "PATH")]
    pub(super) file: Option<PathBuf>,

    /// What is written to it [default: what it holds now]
    #[arg(long, requires = "file", allow_hyphen_values = true, value_name = "TEXT")]
    pub(super) content: Option<String>,

    /// An asset that a DataHub tool is given. It may be repeated
    #[arg(long, group = "call")]
    pub(super) urn: Vec<Urn>,

    /// The tool's whole input, as a JSON object
    #[arg(long, group = "call", requires = "tool", value_name = "JSON")]
    pub(super) input: Option<String>,

    /// Show each step: the touches, what they resolve to, and the rules
    #[arg(long)]
    pub(super) explain: bool,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult<ExitCode> {
        let decided = self.judge(context)?;
        let deciding = deciding(&decided)?;
        decided.notices.iter().for_each(|notice| output::warn(notice));

        if context.json {
            let steps = || json!({ "steps": verdict::steps_json(&decided.action, deciding) });
            let report = report(&deciding.decision, &decided.action);
            context.out.json(&output::joined(report, self.explain.then(steps)))?;
        } else {
            if self.explain {
                verdict::print_steps(&mut context.out, &decided.action, deciding);
            }
            verdict::print(&mut context.out, &deciding.decision, &decided.action);
        }
        Ok(exit_status(deciding.decision.verdict))
    }

    pub(super) fn judge(&self, context: &Context) -> Result<CallDecision, Failure> {
        let workspace = context.require_workspace()?;
        let settings = Settings::from_env()?;
        // A first indexing may outlast the deadline. If it fails, the verdict gives the cause.
        if let Err(failure) = progress::refresh(&settings.catalog(Some(&workspace))) {
            output::warn(&failure.message);
        }

        let call = self.call(&context.dir)?;
        let decided = Guard::new(settings).evaluate(context.dir.clone(), call);
        self.check_tool(&decided.action)?;
        Ok(decided)
    }

    fn call(&self, dir: &Path) -> Result<ToolCall, Failure> {
        let tool = |usual| self.tool.as_deref().unwrap_or(usual);
        let (tool_name, input) = if let Some(command) = &self.command {
            (tool("Bash"), json!({ "command": command }))
        } else if let Some(file) = &self.file {
            self.file_call(tool("Write"), &dir.join(file))?
        } else if let Some(text) = &self.input {
            let object = serde_json::from_str(text).map_err(|cause| {
                Failure::usage(format!("--input is not a JSON object: {cause}"))
            })?;
            (tool(""), Value::Object(object))
        } else {
            (tool("mcp__datahub__get_entities"), json!({ "urns": self.urn }))
        };
        Ok(ToolCall { tool_name: tool_name.to_owned(), input, cwd: dir.to_owned() })
    }

    fn file_call<'a>(&self, tool: &'a str, file: &Path) -> Result<(&'a str, Value), Failure> {
        let path = file.to_string_lossy();
        let content = match &self.content {
            Some(content) => content.clone(),
            None if tool == "Read" => String::new(),
            None => {
                let bytes = std::fs::File::open(file).and_then(super::extract::read_input);
                bytes.map(|bytes| decode_lossy(&bytes).into_owned()).map_err(|cause| {
                    Failure::new(format!("{path}: {cause}"))
                        .with_help("Give its text with --content.")
                })?
            }
        };
        Ok(match tool {
            "NotebookEdit" => (tool, json!({ "notebook_path": path, "new_source": content })),
            // With no old text to replace, an edit is a write of the new.
            "Edit" | "MultiEdit" => ("Write", json!({ "file_path": path, "content": content })),
            _ => (tool, json!({ "file_path": path, "content": content })),
        })
    }

    /// An argument that the tool ignores would give an allow that means nothing.
    fn check_tool(&self, action: &Action) -> Result<(), Failure> {
        let flag = match action.tool_kind {
            _ if action.tool_name.is_empty() || action.tool_name == "Read" => return Ok(()),
            ToolKind::Shell if self.command.is_some() => return Ok(()),
            ToolKind::FileWrite | ToolKind::FileEdit if self.file.is_some() => return Ok(()),
            ToolKind::Mcp | ToolKind::McpCatalog if !self.urn.is_empty() => return Ok(()),
            _ if self.command.is_some() => "--command",
            _ if self.file.is_some() => "--file",
            _ if !self.urn.is_empty() => "--urn",
            _ => return Ok(()),
        };
        Err(Failure::usage(format!("the tool {} does not take {flag}", action.tool_name))
            .with_help("Leave out --tool, or give the tool's arguments with --input."))
    }
}

pub(crate) fn exit_status(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Allow => 0,
        Verdict::Deny => 6,
        Verdict::Ask => 7,
    })
}

pub(super) fn deciding(decided: &CallDecision) -> Result<&WorkspaceDecision, Failure> {
    decided.deciding().ok_or_else(|| Failure::new("the workspace has gone"))
}

pub(super) fn report(decision: &Decision, action: &Action) -> Value {
    let deciding = decision.deciding_match();
    let advice = deciding.map(|found| match &found.alternative {
        Some(other) => format!("{} Safe alternative: {}.", found.remediation, other.name),
        None => found.remediation.clone(),
    });
    json!({
        "verdict": decision.verdict,
        "rule_id": decision.rule_id(),
        "reason": explain(decision, action, Timestamp::now()),
        "remediation": advice.unwrap_or_default().trim(),
        "evidence_urns": decision.evidence_urns,
        "provider": decision.provenance.provider,
        "degraded": decision.provenance.degraded,
        "observed_at": decision.provenance.observed_at,
        "mode": decision.mode,
        "policy_verdict": decision.policy_verdict,
        "matches": decision.matches,
    })
}
