# The boundary for this engagement. After a change, run `hedgerow policy validate`.
policy_version: "1.0.0"
workspace_id: {workspace_id}

# audit: record what would have been stopped, and stop only changes to the guard.
# enforce: ask and deny. Switch once `hedgerow audit list` looks right.
mode: audit

active_client: {client}
active_domain: {domain}

# Data in these domains and their sub-domains is this client's. Add shared ones here.
allowed_domains:
  - {domain}

# Changes need no prompt in these environments. Any other counts as production.
allowed_environments: [DEV, QA, TEST]

# Another client's table is denied if it or a column has one of these tags or terms.
# Spell them as your catalog does: `hedgerow doctor` checks that they exist.
sensitive_tags:
  - urn:li:tag:PII
  - urn:li:tag:Sensitive
  - urn:li:tag:Confidential
protected_terms: []

# Dashboards or tables that matter so much that a change just upstream should ask,
# such as "urn:li:dashboard:(looker,revenue)".
critical_downstream: []

# A read of a name that the catalog cannot place: ask, or allow.
unknown_reads: ask

# What a session's record in DataHub may link to and name. It never holds query text.
#   all: every asset that the session touched, other clients' included
#   own: only this client's assets
#   off: write nothing to DataHub
write_back: all
