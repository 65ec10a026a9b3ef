//! A mistake that would loosen a policy is an error, and what only looks like one is not.

use hedgerow_policy::Policy;

use crate::fixtures::today;

const HEAD: &str = "workspace_id: w\nactive_client: Us\n";

fn rule(when: &str) -> String {
    format!("rules: [{{ id: A, decision: deny, when: {{ {when} }} }}]")
}

#[track_caller]
fn assert_refused(line: &str, wanted: &str) {
    let error = Policy::parse(&format!("{HEAD}{line}\n")).expect_err(line);
    assert!(error.to_string().contains(wanted), "{line}\n{error}");
    assert_eq!(error.line, 2 + line.lines().count() as u64, "{line}\n{error}");
}

#[test]
fn a_setting_that_would_protect_nothing_is_refused() {
    let table =
        |key: &str| format!("critical_downstream: ['urn:li:dataset:(urn:li:dataPlatform:{key})']");
    for (line, wanted) in [
        ("sensitive_tags:", "[] for none"),
        ("protected_terms: ~", "[] for none"),
        ("critical_downstream: null", "[] for none"),
        ("environments:", "[] for none"),
        ("rules:", "[] for none"),
        ("unknown_reads:", "has no value"),
        ("max_evidence_age:", "null"),
        ("max_evidence_age: 15M", "not a length of time"),
        ("rules: [{ id: ZR-002, decision: }]", "has no value"),
        ("sensitive_tags: urn:li:tag:PII", "expected a list"),
        ("Sensitive_Tags: [urn:li:tag:PII]", "did you mean `sensitive_tags`?"),
        ("mode\u{a0}: audit", "line 3 has a non-breaking space"),
        ("sensitive_tags: [“urn:li:tag:PII”]", "curly quotes"),
        ("sensitive_tags: [urn:li:tag:PII\u{200b}]", "U+200B"),
        ("sensitive_tags: [urn:li:tag:Top\u{a0}Secret]", "U+00A0"),
        ("sensitive_tags: [urn:li:tag:Donn\u{fffd}es]", "U+FFFD"),
        ("sensitive_tags: [URN:LI:TAG:PII]", "did you mean `urn:li:tag:PII`?"),
        ("sensitive_tags: ['urn:li:tag: PII']", "has a space"),
        ("sensitive_tags:\n- urn:li:tag:PII,", "runs on"),
        ("sensitive_tags:\n- urn:li:tag:PII, Secret", "runs on"),
        ("sensitive_tags:\n- urn:li:tag:PII# ours", "runs on"),
        ("critical_downstream: ['urn:li:dashbord:(looker,x)']", "did you mean `dashboard`?"),
        ("critical_downstream: ['urn:li:Dashboard:(looker,x)']", "did you mean `dashboard`?"),
        ("critical_downstream: ['urn:li:dashboard:(looker, x)']", "has a space"),
        ("critical_downstream: [urn:li:dashboard:x]", "lacks its tool"),
        ("critical_downstream: [urn:li:dataProduct:x]", "lineage never leads"),
        (&table("snowflake,a.b,prod"), "did you mean `PROD`?"),
        (&table("postgresql,a.b,PROD"), "did you mean `postgres`?"),
        ("environments: [{ match: 'a.*', env: PRDO }]", "unknown environment `PRDO`"),
        ("environments: [{ match: “a.*”, env: PROD }]", "curly quotes"),
        ("later: 1\npolicy_version: 2.0.0", "newer than"),
    ] {
        assert_refused(line, wanted);
    }
}

