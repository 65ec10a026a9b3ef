use hedgerow_model::{Intent, Target};
use serde_json::json;

use crate::support::*;

#[test]
fn a_pattern_picks_what_datahub_would() {
    let scratch = Scratch::with(&[vec![
        in_domain(&dataset("shop.raw.a"), "s"),
        in_domain(&dataset("shop_qa.mart.b"), "s"),
        in_domain(&dataset("clinic.raw.c"), "c"),
        in_domain(&on("postgres", "eu.app.public.d"), "c"),
        in_domain(&on("postgres", "us.app.public.e"), "s"),
    ]]);
    let (a, b, c) = ("shop.raw.a PROD s", "shop_qa.mart.b PROD s", "clinic.raw.c PROD c");
    let (d, e) = ("eu.app.public.d PROD c", "us.app.public.e PROD s");
    let exact_deny = |name| json!({"deny": [name], "case_sensitive": true});
    for (pattern, expected) in [
        (json!({"platform": "snowflake"}), format!("{c}, {a}, {b}")),
        (json!({"database": {"allow": ["SHOP"]}}), format!("{a}, {b}")),
        (json!({"database": {"allow": ["shop"], "deny": [".*_qa"]}}), a.into()),
        (json!({"database": {"allow": ["hop"]}}), String::new()),
        (json!({"database": {"allow": []}}), String::new()),
        (json!({"schema": {"allow": ["^raw$"]}}), format!("{c}, {a}")),
        (json!({"schema": {"allow": ["shop.raw"]}, "qualified_schemas": true}), a.into()),
        (json!({"table": {"allow": ["app.public.d|shop.raw"]}}), format!("{d}, {a}")),
        (json!({"platform": "snowflake", "database": exact_deny("SHOP")}), c.into()),
        (json!({"platform": "postgres", "database": exact_deny("APP")}), format!("{d}, {e}")),
        (json!({"instance": "us"}), e.into()),
        (json!({"instance": "new", "database": {"allow": ["app"]}}), format!("{d}, {e}")),
        (json!({"environment": "DEV"}), String::new()),
        (json!({"table": {"allow": ["clinic.raw.new"]}}), "~ PROD c".into()),
        (json!({"platform": "postgres", "table": {"allow": ["(?!x)"]}}), format!("{d} | {e}")),
    ] {
        let target = Target::Pattern(serde_json::from_value(pattern.clone()).unwrap());
        assert_eq!(scratch.reading(target, Intent::Search), expected, "{pattern}");
    }
}
