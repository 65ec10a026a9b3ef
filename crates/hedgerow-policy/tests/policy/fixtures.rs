use hedgerow_model::*;
use hedgerow_policy::{DecisionContext, Policy};

pub(crate) const BASE: &str = "\
workspace_id: w
active_client: Us
active_domain: urn:li:domain:us
allowed_environments: [DEV]
sensitive_tags: [urn:li:tag:PII]
protected_terms: [urn:li:glossaryTerm:Personal]
critical_downstream: [\"urn:li:dashboard:(looker,revenue)\"]
";

pub(crate) fn policy(extra: &str) -> Policy {
    Policy::parse(&format!("{BASE}{extra}")).unwrap()
}

pub(crate) fn urn(text: &str) -> Urn {
    Urn::parse(format!("urn:li:{text}")).unwrap()
}

pub(crate) fn domain(id: &str) -> Domain {
    Domain { urn: urn(&format!("domain:{id}")), name: id.to_owned(), ancestors: Vec::new() }
}

/// An owned, clean production table of ours, changed by each of the words in `traits`.
pub(crate) fn asset(traits: &str) -> Asset {
    let environment = if traits.contains("dev") { "DEV" } else { "PROD" };
    let mut asset = Asset::new(Urn::for_dataset("snowflake", "db.s.t", environment).unwrap());
    asset.domains = vec![domain("us")];
    asset.owners = vec![urn("corpuser:owner")];
    asset.critical_paths = Some(Lookup::Found(Vec::new()));
    for word in traits.split_whitespace() {
        match word {
            "dev" => {}
            "foreign" => asset.domains = vec![domain("them")],
            "also-third" => asset.domains.push(domain("third")),
            "sub" => {
                asset.domains = vec![Domain { ancestors: vec![urn("domain:us")], ..domain("sub") }]
            }
            "homeless" => asset.domains.clear(),
            "pii" => std::sync::Arc::make_mut(&mut asset.columns).push(Column {
                name: "email".into(),
                tags: vec![urn("tag:PII").into()],
                ..Column::default()
            }),
            "is-a" => asset.terms.push(Label {
                is_a: vec![urn("glossaryTerm:Personal")],
                ..urn("glossaryTerm:Email").into()
            }),
            "unowned" => asset.owners.clear(),
            "deprecated" => asset.deprecation = Some(Deprecation::default()),
            "stub" => asset.basis = Basis::Stub,
            "inferred" | "guess" => {
                asset.basis =
                    Basis::Inferred { namespace: "db.s".into(), is_guess: word == "guess" }
            }
            "critical" => {
                let end =
                    LineageStep { urn: urn("dashboard:(looker,revenue)"), name: "Revenue".into() };
                asset.critical_paths = Some(Lookup::Found(vec![LineagePath(vec![end])]));
            }
            "lineage-failed" => {
                asset.critical_paths = Some(Lookup::Failed(LookupError::new("down")))
            }
            "lineage-unread" => asset.critical_paths = None,
            other => panic!("no such trait: {other}"),
        }
    }
    asset
}

/// `absent`, `failed`, or candidates split by `|`, each of assets split by `+`. `stale:` adds doubt.
pub(crate) fn resolution(description: &str) -> Resolution {
    let candidate = |text: &str| Candidate { assets: text.split('+').map(asset).collect() };
    let lookup = match description.trim_start_matches("stale:") {
        "absent" => Lookup::Absent,
        "failed" => Lookup::Failed(LookupError::new("the server is down")),
        text => Lookup::among(text.split('|').map(candidate).collect()),
    };
    Resolution {
        lookup,
        doubt: description.starts_with("stale:").then(|| LookupError::new("too old")),
        placement: None,
    }
}

pub(crate) fn touch(intent: Intent, executes: bool) -> Touch {
    Touch {
        target: Target::Table(TableName::dotted("db.s.t")),
        raw: "DB.S.T".into(),
        intent,
        executes,
        confidence: Confidence::Exact,
        extractor: "sql".into(),
        position: Position::default(),
        connection: None,
    }
}

pub(crate) fn today() -> DecisionContext<'static> {
    let now = "2027-01-01T00:00:00Z".parse().unwrap();
    DecisionContext { now, hook_event: "PreToolUse", asked_before: &[] }
}

pub(crate) fn call(touched: Vec<(Touch, Resolution)>) -> (Action, Evidence) {
    let (touches, resolutions) = touched.into_iter().unzip();
    let action = Action { tool_name: "Bash".into(), touches, ..Action::default() };
    (action, Evidence { provenance: Provenance::default(), resolutions })
}

pub(crate) fn decide(policy: &Policy, intent: Intent, description: &str) -> Decision {
    let (action, evidence) = call(vec![(touch(intent, true), resolution(description))]);
    policy.decide(&action, &evidence, today())
}

pub(crate) fn outcome(decision: &Decision) -> String {
    format!("{} {}", decision.verdict.into_str(), decision.rule_id().unwrap_or("-"))
}

pub(crate) fn exception(rule: &str, scope: &str, year: u16) -> String {
    format!(
        "  - {{ rule_id: {rule}, scope: {{ {scope} }}, expires_at: \"{year}-01-01T00:00:00Z\", approver: lead }}\n"
    )
}
