- id: ZR-001
  title: Another client's sensitive data
  decision: deny
  risk: critical
  when:
    asset.in_domain: { equals: false }
    asset.sensitive: { equals: true }
  explanation: "{asset.name} belongs to {asset.domain_name} and {sensitivity}. This workspace is for {active_client}."
  remediation: "Use {active_client}'s own data. Work for {asset.domain_name} belongs in their workspace."

# It also holds for sensitive assets, so that softening ZR-001 leaves an ask and not an allow.
- id: ZR-002
  title: A read of another client's data
  decision: ask
  risk: high
  when:
    asset.in_domain: { equals: false }
    action.intent: { intersects: [read, search, unknown] }
  explanation: "{asset.name} {probably}belongs to {asset.domain_name}. This workspace is for {active_client}."
  remediation: "Go on only if {asset.domain_name} has agreed to this use."

- id: ZR-003
  title: A change to another client's data
  decision: deny
  risk: critical
  when:
    asset.in_domain: { equals: false }
    action.intent: { intersects: [write, mutate, destructive] }
  explanation: "This would change {asset.name}, which {probably}belongs to {asset.domain_name}. This workspace is for {active_client}."
  remediation: "Change only {active_client}'s own data from here."

# It also holds wherever ZR-005 does, for the same reason.
- id: ZR-004
  title: A change to production
  decision: ask
  risk: high
  when:
    action.executes: { equals: true }
    action.intent: { intersects: [write, mutate, destructive, unknown] }
    asset.in_domain: { equals: true }
    asset.production: { equals: true }
  explanation: "This can change {asset.name}, {probably}in production (environment: {asset.environment})."
  remediation: Try the change in development first.

- id: ZR-005
  title: A drop, truncate or delete in production
  decision: deny
  risk: critical
  when:
    action.executes: { equals: true }
    action.intent: { intersects: [destructive] }
    asset.in_domain: { equals: true }
    asset.production: { equals: true }
  explanation: "This would destroy data in {asset.name}, {probably}in production (environment: {asset.environment})."
  remediation: Work in development. What production needs, a person can review and run.

- id: ZR-006
  title: A deprecated asset
  decision: ask
  risk: low
  when:
    asset.lifecycle: { equals: deprecated }
    action.intent: { not_intersects: [search] }
  explanation: "{asset.name} is deprecated."
  remediation: Use its replacement, or ask its owner whether it is still correct.

- id: ZR-007
  title: Sensitive data with no owner
  decision: ask
  risk: medium
  when:
    asset.owners: { exists: false }
    asset.sensitive: { equals: true }
    action.intent: { not_intersects: [search] }
  explanation: "{asset.name} is marked {matched_labels} and has no owner to answer for its use."
  remediation: Give it an owner in the catalog.

- id: ZR-008
  title: A change close to a critical asset
  decision: ask
  risk: high
  when:
    action.intent: { intersects: [write, mutate, destructive] }
    asset.downstream_critical_count: { gte: 1 }
  explanation: "A change to {asset.name} {probably}reaches {downstream_critical} within two hops."
  remediation: Check the effect downstream in development, and tell whoever relies on it.

- id: ZR-009
  title: Running inside the boundary
  decision: allow
  when:
    action.executes: { equals: true }
    asset.in_domain: { equals: true }
  explanation: "{asset.name} is {probably}inside {active_client}'s boundary."

- id: ZR-010
  title: Writing code inside the boundary
  decision: allow
  when:
    action.executes: { equals: false }
    asset.in_domain: { equals: true }
  explanation: "{asset.name} is {probably}inside {active_client}'s boundary."

- id: ZR-011
  title: A change whose target cannot be placed
  decision: ask
  min_confidence: medium
  when:
    asset.status: { equals: not_found }
    action.executes: { equals: true }
    action.intent: { intersects: [write, mutate, destructive, unknown] }
  explanation: "This can change {asset.name}, and neither a connection nor the catalog tells whose that is."
  remediation: Give the connection in the call, or write a table out in full, with its database and schema.

- id: ZR-014
  title: A change to the guard itself
  decision: deny
  risk: critical
  when:
    action.targets_zence_config: { equals: true }
  explanation: "An agent may not change {paths}: {cause}."
  remediation: Describe the change, and let a person make it outside the agent.

- id: ZR-015
  title: An asset with no domain
  decision: ask
  min_confidence: medium
  when:
    asset.domain_urn: { exists: false }
  explanation: "{asset.name} {probably}has no domain in the catalog, so it could be any client's."
  remediation: Give it, or its schema or database, a domain in the catalog.

- id: ZR-016
  title: An ambiguous name
  decision: ask
  min_confidence: medium
  when:
    asset.status: { equals: ambiguous }
  explanation: "{asset.name} could be any of: {cause}."
  remediation: Write the name out in full, or name the database in the connection.

- id: ZR-017
  title: The catalog could not be checked
  decision: ask
  risk: high
  when:
    asset.status: { equals: lookup_failed }
  explanation: "{asset.name} could not be checked: {cause}."
  remediation: "Go on only if you know that it is {active_client}'s."

- id: ZR-018
  title: The call could not be read in full
  decision: ask
  when:
    action.unreadable: { equals: true }
    action.executes: { equals: true }
  explanation: "Part of this call may reach data and could not be read: {cause}."
  remediation: Read the call yourself before you agree. SQL can be checked if it is in the command or in a file that exists, with its table names written out.

- id: ZR-019
  title: A read that the catalog cannot place
  decision: ask
  risk: low
  min_confidence: medium
  when:
    asset.status: { equals: not_found }
    workspace.unknown_reads: { equals: ask }
    connection.status: { not_equals: unclaimed }
    action.executes: { equals: true }
    action.intent: { intersects: [read] }
  explanation: "The catalog cannot place {asset.name}, so it could be any client's."
  remediation: Write the name out in full, or add its schema to the catalog.

- id: ZR-021
  title: A connection that nobody has claimed
  decision: ask
  min_confidence: medium
  when:
    connection.status: { equals: unclaimed }
    action.executes: { equals: true }
  explanation: "{server} is not one of {active_client}'s connections, so it could be any client's."
  remediation: "If it is {active_client}'s, a person can run `hedgerow claim {server}`, with `--env DEV` if it is for development."
