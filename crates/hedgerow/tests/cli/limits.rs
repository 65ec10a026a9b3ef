//! Past a limit the hook names it, and it does so under a cap on its memory.

use std::process::Command;

use serde_json::json;

use crate::calls::BAD;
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
fn a_variable_that_doubles_is_stopped_and_hides_nothing_after_it() {
    let sandbox = Sandbox::northstar().with_catalog();
    for (last, verdict, said) in [("ls", "ask", "limit of 8 MiB"), (BAD, "deny", "ZR-001")] {
        let payload = sandbox.bash_payload(&format!("a=x\n{}{last}", "a=$a$a\n".repeat(20)));
        sandbox.capped("-d", &payload.to_string(), "").stops(verdict, &[said]);
    }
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
