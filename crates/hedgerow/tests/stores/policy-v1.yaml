policy_version: "1.0.0"
workspace_id: acme
mode: enforce
active_client: Acme
active_domain: urn:li:domain:acme
allowed_domains: [urn:li:domain:shared]
allowed_environments: [DEV, QA]
sensitive_tags: [urn:li:tag:PII]
protected_terms: [urn:li:glossaryTerm:PersonalData]
critical_downstream: ["urn:li:dashboard:(looker,revenue)"]
environments: [{ match: 'acme\.scratch\..*', env: DEV }]
unknown_reads: ask
max_evidence_age: 20m
write_back: own
extends_builtin: true
rules:
  - id: ZR-101
    title: Orders need a second look
    decision: ask
    risk: low
    min_confidence: medium
    when:
      asset.name: { matches: 'acme\.shop\.orders' }
      action.intent: { intersects: [write] }
    explanation: "{asset.name} holds orders."
    remediation: Try a copy first.
exceptions:
  - rule_id: ZR-002
    scope: { domain: urn:li:domain:other }
    expires_at: "2020-03-01T00:00:00Z"
    approver: ada
    reason: A joint study
