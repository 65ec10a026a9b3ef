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

/// These need no catalog and no policy.
const AFTER_SETUP: [Example; 3] = [
    Example {
        title: "Working for Northstar, the agent resets its development database",
        workspace: "clients/northstar/storefront",
        command: "npx prisma migrate reset",
    },
    Example {
        title: "It runs a command that was meant for another client's server",
        workspace: "clients/northstar/storefront",
        command: "psql -h db.bluepeak.example intake -c 'delete from orders'",
    },
    Example {
        title: "It looks in a neighbouring folder for sample data",
        workspace: "clients/northstar/storefront",
        command: "head ../../bluepeak/exports/patients.csv",
    },
];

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
    let (plan, settings) = folder.set_up()?;
    if !context.json {
        out.paragraph(
            "A freelancer's agent has credentials for three invented clients. These are its \
             shell commands, and hedgerow's real verdicts. None of the commands is run.",
        );
        out.blank();
        out.heading("1. One command finds the clients and their servers");
        out.hanging(DIM, "$ ", "hedgerow setup ~/clients");
        plan.print(out);
    }
    let mut results = Vec::new();
    for (at, example) in AFTER_SETUP.iter().chain(&EXAMPLES).enumerate() {
        let settings = if at < AFTER_SETUP.len() { settings.clone() } else { folder.settings() };
        let decided = folder.judge(settings, example.workspace, example.command)?;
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
        if at == AFTER_SETUP.len() {
            out.paragraph("A team can add its DataHub catalog, which knows personal data, lineage and deprecation.");
            out.blank();
        }
        out.heading(&format!("{}. {}", at + 2, example.title));
        out.hanging(DIM, "$ ", example.command);
        verdict::print(out, decision, &decided.action);
    }
    let scan = folder.scan("northstar")?;
    if context.json {
        let scan = json!({ "datasets": scan.datasets, "findings": scan.findings });
        let calls = results.split_off(AFTER_SETUP.len());
        out.json(
            &json!({ "setup": plan.json(), "after_setup": results, "calls": calls, "scan": scan }),
        )?;
    } else {
        out.blank();
        out.heading(&format!(
            "{}. Gaps in the catalog blind the guard",
            AFTER_SETUP.len() + EXAMPLES.len() + 2
        ));
        out.hanging(DIM, "$ ", &format!("hedgerow scan --limit {FINDINGS_SHOWN}"));
        print_findings(out, &scan.findings.page(0, FINDINGS_SHOWN), |_| "");
        out.paragraph(&format!(
            "These rank highest of {} in {}. `hedgerow mend` offers repairs, one at a time.",
            counted(scan.findings.len(), "finding"),
            counted(scan.datasets, "dataset"),
        ));
        out.blank();
        out.paragraph(
            "To guard your own work, run `hedgerow setup` on the folder that holds your clients.",
        );
    }
    Ok(())
}
