//! `hedgerow check`

mod annotations;
mod report;

use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use hedgerow_guard::{CheckError, Report, Selection, check};
use hedgerow_model::path::canonical;
use hedgerow_model::text::counted;
use hedgerow_model::{Verdict, rule_id};
use hedgerow_workspace::Settings;

use super::evaluate::exit_status;
use crate::{CommandResult, Context, Failure, output};

/// Check files as the hook would if they were being written, for commits and CI
///
/// The exit status is 6 if the worst finding is deny, and 7 if it is ask or a file could not be
/// read in full. In audit mode it is 0, unless --fail-on is given.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow check
  hedgerow check --staged
  hedgerow check --diff origin/main --format github
  hedgerow check models --format sarif > hedgerow.sarif")]
pub(crate) struct Args {
    /// Files and folders [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Check the staged files, as git's index has them
    #[arg(long)]
    staged: bool,

    /// Report only what has changed since the history left REF
    #[arg(long, value_name = "REF")]
    diff: Option<String>,

    /// How to print the findings [default: text]
    #[arg(long)]
    format: Option<Format>,

    /// Fail from this verdict up, even in audit mode
    #[arg(long, value_name = "VERDICT")]
    fail_on: Option<FailOn>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Ask,
    Deny,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult<ExitCode> {
        let format = self.format.unwrap_or(if context.json { Format::Json } else { Format::Text });
        if context.json && format != Format::Json {
            return Err(Failure::usage("--json and --format ask for different formats"));
        }
        let dir = canonical(&context.dir)?;
        let selection = Selection {
            dir: dir.clone(),
            paths: self.paths,
            staged: self.staged,
            since: self.diff,
        };
        let report = check(&Settings::from_env()?, &selection).map_err(|error| match error {
            CheckError::Policy(fault) => Failure::from(fault),
            other => Failure::from(other),
        })?;
        if report.outside > 0 {
            let files = counted(report.outside, "file");
            output::warn(&format!("no workspace holds {files}, which went unchecked"));
        }
        // A commit may well touch only the unguarded part of a repository.
        if report.workspaces.is_empty() && !selection.staged && selection.since.is_none() {
            context.require_workspace()?;
        }
        // Code hosts place a finding by its path from the repository's root.
        let root = dir.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&dir);
        match format {
            Format::Text => report::print(&mut context.out, &report, &dir),
            Format::Json => context.out.json(&report::json(&report, &dir))?,
            Format::Sarif => context.out.json(&annotations::sarif(&report, root))?,
            Format::Github => {
                context.out.raw(annotations::github(&report, root));
                output::log(&report::summary(&report));
            }
        }
        if self.fail_on.is_none() && report.verdict() != report.policy_verdict() {
            output::warn(
                "audit mode stops nothing, so its findings do not change the exit status; \
                 --fail-on makes them count",
            );
        }
        Ok(exit_status(failing_verdict(&report, self.fail_on)?))
    }
}

fn failing_verdict(report: &Report, fail_on: Option<FailOn>) -> Result<Verdict, Failure> {
    let is_blind =
        report.findings.iter().any(|finding| finding.cause.rule_id == rule_id::CATALOG_FAILED);
    match (fail_on, report.policy_verdict()) {
        (None, _) => Ok(report.verdict()),
        (Some(FailOn::Deny), Verdict::Ask) if is_blind => {
            Err(Failure::new("the catalog could not be checked, so a deny cannot be ruled out"))
        }
        (Some(FailOn::Deny), Verdict::Ask) => Ok(Verdict::Allow),
        (Some(_), verdict) => Ok(verdict),
    }
}

/// The way from one absolute path to another, with `/` between its parts on every platform.
fn relative(path: &Path, from: &Path) -> String {
    let shared = path.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let parts = up.chain(path.components().skip(shared)).map(|it| it.as_os_str().to_string_lossy());
    let way = parts.collect::<Vec<_>>().join("/");
    if way.is_empty() { ".".to_owned() } else { way }
}
