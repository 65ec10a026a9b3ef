use hedgerow_model::{Intent, Verdict};

use crate::fixtures::*;

fn holds(condition: &str, evidence: &str) -> bool {
    let policy = policy(&format!("rules:\n- id: A\n  decision: deny\n  when:\n    {condition}"));
    let decision = decide(&policy, Intent::Read, evidence);
    decision.matches.iter().any(|found| found.rule_id == "A" && found.effect() == Verdict::Deny)
}

#[test]
fn each_operator_holds_and_fails() {
    for (condition, yes, no) in [
        ("asset.environment: { equals: dev }", "dev", ""),
        ("asset.in_domain: { not_equals: true }", "foreign", ""),
        ("asset.domain_urn: { in: $allowed_domains }", "", "foreign"),
        ("asset.environment: { not_in: [DEV, QA] }", "", "dev"),
        ("asset.all_tags: { intersects: $sensitive_tags }", "pii", ""),
        ("asset.terms: { not_intersects: [$protected_terms] }", "pii", "is-a"),
        ("asset.domain_name: { matches: 'th.m' }", "foreign", ""),
        ("asset.downstream_critical_count: { gte: 1, lte: 1 }", "critical", ""),
        ("asset.downstream_critical_count: { lte: 0 }", "", "critical"),
        ("asset.downstream_critical_count: { in: [1, 2] }", "critical", ""),
        ("asset.owners: { exists: true }", "", "unowned"),
    ] {
        assert!(holds(condition, yes), "{condition} on {yes:?}");
        assert!(!holds(condition, no), "{condition} on {no:?}");
    }
}

#[test]
fn a_pattern_must_match_the_whole_value() {
    assert!(!holds("asset.name: { matches: 'db|s.t' }", ""));
    assert!(holds("asset.name: { matches: 'x|DB.s.t' }", ""));
}

#[test]
fn an_unknown_value_satisfies_only_exists() {
    assert!(!holds("asset.domain_urn: { not_in: $allowed_domains }", "homeless"));
    assert!(!holds("asset.in_domain: { not_equals: true }", "homeless"));
    assert!(!holds("asset.sensitive: { equals: false }", "stub"));
    assert!(holds("asset.in_domain: { exists: false }", "homeless"));
}

#[test]
fn facts_never_hold_for_an_asset_that_was_not_found() {
    for evidence in ["absent", "failed", "inferred unowned"] {
        assert!(!holds("asset.owners: { exists: false }", evidence));
        assert!(!holds("asset.tags: { not_intersects: $sensitive_tags }", evidence));
    }
}
