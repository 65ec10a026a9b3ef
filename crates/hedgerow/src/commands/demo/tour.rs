//! The calls that the demo judges, and its scan.

use hedgerow_guard::explain;
use hedgerow_model::text::counted;
use jiff::Timestamp;
use serde_json::json;

use super::folder::DemoFolder;
use crate::commands::scan::print_findings;
use crate::output::DIM;
use crate::{CommandResult, Context, Failure, verdict};

const FINDINGS_SHOWN: usize = 3;

pub(super) struct Example {
    title: &'static str,
    pub workspace: &'static str,
    pub command: &'static str,
}

pub(super) const EXAMPLES: [Example; 6] = [
    Example {
        title: "In Northstar's workspace, the agent joins two clients' tables",
        workspace: "northstar",
        command: "snowsql -q 'select l.email, p.phone from northstar.marketing_leads l \
                  join bluepeak.patient_contacts p using (email)'",
    },
    Example {
        title: "It queries Northstar's development copy, and the hook says nothing",
        workspace: "northstar",
        command: "snowsql -q 'select count(*) from northstar_dev.raw.orders'",
    },
    Example {
        title: "It changes a table that a critical dashboard depends on",
        workspace: "northstar",
        command: "snowsql -q 'update northstar_prod.analytics.fct_orders set amount = 0'",
    },
    Example {
        title: "It reads a deprecated table",
        workspace: "northstar",
        command: "snowsql -q 'select * from northstar_prod.analytics.dim_customer_legacy'",
    },
    Example {
        title: "In BluePeak's workspace, the table that was refused is fine",
        workspace: "bluepeak",
        command: "snowsql -q 'select count(*) from bluepeak.patient_contacts'",
    },
    Example {
        title: "There it is Northstar's data that is out of bounds",
        workspace: "bluepeak",
        command: "snowsql -q 'select email from northstar_prod.raw.customers'",
    },
];

pub(super) fn run(context: &mut Context) -> CommandResult {
    let folder = DemoFolder::unpack()?;
    let out = &mut context.out;
    let mut results = Vec::new();
    if !context.json {
        out.paragraph(
            "A freelancer's agent has credentials for three invented clients. These are its \
             shell commands, and hedgerow's real verdicts. None of the commands is run.",
        );
    }
    for (number, example) in (1..).zip(&EXAMPLES) {
        let decided = folder.judge(example.workspace, example.command)?;
        let deciding =
            decided.deciding().ok_or_else(|| Failure::new("the demo's folder has gone"))?;
        let decision = &deciding.decision;
        if context.json {
            results.push(json!({
                "workspace": example.workspace,
                "command": example.command,
                "verdict": decision.verdict,
                "rule_id": decision.rule_id(),
                "reason": explain(decision, &decided.action, Timestamp::now()),
            }));
            continue;
        }
        out.blank();
        out.heading(&format!("{number}. {}", example.title));
        out.hanging(DIM, "$ ", example.command);
        verdict::print(out, decision, &decided.action);
    }
    let scan = folder.scan("northstar")?;
    if context.json {
        let scan = json!({ "datasets": scan.datasets, "findings": scan.findings });
        out.json(&json!({ "calls": results, "scan": scan }))?;
    } else {
        out.blank();
        out.heading(&format!("{}. Gaps in the catalog blind the guard", EXAMPLES.len() + 1));
        out.hanging(DIM, "$ ", &format!("hedgerow scan --limit {FINDINGS_SHOWN}"));
        print_findings(out, &scan.findings.iter().take(FINDINGS_SHOWN).collect::<Vec<_>>(), |_| "");
        out.paragraph(&format!(
            "These rank highest of {} in {}. `hedgerow mend` offers repairs, one at a time.",
            counted(scan.findings.len(), "finding"),
            counted(scan.datasets, "dataset"),
        ));
        out.blank();
        out.paragraph("To guard a repository of your own, run `hedgerow init` in it.");
    }
    Ok(())
}
