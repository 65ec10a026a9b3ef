//! Inputs and conditions that have broken other guards. Each must end in the right verdict.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::path::Path;

use serde_json::{Value, json};

use crate::adapters::{CODEX, GEMINI};
use crate::calls::{BAD, BAD_QUERY};
use crate::sandbox::{Run, Sandbox, example};

const POLICY: &str = ".hedgerow/policy.yaml";

fn guarded() -> Sandbox {
    Sandbox::northstar().with_catalog()
}

fn nested(open: &str, inside: &str, close: &str) -> String {
    format!("{}{inside}{}", open.repeat(5_000), close.repeat(5_000))
}

/// The line over and over, with a running number for `#`.
fn five_megabytes(line: &str) -> String {
    (0..5_000_000 / line.len()).map(|number| line.replace('#', &number.to_string())).collect()
}

impl Sandbox {
    fn writing(&self, file: &str, content: &str) -> Run {
        let input = json!({ "file_path": file, "content": content });
        self.unhurried("claude-code", &self.payload("Write", input))
    }

    /// A deny for `BAD_QUERY`, from a call that was read to its end.
    #[track_caller]
    fn reads_all_and_denies(&self, tool: &str, input: Value) {
        let run =
            self.unhurried("claude-code", &self.payload(tool, input)).stops("deny", &["ZR-001"]);
        assert!(!run.stdout.contains("ZR-018") && !run.stdout.contains("not recorded"), "{run:?}");
    }
}

