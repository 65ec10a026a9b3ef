use hedgerow_model::*;
use hedgerow_policy::Policy;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::fixtures::*;

const TRAITS: &[&str] = &[
    "dev",
    "foreign",
    "sub",
    "homeless",
    "also-third",
    "pii",
    "is-a",
    "unowned",
    "deprecated",
    "stub",
    "inferred",
    "critical",
    "lineage-failed",
];

fn any_touch() -> impl Strategy<Value = Touch> {
    use Intent::*;
    let intent = select(vec![Search, Read, Unknown, Write, Mutate, Destructive]);
    let confidence = select(vec![Confidence::Low, Confidence::Medium, Confidence::Exact]);
    (intent, any::<bool>(), confidence)
        .prop_map(|(intent, executes, confidence)| Touch { confidence, ..touch(intent, executes) })
}

fn any_answer() -> impl Strategy<Value = String> {
    let traits = || subsequence(TRAITS, 0..4).prop_map(|words| words.join(" "));
    prop_oneof![
        1 => Just("absent".to_owned()),
        4 => traits(),
        2 => (traits(), select(vec!["|", "+"]), traits()).prop_map(|(a, and, b)| format!("{a} {and} {b}")),
    ]
}

fn any_call() -> impl Strategy<Value = Vec<(Touch, Resolution)>> {
    prop::collection::vec((any_touch(), any_answer().prop_map(|text| resolution(&text))), 0..4)
}

/// Everything a policy can do to be lenient.
fn any_rules() -> impl Strategy<Value = String> {
    let rules = [
        "- { id: ALL, decision: allow, when: { action.tool_name: { exists: true } } }\n",
        "- { id: ZR-017, decision: ask, when: { asset.name: { equals: nothing } } }\n",
        "- { id: ZR-015, decision: allow }\n",
        "- { id: ZR-007, enabled: false }\n",
    ];
    (any::<bool>(), subsequence(rules.to_vec(), 0..=4)).prop_map(|(builtin, rules)| {
        let key = if rules.is_empty() { "" } else { "rules:\n" };
        format!("extends_builtin: {builtin}\n{key}{}", rules.concat())
    })
}

/// An exception to every rule that may have one, for every domain.
fn with_every_exception(rules: &str) -> Policy {
    let mut text = format!("{rules}exceptions:\n");
    for rule in policy(rules).rules().iter().filter(|rule| rule.verdict != Verdict::Deny) {
        for domain in ["us", "them", "third"] {
            text += &exception(&rule.id, &format!("domain: urn:li:domain:{domain}"), 2099);
        }
    }
    policy(&text)
}

fn verdict(policy: &Policy, touched: Vec<(Touch, Resolution)>) -> Verdict {
    let (action, evidence) = call(touched);
    policy.decide(&action, &evidence, today()).verdict
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_failed_lookup_never_ends_in_allow(
        rules in any_rules(), mut touched in any_call(), touch in any_touch(),
        failure in prop_oneof![Just("failed".to_owned()), any_answer().prop_map(|it| format!("stale:{it}"))],
    ) {
        touched.push((touch, resolution(&failure)));
        prop_assert_ne!(verdict(&with_every_exception(&rules), touched), Verdict::Allow);
    }

    #[test]
    fn adding_a_touch_never_softens_a_verdict(rules in any_rules(), some in any_call(), more in any_call()) {
        let policy = policy(&rules);
        let least = verdict(&policy, some.clone()).max(verdict(&policy, more.clone()));
        prop_assert!(verdict(&policy, [some, more].concat()) >= least);
    }

    #[test]
    fn no_exception_lifts_a_deny(rules in any_rules(), touched in any_call()) {
        let denied = |policy: &Policy| verdict(policy, touched.clone()) == Verdict::Deny;
        prop_assert_eq!(denied(&with_every_exception(&rules)), denied(&policy(&rules)));
    }
}
