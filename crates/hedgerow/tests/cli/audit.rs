use std::path::Path;

use hedgerow_audit::{Entry, Trail};
use hedgerow_model::{
    Action, Decision, Match, Mode, Provenance, Risk, Standing, Subject, ToolCall, ToolKind, Verdict,
};
use serde_json::{Value, json};

use crate::calls::JOIN;
use crate::sandbox::Sandbox;

/// Records a call that audit mode let through on a day in January 2020, and returns its id.
fn record(sandbox: &Sandbox, root: &Path, day: u8, verdict: Verdict, command: &str) -> String {
    let call = ToolCall {
        tool_name: "Bash".into(),
        input: json!({ "command": command }),
        cwd: root.into(),
    };
    let found = Match {
        rule_id: format!("ZR-10{day}"),
        title: "A rule".into(),
        verdict,
        risk: Risk::High,
        standing: Standing::Applies,
        explanation: "It is another client's.".into(),
        remediation: "Use ours.".into(),
        required_approver: None,
        subject: Subject {
            name: "a_long_database.a_long_schema.contacts".into(),
            ..Subject::default()
        },
        alternative: None,
    };
    let decision = Decision {
        verdict: Verdict::Allow,
        policy_verdict: verdict,
        mode: Mode::Audit,
        matches: vec![found],
        evidence_urns: Vec::new(),
        provenance: Provenance::default(),
    };
    let entry = Entry {
        time: format!("2020-01-0{day}T12:00:00Z").parse().unwrap(),
        host: "claude-code",
        session_id: Some(if day == 1 { "first" } else { "=1+1\n\"x\"" }),
        tool_use_id: None,
        workspace_root: root,
        workspace: None,
        call: Some(&call),
        action: &Action { tool_kind: ToolKind::Shell, ..Action::default() },
        decision: &decision,
    };
    Trail::open(sandbox.state().join("audit.db")).unwrap().record(&entry).unwrap()
}

/// Three decisions in the working folder's workspace, and then one in another.
fn recorded() -> (Sandbox, [String; 4]) {
    let sandbox = Sandbox::northstar();
    let ids = [
        record(&sandbox, &sandbox.dir(), 1, Verdict::Deny, "psql -c \"select 'ada'\""),
        record(&sandbox, &sandbox.dir(), 2, Verdict::Allow, "b"),
        record(&sandbox, &sandbox.dir(), 3, Verdict::Ask, "c"),
        record(&sandbox, Path::new("/elsewhere"), 4, Verdict::Deny, "d"),
    ];
    (sandbox, ids)
}

fn listed(sandbox: &Sandbox, flags: &[&str]) -> String {
    let rows = sandbox.run(&[&["audit", "list", "--json"], flags].concat()).exits(0).json();
    let rules = rows.as_array().unwrap().iter().map(|row| row["rule_id"].as_str().unwrap());
    rules.collect::<String>().replace("ZR-10", "")
}

#[test]
fn with_no_trail_the_answers_are_empty_and_nothing_is_created() {
    let sandbox = Sandbox::new();
    assert_eq!(listed(&sandbox, &[]), "");
    assert_eq!(sandbox.run(&["audit", "export", "--json"]).json(), json!([]));
    sandbox.run(&["audit", "show", "abc"]).exits(1).complains("no decision `abc`");
    assert!(!sandbox.state().exists());
}

#[test]
fn the_list_is_newest_first_and_can_be_narrowed() {
    let (sandbox, _) = recorded();
    for (flags, days) in [
        (&[][..], "321"),
        (&["--all"], "4321"),
        (&["-C", "../home"], "4321"),
        (&["--limit", "2"], "32"),
        (&["--session", "first"], "1"),
        (&["--verdict", "ask"], "3"),
    ] {
        assert_eq!(listed(&sandbox, flags), days, "{flags:?}");
    }
    let table = sandbox.run(&["audit", "list"]).prints("would deny ZR-101").prints("let 2 calls");
    assert!(table.stdout.lines().all(|line| line.chars().count() <= 80), "{}", table.stdout);
}

#[test]
fn a_decision_is_shown_by_the_start_of_its_id() {
    let (sandbox, [id, ..]) = recorded();
    let shown = sandbox.run(&["audit", "show", id.get(..8).unwrap()]).exits(0);
    shown.prints(&id).prints("psql -c ***").prints("It is another client's.");
    assert_eq!(sandbox.run(&["audit", "show", &id, "--json"]).json()["policy_verdict"], "deny");
}

#[test]
fn every_export_format_holds_the_same_decisions() {
    let (sandbox, ids) = recorded();
    let lines = sandbox.run(&["audit", "export"]).exits(0).stdout;
    let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().map(|line| line["id"].as_str().unwrap()).eq(ids.iter().take(3)));
    assert_eq!(sandbox.run(&["audit", "export", "--json"]).json(), Value::from(lines));
    let csv = sandbox.run(&["audit", "export", "--csv"]).exits(0).prints(r#","'=1+1\n""x""""#);
    assert_eq!(csv.stdout.matches("\r\n").count(), 4);
}

#[test]
fn pruning_deletes_only_what_was_plainly_asked_for() {
    let (sandbox, _) = recorded();
    let prune = |flags: &[&str]| sandbox.run(&[&["audit", "prune"], flags].concat());
    prune(&[]).exits(2).complains("--older-than");
    prune(&["--older-than", "3m"]).exits(2).complains("90d");
    prune(&["--before", "01/02/2020"]).exits(2).complains("2026-01-31");
    prune(&["--older-than", "1d", "--dry-run"]).exits(0).prints("Would delete 3 decisions");
    assert_eq!(listed(&sandbox, &["--all"]), "4321");
    assert_eq!(prune(&["--before", "2020-01-02", "--json"]).json()["deleted"], 1);
    prune(&["--older-than", "1d"]).exits(0).prints("Deleted 2 decisions");
    assert_eq!(listed(&sandbox, &["--all"]), "4");
}

#[test]
fn a_damaged_trail_is_an_error_and_is_left_alone() {
    let (sandbox, junk) = (Sandbox::new(), "junk".repeat(999));
    sandbox.write("../state/audit.db", &junk);
    sandbox.run(&["audit", "list"]).exits(1).complains("audit.db is damaged").complains("help: ");
    assert_eq!(sandbox.read("../state/audit.db"), junk);
}

#[test]
fn the_hook_has_its_log_moved_into_the_trail_in_the_background() {
    let sandbox = Sandbox::northstar().with_catalog();
    let size = |name: &str| std::fs::metadata(sandbox.state().join(name)).unwrap().len();
    sandbox.snowsql(JOIN);
    let first_size = size("audit.db");
    // Enough rows for a long log, and too few for a hook to empty it itself.
    for number in 1..30 {
        sandbox.snowsql(&format!("{JOIN} limit {number}")).stops("deny", &["ZR-001"]);
    }
    let is_moved = (0..6_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        size("audit.db") > first_size
    });
    assert!(is_moved);
    assert_eq!(sandbox.run(&["audit", "export"]).exits(0).stdout.lines().count(), 30);
}
