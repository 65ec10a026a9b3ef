use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn tables_are_sorted_by_what_happens_to_them() {
    let sandbox = Sandbox::new();
    let sql = "\u{feff}insert into dev.A select * from prod.b; drop table c";
    assert_eq!(
        sandbox.run_with_stdin(&["extract", "--dialect", "postgres"], sql).exits(0).json(),
        json!({ "reads": ["prod.b"], "writes": ["c", "dev.a"], "destroys": ["c"], "complete": true })
    );
    assert!(!sandbox.state().exists());
}

#[test]
fn an_unknown_dialect_is_a_usage_error_that_lists_the_known() {
    Sandbox::new().run(&["extract", "--dialect", "cobol"]).exits(2).complains("snowflake");
}
