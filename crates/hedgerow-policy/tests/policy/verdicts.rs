use hedgerow_model::Intent::{Destructive, Mutate, Read, Search, Write};
use hedgerow_model::*;
use hedgerow_policy::{Agreement, DecisionContext, decide_without_policy};

use crate::fixtures::*;

#[test]
fn each_built_in_rule_decides_its_own_case() {
    let policy = policy("");
    for (intent, evidence, wanted) in [
        (Read, "foreign pii", "deny ZR-001"),
        (Write, "foreign is-a", "deny ZR-001"),
        (Read, "also-third pii", "deny ZR-001"),
        (Read, "foreign", "ask ZR-002"),
        (Search, "foreign inferred", "ask ZR-002"),
        (Read, "foreign stub", "ask ZR-002"),
        (Mutate, "foreign dev", "deny ZR-003"),
        (Write, "", "ask ZR-004"),
        (Write, "inferred", "ask ZR-004"),
        (Destructive, "critical", "deny ZR-005"),
        (Read, "deprecated", "ask ZR-006"),
        (Read, "pii unowned", "ask ZR-007"),
        (Mutate, "critical", "ask ZR-008"),
        (Read, "critical pii", "allow ZR-009"),
        (Read, "sub unowned", "allow ZR-009"),
        (Destructive, "dev", "allow ZR-009"),
        (Write, "dev inferred unowned", "allow ZR-009"),
        (Read, "lineage-unread", "allow ZR-009"),
        (Write, "dev guess", "ask ZR-011"),
        (Read, "dev guess", "allow -"),
        (Destructive, "dev + dev guess", "ask ZR-011"),
        (Destructive, "guess | dev guess", "ask ZR-011"),
        (Destructive, "foreign guess | dev guess", "ask ZR-016"),
        (Destructive, "guess", "deny ZR-005"),
        (Mutate, "foreign dev guess", "deny ZR-003"),
        (Write, "absent", "ask ZR-011"),
        (Read, "absent", "allow -"),
        (Read, "homeless", "ask ZR-015"),
        (Read, "dev | foreign pii", "ask ZR-016"),
        (Mutate, "dev | ", "ask ZR-016"),
        (Read, "dev | ", "allow ZR-009"),
        (Read, "foreign pii | foreign is-a", "deny ZR-001"),
        (Read, "dev + foreign pii", "deny ZR-001"),
        (Read, "failed", "ask ZR-017"),
        (Read, "stale:dev", "ask ZR-017"),
        (Read, "stale:absent", "ask ZR-017"),
        (Read, "stale:foreign pii", "deny ZR-001"),
        (Write, "dev lineage-failed", "ask ZR-017"),
        (Write, "dev lineage-unread", "ask ZR-017"),
    ] {
        assert_eq!(outcome(&decide(&policy, intent, evidence)), wanted, "{intent:?} {evidence}");
    }
}

#[test]
fn code_that_is_only_written_is_not_yet_a_change_to_production() {
    for (intent, evidence, wanted) in [
        (Destructive, "", "allow ZR-010"),
        (Write, "absent", "allow -"),
        (Write, "foreign", "deny ZR-003"),
        (Mutate, "critical", "ask ZR-008"),
    ] {
        let (action, evidence) = call(vec![(touch(intent, false), resolution(evidence))]);
        assert_eq!(outcome(&policy("").decide(&action, &evidence, today())), wanted);
    }
}

