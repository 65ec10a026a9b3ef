//! `hedgerow report`
//!
//! `decisions` reads the audit trail, and `stewardship` the scans and repairs. Both take every name
//! from an `audience`, which knows what its reader may see. `page` writes the file.

mod audience;
mod decisions;
mod page;
mod stewardship;

use std::path::{Path, PathBuf};

use hedgerow_model::text::counted;
use hedgerow_workspace::{Settings, Workspace};
use jiff::Timestamp;
use serde_json::{Value, json};

use self::audience::Audience;
use self::decisions::Tally;
use self::page::Page;
use crate::arguments::date_or_age;
use crate::output_file::{self, Content};
use crate::{CommandResult, Context, Failure, output};

const VERSION: u32 = 1;

/// Write this workspace's decisions, scans and repairs as one HTML file
///
/// The file makes no network request. If part of the record cannot be read, the file says so and
/// the exit status is 1.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow report --out report.html
  hedgerow report --out january.html --for-client --since 2026-01-01")]
pub(crate) struct Args {
    /// The file to write, or to replace
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Name only what is known to be inside this client's boundary
    #[arg(long)]
    for_client: bool,

    /// Leave out what came before this local date, this time with an offset, or an age such as 7d
    #[arg(long, value_name = "DATE|AGE", value_parser = date_or_age)]
    since: Option<Timestamp>,
}

pub(super) struct Report<'a> {
    pub settings: &'a Settings,
    pub workspace: &'a Workspace,
    pub for_client: bool,
    pub since: Option<Timestamp>,
    /// The first of the page's notes.
    pub preface: Option<&'a str>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        output_file::check(&self.out, Content::Report, &context.dir)?;
        let report = Report {
            settings: &Settings::from_env()?,
            workspace: &context.require_workspace()?,
            for_client: self.for_client,
            since: self.since,
            preface: None,
        };
        report.write(&self.out, context, json!({ "for_client": self.for_client }))
    }
}

impl Report<'_> {
    /// Writes the file, and says so. The keys of `result` join the JSON.
    pub(super) fn write(&self, path: &Path, context: &mut Context, result: Value) -> CommandResult {
        let policy = self.workspace.policy()?;
        let catalog = self.settings.catalog(Some(self.workspace));
        let mut audience = Audience::new(&policy, &catalog, self.for_client);
        audience.notes.splice(..0, self.preface.map(str::to_owned));
        let period = |since| format!("Whatever happened before {since:.0} is left out.");
        audience.notes.extend(self.since.map(period));

        let unwritten = |cause| Failure::new(format!("cannot write {}: {cause}", path.display()));
        let mut page = Page::begin(path).map_err(unwritten)?;
        let tally = Tally::take(self, &mut audience, &mut page).map_err(unwritten)?;
        let steward = stewardship::describe(self, &catalog, &mut audience);
        let rest = [
            ("version", json!(VERSION)),
            ("client", json!(policy.active_client)),
            ("workspace_id", json!(policy.workspace_id)),
            ("mode", json!(policy.mode)),
            ("generated_at", json!(Timestamp::now())),
            ("for_client", json!(self.for_client)),
            ("notes", json!(audience.notes)),
            ("rules", json!(audience.titles)),
            ("days", tally.days()),
            ("prompts", tally.prompts()),
            ("cases", Value::Array(tally.cases)),
            ("steward", steward),
        ];
        page.finish(&rest).map_err(unwritten)?;

        let (decisions, stops, faults) = (tally.decisions, tally.stops, audience.faults);
        let file = path.to_string_lossy();
        let own = json!({ "out": file, "decisions": decisions, "stops": stops, "unread": faults });
        context.show(output::joined(result, own), |out| {
            let (decisions, stops) = (counted(decisions, "decision"), counted(stops, "stop"));
            out.paragraph(&format!("Wrote {file}: {decisions}, {stops}."));
        })?;
        if faults.is_empty() {
            return Ok(());
        }
        faults.iter().for_each(|fault| output::warn(fault));
        Err(Failure::new("the report is incomplete, and says so"))
    }
}
