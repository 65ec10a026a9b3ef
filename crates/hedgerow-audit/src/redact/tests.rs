use hedgerow_model::{Action, Confidence, Intent, Position, TableName, Target, ToolKind, Touch};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{EXCERPT_LIMIT, WINDOW, excerpt, without_credentials};

/// As part of a call that reads `shop.t`.
fn kept(text: &str) -> String {
    let touch = Touch {
        target: Target::Table(TableName::dotted("shop.t")),
        raw: "shop.t".into(),
        intent: Intent::Read,
        executes: true,
        confidence: Confidence::Exact,
        extractor: "sql".into(),
        position: Position::default(),
        connection: None,
    };
    let mut action =
        Action { tool_kind: ToolKind::Shell, touches: vec![touch], ..Action::default() };
    excerpt(text, &mut action, &mut crate::tests::decision())
}

#[test]
fn a_word_is_kept_only_for_a_reason() {
    for (command, expected) in [
        ("tool hunter two --pass hunter -phunter", "tool *** --pass *** -p***"),
        ("dbt run --token run --target prod", "dbt run --token *** --target prod"),
        ("key=hunter sudo tool > out.csv # hunter", "key=*** sudo tool > out.csv # ***"),
        ("tool --pass -Hunter2 --pass=/a/b", "tool --pass *** --pass=***"),
        ("psql postgres://ada:a@b@db:1/shop?x=y", "psql postgres://***@db:1/shop?***"),
        ("psql postgres://db/shop?password=a@b/c", "psql ***"),
        ("curl https://hooks.example/a/b", "curl https://hooks.example/***/***"),
        ("echo 'Grant,Hughes' 'drop in later'", "echo ***"),
        ("cat > a.txt <<X\nselect a from b\nX\nls", "cat > a.txt <<EOF\n***\nEOF\nls"),
    ] {
        assert_eq!(kept(command), expected);
    }
}

#[test]
fn identifiers_are_kept_only_in_sql_that_parses() {
    for (sql, expected) in [
        ("select a, f(b) from shop.t where c = d", "select a, f(b) from shop.t where c = ***"),
        (r#"select "a" from "shop"."t" limit 5"#, r#"select *** from "shop"."t" limit ***"#),
        ("select a from shop.t connect ada/pw", "select *** from shop.t connect ***"),
        (r"select a from shop.t where b = 'c\' or d = 'e'", "select a from shop.t where b = ***"),
        (r"\copy shop.t to 'a.csv'", r"\copy shop.t to ***"),
    ] {
        assert_eq!(kept(&format!("psql <<X\n{sql}\nX")), format!("psql <<EOF\n{expected}\nEOF"));
    }
}

#[test]
fn a_word_that_the_window_cuts_is_dropped() {
    let long = format!("tool '{}' --hunterhunter2", "x".repeat(WINDOW - 20));
    assert_eq!(kept(&long), "tool *** …");
}

#[test]
fn our_own_sentences_lose_only_a_login_and_parameters() {
    for (text, expected) in [
        ("at https://ada:a@b@gms/api: down", "at https://***@gms/api: down"),
        ("s3://lake/a.csv?sig=x is theirs", "s3://lake/a.csv?*** is theirs"),
        ("https://ada:a?b@gms", "https://***"),
        ("ada@example.com, http://gms:8080/api", "ada@example.com, http://gms:8080/api"),
    ] {
        assert_eq!(without_credentials(text), expected);
        assert_eq!(without_credentials(expected), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_ends_and_stays_bounded(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "'", "\"", "\\", "$", " ", "\n", "é", "select ", "<<", "q", "--", "/*", "shop.t", "=",
            ":", "//", "@", "(", ")", "{", "#", "`",
        ]), 0..1500)
    ) {
        prop_assert!(kept(&pieces.concat()).chars().count() <= EXCERPT_LIMIT);
    }
}
