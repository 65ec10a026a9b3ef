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
        mcp__datahub__search {"query": "/q A.b NOT a.c revenue 1.5"} => search a.b
        mcp__web__search {"query": "select * from a.b"}
        mcp__x__run {"statement": "select * from b", "database": "shop"} => read shop.*.b
        mcp__x__query {"query": "{ viewer { login } }"}
    "#);
}
