//! What `mend` and `undo` do before and after their round.

use std::path::Path;

use hedgerow_model::Editor;
use hedgerow_steward::Steward;
use hedgerow_steward::mend::{Journal, Outcome, Record, Step};
use hedgerow_steward::via_mcp::Server;
use hedgerow_workspace::Settings;
use serde_json::json;

use crate::commands::via::Via;
use crate::output::{log, warn};
use crate::{CommandResult, Context, Failure, progress};

pub(crate) struct MendRun {
    pub(crate) steward: Steward,
    pub(crate) editor: Box<dyn Editor>,
    /// The catalog's name in the record.
    pub(crate) catalog: String,
    /// Earlier writes that had no outcome when this run began.
    settled: Vec<Step>,
    _server: Option<Server>,
}

impl MendRun {
    /// Settles earlier rounds first, so that it is done even if this one cannot start.
    pub(crate) fn open(
        context: &Context,
        profile: Option<&Path>,
        via: &Via,
    ) -> Result<(Self, Journal), Failure> {
        let (settings, workspace) = (Settings::from_env()?, context.workspace());
        let mut steward = Steward::open(&settings, workspace.as_ref(), profile)?;
        let catalog = settings.catalog(workspace.as_ref());
        let server = via.connect(&mut steward, &settings, workspace.as_ref(), true)?;
        let editor: Box<dyn Editor> = if let Some(server) = &server {
            Box::new(server.route.clone())
        } else {
            progress::refresh(&catalog)?;
            catalog.editor()?
        };
        let mut journal = Journal::open(steward.state_dir())?;
        let mut settled = Vec::new();
        for settlement in journal.settle(editor.as_ref())? {
            for step in &settlement.steps {
                match step.outcome {
                    Outcome::Unverified => warn(&format!("not settled: {}", describe(step))),
                    _ => log(&format!("Settled an earlier write. {}", describe(step))),
                }
            }
            log(&format!("Updated the record {}", settlement.record.markdown_path.display()));
            settled.extend(settlement.steps);
        }
        let route = if server.is_some() { " via MCP" } else { "" };
        let catalog = format!("{} ({}){route}", catalog.provider().into_str(), catalog.origin());
        Ok((Self { steward, editor, catalog, settled, _server: server }, journal))
    }

    /// Prints the journal's account of the round.
    pub(crate) fn report(&self, context: &mut Context, record: &Record) -> CommandResult {
        if context.json {
            context.out.json(&json!({ "record": record, "settled": self.settled }))?;
        } else {
            context.out.blank();
            context.out.field("Result", &record.summary());
            let written = record.steps.iter().filter(|step| step.outcome == Outcome::Verified);
            context.out.list("Written", written.map(|it| format!("{} {}", it.id, it.subject())));
            let proposed = record.steps.iter().filter(|step| step.outcome == Outcome::Proposed);
            context.out.list("Proposed", proposed.map(Step::subject));
            let paths = [&record.markdown_path, &record.json_path];
            context.out.list("Record", paths.map(|path| path.display()));
        }
        let unsettled = self.settled.iter().filter(|step| step.outcome == Outcome::Unverified);
        let failed: Vec<&Step> =
            record.steps.iter().filter(|step| step.outcome.is_failure()).chain(unsettled).collect();
        if failed.is_empty() {
            return Ok(());
        }
        let failure = Failure::new("the round did not end as it should")
            .with_details(failed.iter().copied().map(describe).collect());
        Err(if failed.iter().any(|step| step.outcome == Outcome::Unverified) {
            failure
                .with_help("The next `hedgerow mend` or `undo` reads the catalog and settles it.")
        } else {
            failure
        })
    }
}

pub(crate) fn describe(step: &Step) -> String {
    format!("{} {}: {}", step.id, step.subject(), step.detail)
}
