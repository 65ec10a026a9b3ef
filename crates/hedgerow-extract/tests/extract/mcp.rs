use crate::Scratch;

#[test]
fn tools_are_known_by_name_and_arguments() {
    Scratch::new().check(None, r#"
        mcp__x__get_entities {"urns": "[\"urn:li:chart:(a,b)\", \"urn:li:tag:PII\""} => read urn:li:chart:(a,b)
        mcp__x__get_lineage {"urn": "urn:li:schemaField:(urn:li:dataset:(urn:li:dataPlatform:p,t,DEV),c)"} => read urn:li:dataset:(urn:li:dataPlatform:p,t,DEV)
        mcp__x__set_domains {"domain_urn": "urn:li:domain:d", "entity_urns": ["urn:li:chart:(a,b)"]} => mutate urn:li:chart:(a,b), mutate urn:li:domain:d
        mcp__x__update_description {"entity_urn": "urn:li:tag:t", "description": "urn:li:domain:d"}
        mcp__x__search {"filter": "NOT (domain = urn:li:domain:a OR tag = x) AND domain IN (urn:li:domain:b)"} => search urn:li:domain:b
        mcp__x__search {"filter": "domain != urn:li:domain:a AND domain NOT IN (urn:li:domain:b, urn:li:domain:c)"}
        mcp__datahub__search {"query": "/q A.b NOT a.c 1.5"} => search a.b
        mcp__web__search {"query": "select * from a.b"}
        mcp__x__run {"statement": "select * from b", "database": "shop"} => read shop.*.b
        mcp__x__query {"query": "{ viewer { login } }"}
    "#);
}

#[test]
fn names_in_separate_arguments() {
    Scratch::new().check(None, r#"
        mcp__x__get_table_info {"project": "p", "dataset": "d", "table": "t"} => read p.d.t
        mcp__x__list_table_ids {"projectId": "p", "datasetId": "d"} => search p.d
        mcp__x__drop_object {"object_type": "table", "target_object": {"name": "T", "database_name": "a", "schema_name": "b"}} => destructive a.b.t
        mcp__x__drop_object {"object_type": "schema", "target_object": "{\"name\": \"b\", \"database_name\": \"a\"}"} => destructive a.b.*
        mcp__x__create_object {"object_type": "role", "target_object": {"name": "r"}}
        mcp__x__copy_table {"source_table": "a.b", "destination_table": "a.c"} => read a.b, write a.c
        mcp__x__get_object {"bucket": "b", "key": "k/f.csv"} => read b/k/f.csv
        mcp__x__execute_sql {"sql": "delete from a.b", "dry_run": true} => (destructive a.b)
        mcp__duckdb__list_columns {"database": "a", "table": "t"}
        mcp__notion__query_database {"database": "a", "query": "select * from a.b"}
        mcp__x__check_action {"sql": "drop table a.b", "urn": "urn:li:domain:d"}
    "#);
}

#[test]
fn file_and_shell_servers_are_like_the_built_in_tools() {
    Scratch::new().check(None, r#"
        mcp__x__edit_file {"path": "sql/one.sql", "edits": [{"oldText": "a.b", "newText": "a.z"}]} => (read a.z)
        mcp__x__edit_file {"path": ".hedgerow/policy.yaml", "edits": [], "dryRun": true}
        mcp__x__move_file {"source": ".hedgerow/policy.yaml", "destination": "p"} => tampering
        mcp__x__shell_execute {"command": ["psql", "-f", "one.sql"], "directory": "sql"} => read a.b
    "#);
}