#[test]
fn a_rule_that_can_never_fire_is_refused() {
    for (when, wanted) in [
        ("asset.environment: { in: [PROD, STGG] }", "did you mean `STG`?"),
        ("asset.environment: { equals: production }", "unknown environment"),
        ("asset.kind: { equals: datset }", "did you mean `dataset`?"),
        ("asset.platform: { equals: snowflak }", "did you mean `snowflake`?"),
        ("asset.platform: { equals: 'urn:li:dataPlatform:hive' }", "did you mean `hive`?"),
        ("asset.owners: { intersects: ['urn:li:user:ada'] }", "unknown entity type"),
        ("asset.tags: { intersects: $protected_terms }", "never in $protected_terms"),
        ("asset.domain_name: { in: $allowed_domains }", "never in $allowed_domains"),
        ("asset.name: { equals: '' }", "empty"),
        ("asset.name: { equals: ‘a’ }", "curly quotes"),
        ("asset.name: { equals: 'db.finance.*' }", "only `matches`"),
        ("asset.name: { in: 'a, b' }", "several names"),
        ("asset.name: { matches: 'db.finance.%' }", "no wildcard"),
        (r"asset.name: { matches: 'db\\.finance\\..*' }", "backslash"),
        ("asset.name: { equals: a, matches: b }", "no value of `asset.name`"),
        ("asset.status: { matches: resolvd }", "no value of `asset.status`"),
        ("asset.sensitive: { equals: true, exists: false }", "no value"),
        ("asset.downstream_critical_count: { gte: 3, lte: 1 }", "no value"),
        ("action.hook_event: { equals: BeforeTool }", "no value"),
        ("action.target_paths: { matches: 'models/.*' }", "absolute"),
        ("asset.resolved: { equals: false }, asset.production: { equals: true }", "found"),
        ("asset.resolved: { equals: true }, asset.status: { equals: ambiguous }", "found"),
        ("asset.name: { equals: a }, action.unreadable: { equals: true }", "not an asset"),
        ("action.intent: { equals: read }, action.is_sensitive: { equals: true }", "no action"),
        ("action.intent: { equals: codegen }, action.executes: { equals: true }", "no action"),
    ] {
        assert_refused(&rule(when), wanted);
    }
}

#[test]
fn what_can_fire_or_only_tightens_is_read() {
    let rules = [
        "asset.environment: { in: [prod, PRODUCTION] }",
        "asset.environment: { not_in: [DEVV] }",
        "asset.environment: { matches: BRAND_NEW }",
        "asset.platform: { in: [Snowflake, mssql, our-own] }",
        "asset.domain_name: { equals: 'O’Neil, Smith' }",
        "asset.urn: { in: $critical_downstream }",
        "asset.name: { equals: ' a ', matches: 'a|b' }, asset.resolved: { equals: false }",
        "asset.downstream_critical_count: { not_in: [0, 1] }",
        "action.target_paths: { matches: '.*/models/.*', intersects: ['C:\\x', /x] }",
        "action.intent: { equals: codegen, intersects: [write] }",
        "action.intent: { exists: false }, workspace.mode: { equals: audit }",
    ];
    let settings = [
        "allowed_domains:\nexceptions:",
        "sensitive_tags: ['urn:li:tag:Top Secret', 'urn:li:tag:C#', 'urn:li:tag:a:b']",
        "critical_downstream: ['urn:li:dataJob:(urn:li:dataFlow:(airflow,etl,prod),load)']",
        "allowed_environments: [lab]\nenvironments: [{ match: a, env: Lab }]",
        "rules: [{ id: A, decision: deny, enabled: false, when: { asset.kind: { equals: x } } }]",
    ];
    for text in rules.map(rule).iter().map(String::as_str).chain(settings) {
        Policy::parse(&format!("{HEAD}{text}\n")).expect(text);
    }
    let builtin = include_str!("../../src/builtin.yaml");
    Policy::parse(&format!("{HEAD}rules:\n{builtin}")).unwrap();
}

#[test]
fn a_rule_over_a_list_that_was_left_empty_is_pointed_out() {
    let text = format!("{HEAD}{}", rule("asset.terms: { intersects: $protected_terms }"));
    let warning = "rule A does not fire while $protected_terms is empty".to_owned();
    assert!(Policy::parse(&text).unwrap().warnings(today().now).contains(&warning));
    let filled = Policy::parse(&format!("{text}\nprotected_terms: [urn:li:glossaryTerm:x]"));
    assert!(!filled.unwrap().warnings(today().now).contains(&warning));
}
