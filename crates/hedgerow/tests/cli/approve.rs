use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::adapters::{ASKS, CODEX, GEMINI};
use crate::calls::BAD;
use crate::pty::Terminal;
use crate::sandbox::{Run, Sandbox, example};

fn guarded() -> Sandbox {
    Sandbox::northstar().with_catalog()
}

impl Sandbox {
    /// A new attempt at a shell command.
    fn attempt(&self, host: &str, command: &str) -> Value {
        static ATTEMPTS: AtomicUsize = AtomicUsize::new(0);
        let (name, key) = match host {
            CODEX => ("PreToolUse.Bash", "tool_use_id"),
            _ => ("BeforeTool.run_shell_command", "timestamp"),
        };
        let mut payload = self.captured(host, name, json!({ "command": command }));
        payload[key] = ATTEMPTS.fetch_add(1, Ordering::Relaxed).to_string().into();
        payload
    }

    fn codex(&self, command: &str) -> Run {
        self.send(CODEX, &self.attempt(CODEX, command))
    }

    fn approve(&self, id: &str) -> String {
        Terminal::start(self.command(&["approve", id]), "", None).answer("y\n").exits(0)
    }
}

impl Run {
    #[track_caller]
    fn refusal_id(&self, host: &str) -> String {
        let reason = self.refuses(host, "`hedgerow approve ");
        reason.split("`hedgerow approve ").nth(1).unwrap().split('`').next().unwrap().to_owned()
    }
}

#[test]
fn an_approved_call_passes_once_and_the_trail_says_who_let_it() {
    for host in [CODEX, GEMINI] {
        let sandbox = guarded().with_env("USER", "dana");
        let call = || sandbox.send(host, &sandbox.attempt(host, ASKS));
        let id = call().refusal_id(host);
        let screen = sandbox.approve(&id);
        for text in ["update northstar_prod", "ZR-008", "northstar-analytics", "once? [y/N] y"] {
            assert!(screen.contains(text), "no {text:?} in:\n{screen}");
        }
        call().is_silent();
        let passing = sandbox.decisions().remove(0);
        assert_eq!(
            (&passing["approval"]["decision_id"], &passing["refused"]),
            (&json!(id), &json!(false))
        );
        assert_ne!(call().refusal_id(host), id);
        sandbox.run(&["audit", "show", &id]).prints("Approved by dana (uid").prints("used at");
        sandbox.run(&["approve", &id]).exits(1).complains("already approved");
    }
}

#[test]
fn a_replayed_payload_passes_once_too() {
    let sandbox = guarded();
    let payload = sandbox.attempt(CODEX, ASKS);
    for _ in 0..2 {
        sandbox.approve(&sandbox.send(CODEX, &payload).refusal_id(CODEX));
        sandbox.send(CODEX, &payload).is_silent();
    }
}

#[test]
fn only_a_fresh_yes_at_the_terminal_approves() {
    let sandbox = guarded();
    let id = sandbox.codex(ASKS).refusal_id(CODEX);
    let start = |ahead, piped| Terminal::start(sandbox.command(&["approve", &id]), ahead, piped);
    for (ahead, keys) in [("", "\n"), ("", "n\n"), ("", "yep\n"), ("", "\x04"), ("y\n", "\n")] {
        assert!(start(ahead, None).answer(keys).exits(1).contains("nothing was approved"));
    }
    assert!(start("", Some("y\n")).exits(1).contains("needs a terminal"));
    sandbox.run_with_stdin(&["approve", &id], "y\n").exits(1).complains("needs a terminal");
    sandbox.run(&["approve", &id, "--yes"]).exits(2);
    sandbox.codex(&format!("hedgerow approve {id}")).refuses(CODEX, "ZR-014");
    sandbox.codex(ASKS).refusal_id(CODEX);
}

#[test]
fn only_a_refused_ask_can_be_approved() {
    let sandbox = guarded();
    sandbox.run(&["approve", "zzz"]).exits(1).complains("no decision `zzz`");
    let safe = "psql -c 'select 1 from northstar_dev.raw.orders'";
    for (command, complaint) in [(BAD, "is a deny"), (safe, "was allowed"), (ASKS, "not waiting")] {
        sandbox.bash(command);
        let id = sandbox.decisions()[0]["id"].as_str().unwrap().to_owned();
        sandbox.run(&["approve", &id]).exits(1).complains(complaint);
    }
}

