//! How a query is spelt and delivered must not change its verdict.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::sandbox::Sandbox;

/// A statement's start, its table, and its verdict.
const QUERIES: &[(&str, &str, &str)] = &[
    ("select email from", "bluepeak.patient_contacts", "deny"),
    ("select * from", "bluepeak_prod.clinical.appointments", "ask"),
    ("truncate table", "northstar_prod.raw.orders", "deny"),
    ("select * from", "northstar_dev.raw.orders", "allow"),
];

/// `§` is the text itself, and `¶` the text as one quoted word.
const DELIVERIES: &[&str] = &[
    "snowsql -q ¶",
    "snowsql <<'SQL'\n§\nSQL",
    "snowsql <<< ¶",
    "echo ¶ | snowsql",
    "Q=¶; snowsql --query \"$Q\"",
    "snowsql -f query.sql",
    "cat query.sql | snowsql",
];

const WRAPPERS: &[&str] = &[
    "bash -lc ¶",
    "eval ¶",
    "sudo -u etl timeout 5 sh -c ¶",
    "unheard-of --fast bash -c ¶",
    "docker exec db sh -c ¶",
    "echo ¶ | bash",
    "(\n§\n) 2>&1 | tail -5",
    "if true; then\n§\nfi",
    "for i in 1 2; do\n§\ndone",
    "rows=$(\n§\n)",
];

const MENTIONS: &[&str] = &[
    "git commit -m ¶",
    "git commit -F - <<'MESSAGE'\n§\nMESSAGE",
    "gh pr comment 1 --body ¶",
    "echo ¶ >> notes.md",
];

fn fill(template: &str, text: &str) -> String {
    template.replace('§', text).replace('¶', &format!("'{}'", text.replace('\'', "'\\''")))
}

#[test]
fn spelling_and_wrapping_keep_a_verdict_and_a_mention_has_none() {
    let sandbox = Sandbox::northstar().with_catalog();
    let wrappers = prop::collection::vec(select(WRAPPERS), 0..3);
    let spelling = (any::<u64>(), any::<bool>());
    let calls = (select(QUERIES), spelling, select(DELIVERIES), wrappers, select(MENTIONS));
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&calls, |call| {
        let ((start, table, verdict), (capitals, quoted), delivery, wrappers, mention) = call;
        let table =
            if quoted { format!("\"{}\"", table.replace('.', "\".\"")) } else { table.into() };
        let recase = |(at, c): (usize, char)| {
            if capitals >> (at % 64) & 1 == 1 { c.to_ascii_uppercase() } else { c }
        };
        let sql: String = format!("{start} {table}").char_indices().map(recase).collect();
        sandbox.write("query.sql", &sql);
        let command = wrappers.iter().fold(fill(delivery, &sql), |inner, it| fill(it, &inner));
        prop_assert_eq!(sandbox.bash(&command).answer().0, verdict, "{}", command);
        let comment = format!("ls # {}", command.replace('\n', "\n# "));
        let harmless = format!("{comment}\n{}", fill(mention, &command));
        prop_assert_eq!(sandbox.bash(&harmless).stdout, "", "{}", harmless);
        Ok(())
    });
    result.unwrap();
}
