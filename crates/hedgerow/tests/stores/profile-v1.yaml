version: 1
detectors: { orphan: false }
targets:
  owner: urn:li:corpuser:grace
  pii_tag: urn:li:tag:PII
  coverage: { owner: 95 }
domains:
  - domain: urn:li:domain:other
    detectors: { orphan: true }
waivers:
  - { domain: urn:li:domain:acme, kind: missing-owner, reason: Being retired, expires: 9000-03-01 }