#[test]
fn settings_move_the_verdict() {
    let allow_all =
        "rules: [{ id: A, decision: allow, when: { action.tool_name: { equals: Bash } } }]";
    for (extra, intent, evidence, wanted) in [
        ("unknown_reads: ask", Read, "absent", "ask ZR-019"),
        ("unknown_reads: ask", Search, "absent", "allow -"),
        ("environments: [{ match: 'DB\\.s\\..*', env: dev }]", Write, "", "allow ZR-009"),
        ("environments: [{ match: 'db', env: DEV }]", Write, "", "ask ZR-004"),
        ("mode: demo", Read, "foreign pii", "deny ZR-001"),
        ("mode: audit", Read, "foreign pii", "allow ZR-001"),
        ("rules: [{ id: ZR-002, decision: deny }]", Read, "foreign", "deny ZR-002"),
        ("rules: [{ id: zr-001, enabled: false }]", Read, "foreign pii", "ask ZR-002"),
        ("rules: [{ id: ZR-017, decision: deny }]", Read, "failed", "deny ZR-017"),
        (
            "rules: [{ id: ZR-017, decision: ask, when: { asset.name: { equals: x } } }]",
            Read,
            "failed",
            "ask ZR-017",
        ),
        ("rules: [{ id: ZR-005, enabled: false }]", Destructive, "", "ask ZR-004"),
        ("extends_builtin: false", Read, "deprecated", "allow -"),
        ("extends_builtin: false", Read, "failed", "ask ZR-017"),
        (allow_all, Read, "foreign", "ask ZR-002"),
        (allow_all, Write, "absent", "ask ZR-011"),
    ] {
        assert_eq!(outcome(&decide(&policy(extra), intent, evidence)), wanted, "{extra}");
    }
}

#[test]
fn an_exception_removes_only_its_own_rules_match() {
    let them = "domain: urn:li:domain:them";
    let table = "urn: 'urn:li:dataset:(urn:li:dataPlatform:snowflake,db.s.t,PROD)'";
    for (scope, year, evidence, wanted) in [
        (them, 2028, "foreign", "allow ZR-012"),
        (table, 2028, "foreign", "allow ZR-012"),
        (them, 2027, "foreign", "ask ZR-002"),
        (table, 2028, "foreign dev", "ask ZR-002"),
        (table, 2028, "foreign inferred", "ask ZR-002"),
        (them, 2028, "foreign also-third", "ask ZR-002"),
        (them, 2028, "foreign deprecated", "ask ZR-006"),
        (them, 2028, "foreign pii", "deny ZR-001"),
        (them, 2028, "stale:foreign", "ask ZR-017"),
    ] {
        let policy = policy(&format!("exceptions:\n{}", exception("ZR-002", scope, year)));
        let decision = decide(&policy, Read, evidence);
        assert_eq!(outcome(&decision), wanted, "{scope} {year} {evidence}");
        assert_eq!(decision.matches[0].standing.mark() == Some("ZR-013"), year == 2027);
    }
}

#[test]
fn only_an_inferred_answer_says_probably_and_from_what() {
    let policy = policy(
        "rules: [{ id: OWN, decision: ask, when: { asset.environment: { equals: PROD } } }]",
    );
    for intent in [Read, Write, Destructive] {
        for traits in ["", "dev", "foreign", "homeless", "critical"] {
            for found in decide(&policy, intent, traits).matches {
                assert!(!found.explanation.contains("probably"), "{}", found.explanation);
            }
            for found in decide(&policy, intent, &format!("{traits} inferred")).matches {
                let words = found.explanation;
                assert!(words.contains(" probably ") && words.ends_with("has in db.s."), "{words}");
            }
        }
    }
}

#[test]
fn only_some_rules_ask_once() {
    for (intent, executes, evidence, silent) in [
        (Read, true, "deprecated", true),
        (Read, true, "homeless", true),
        (Mutate, false, "critical", true),
        (Mutate, true, "dev critical", false),
        (Read, true, "foreign", false),
    ] {
        let (action, evidence) = call(vec![(touch(intent, executes), resolution(evidence))]);
        let first = policy("").decide(&action, &evidence, today());
        let asked_before = &Vec::from_iter(Agreement::to(&first.matches[0], &action));
        let second =
            policy("").decide(&action, &evidence, DecisionContext { asked_before, ..today() });
        assert_eq!(second.verdict == Verdict::Allow, silent, "{}", outcome(&first));
        assert_eq!(second.rule_id(), first.rule_id());
    }
}

