//! Past a limit the hook names it, and it does so under a cap on its memory.

use std::process::Command;

use serde_json::json;

use crate::calls::BAD;
use crate::rough::nested;
use crate::sandbox::{Run, Sandbox};

impl Sandbox {
    /// The hook with 256 MiB of what `ulimit` calls `resource`. It reads `stdin`, and then `more`.
    fn capped(&self, resource: &str, stdin: &str, more: &str) -> Run {
        let hook = self.command(&["hook", "claude-code"]);
        let script = format!("ulimit {resource} 262144; cat - {more} | \"$0\" hook claude-code");
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &script]).arg(hook.get_program()).current_dir(self.dir());
        shell.env_clear().envs(hook.get_envs().map(|(name, value)| (name, value.unwrap())));
        Run::of(crate::sandbox::piped(&mut shell), stdin).exits(0)
    }
}

#[test]
fn under_a_memory_cap_calls_are_judged_and_endless_input_is_refused() {
    let sandbox = Sandbox::northstar().with_catalog();
    let [safe, bad] = ["ls", BAD].map(|command| sandbox.bash_payload(command).to_string());
    for resource in ["-v", "-d"] {
        sandbox.capped(resource, &safe, "").is_silent();
        sandbox.capped(resource, &bad, "/dev/zero").stops("deny", &["ZR-001"]);
        sandbox.capped(resource, &safe, "/dev/zero").stops("ask", &["limit of 60 MiB"]);
    }
}

#[test]
fn running_out_of_memory_is_an_ask() {
    let sandbox = Sandbox::northstar();
    let values = vec![0; 900_000];
    let input = json!({ "command": "ls", "a": values, "b": values, "c": values, "d": values });
    sandbox.capped("-d", &sandbox.payload("Bash", input).to_string(), "").stops("ask", &[]);
}

#[test]
fn what_grows_without_end_is_stopped_at_a_limit_that_is_named() {
    let sandbox = Sandbox::northstar().with_catalog();
    let doubling = |start: &str, step: &str| format!("{start}\n{}", step.repeat(30));
    let aliases = (0..40).map(|n| format!("a{}: &a{0} [*a{n}, *a{n}]\n", n + 1));
    sandbox.write("job.py", doubling("a = 'x'", "a = a + a\n") + "cursor.execute(a)");
    sandbox.write("shop/dbt_project.yml", format!("a0: &a0 [x]\n{}", String::from_iter(aliases)));
    for level in 0..10 {
        let includes = format!("\\i fan{}.sql\n", level + 1).repeat(if level < 9 { 10 } else { 0 });
        sandbox.write(format!("fan{level}.sql"), includes);
    }
    for level in 0..60 {
        sandbox.write(format!("{level}.sql"), format!("\\i {}.sql", level + 1));
    }
    let huge = std::fs::File::create(sandbox.dir().join("huge.sh")).unwrap();
    huge.set_len(33 << 20).unwrap();
    for (command, limit) in [
        (doubling("a=x", "a=$a$a\n"), "limit of 8 MiB"),
        (doubling("a=(x)", "a=(\"${a[@]}\" \"${a[@]}\")\n"), "limit of 8 MiB"),
        ("python job.py".into(), "limit of 8 MiB"),
        ("psql -f 0.sql".into(), "limit of 48 levels"),
        ("psql -f huge.sh".into(), "limit of 32 MiB"),
        ("sh huge.sh".into(), "limit of 32 MiB"),
        ("dbt run --project-dir shop".into(), "250000 values"),
        (nested("echo $(", BAD, ")"), "24 levels"),
        ("psql -f fan0.sql".into(), "10000 scripts and includes"),
        (format!("echo 'sql: {}' > jobs.yml", nested("[", "", "]")), "64 levels"),
    ] {
        let payload = sandbox.bash_payload(&command).to_string();
        sandbox.capped("-d", &payload, "").stops("ask", &["ZR-018", limit]);
    }
    let before_a_query = sandbox.bash_payload(&(doubling("a=x", "a=$a$a\n") + BAD)).to_string();
    sandbox.capped("-d", &before_a_query, "").stops("deny", &["ZR-001"]);
}

#[test]
fn code_that_is_too_large_to_read_is_not_written_in_silence() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.write("q.sql", "?".repeat(40));
    let comment = format!("/*{}*/", "-".repeat(1 << 20));
    let edit = json!({ "file_path": "q.sql", "old_string": "?", "new_string": comment, "replace_all": true });
    sandbox.hook(sandbox.payload("Edit", edit).to_string()).stops("ask", &["limit of 32 MiB"]);
}

#[test]
fn a_command_refuses_endless_input() {
    let sandbox = Sandbox::northstar();
    let evaluate = sandbox.run(&["evaluate", "--tool", "Write", "--file", "/dev/zero"]);
    let zeros = std::fs::File::open("/dev/zero").unwrap();
    let extract = sandbox.command(&["extract"]).stdin(zeros).output().unwrap();
    for run in [evaluate, extract.into()] {
        run.exits(1).complains("limit of 100 MiB");
    }
}