#[test]
fn any_difference_in_the_call_its_files_or_the_policy_needs_a_new_approval() {
    let sandbox = guarded();
    let sql = "update northstar_prod.analytics.fct_orders set amount = 0";
    sandbox.write("q.sql", sql);
    let command = format!("psql -f {}/q.sql", sandbox.dir().display());
    sandbox.approve(&sandbox.codex(&command).refusal_id(CODEX));
    sandbox.codex(&format!("{command} -q")).refusal_id(CODEX);
    for (key, value) in [("session_id", "another"), ("cwd", "/")] {
        let mut payload = sandbox.attempt(CODEX, &command);
        payload[key] = value.into();
        sandbox.send(CODEX, &payload).refusal_id(CODEX);
    }
    for (file, addition) in [("q.sql", "1"), (".hedgerow/policy.yaml", "# edited\n")] {
        let before = sandbox.read(file);
        sandbox.write(file, format!("{before}{addition}"));
        sandbox.codex(&command).refusal_id(CODEX);
        sandbox.write(file, before);
    }
    sandbox.codex(&command).is_silent();
}

#[test]
fn a_dbt_run_is_bound_to_its_models() {
    let sandbox = guarded();
    let model = "select 1 from northstar_prod.analytics.dim_customer_legacy";
    sandbox.write("dbt_project.yml", "name: shop\n");
    sandbox.write("models/m.sql", model);
    sandbox.approve(&sandbox.codex("dbt run").refusal_id(CODEX));
    sandbox.write("models/m.sql", model.replace('1', "2"));
    sandbox.codex("dbt run").refusal_id(CODEX);
    sandbox.write("models/m.sql", model);
    sandbox.codex("dbt run").is_silent();
}

#[test]
fn an_approval_covers_neither_a_later_deny_nor_another_ask() {
    let sandbox = Sandbox::northstar();
    for command in [BAD, ASKS] {
        sandbox.approve(&sandbox.codex(command).refusal_id(CODEX));
    }
    sandbox.run(&["catalog", "import", &example("catalog.json")]).exits(0);
    sandbox.codex(BAD).refuses(CODEX, "ZR-001");
    sandbox.codex(ASKS).refuses(CODEX, "ZR-008");
}

#[test]
fn of_racing_calls_one_passes_both_copies_of_the_hook() {
    for host in [CODEX, GEMINI] {
        let sandbox = guarded();
        sandbox.approve(&sandbox.send(host, &sandbox.attempt(host, ASKS)).refusal_id(host));
        let calls = [(); 3].map(|()| sandbox.attempt(host, ASKS));
        let mut passed = std::thread::scope(|scope| {
            let hook = |call| {
                let sandbox = &sandbox;
                scope.spawn(move || sandbox.send(host, call).stdout.is_empty())
            };
            let hooks = calls.each_ref().map(|call| [hook(call), hook(call)]);
            hooks.map(|pair| pair.map(|hook| hook.join().unwrap()))
        });
        passed.sort_unstable();
        assert_eq!(passed, [[false; 2], [false; 2], [true; 2]]);
    }
}

#[test]
fn one_approval_covers_both_halves_of_a_heredoc_patch() {
    let sandbox = guarded();
    let patch = "*** Begin Patch\n*** Add File: z.sql\n\
        +select 1 from northstar_prod.analytics.dim_customer_legacy\n*** End Patch";
    let command = format!("apply_patch <<'EOF'\n{patch}\nEOF");
    let refused = sandbox.attempt(CODEX, &command);
    sandbox.approve(&sandbox.send(CODEX, &refused).refusal_id(CODEX));
    let passing = sandbox.attempt(CODEX, &command);
    sandbox.send(CODEX, &passing).is_silent();
    let second_half = |first: &Value| {
        let name = "PreToolUse.apply_patch-from-heredoc";
        let mut payload = sandbox.captured(CODEX, name, json!({ "command": patch }));
        payload["parent_tool_use_id"] = first["tool_use_id"].clone();
        sandbox.send(CODEX, &payload)
    };
    second_half(&refused).refusal_id(CODEX);
    second_half(&passing).is_silent();
}

#[test]
fn an_ask_that_cannot_be_recorded_is_still_refused() {
    let sandbox = Sandbox::northstar();
    sandbox.write("../state", "a file where the folder should be");
    sandbox.codex(ASKS).stops("deny", &["no decision id", "could not be recorded"]);
}
