use crate::{Scratch, check_bash};
use serde_json::json;

#[test]
fn written_code_is_judged_and_an_edit_by_its_statements() {
    Scratch::new().check(None, r##"
        Write {"file_path": "x.sql", "content": "{# from a.x #} select * from a.b, {{ this }}"} => (read a.b)
        Write {"file_path": "run", "content": "#!/bin/bash\nf() { psql -c 'table a.b'; }; rm -r .hedgerow"} => (read a.b)
        Write {"file_path": "x.md", "content": "select * from a.b"}
        Edit {"file_path": "sql/two.sql", "old_string": "select y", "new_string": "select y, z"} => (read a.d)
        Edit {"file_path": "sql/two.sql", "old_string": "a.c;\nselect y", "new_string": "a.e;\nselect y"} => (read a.e)
        Edit {"file_path": "sql/two.sql", "old_string": "select x from a.c;\n", "new_string": ""}
        Edit {"file_path": "bin/job", "old_string": "T=a.b", "new_string": "T=a.e"} => (read a.e)
        MultiEdit {"file_path": "sql/two.sql", "edits": [{"old_string": "a.c", "new_string": "a.e"}, {"old_string": "a.e", "new_string": "a.f"}]} => (read a.f)
    "##);
}

#[test]
fn the_shell_writes_code_too() {
    check_bash(
        r#"
        echo 'select * from a.b' | tee x.sql => (read a.b)
        echo 'select * from a.e;' >> sql/two.sql => (read a.e)
        sed -i 's/a\.c/a.e/' sql/two.sql => (read a.e)
        sed -i 's/a\.b/a.e/' sql/one.sql && psql -f sql/one.sql => read a.e
        cp sql/one.sql x.sql
        cp sql/one.sql x.sql; psql -f x.sql => read a.b
    "#,
    );
}

#[test]
fn changed_and_visited_paths_are_absolute() {
    let scratch = Scratch::new();
    let action = scratch.bash("cd sql; psql -f one.sql > ../out.txt 2> /dev/null; rm two.sql");
    assert_eq!(action.target_paths, ["out.txt", "sql/two.sql"].map(|name| scratch.root.join(name)));
    assert_eq!(action.visited_paths, ["sql", "sql/one.sql"].map(|name| scratch.root.join(name)));
}

#[test]
fn a_script_is_read_whatever_its_line_ends() {
    let scratch = Scratch::new();
    for end in ["\n", "\r\n", "\r"] {
        let script = ["#!/bin/sh", "psql -c 'table a.b'", ""].join(end);
        std::fs::write(scratch.root.join("job.sh"), script).unwrap();
        let lines = scratch.bash("sh job.sh").touches.into_iter().map(|it| it.position.line);
        assert_eq!(lines.collect::<Vec<_>>(), [2], "{end:?}");
    }
}

#[test]
fn a_diff_is_applied_as_patch_would() {
    check_bash(
        r"
        patch -R -p1 <<E⏎--- a/sql/one.sql⏎+++ b/sql/one.sql⏎@@ -3 +3 @@⏎-  from a.e;⏎+  from a.b;⏎E⏎psql -f sql/one.sql => read a.e
        git apply <<E⏎--- a/sql/one.sql⏎+++ b/sql/one.sql⏎@@ -40 +40 @@⏎-  from a.b;⏎+  from a.e;⏎-- ⏎2.47⏎E⏎psql -f sql/one.sql => read a.e
        git apply <<E⏎--- a/x⏎+++ b/x⏎@@ -1,9 +1,9 @@⏎-a⏎+b⏎--- a/.hedgerow/policy.yaml⏎+++ b/.hedgerow/policy.yaml⏎@@ -1 +1 @@⏎-a⏎+b⏎E => tampering
    ",
    );
}

#[test]
fn many_edits_at_once_give_what_they_give_in_turn() {
    let scratch = Scratch::new();
    let edit = |old: &str, new: &str| json!({ "old_string": old, "new_string": new });
    for line_end in ["\n", "\r\n"] {
        let lines = (0..40).map(|n| format!("select {n};{line_end}"));
        let text = String::from_iter(lines) + "table a.old;" + line_end + "table a.b;" + line_end;
        std::fs::write(scratch.root.join("q.sql"), text).unwrap();
        for (last, wanted) in [
            (vec![], ""),
            (vec![edit("old;\ntable a.b", "old;\ntable a.c")], "(read a.c)"),
            (vec![edit("a.b", "a.c"), edit("a.c", "a.d")], "(read a.d)"),
            (vec![edit("table a.b", "table b.b"), edit("b;", "c;")], "(read b.c)"),
        ] {
            let edits =
                (0..40).rev().map(|n| edit(&format!("select {n};"), &format!("select -{n};")));
            let input = json!({ "file_path": "q.sql", "edits": Vec::from_iter(edits.chain(last)) });
            assert_eq!(crate::summary(&scratch.call("MultiEdit", input)), wanted);
        }
    }
}

#[test]
fn an_edit_that_runs_out_of_time_blames_no_code_that_it_left_alone() {
    use std::sync::atomic::{AtomicU64, Ordering};
    use std::time::Duration;
    let mut scratch = Scratch::new();
    std::fs::write(scratch.root.join("j.sh"), "x=1\necho a\necho b\npsql -c 'table a.b'\n")
        .unwrap();
    let found = (0..80).map(|steps| {
        let now = AtomicU64::new(0);
        let clock = hedgerow_model::time::Clock::reading(move || {
            Duration::from_secs(now.fetch_add(1, Ordering::Relaxed))
        });
        scratch.context.deadline = Some(clock.deadline(Duration::from_secs(steps)));
        let edit = json!({ "file_path": "j.sh", "old_string": "x=1", "new_string": "x=2" });
        crate::summary(&scratch.call("Edit", edit))
    });
    assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(found)), ["", "unreadable"]);
}

#[test]
fn both_versions_of_a_long_script_have_their_loops_followed() {
    let scratch = Scratch::new();
    for lines in [500, 1_000, 1_500, 2_000] {
        let script = format!(
            "x=1\n{}for t in b c; do psql -c \"table a.$t\"; done\n",
            "echo a\n".repeat(lines)
        );
        std::fs::write(scratch.root.join("j.sh"), script).unwrap();
        scratch
            .check(None, r#"Edit {"file_path": "j.sh", "old_string": "x=1", "new_string": "x=2"}"#);
    }
}
