//! `mend` and `undo` on the embedded catalog.

use serde_json::{Value, json};

use crate::pty::Terminal;
use crate::sandbox::Sandbox;

const DOMAIN: &str = "urn:li:domain:northstar-commerce";

fn dataset(name: &str) -> String {
    format!("urn:li:dataset:(urn:li:dataPlatform:snowflake,{name},DEV)")
}

/// The example catalog, and two tables of which it knows only the names.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::northstar().with_catalog();
    let table = |name| {
        json!({"entityType": "dataset", "entityUrn": dataset(name), "changeType": "UPSERT",
            "aspectName": "datasetProperties", "aspect": {"json": {"name": name}}})
    };
    sandbox.write("loose.json", json!(["loose.x.alpha", "loose.x.omega"].map(table)).to_string());
    sandbox.run(&["catalog", "import", "loose.json"]).exits(0);
    sandbox
}

impl Sandbox {
    pub(crate) fn at_keyboard(&self, args: &[&str]) -> Terminal {
        Terminal::start(self.command(args), "", None)
    }

    fn domain_gaps(&self) -> Vec<Value> {
        let scan = self.run(&["scan", "--kind", "missing-domain", "--json"]).exits(0).json();
        scan["findings"].as_array().unwrap().clone()
    }
}

#[test]
fn a_term_that_a_person_approved_classifies_even_if_nothing_lists_it() {
    let sandbox = sandbox();
    let policy = sandbox.read(".hedgerow/policy.yaml");
    sandbox.write(".hedgerow/policy.yaml", policy.replace("urn:li:glossaryTerm:PersonalData", ""));
    let (target, term) = ("pii-untagged/full_name@recipients", "urn:li:glossaryTerm:PersonalData");
    let args = ["mend", "--target", target, "--pii-term", term];
    sandbox.at_keyboard(&args).answer("y\n").exits(0);
    let scan = sandbox.run(&["scan", "--urn", "recipients", "--json"]).exits(0).json();
    assert!(scan["findings"].as_array().unwrap().iter().all(|it| it["column"] != "full_name"));
}

#[test]
fn a_filter_or_a_profile_that_names_no_real_domain_does_not_pass_in_silence() {
    let sandbox = sandbox();
    sandbox.write("base.json", sandbox.run(&["scan", "--json"]).stdout);
    let mistyped = ["scan", "--baseline", "base.json", "--domain", "urn:li:domain:typo"];
    sandbox.run(&mistyped).exits(1).complains("no dataset was scanned");
    let waiver = "waivers: [{ id: 1234e5678901, reason: x, expires: 2099-01-01 }]";
    sandbox.write(
        "p.yaml",
        format!("version: 1\ndomains: [{{ domain: urn:li:domain:typo }}]\n{waiver}"),
    );
    sandbox.run(&["scan", "--profile", "p.yaml"]).exits(0).complains("urn:li:domain:typo");
}

#[test]
fn a_gap_that_the_guard_met_ranks_first_and_mending_it_changes_the_verdict() {
    let (sandbox, query) = (sandbox(), "select * from loose.x.omega");
    assert_ne!(sandbox.domain_gaps()[0]["urn"], dataset("loose.x.omega"));
    sandbox.snowsql(query).stops("ask", &["ZR-015"]);
    let first = sandbox.domain_gaps().remove(0);
    assert_eq!(first["urn"], dataset("loose.x.omega"));

    let round = sandbox.at_keyboard(&["mend", "--kind", "missing-domain"]);
    let round = round.answer("y\n").wait_for("URN of a domain").types(&format!("{DOMAIN}\n"));
    let screen = round.answer("y\n").answer("q\n").exits(0);
    assert!(screen.contains(&format!("Before    (none)\nAfter     \"{DOMAIN}\"")), "{screen}");
    assert!(screen.contains("1 verified, 1 quit"), "{screen}");
    sandbox.snowsql(query).is_silent();

    sandbox.at_keyboard(&["undo", first["id"].as_str().unwrap()]).answer("yes\n").exits(0);
    sandbox.snowsql(query).stops("ask", &["ZR-015"]);
}

#[test]
fn a_finding_is_chosen_by_its_id() {
    let sandbox = sandbox();
    let scan = sandbox.run(&["scan", "--json", "--kind", "missing-domain"]).json();
    let id = scan["findings"][0]["id"].as_str().unwrap();

    let screen = sandbox.at_keyboard(&["mend", "--target", id]).answer("n\n").exits(0);

    assert!(screen.contains("1 finding to go through") && screen.contains(id), "{screen}");
}

#[test]
fn a_dismissal_is_remembered_and_bad_arguments_stop_before_any_prompt() {
    let (sandbox, args) = (sandbox(), ["mend", "--target", "missing-domain@x.alpha"]);
    sandbox.at_keyboard(&args).answer("d\n").wait_for("the reason").types("scratch\n").exits(0);
    let screen = sandbox.at_keyboard(&args).exits(1);
    assert!(screen.contains("no finding matches the target missing-domain@x.alpha"), "{screen}");
    for (args, status, complaint) in [
        (&["mend"][..], 1, "needs a terminal"),
        (&["mend", "--yes"], 2, "unexpected argument"),
        (&["mend", "--target", "owner@x"], 2, "missing-owner"),
        (&["mend", "--owner", "urn:li:corpuser:nobody"], 1, "does not exist"),
        (&["mend", "--pii-term", DOMAIN], 1, "glossary term"),
        (&["undo", "0123"], 1, "cannot undo 0123"),
    ] {
        sandbox.run_with_stdin(args, "y\n").exits(status).complains(complaint);
    }
}

#[test]
fn a_proposal_needs_the_direct_route_to_a_server() {
    let sandbox = sandbox();
    sandbox.run(&["mend", "--propose"]).exits(1).complains("nothing can be proposed");
    sandbox.run(&["mend", "--propose", "--via", "mcp"]).exits(2).complains("--via mcp");
}