#[test]
fn a_yes_covers_nothing_stronger_than_what_was_asked_about() {
    let (runs, written) = (true, false);
    for (asked, later, silent) in [
        ((Read, runs), (Read, runs), true),
        ((Read, runs), (Read, written), true),
        ((Read, runs), (Write, runs), false),
        ((Read, runs), (Destructive, runs), false),
        ((Read, runs), (Destructive, written), false),
        ((Search, runs), (Read, runs), false),
        ((Write, runs), (Destructive, runs), false),
        ((Write, runs), (Intent::Unknown, runs), false),
        ((Intent::Unknown, runs), (Intent::Unknown, runs), true),
        ((Intent::Unknown, runs), (Write, runs), false),
        ((Destructive, written), (Destructive, runs), false),
        ((Read, written), (Read, runs), false),
        ((Destructive, runs), (Read, runs), true),
    ] {
        let on_it =
            |(intent, executes)| call(vec![(touch(intent, executes), resolution("homeless"))]);
        let (action, evidence) = on_it(asked);
        let first = policy("").decide(&action, &evidence, today());
        let asked_before = &Vec::from_iter(Agreement::to(&first.matches[0], &action));
        let (action, evidence) = on_it(later);
        let second =
            policy("").decide(&action, &evidence, DecisionContext { asked_before, ..today() });
        assert_eq!(second.verdict == Verdict::Allow, silent, "{asked:?} then {later:?}");
    }
}

#[test]
fn tampering_is_denied_in_audit_mode_and_under_a_broken_policy() {
    let (mut action, evidence) = call(Vec::new());
    assert_eq!(outcome(&decide_without_policy(&action, "broken", today())), "allow -");
    action
        .tampering
        .push(Tampering { target: ".hedgerow".into(), cause: "it is the policy".into() });
    let lax = policy("mode: audit\nextends_builtin: false");
    assert_eq!(outcome(&lax.decide(&action, &evidence, today())), "deny ZR-014");
    assert_eq!(outcome(&decide_without_policy(&action, "broken", today())), "deny ZR-014");
}

#[test]
fn an_unreadable_part_asks_only_if_it_runs() {
    for (executes, wanted) in [(true, "ask ZR-018"), (false, "allow -")] {
        let (mut action, evidence) = call(Vec::new());
        action.unreadable.push(Unreadable {
            cause: "x".into(),
            executes,
            position: Position::default(),
            connection: None,
        });
        assert_eq!(outcome(&policy("").decide(&action, &evidence, today())), wanted);
    }
    let unnamed = Touch { target: Target::Unknown, ..touch(Read, true) };
    let (action, evidence) = call(vec![(unnamed, resolution("absent"))]);
    assert_eq!(outcome(&policy("").decide(&action, &evidence, today())), "ask ZR-018");
}

#[test]
fn lineage_is_wanted_only_for_changes() {
    let wants =
        |intent| policy("").wants_lineage(&Action::default(), &touch(intent, true), "PreToolUse");
    assert!(wants(Mutate) && !wants(Read));
}

#[test]
fn placeholders_are_filled_and_catalog_text_stays_inert() {
    let policy = policy(
        "rules:\n- id: A\n  decision: deny\n  when: { asset.sensitive: { equals: true } }\n  \
         explanation: '{asset.raw} {asset.domain_name} {matched_tags} {matched_columns} { x } {active_client}'",
    );
    let mut table = asset("pii");
    table.domains[0].name = "a\u{1b}[2J\n{paths}".into();
    let (action, evidence) = call(vec![(touch(Read, true), Lookup::Found(table.into()).into())]);
    let decision = policy.decide(&action, &evidence, today());
    assert_eq!(decision.matches[0].explanation, "DB.S.T a\\u{1b}[2J\\n{paths} PII email { x } Us");
}
