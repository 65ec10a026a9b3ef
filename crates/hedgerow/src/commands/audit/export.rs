//! `hedgerow audit export`

use hedgerow_audit::{Order, Record, Trail};
use hedgerow_model::Urn;

use super::{BadRows, Selection};
use crate::{CommandResult, Context, Failure};

/// Print every decision, oldest first
///
/// The default is one JSON object to a line. --json gives one array.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow audit export > decisions.jsonl
  hedgerow audit export --csv --verdict deny > denied.csv")]
pub(super) struct Args {
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long)]
    csv: bool,

    #[command(flatten)]
    selection: Selection,
}

type Column = (&'static str, fn(&Record) -> String);

/// Only ever append, since people's spreadsheets count columns.
const COLUMNS: [Column; 15] = [
    ("id", |record| record.id.clone()),
    ("time", |record| record.time.to_string()),
    ("workspace_id", |record| record.workspace_id.clone()),
    ("host", |record| record.host.clone()),
    ("session_id", |record| record.session_id.clone().unwrap_or_default()),
    ("tool", |record| record.action.tool_name.clone()),
    ("verdict", |record| record.verdict.into_str().into()),
    ("policy_verdict", |record| record.policy_verdict.into_str().into()),
    ("rule_id", |record| record.rule_id.clone().unwrap_or_default()),
    ("reason", |record| {
        record.decision.deciding_match().map(|one| one.explanation.clone()).unwrap_or_default()
    }),
    ("evidence_urns", |record| {
        record.decision.evidence_urns.iter().map(Urn::as_str).collect::<Vec<_>>().join(" ")
    }),
    ("provider", |record| record.decision.provenance.provider.into_str().into()),
    ("outcome", |record| record.outcome.map_or("", |it| it.into_str()).into()),
    ("policy_hash", |record| record.policy_hash.clone().unwrap_or_default()),
    ("excerpt", |record| record.excerpt.clone()),
];

impl Args {
    pub(super) fn run(self, trail: Option<&Trail>, context: &mut Context) -> CommandResult {
        if self.csv && context.json {
            return Err(Failure::usage("--csv and --json cannot be used together"));
        }
        let (workspace, mut bad_rows) = (self.selection.workspace(context), BadRows::default());
        let filter = self.selection.filter(workspace.as_ref());
        let rows = trail.into_iter().flat_map(|trail| trail.records(filter, Order::OldestFirst));
        let Context { out, json: as_array, .. } = context;
        if self.csv {
            out.raw(COLUMNS.map(|(name, _)| name).join(",") + "\r\n");
        } else if *as_array {
            out.raw('[');
        }
        for (index, record) in rows.filter_map(|row| bad_rows.pass(row)).enumerate() {
            if out.is_closed() {
                break;
            } else if self.csv {
                out.csv_row(&COLUMNS.map(|(_, value)| value(&record)));
            } else if *as_array {
                out.raw(if index == 0 { "\n" } else { ",\n" });
                out.raw(serde_json::to_string(&record)?);
            } else {
                out.raw(serde_json::to_string(&record)? + "\n");
            }
        }
        if *as_array {
            out.raw("\n]\n");
        }
        bad_rows.into_result()
    }
}
