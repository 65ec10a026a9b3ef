use hedgerow_policy::{Policy, WriteBack};

use crate::fixtures::*;

fn rule(condition: &str) -> String {
    format!("rules:\n- id: A\n  decision: ask\n  when:\n    {condition}")
}

#[test]
fn a_fault_is_reported_with_its_line_and_a_suggestion() {
    let name = "asset.name: { equals: x }";
    let them = "domain: urn:li:domain:them";
    let excepting = |entry: String| format!("exceptions:\n{entry}");
    for (extra, line, wanted) in [
        ("mdoe: audit".into(), 1, "unknown key `mdoe` (did you mean `mode`?)"),
        ("mode: Enforce".into(), 1, "did you mean `enforce`?"),
        ("mode: enforce\nmode: audit".into(), 2, "duplicate key `mode`"),
        ("policy_version: 2.0.0".into(), 1, "newer than"),
        ("max_evidence_age: 15".into(), 1, "not a length of time"),
        ("allowed_domains: [them]".into(), 1, "did you mean `urn:li:domain:them`?"),
        ("allowed_domains: [urn:li:tag:x]".into(), 1, "not the URN of a domain"),
        ("allowed_domains: [urn:li:domain:a urn:li:domain:b]".into(), 1, "more than one URN"),
        (rule("asset.nmae: { equals: x }"), 5, "did you mean `asset.name`?"),
        (rule("asset.name: { equal: x }"), 5, "did you mean `equals`?"),
        (rule("asset.name: { gte: 1 }"), 5, "`gte` does not fit `asset.name`"),
        (rule("asset.tags: { equals: x }"), 5, "intersects"),
        (rule("asset.resolved: { equals: maybe }"), 5, "true or false"),
        (rule("asset.tags: { intersects: [PII] }"), 5, "did you mean `urn:li:tag:PII`?"),
        (rule("asset.name: {}"), 5, "has no operator"),
        (rule("asset.name: { equals: x, matches: }"), 5, "expected text"),
        (rule("asset.name: { matches: 'a)|(b' }"), 5, "not a regular expression"),
        (rule("asset.tags: { intersects: $sensitive_tag }"), 5, "did you mean `$sensitive_tags`?"),
        (rule("action.intent: { intersects: [wirte] }"), 5, "did you mean `write`?"),
        (rule(&format!("{name}\n    {name}")), 6, "duplicate key `asset.name`"),
        (rule(name) + "\n  explanation: '{asset.nam}'", 6, "unknown placeholder"),
        (rule(name) + "\n- { id: A }", 6, "duplicate rule id A, first on line 9"),
        (rule(name) + "\n  examples: { match: [{ asset.name: z }] }", 6, "fails on `asset.name`"),
        (rule(name) + "\n  examples: { no_match: [{ asset.name: x }] }", 6, "under `no_match`"),
        ("rules: [{ id: A, decision: ask, when: {} }]".into(), 1, "has no `when`"),
        ("rules: [{ id: ZR-014, decision: ask }]".into(), 1, "cannot be softened"),
        ("rules: [{ id: ZR-017, enabled: false }]".into(), 1, "cannot be softened"),
        ("rules: [{ id: ZR-012 }]".into(), 1, "not a rule"),
        (excepting(exception("ZR-001", them, 2030)), 2, "no exception lifts a deny"),
        (excepting(exception("ZR-02", them, 2030)), 2, "unknown rule"),
        (excepting(exception("ZR-002", "", 2030)), 2, "exactly one of"),
        (excepting(exception("ZR-002", them, 2030).replace("00Z", "00")), 2, "with an offset"),
    ] {
        let extra: String = extra;
        let error = Policy::parse(&format!("{BASE}{extra}\n")).unwrap_err();
        assert!(error.to_string().contains(wanted), "{extra}\n{error}");
        assert_eq!(error.line, BASE.lines().count() as u64 + line, "{extra}\n{error}");
    }
}

#[test]
fn an_empty_or_incomplete_policy_is_refused() {
    assert!(Policy::parse("# later\n").unwrap_err().message.contains("empty"));
    assert!(
        Policy::parse("mode: audit").unwrap_err().message.contains("`workspace_id` is missing")
    );
    assert!(Policy::parse(&format!("{BASE}---\nmode: audit")).is_err());
}

#[test]
fn settings_are_read_as_people_write_them() {
    let examples =
        "\n  examples: { match: [{ asset.name: X }], no_match: [{ asset.name: z }, {}] }";
    let policy = policy(&format!(
        "policy_version: 1.0\nwrite_back: off\nmax_evidence_age: 1d\n{}{examples}",
        rule("asset.name: { equals: x }")
    ));
    assert_eq!(policy.write_back, WriteBack::Off);
    assert_eq!(Policy::parse(BASE).unwrap().write_back, WriteBack::Own);
    assert_eq!(policy.max_evidence_age.as_secs(), 86_400);
    assert_eq!(policy.example_count(), 3);
    assert_eq!(policy.allowed_domains, [urn("domain:us")]);
}

#[test]
fn the_hash_follows_the_text_and_not_its_line_ends() {
    let windows = Policy::parse(&format!("\u{feff}{}", BASE.replace('\n', "\r\n"))).unwrap();
    assert_eq!(windows.hash(), policy("").hash());
    assert_ne!(policy("mode: audit").hash(), policy("").hash());
}
