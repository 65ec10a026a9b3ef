//! `hedgerow demo report`

use std::path::PathBuf;

use hedgerow_workspace::Workspace;
use serde_json::json;

use super::folder::DemoFolder;
use super::tour::EXAMPLES;
use crate::commands::report::{Extent, Report};
use crate::output_file::{self, Content};
use crate::{CommandResult, Context, Failure, progress};

const WORKSPACE: &str = "northstar";

const PREFACE: &str = "This is a demo with invented clients. Each verdict comes from a real run of \
    the hook. The calls are scripted and none was executed: where one shows as having run, the \
    script told the hook so, as an agent's host would.";

/// After the tour's calls. Each comes with whether the hook is then told that it ran.
const CALLS: [(&str, bool); 12] = [
    ("snowsql -q 'select * from reference.public.countries'", true),
    (
        "snowsql -q 'select status, sum(amount) from northstar_prod.raw.orders group by status'",
        true,
    ),
    ("snowsql -q 'delete from northstar_dev.scratch.order_sample'", true),
    ("psql -d storefront_dev -c 'select count(*) from public.carts'", true),
    ("aws s3 ls s3://northstar-lake/clickstream/", true),
    ("snowsql -q 'select count(*) from northstar_prod.analytics.dim_customer_legacy'", true),
    ("snowsql -q 'update northstar_prod.raw.products set category = lower(category)'", true),
    ("snowsql -q 'drop table northstar_prod.raw.order_items'", false),
    ("snowsql -q 'select * from bluepeak_prod.clinical.clinics'", false),
    ("snowsql -q 'select * from sandbox.public.import_2024'", false),
    ("aws s3 cp s3://bluepeak-exports/members/ . --recursive", false),
    ("bq query 'delete from `kestrel-prod.ops.shipments` where true'", false),
];

/// Write the report of a scripted session in Northstar's workspace
///
/// The real hook judges and records each call, in a temporary folder. None of the calls is run.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow demo report --out demo.html")]
pub(super) struct Args {
    /// The file to write, or to replace
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Args {
    pub(super) fn run(self, context: &mut Context) -> CommandResult {
        output_file::check(&self.out, Content::Report, &context.dir)?;
        let folder = DemoFolder::unpack()?;
        let settings = &folder.settings();
        let workspace = &Workspace::find(&folder.path(WORKSPACE))
            .ok_or_else(|| Failure::new("the demo's folder has gone"))?;
        progress::refresh(&settings.catalog(Some(workspace)))?;
        let toured = EXAMPLES.iter().filter(|example| example.workspace == WORKSPACE);
        let mut calls = Vec::new();
        for (command, ran) in toured.map(|example| (example.command, false)).chain(CALLS) {
            for event in ["PreToolUse"].into_iter().chain(ran.then_some("PostToolUse")) {
                let payload = json!({
                    "hook_event_name": event,
                    "session_id": "demo",
                    "tool_use_id": format!("call-{}", calls.len()),
                    "cwd": workspace.root.to_string_lossy(),
                    "tool_name": "Bash",
                    "tool_input": { "command": command },
                });
                folder.hook(workspace, &payload)?;
            }
            calls.push(json!({ "command": command, "ran": ran }));
        }
        folder.scan(WORKSPACE)?;
        let report = Report {
            settings,
            workspace: Some(workspace),
            extent: Extent::Workspace,
            for_client: false,
            since: None,
            preface: Some(PREFACE),
        };
        report.write(&self.out, context, json!({ "calls": calls }))
    }
}
