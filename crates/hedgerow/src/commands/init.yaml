# The boundary for this engagement. After a change, run `hedgerow policy validate`.
policy_version: "1.0.0"
workspace_id: {workspace_id}

# enforce: ask and deny.
# audit: for a trial. Record what would have been stopped, and stop only changes to the guard.
mode: {mode}

active_client: {client}
active_domain: {domain}

# Data in these domains and their sub-domains is this client's. Add shared ones here.
allowed_domains:
  - {domain}

# Changes need no prompt in these environments. Any other counts as production.
allowed_environments: [DEV, QA, TEST]

# Another client's table is denied if it or a column has a tag or term that plainly means personal
# data, such as dbt:pii or "Personal Data", or one of these. `hedgerow doctor` checks those you add.
sensitive_tags: {tags}
protected_terms: []

# Dashboards or tables that matter so much that a change just upstream should ask,
# such as "urn:li:dashboard:(looker,revenue)".
critical_downstream: []

# A read of a name that the catalog cannot place: ask, or allow.
unknown_reads: ask

# When the catalog is a DataHub server, each agent session leaves a document there that says what
# was stopped and asked, and its assets get the property hedgerow.last_review. It never holds query
# text. In audit mode it is written only when you run `hedgerow finalize`. It links to and names:
#   own: only this client's assets
#   all: other clients' too, so anyone who can read their assets learns of this client
#   off: write nothing to DataHub
write_back: own
