//! What the names of a server and a tool say that a call is about.

use hedgerow_sql::Dialect;

use super::McpCall;
use crate::Walker;
use crate::base::listed;

/// Our own tools ask the guard a question, or pass through its gate.
const OWN_TOOLS: &str = "check_action find_assets scan_governance_gaps apply_governance_fix";
/// Words in the names of servers that hold text, and never a warehouse's tables.
const OTHER_SERVERS: &str = "github gitlab bitbucket git slack discord teams jira confluence \
    atlassian linear asana trello notion airtable obsidian gmail mail calendar gdrive drive sheets \
    excel figma sentry brave exa tavily perplexity firecrawl duckduckgo websearch fetch browser \
    playwright puppeteer context7 deepwiki docs memory thinking";
const OTHER_TOOLS: &str = "issue issues comment message messages ticket page pages note notes \
    memory memories observations docs documentation web email thinking";
/// By a part of the name of the server or the tool. The first that fits decides.
const DIALECTS: &[(&str, Dialect)] = &[
    ("snowflake", Dialect::Snowflake),
    ("bigquery big_query", Dialect::BigQuery),
    ("postgres supabase neon alloydb", Dialect::Postgres),
    ("redshift", Dialect::Redshift),
    ("databricks dbsql", Dialect::Databricks),
    ("spark", Dialect::Spark),
    ("mssql sqlserver sql-server sql_server synapse", Dialect::Tsql),
    ("duckdb motherduck", Dialect::DuckDb),
    ("mysql mariadb", Dialect::MySql),
    ("trino presto athena starburst", Dialect::Trino),
    ("clickhouse chdb", Dialect::ClickHouse),
    ("sqlite", Dialect::Sqlite),
    ("oracle", Dialect::Oracle),
];

pub(super) fn own_tool(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    // A server that was started outside every workspace has no boundary.
    if call.tool.ends_with("scan_governance_gaps") && !walker.is_in_workspace(walker.start) {
        walker.show_every_client();
    }
    listed(OWN_TOOLS, &call.tool)
}

/// By a name that a host has joined to the server's.
pub(super) fn is_own_tool(name: &str) -> bool {
    OWN_TOOLS.split_whitespace().any(|own| name.ends_with(own))
}

impl McpCall<'_> {
    pub(super) fn dialect(&self) -> Option<Dialect> {
        let short = [("bq", Dialect::BigQuery), ("pg", Dialect::Postgres)];
        let named = DIALECTS.iter().find(|(parts, _)| self.mentions(parts));
        named.or_else(|| short.iter().find(|(word, _)| self.server_says(word))).map(|it| it.1)
    }

    /// It came with no server's name.
    pub(super) fn is_hosts_own(&self) -> bool {
        self.server == self.tool
    }

    /// Whether either name holds any of these texts.
    pub(super) fn mentions(&self, parts: &str) -> bool {
        parts.split(' ').any(|part| self.server.contains(part) || self.tool.contains(part))
    }

    pub(super) fn server_says(&self, words: &str) -> bool {
        self.server.split(['_', '-', '.']).any(|word| listed(words, word))
    }

    /// Issues, chat, documents and the web may quote a table or a query, and run neither.
    pub(super) fn is_about_something_else(&self) -> bool {
        let is_data = self.dialect().is_some() || self.mentions("datahub acryl warehouse");
        (self.server_says(OTHER_SERVERS) && !is_data)
            || (self.says(OTHER_TOOLS) && (!is_data || self.says("docs documentation")))
    }
}
