use hedgerow_sql::{Dialect, Session, looks_like_sql};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[test]
fn huge_and_deep_scripts_fit_a_small_stack() {
    let scripts = [
        "insert into t values (1, 'a');\n".repeat(20_000) + "select * from s.a",
        format!("{}s.a{}", "select * from (".repeat(5_000), ") x".repeat(5_000)),
        format!("select {}1 from s.a", "1+".repeat(500_000)),
        format!("select {}1 from s.a", "1+".repeat(290)),
        format!("select {}1 from s.a", "not ".repeat(500)),
        format!("set x = 'ab'; {} select * from s.a", "set x = $x || $x;".repeat(100)),
    ];
    let small_stack = std::thread::Builder::new().stack_size(2 << 20);
    let reads = move || scripts.map(|sql| Session::default().analyze(&sql).tables().reads);
    for reads in small_stack.spawn(reads).unwrap().join().unwrap() {
        assert_eq!(reads, ["s.a"]);
    }
}

const PIECES: &str = "select from join with as ( ) , . ; ' \" ` [ ] $$ /* -- \\ é a s.b @x :y ${ { insert \
    into update set delete merge using create alter drop table use exec execute immediate copy show \
    grant on to 'x' identifier delimiter attach declare = do __unknown__";

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_yields_places_inside_it(
        pieces in prop::collection::vec((prop::sample::select(PIECES.split(' ').collect::<Vec<_>>()), prop::sample::select(&[" ", " ", "", "\n"][..])), 0..24),
        dialect in prop::sample::select(&[Dialect::Generic, Dialect::Tsql, Dialect::MySql, Dialect::BigQuery][..]),
    ) {
        let sql: String = pieces.into_iter().flat_map(<[&str; 2]>::from).collect();
        looks_like_sql(&sql);
        let analysis = Session::new(dialect).analyze(&sql);
        for reference in analysis.references {
            prop_assert!(sql.is_char_boundary(reference.offset) && sql.get(reference.statement).is_some());
        }
        prop_assert!(analysis.unreadable.into_iter().all(|gap| sql.get(gap.statement).is_some()));
    }
}
