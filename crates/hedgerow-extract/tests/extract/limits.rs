use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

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
fn what_grows_without_end_is_stopped_at_a_limit_that_is_named() {
    let scratch = Scratch::new();
    let write = |name: &str, text: String| std::fs::write(scratch.root.join(name), text).unwrap();
    let doubling = |start: &str, step: &str| format!("{start}\n{}", step.repeat(30));
    let nested =
        |open: &str, close: &str| format!("{}psql{}", open.repeat(5_000), close.repeat(5_000));
    let aliases: String = (0..40).map(|n| format!("a{}: &a{0} [*a{n}, *a{n}]\n", n + 1)).collect();
    write("job.py", doubling("a = 'x'", "a = a + a\n") + "cursor.execute(a)");
    write("set.sql", doubling("\\set a x", "\\set a :a :a\n"));
    write("lib/dbt_project.yml", format!("a0: &a0 [x]\n{aliases}"));
    for level in 0..60 {
        write(&format!("{level}.sql"), format!("\\i {}.sql", level + 1));
        let includes = format!("\\i fan{}.sql\n", level + 1).repeat(if level < 9 { 10 } else { 0 });
        write(&format!("fan{level}.sql"), includes);
    }
    std::fs::File::create(scratch.root.join("huge.sh")).unwrap().set_len(33 << 20).unwrap();
    write("q.sql", "?".repeat(40));
    let comment = format!("/*{}*/", "-".repeat(1 << 20));
    let edit = json!({ "file_path": "q.sql", "old_string": "?", "new_string": comment, "replace_all": true });
    for (action, limit) in [
        (scratch.bash(&doubling("a=(x)", "a=(\"${a[@]}\" \"${a[@]}\")\n")), "8 MiB"),
        (scratch.bash("python job.py"), "8 MiB"),
        (scratch.bash("psql -f set.sql"), "8 MiB"),
        (scratch.bash("psql -f 0.sql"), "48 levels"),
        (scratch.bash("psql -f fan0.sql"), "10000 scripts and includes"),
        (scratch.bash("psql -f huge.sh"), "32 MiB"),
        (scratch.bash("sh huge.sh"), "32 MiB"),
        (scratch.call("Edit", edit), "32 MiB"),
        (scratch.bash("dbt run --project-dir lib"), "250000 values"),
        (
            scratch.bash(&format!("echo 'sql: {}' > jobs.yml", nested("[", "]"))),
            "250000 values or 64 levels",
        ),
        (scratch.bash(&nested("echo $(", ")")), "24 levels"),
    ] {
        let named = format!("limit of {limit}");
        let asks = action.unreadable.iter().any(|it| it.executes && it.cause.contains(&named));
        assert!(asks, "{limit}: {:?}", action.unreadable);
    }
}

#[test]
fn a_missed_deadline_is_unreadable() {
    let mut scratch = Scratch::new();
    scratch.context.deadline =
        Some(hedgerow_model::time::Clock::start().deadline(Default::default()));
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
