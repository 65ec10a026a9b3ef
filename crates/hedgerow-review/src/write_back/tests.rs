use hedgerow_audit::{Outcome, Record, Revision};
use hedgerow_catalog::Catalog;
use hedgerow_datahub::{Client, Endpoint};
use hedgerow_model::{
    Action, Confidence, Decision, Intent, Match, Mode, Position, Provenance, Provider, Risk,
    Standing, Subject, TableName, Target, Touch, Urn, Verdict,
};
use hedgerow_policy::Policy;
use jiff::Timestamp;
use serde_json::json;

use super::document::{Document, render};
use super::publish::revised;
use super::review::Review;

const SERVER: &str = "https://one.example";

fn policy(write_back: &str) -> Policy {
    let text = format!(
        "policy_version: \"1.0.0\"\nworkspace_id: acme\nactive_client: Acme\n\
         active_domain: urn:li:domain:acme\nwrite_back: {write_back}\n"
    );
    Policy::parse(&text).unwrap()
}

/// A call on one table, whose client is the first part of its name.
fn call(verdict: Verdict, table: &str) -> Record {
    let client = table.split('.').next().unwrap();
    let urns = vec![Urn::for_dataset("snowflake", table, "PROD").unwrap()];
    let found = Match {
        rule_id: "ZR-100".into(),
        title: format!("Mind {client}"),
        verdict,
        risk: Risk::High,
        standing: Standing::Applies,
        explanation: "QUOTED".into(),
        remediation: "QUOTED".into(),
        required_approver: None,
        subject: Subject {
            touch: Some(0),
            name: table.into(),
            urns: urns.clone(),
            client: Some(client.into()),
            sensitive_columns: vec![format!("{client}_email")],
            ..Subject::default()
        },
        alternative: None,
    };
    let provenance =
        Provenance { provider: Provider::Live, origin: SERVER.into(), ..Provenance::default() };
    Record {
        id: "abc".into(),
        time: Timestamp::UNIX_EPOCH,
        verdict,
        policy_verdict: verdict,
        rule_id: None,
        host: "claude-code".into(),
        session_id: Some("s".into()),
        tool_use_id: None,
        workspace_id: "acme".into(),
        workspace_root: "/acme".into(),
        client: None,
        domain: None,
        policy_hash: None,
        excerpt: "QUOTED".into(),
        refused: false,
        approval: None,
        outcome: None,
        outcome_time: None,
        action: Action { tool_name: "QUOTED".into(), ..Action::default() },
        decision: Decision {
            verdict,
            policy_verdict: verdict,
            mode: Mode::Enforce,
            matches: vec![found],
            evidence_urns: urns,
            provenance,
        },
    }
}

fn document(write_back: &str, calls: Vec<Record>) -> Document {
    let review = Review::for_server(calls, SERVER).unwrap();
    let mut assets = review.assets();
    assets.retain(|urn, _| write_back == "all" || urn.short_name().starts_with("acme"));
    render(&policy(write_back), "s", &review, &assets)
}

#[test]
fn what_was_stopped_leads_and_no_call_is_quoted() {
    let calls = vec![
        call(Verdict::Allow, "acme.plain"),
        Record { outcome: Some(Outcome::Ran), ..call(Verdict::Ask, "acme.approved") },
        call(Verdict::Ask, "acme.refused"),
        Record { verdict: Verdict::Allow, ..call(Verdict::Deny, "rival.recorded") },
        call(Verdict::Deny, "rival.patients"),
    ];
    let Document { title, text, links, .. } = document("all", calls);
    assert_eq!(title, "Agent session for Acme: 1 stopped, 2 asked, 1 would have been stopped");
    let order = "## Stopped|`rival.patients` (rival)|`rival_email`|## Asked|It ran.|acme.approved|\
        not seen to run|acme.refused|## Would have been stopped|rival.recorded|acme.plain";
    let places: Vec<_> = order.split('|').map(|part| text.find(part).expect(part)).collect();
    assert!(places.is_sorted() && places[0] == 0, "{text}");
    assert!(!text.contains("QUOTED"), "{text}");
    assert_eq!((links.len(), links[0].short_name()), (5, "rival.patients"));
}

