use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Scratch, summary};

#[test]
fn deep_nesting_ends_and_asks_only_near_data() {
    let scratch = Scratch::new();
    for (open, close) in [
        ("( ", " )"),
        ("echo \"$(", ")\""),
        ("{ ", "; }"),
        ("if a; then ", "; fi"),
        ("case a in a) ", ";; esac"),
        ("sudo ", ""),
        ("echo ${a:-$(", ")}"),
    ] {
        let nest = |inner| format!("{}{inner}{}", open.repeat(2_000), close.repeat(2_000));
        assert!(
            summary(&scratch.bash(&nest("psql -c 'table a.b'"))).ends_with("unreadable"),
            "{open}"
        );
        assert!(open == "sudo " || !scratch.bash(&nest("ls")).touches_data(), "{open}");
    }
    assert_eq!(summary(&scratch.bash("a='eval $a'; eval $a")), "unreadable");
}

#[test]
fn a_missed_deadline_is_unreadable() {
    let mut scratch = Scratch::new();
    scratch.surroundings.deadline = Some(std::time::Instant::now());
    assert_eq!(summary(&scratch.bash("psql -c 'table a.b'")), "unreadable");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_on_a_later_line_hides_a_query(noise in "([ \n'\"`$(){}<>|&;#%\\\\é]|if |fi|case |<<E|\\[\\[ |for |do |a=){0,24}") {
        let action = Scratch::new().bash(&format!("psql -c 'table a.b'\n{noise}"));
        prop_assert!(summary(&action).contains("read a.b"));
    }
}

#[test]
fn every_one_of_many_appends_is_read_with_what_came_before() {
    let filler = "echo 'select 1;' >> q.sql\n".repeat(20);
    let script = format!("{filler}echo 'select * from' >> q.sql\necho 'a.b;' >> q.sql\n");
    for after in ["", "rm q.sql", "psql -f q.sql"] {
        assert!(
            summary(&Scratch::new().bash(&format!("{script}{after}"))).contains("a.b"),
            "{after}"
        );
    }
}
