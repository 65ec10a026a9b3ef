use crate::calls::{BAD, BAD_QUERY};
use crate::sandbox::Sandbox;

const FOREIGN: &str =
    "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak_prod.clinical.clinics,PROD)";

#[test]
fn each_way_to_give_a_call_has_its_verdict_and_exit_status() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.write("q.sql", BAD_QUERY);
    let input = format!("{{\"sql\": \"{BAD_QUERY}\"}}");
    for (args, status, rule) in [
        (vec!["--tool", "Bash", "--command", BAD], 6, Some("ZR-001")),
        (vec!["--tool", "Write", "--file", "new.sql", "--content", BAD_QUERY], 6, Some("ZR-001")),
        (vec!["--file", "q.sql"], 6, Some("ZR-001")),
        (vec!["--tool", "mcp__db__query", "--input", &input], 6, Some("ZR-001")),
        (vec!["--tool", "mcp__datahub__get_lineage", "--urn", FOREIGN], 7, Some("ZR-002")),
        (vec!["--command", "ls"], 0, None),
    ] {
        let report =
            sandbox.run(&[&["evaluate", "--json"], args.as_slice()].concat()).exits(status).json();
        assert_eq!(report["rule_id"].as_str(), rule, "{args:?}");
    }
    assert!(sandbox.decisions().is_empty());
}

#[test]
fn the_report_has_its_evidence_and_explains_each_step() {
    let sandbox = Sandbox::northstar().with_catalog();
    let report = sandbox.run(&["evaluate", "--json", "--explain", "--urn", FOREIGN]).json();
    assert_eq!(report["evidence_urns"][0], FOREIGN);
    assert_eq!(
        (report["provider"].as_str(), report["degraded"].as_bool()),
        (Some("local"), Some(false))
    );
    assert_eq!(report["steps"]["touches"][0]["touch"]["intent"], "read");
    let explained = sandbox.run(&["evaluate", "--explain", "--command", BAD]);
    explained.prints("BluePeak Health (another client), PROD, sensitive");
}

#[test]
fn a_call_that_means_nothing_is_not_an_allow() {
    let sandbox = Sandbox::northstar();
    sandbox.run(&["evaluate", "--tool", "Bahs", "--command", BAD]).exits(2).complains("--command");
    sandbox.run(&["evaluate", "--tool", "Bash", "--input", "{"]).exits(2).complains("column 1");
    sandbox.run(&["evaluate", "--file", "missing.sql"]).exits(1).complains("missing.sql");
    Sandbox::new().run(&["evaluate", "--command", BAD]).exits(1).complains("no workspace");
}
