//! `hedgerow policy`

use std::path::PathBuf;

use hedgerow_model::text::{counted, escape_controls};
use hedgerow_policy::Policy;
use hedgerow_workspace::{WorkspaceError, load_policy, read_text};
use jiff::Timestamp;
use serde_json::json;

use crate::output::{self, GOOD, PLAIN};
use crate::{CommandResult, Context, Failure};

/// Check a policy, or print the schema of its format
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow policy validate
  hedgerow policy schema > policy.schema.json")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check a policy and run the examples of its rules
    #[command(after_help = "\
Examples:
  hedgerow policy validate
  hedgerow policy validate proposed.yaml --json")]
    Validate {
        /// The policy to check. The default is the workspace's own
        file: Option<PathBuf>,
    },
    /// Print the policy format as a JSON Schema, for editors
    #[command(after_help = "\
Examples:
  hedgerow policy schema > policy.schema.json")]
    Schema,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        match self.command {
            Command::Validate { file } => validate(file, context),
            Command::Schema => context.out.json(&hedgerow_policy::json_schema()),
        }
    }
}

fn validate(file: Option<PathBuf>, context: &mut Context) -> CommandResult {
    let (loaded, file) = match file {
        Some(file) => (load_policy(&file), file),
        None => context.require_workspace().map(|found| (found.policy(), found.policy_source()))?,
    };
    let file = file.display().to_string();
    let policy = match loaded {
        Ok(policy) => policy,
        Err(error) => {
            if context.json {
                let (line, column) = error.place.unzip();
                context.out.json(&json!({ "valid": false, "file": file, "error": {
                    "line": line, "column": column, "message": error.message, "help": error.help,
                }}))?;
            }
            return Err(with_source_line(error));
        }
    };
    let warnings = policy.warnings(Timestamp::now());
    if context.json {
        return context.out.json(&json!({
            "valid": true,
            "file": file,
            "hash": policy.hash(),
            "rules": enabled_rules(&policy),
            "exceptions": policy.exceptions.len(),
            "examples": policy.example_count(),
            "warnings": warnings,
        }));
    }
    warnings.iter().for_each(|warning| output::warn(warning));
    context.out.spans(&[(PLAIN, &file), (PLAIN, " is "), (GOOD, "valid"), (PLAIN, ".")]);
    context.out.paragraph(&format!(
        "{} in force, {}, {} passed.",
        counted(enabled_rules(&policy), "rule"),
        counted(policy.exceptions.len(), "exception"),
        counted(policy.example_count(), "example"),
    ));
    Ok(())
}

pub(super) fn enabled_rules(policy: &Policy) -> usize {
    policy.rules().iter().filter(|rule| rule.enabled).count()
}

/// A policy's fault, with the line that it is on and a caret under its column.
pub(super) fn with_source_line(error: WorkspaceError) -> Failure {
    let details = source_line(&error).unwrap_or_default();
    Failure::from(error).with_details(details)
}

fn source_line(error: &WorkspaceError) -> Option<Vec<String>> {
    const BEFORE: usize = 45;
    const SHOWN: usize = 70;
    let (number, column) = error.place?;
    let index = |position: u64| usize::try_from(position).ok()?.checked_sub(1);
    let text = read_text(&error.file).ok()?;
    let line = text.lines().nth(index(number)?)?.replace('\t', " ");
    // It is a URL that may hold a password.
    if hedgerow_audit::redact::without_credentials(&line) != line {
        return None;
    }
    let skipped = index(column)?.saturating_sub(BEFORE);
    let part = |length| {
        escape_controls(&line.chars().skip(skipped).take(length).collect::<String>()).into()
    };
    let (shown, before): (String, String) = (part(SHOWN), part(index(column)? - skipped));
    let (gutter, offset) = (number.to_string().len(), textwrap::core::display_width(&before));
    Some(vec![format!("{number} | {shown}"), format!("{:gutter$} | {:offset$}^", "", "")])
}
