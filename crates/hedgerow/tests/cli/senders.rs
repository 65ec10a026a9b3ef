//! Which host sent a payload, events that are not known, and payloads that do not arrive whole.

use std::io::Write;

use serde_json::{Value, json};

use crate::adapters::{ASKS, CODEX, GEMINI};
use crate::calls::{BAD, BAD_QUERY};
use crate::sandbox::{Run, Sandbox};

const CLAUDE: &str = "claude-code-2.1.358";
const COPILOT: &str = "copilot-cli-1.0.102";
const QWEN: &str = "qwen-code-0.24.4";

fn guarded() -> Sandbox {
    Sandbox::northstar().with_catalog()
}

fn bash(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.captured(CLAUDE, "PreToolUse.Bash", json!({ "command": command }))
}

#[test]
fn only_audit_mode_tells_the_user_at_each_start() {
    let sandbox = Sandbox::northstar();
    let notices = || {
        let hooks = [(CLAUDE, "claude-code"), (CODEX, "codex"), (GEMINI, "gemini")];
        let starts =
            hooks.into_iter().flat_map(|it| ["startup", "resume", "clear"].map(|s| (it, s)));
        let notice = |((host, hook), source): ((&str, &str), &str)| {
            let mut payload = sandbox.captured(host, "SessionStart", Value::Null);
            payload["source"] = source.into();
            let run = sandbox.run_with_stdin(&["hook", hook], payload.to_string());
            run.json()["systemMessage"].as_str().map(str::to_owned)
        };
        starts.map(notice).collect::<Vec<_>>()
    };
    assert!(notices().iter().all(Option::is_none));
    sandbox.change_policy("mode: enforce", "mode: audit");
    for notice in notices().into_iter().map(Option::unwrap) {
        assert!(notice.contains("nothing is being stopped") && notice.contains("mode: enforce"));
    }
    let mut start = sandbox.captured(COPILOT, "PreToolUse.Bash", Value::Null);
    start["hook_event_name"] = "SessionStart".into();
    sandbox.hook(start.to_string()).prints(r#"{"type":"progress","message":"hedgerow is in audit"#);
}

#[test]
fn no_one_key_or_inherited_variable_changes_the_host() {
    let keys = "timestamp turn_id toolName toolArgs sessionId cursor_version conversation_id \
        workspace_roots mcp_context tool_call_id";
    for sandbox in [guarded(), guarded().with_env("COPILOT_CLI", "1")] {
        for key in keys.split_whitespace() {
            let mut call = bash(&sandbox, ASKS);
            call[key] = "1".into();
            call["tool_use_id"] = key.into();
            sandbox.hook(call.to_string()).stops("ask", &["ZR-008"]);
            let mut start = sandbox.captured(CLAUDE, "SessionStart", Value::Null);
            start[key] = "1".into();
            sandbox.hook(start.to_string()).prints("sessionTitle");
        }
        assert!(sandbox.decisions().iter().all(|it| it["host"] == "claude-code"));
    }
}

#[test]
fn other_hosts_are_known_by_their_real_payloads() {
    let sandbox = guarded();
    for (host, event, name) in [
        (CODEX, "PreToolUse.Bash", "codex"),
        (GEMINI, "BeforeTool.run_shell_command", "gemini"),
        (COPILOT, "PreToolUse.Bash", "copilot"),
        (QWEN, "PreToolUse.run_shell_command", "qwen"),
    ] {
        sandbox.hook(sandbox.captured(host, event, Value::Null).to_string()).is_silent();
        let payload = sandbox.captured(host, event, json!({ "command": ASKS }));
        sandbox.hook(payload.to_string()).prints("\"deny\"").prints("hedgerow approve");
        assert_eq!(sandbox.decisions()[0]["host"], name);
    }
    // One unknown key would void the answer.
    let start = sandbox.hook(sandbox.captured(CODEX, "SessionStart", Value::Null).to_string());
    assert!(!start.prints("Northstar").stdout.contains("sessionTitle"));
}

#[test]
fn copilots_patches_are_read_and_its_results_filtered() {
    let sandbox = guarded();
    let patch = sandbox.captured(COPILOT, "PreToolUse.Edit-from-apply_patch", Value::Null);
    sandbox.hook(patch.to_string()).is_silent();
    sandbox.hook(patch.to_string().replace("select 1", BAD_QUERY)).stops("deny", &["ZR-001"]);
    let run = sandbox.hook(sandbox.captured(COPILOT, "PostToolUse.mcp", Value::Null).to_string());
    let text = run.json()["modifiedResult"]["textResultForLlm"].to_string();
    assert!(text.contains("marketing_leads") && !text.contains("patient_contacts"), "{text}");
}

#[test]
fn qwens_results_are_filtered() {
    let sandbox = guarded();
    let run = sandbox.hook(sandbox.captured(QWEN, "PostToolUse.mcp", Value::Null).to_string());
    let text = run.json()["stopReason"].to_string();
    assert!(text.contains("marketing_leads") && !text.contains("patient_contacts"), "{text}");
}

#[test]
fn an_unknown_event_is_judged_only_if_its_call_is_still_to_run() {
    let sandbox = guarded();
    let send = |event: &str, mut payload: Value| {
        payload["hook_event_name"] = event.into();
        sandbox.hook(payload.to_string())
    };
    let bare = json!({ "cwd": sandbox.dir(), "command": BAD });
    for event in ["PreToolCall", "tool.execute.before", "BeforeTool"] {
        for payload in [bash(&sandbox, BAD), bash(&sandbox, ASKS)] {
            let output = send(event, payload).stops("deny", &["ZR-00"]).json();
            assert_eq!(output["decision"], "block");
            assert!(output["systemMessage"].as_str().unwrap().contains(event));
        }
        send(event, bash(&sandbox, "ls")).is_silent();
    }
    send("ShellWillRun", bare).stops("deny", &["ZR-001"]);

    let mut finished = bash(&sandbox, BAD);
    finished["tool_response"] = "1 row".into();
    send("ToolFinished", finished).is_silent();
    for event in ["PermissionRequest", "Notification", "post_tool_use", "AfterToolCall"] {
        send(event, bash(&sandbox, BAD)).is_silent();
    }
    for event in ["SubagentStop", "PreCompact", "NewThing"] {
        send(event, sandbox.captured(CLAUDE, "SubagentStop", Value::Null)).is_silent();
    }
}

/// The hook, started in the home folder, and the start of a payload that comes from there.
fn from_outside(sandbox: &Sandbox) -> (std::process::Command, String) {
    let (mut hook, home) = (sandbox.command(&["hook", "claude-code"]), sandbox.variable("OUTSIDE"));
    hook.current_dir(home);
    let fields = format!(r#""cwd":{home:?},"hook_event_name":"PreToolUse","tool_name":"Bash""#);
    (hook, format!(r#"{{{fields},"tool_input":{{"command":""#))
}

fn with_an_outside() -> Sandbox {
    let sandbox = guarded();
    let home = sandbox.dir().with_file_name("home");
    sandbox.write("../my client/.hedgerow/policy.yaml", sandbox.read(".hedgerow/policy.yaml"));
    sandbox.with_env("OUTSIDE", home.to_str().unwrap())
}

#[test]
fn a_payload_that_is_cut_short_asks_in_a_workspace_that_it_names() {
    let sandbox = with_an_outside();
    let send = |command: &str| {
        let (mut hook, start) = from_outside(&sandbox);
        Run::of(&mut hook, format!("{start}{command} && psql -c 'sel")).exits(0)
    };
    let whole_path = format!("ls\\ncd {}/sql", sandbox.dir().display());
    for command in [&whole_path, "cd ../work", r#"cd \"../my client\""#, r"cd ~/../my\\ client"] {
        send(command).stops("ask", &["cut short"]);
    }
    send("cd ../elsewhere").is_silent();
    let long = format!("{}cd ../work; echo {}", from_outside(&sandbox).1, "x".repeat(61 << 20));
    sandbox.unhurried_in(sandbox.variable("OUTSIDE").into(), long).stops("ask", &["60 MiB"]);
}

#[test]
fn a_payload_that_never_ends_asks_in_a_workspace_that_it_names() {
    let sandbox = with_an_outside();
    let (mut hook, start) = from_outside(&sandbox);
    let mut child = hook.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    write!(stdin, "{start}cd ../work && psql").unwrap();
    Run::from(child.wait_with_output().unwrap()).stops("ask", &["deadline"]);
}

#[test]
fn a_policy_folder_in_the_wrong_case_is_reported() {
    let sandbox = guarded();
    std::fs::rename(sandbox.dir().join(".hedgerow"), sandbox.dir().join(".Hedgerow")).unwrap();
    assert_ne!(sandbox.bash(BAD).answer().0, "allow");
    sandbox.bash("ls").is_silent();
}