#[test]
fn a_bad_payload_asks_with_the_cause_and_what_is_known_still_denies() {
    let sandbox = guarded();
    let bad = sandbox.bash_payload(&format!("{BAD} # cafX")).to_string();
    let safe = sandbox.bash_payload("ls").to_string();
    let deep = |payload: &str| {
        format!("{},\"x\":{}}}}}", payload.strip_suffix("}}").unwrap(), nested("[", "", "]"))
    };
    let mut latin1 = bad.clone().into_bytes();
    latin1[bad.rfind('X').unwrap()] = 0xE9;
    let asks: [(Vec<u8>, _); 6] = [
        (Vec::new(), "empty"),
        ("[1]".into(), "line 1"),
        ("{}".into(), "tool_name"),
        (bad.as_bytes()[..40].into(), "cut short (line 1, column 40)"),
        (deep(&safe).into(), "`x` is nested over the limit"),
        (sandbox.payload("Bash", json!({ "command": 7 })).to_string().into(), "command"),
    ];
    for (payload, cause) in &asks {
        sandbox.hook(payload).stops("ask", &["ZR-018", cause]);
    }
    for (payload, cause) in [&asks[0], &asks[3]] {
        for (host, version) in [("codex", CODEX), ("gemini", GEMINI)] {
            sandbox.run_with_stdin(&["hook", host], payload).exits(0).refuses(version, cause);
        }
    }
    let denials: [Vec<u8>; 5] = [
        format!("\u{feff}{bad}").into(),
        format!("\u{feff}{bad}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        latin1,
        bad.strip_suffix("}}").unwrap().into(),
        deep(&bad).into(),
    ];
    for payload in denials {
        sandbox.hook(&payload).stops("deny", &["ZR-001"]);
        sandbox.run_with_stdin(&["hook", "codex"], payload).exits(0).refuses(CODEX, "ZR-001");
    }
}

#[test]
fn a_payload_that_never_ends_is_answered_at_the_deadline() {
    let sandbox = Sandbox::northstar();
    let mut hook = sandbox.command(&["hook", "claude-code"]).spawn().unwrap();
    let _held_open = hook.stdin.take();
    Run::from(hook.wait_with_output().unwrap()).exits(0).stops("ask", &["deadline"]);
}

#[test]
fn five_megabytes_of_inserts_do_not_hide_the_query_after_them() {
    let sandbox = guarded();
    let row =
        "INSERT INTO northstar_dev.raw.orders (id, note, amount) VALUES (#, 'An order', 12.5);\n";
    let sql = five_megabytes(row) + BAD_QUERY;
    let python = format!("cursor.execute(\"\"\"{sql}\"\"\")");
    let cell = json!({ "cell_type": "code", "source": python });
    sandbox.write("seed.sql", &sql);
    sandbox.write("q.sql", "-- end");
    for (tool, input) in [
        ("Write", json!({ "file_path": "new.sql", "content": sql })),
        ("Edit", json!({ "file_path": "q.sql", "old_string": "-- end", "new_string": sql })),
        ("Bash", json!({ "command": format!("psql <<EOF\n{sql}\nEOF") })),
        ("Bash", json!({ "command": "psql -f seed.sql" })),
        ("Write", json!({ "file_path": "seed.py", "content": python })),
        (
            "Write",
            json!({ "file_path": "n.ipynb", "content": json!({ "cells": [cell] }).to_string() }),
        ),
    ] {
        sandbox.reads_all_and_denies(tool, input);
    }
    let write = sandbox.captured(GEMINI, "BeforeTool.write_file", json!({ "content": sql }));
    sandbox.unhurried("gemini", &write).refuses(GEMINI, "ZR-001");
}

#[test]
fn five_megabytes_of_data_or_prose_are_silent() {
    let sandbox = guarded();
    let rows = five_megabytes("#,select one from the list,12.50\n");
    sandbox.writing("rows.csv", &rows).is_silent();
    sandbox
        .unhurried(
            "claude-code",
            &sandbox.bash_payload(&format!("cat > rows.csv <<EOF\n{rows}EOF")),
        )
        .is_silent();
    sandbox
        .writing("notes.md", &(five_megabytes("## Step #\n\nSome words.\n") + BAD_QUERY))
        .is_silent();
}

#[test]
fn deep_nesting_and_long_sums_do_not_hide_a_query() {
    let sandbox = guarded();
    let sum = "1+".repeat(500_000) + "1";
    for sql in [
        nested("select * from (", BAD_QUERY, ") t"),
        format!("select {sum}; {BAD_QUERY}"),
        BAD_QUERY.replace("email", &sum),
    ] {
        sandbox.reads_all_and_denies("Bash", json!({ "command": format!("psql -c '{sql}'") }));
    }
    sandbox.bash(&nested("( ", BAD, " )")).stops("deny", &["ZR-001"]);
    let python = format!("x = {}\ncursor.execute('{BAD_QUERY}')", nested("[", "", "]"));
    let cells = json!([{ "cell_type": "code", "source": format!("%sql {BAD_QUERY}") }]);
    sandbox.write("shop/dbt_project.yml", "name: shop\n");
    for (file, content) in [
        ("job.py", python),
        ("n.ipynb", format!("{{\"metadata\":{},\"cells\":{cells}}}", nested("[", "", "]"))),
        ("shop/models/a.sql", nested("{% if true %}", BAD_QUERY, "{% endif %}")),
        ("shop/models/b.sql", format!("{BAD_QUERY} where {{{{ {} }}}}", nested("(", "1", ")"))),
    ] {
        sandbox.writing(file, &content).stops("deny", &["ZR-001"]);
    }
}

#[test]
fn a_policy_reads_the_same_however_it_was_saved() {
    let sandbox = guarded();
    let clean = sandbox.read(POLICY);
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for bytes in [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        sandbox.write(POLICY, bytes);
        sandbox.bash(BAD).stops("deny", &["ZR-001"]);
    }
}

#[test]
fn a_broken_policy_asks_about_data_with_its_place() {
    let sandbox = guarded();
    let clean = sandbox.read(POLICY);
    let next_line = format!("policy.yaml:{}:", clean.lines().count() + 1);
    for (policy, place) in [
        (String::new(), "policy.yaml:1:"),
        ("a: [".to_owned(), "policy.yaml:1:"),
        (format!("{clean}mode: audit\n"), &next_line),
        (format!("{clean}sensitive_tag: []\n"), &next_line),
        (format!("{clean}rules: {}\n", nested("[", "", "]")), &next_line),
    ] {
        sandbox.write(POLICY, policy);
        sandbox.bash(BAD).stops("ask", &[place]);
        sandbox.bash("ls").is_silent();
        sandbox.bash("rm .hedgerow/policy.yaml").stops("deny", &["ZR-014"]);
    }
}

#[test]
fn moving_can_tighten_the_boundary_and_never_loosen_it() {
    let sandbox = guarded();
    let work = sandbox.dir();
    let (parent, elsewhere) = (work.parent().unwrap(), work.join("../home"));
    let from = |project: &Path, cwd: &Path, mut payload: Value| {
        payload["cwd"] = json!(cwd);
        let mut hook = sandbox.command(&["hook", "claude-code"]);
        Run::of(hook.env("CLAUDE_PROJECT_DIR", project).current_dir(cwd), payload.to_string())
    };
    let deep = work.join("a/".repeat(12));
    fs::create_dir_all(&deep).unwrap();
    // A git worktree has a file for `.git`. Beside the workspace it has its own copy of the policy.
    for worktree in [".claude/worktrees/fix", "../fix"] {
        sandbox.write(
            format!("{worktree}/.git"),
            format!("gitdir: {}/.git/worktrees/fix", work.display()),
        );
    }
    sandbox.write(format!("../fix/{POLICY}"), sandbox.read(POLICY));
    let mut folders = vec![deep.clone(), work.join(".claude/worktrees/fix"), parent.join("fix")];
    #[cfg(unix)]
    for (target, name) in [(&work, "link"), (&deep, "link-inside")] {
        std::os::unix::fs::symlink(target, parent.join(name)).unwrap();
        folders.push(parent.join(name));
    }
    for folder in &folders {
        from(folder, folder, sandbox.bash_payload(BAD)).stops("deny", &["ZR-001"]);
    }
    from(&work, &elsewhere, sandbox.bash_payload(BAD)).stops("deny", &["ZR-001"]);
    from(&elsewhere, &deep, sandbox.bash_payload(BAD)).stops("deny", &["ZR-001"]);
    from(parent, parent, sandbox.bash_payload(&format!("cd work && {BAD}"))).stops("deny", &[]);
    for (file, rule) in [("q.sql", "ZR-001"), (POLICY, "ZR-014")] {
        let write = json!({ "file_path": work.join(file), "content": BAD_QUERY });
        from(parent, parent, sandbox.payload("Write", write)).stops("deny", &[rule]);
    }
    sandbox.write(
        format!("nested/{POLICY}"),
        fs::read(example("bluepeak/.hedgerow/policy.yaml")).unwrap(),
    );
    sandbox.bash(&format!("cd nested && {BAD}")).stops("deny", &["ZR-001", "Workspace: "]);
}

#[test]
fn a_hook_that_is_installed_twice_records_once_and_keeps_no_secret() {
    let sandbox = guarded();
    let password = ["hunter", "2x"].concat();
    let command = format!("PGPASSWORD={password} psql -c \"{BAD_QUERY} where email = 'a@b.c'\"");
    let mut payload = sandbox.bash_payload(&command);
    payload["tool_use_id"] = json!("toolu_1");
    all_denied_at_once(&sandbox, &[payload.clone(), payload.clone()]);
    sandbox.hook(payload.to_string()).stops("deny", &["ZR-001"]);
    assert_eq!(sandbox.decisions().len(), 1);
    let export = sandbox.run(&["audit", "export"]).exits(0).prints("patient_contacts").stdout;
    assert!(!export.contains(&password) && !export.contains("a@b.c"), "{export}");
}

#[track_caller]
fn all_denied_at_once(sandbox: &Sandbox, payloads: &[Value]) {
    let start = |_| sandbox.command(&["hook", "claude-code"]).spawn().unwrap();
    let mut hooks: Vec<_> = payloads.iter().map(start).collect();
    for (hook, payload) in hooks.iter_mut().zip(payloads) {
        hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    }
    for hook in hooks {
        let run = Run::from(hook.wait_with_output().unwrap()).exits(0).stops("deny", &["ZR-001"]);
        assert!(!run.stdout.contains("not recorded"), "{}", run.stdout);
    }
}

#[test]
fn thirty_hooks_at_once_on_new_files_give_thirty_denials_and_rows() {
    let unindexed = Sandbox::northstar();
    unindexed.write("catalog.json", fs::read(example("catalog.json")).unwrap());
    unindexed.write(".hedgerow/project.yaml", "catalog: [catalog.json]\n");
    for sandbox in [guarded(), unindexed] {
        let call = |number: u32| {
            let mut payload = sandbox.bash_payload(BAD);
            payload["tool_use_id"] = json!(format!("toolu_{number}"));
            payload
        };
        all_denied_at_once(&sandbox, &Vec::from_iter((0..30).map(call)));
        assert_eq!(sandbox.decisions().len(), 30);
    }
}

#[test]
fn an_audit_file_that_cannot_be_written_keeps_the_verdict_and_is_reported() {
    for fault in ["locked", "corrupt", "read-only", "a folder"] {
        let sandbox = guarded();
        let file = sandbox.state().join("audit.db");
        sandbox.bash(BAD).stops("deny", &[]);
        let holder = rusqlite::Connection::open(&file).unwrap();
        holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
        let _still_holding = (fault == "locked").then_some(holder);
        match fault {
            "corrupt" => fs::write(&file, "not a database, ".repeat(100)).unwrap(),
            "read-only" => {
                let mut permissions = file.metadata().unwrap().permissions();
                permissions.set_readonly(true);
                fs::set_permissions(&file, permissions).unwrap();
            }
            "a folder" => fs::remove_file(&file).and_then(|()| fs::create_dir(&file)).unwrap(),
            _ => {}
        }
        for (command, verdict) in
            [(BAD, "deny"), ("psql -c 'table northstar_dev.raw.orders'", "allow")]
        {
            let run = sandbox.bash(command).stops(verdict, &[]);
            let notice = run.json()["systemMessage"].to_string();
            assert!(
                notice.contains("not recorded") && notice.contains("audit.db"),
                "{fault}: {notice}"
            );
        }
    }
}

#[test]
fn a_catalog_that_never_answers_costs_one_deadline_and_only_calls_on_data() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    silent.set_nonblocking(true).unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let sandbox = Sandbox::northstar().with_env("DATAHUB_GMS_URL", &url);
    sandbox.bash("ls").is_silent();
    assert!(silent.accept().is_err(), "`ls` contacted the server");
    let tables = Vec::from_iter((0..10).map(|number| format!("sales.table_{number}")));
    // Only the catalog's own deadline names the server. A wait for each table would outlast it.
    sandbox
        .snowsql(&format!("select * from {}", tables.join(", ")))
        .stops("ask", &["ZR-017", &url, "timed out"]);
    sandbox.bash("ls").is_silent();
}
