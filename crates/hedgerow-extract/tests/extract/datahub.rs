use serde_json::json;

use crate::{Scratch, check_bash, summary};

#[test]
fn the_command_line_and_the_api() {
    check_bash(
        r#"
        datahub --debug timeline --urn 'urn:li:chart:(a,b)' -c tag => read urn:li:chart:(a,b)
        datahub delete by-filter --urn 'urn:li:chart:(a,b)' --soft => destructive urn:li:chart:(a,b)
        datahub delete --urn 'urn:li:chart:(a,b)' -n => search urn:li:chart:(a,b)
        datahub delete --urn 'urn:li:chart:(a,b)' -a status => mutate urn:li:chart:(a,b)
        datahub delete -p mysql --env dev => destructive mysql datasets with environment DEV
        datahub search -f domain=urn:li:domain:d -n 5 '*' => search urn:li:domain:d
        datahub ingest -c missing.yml => unreadable
        datahub ingest -c tables.txt => unreadable
        datahub ingest rollback --run-id 1 => mutate a name known only at run time
        datahub ingest rollback --run-id 1 --dry-run
        datahub ingest list-runs; datahub docker check; datahub delete --help; pip install datahub
        curl -X DELETE localhost/openapi/v3/entity/chart/urn%3Ali%3Achart%3A%28a%2Cb%29 => destructive urn:li:chart:(a,b)
        curl localhost/hooks -d 'urn:li:chart:(a,b)'
    "#,
    );
}

#[test]
fn recipes_in_every_format() {
    let scratch = Scratch::new();
    let yaml = |config| format!("source:\n  type: postgres\n  config: {config}\n");
    for (name, content, expected) in [
        ("r.yml", yaml("{database: Shop}"), "search shop"),
        ("r.yml", yaml("{database: a, profiling: {enabled: true}}"), "search a.*"),
        ("r.yml", yaml("{database: '${NOT_SET:-a}'}"), "search a"),
        ("r.yml", yaml("{database: '${NOT_SET}'}"), "unreadable"),
        ("r.yml", yaml("\n    database: a\n    database: b"), "search b"),
        ("r.yml", yaml("{sqlalchemy_uri: 'postgresql://u:p/w@h:1/a?x=1'}"), "search a"),
        ("r.yml", yaml("{host_port: h}"), "search postgres datasets"),
        (
            "r.yml",
            yaml("{database: a, domain: {'urn:li:domain:d': {}}}"),
            "mutate urn:li:domain:d, search a",
        ),
        ("r.toml", "[source]\ntype = 'mysql'\n[source.config]\ndatabase = 'a'".into(), "search a"),
        (
            "r.json",
            r#"{"source": {"type": "bigquery", "config": {"project_ids": ["a-b"]}}}"#.into(),
            "search a-b",
        ),
    ] {
        std::fs::write(scratch.root.join(name), &content).unwrap();
        assert_eq!(
            summary(&scratch.bash(&format!("datahub ingest -c {name}"))),
            expected,
            "{content}"
        );
    }
    let write = |content: &str| {
        summary(&scratch.call("Write", json!({"file_path": "x.yaml", "content": content})))
    };
    assert_eq!(write(&yaml("{database: a}")), "(search a)");
    assert_eq!(write("source: {type: git}\nconfig: {database: a}"), "");
}