#[test]
fn own_names_nothing_of_another_client() {
    let calls = vec![call(Verdict::Deny, "rival.patients"), call(Verdict::Ask, "acme.orders")];
    let Document { title, text, links, .. } = document("own", calls);
    assert!(!format!("{title}{text}{links:?}").contains("rival"), "{text}");
    assert!(text.contains("ZR-100, with details withheld") && text.contains("`acme_email`"));
}

#[test]
fn own_repeats_no_words_that_a_person_wrote_in_a_rule() {
    let mut asked = call(Verdict::Ask, "acme.orders");
    asked.decision.matches[0].rule_id = "RIVAL-1".into();
    asked.decision.matches[0].title = "Never join this to Rival's".into();
    let text = document("own", vec![asked]).text;
    assert!(text.contains("acme.orders") && !text.to_lowercase().contains("rival"), "{text}");
}

#[test]
fn catalog_text_stays_inside_code_spans() {
    let text = document("all", vec![call(Verdict::Deny, "`\n# <img> ![x][y] http://z")]).text;
    for line in text.lines() {
        let outside: String = line.split('`').step_by(2).collect();
        assert!(!outside.contains(['<', '[', '/']) && !line.starts_with("# "), "{line}");
    }
    assert!(text.contains("<img>"));
}

#[test]
fn a_long_session_gives_a_bounded_document_that_counts_the_rest() {
    let calls = (0..6_000).map(|n| call(Verdict::Deny, &format!("a.{n}{}", "x".repeat(500))));
    let Document { text, links, .. } = document("all", calls.collect());
    assert!(text.len() < 50_000 && text.contains("- and 5950 more"), "{}", text.len());
    assert!(links.len() == 5_000 && text.contains("first 5000 assets"));
}

#[test]
fn a_review_leaves_out_other_servers_and_a_worktrees_copy_of_a_call() {
    let here = Record { tool_use_id: Some("1".into()), ..call(Verdict::Deny, "acme.a") };
    let copy = Record { workspace_root: "/worktree".into(), ..here.clone() };
    let mut elsewhere = call(Verdict::Deny, "rival.b");
    elsewhere.decision.provenance.origin = "https://two.example".into();
    let calls = vec![here.clone(), copy, elsewhere];
    assert_eq!(Review::for_server(calls.clone(), SERVER).unwrap().calls, [here]);
    assert!(Review::for_server(calls, "https://three.example").is_none());
}

#[test]
fn an_older_or_equal_rendering_is_not_written() {
    let [first, second] = ["a.a", "a.b"].map(|it| document("all", vec![call(Verdict::Ask, it)]));
    let at = |latest_ms, events| Revision { latest_ms, events };
    let stored = revised(None, &first, at(10, 2), &json!("then")).unwrap();
    let again = |document, revision| revised(Some(&stored), document, revision, &json!("now"));
    assert_eq!(again(&first, at(10, 2)), None);
    assert_eq!(again(&second, at(10, 1)), None);
    assert_eq!(again(&second, at(9, 3)), None);
    for revision in [at(10, 2), at(11, 3)] {
        let newer = again(&second, revision).unwrap();
        assert_eq!(newer["contents"]["text"], second.text);
        assert_eq!((&newer["created"], &newer["lastModified"]), (&json!("then"), &json!("now")));
    }
}

#[test]
fn a_second_look_that_fails_too_is_not_taken_for_no_assets() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::new(Endpoint::to(&format!("http://{}", silent.local_addr().unwrap())));
    let catalog = Catalog::uncached(client.with_deadline(std::time::Instant::now()));
    let mut asked = call(Verdict::Ask, "acme.a");
    asked.action.touches.push(Touch {
        target: Target::Table(TableName::dotted("acme.a")),
        raw: String::new(),
        intent: Intent::Read,
        executes: true,
        confidence: Confidence::Exact,
        extractor: String::new(),
        position: Position::default(),
        connection: None,
    });
    for was_degraded in [false, true] {
        asked.decision.provenance.degraded = was_degraded;
        let mut review = Review::for_server(vec![asked.clone()], SERVER).unwrap();
        assert_eq!(review.fill_gaps(&catalog).is_err(), was_degraded);
    }
}
