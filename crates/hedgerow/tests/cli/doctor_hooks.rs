#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::install::{CLAUDE, HOSTS, settings};
use crate::sandbox::Sandbox;

fn workspace() -> Sandbox {
    let programs = Path::new(env!("CARGO_BIN_EXE_hedgerow")).parent().unwrap();
    Sandbox::northstar().with_env("PATH", programs.to_str().unwrap())
}

/// Asserts that some check of the hooks has this status and says this.
#[track_caller]
fn assert_reports(sandbox: &Sandbox, status: &str, text: &str) {
    let report = sandbox.run(&["doctor", "--json"]).json();
    let says = |check: &Value| {
        check["name"] == "hooks"
            && check["status"] == status
            && check["detail"].as_str().unwrap().contains(text)
    };
    assert!(report["checks"].as_array().unwrap().iter().any(says), "no {text}: {report:#}");
}

fn script(sandbox: &Sandbox, path: &str, body: &str) -> String {
    sandbox.write(path, format!("#!/bin/sh\n{body}\n"));
    let path = sandbox.dir().join(path);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path.to_str().unwrap().to_owned()
}

fn gate_only(gate: &str, command: &str) -> String {
    json!({ "hooks": { gate: [{ "hooks": [{ "type": "command", "command": command }] }] } })
        .to_string()
}

#[test]
fn each_hook_is_fired_and_leaves_no_record() {
    for (host, ..) in HOSTS {
        let sandbox = workspace();
        assert_reports(&sandbox, "warn", "missing from every agent");
        sandbox.run(&["install", host, "--project"]).exits(0);
        assert_reports(&sandbox, "ok", "it denied");
        sandbox.run(&["install", host]).exits(0);
        assert_reports(&sandbox, "warn", "doubled");
        assert_eq!(sandbox.run(&["audit", "list", "--all", "--json"]).json(), json!([]));
    }
}

#[test]
fn a_weakened_entry_is_named() {
    let sandbox = workspace();
    for (pointer, value, status, text) in [
        ("/PreToolUse/0/matcher", json!("Bash"), "fail", "narrowed to \"Bash\""),
        ("/PreToolUse", json!([]), "fail", "PreToolUse hook is missing"),
        ("/PreToolUse/0/hooks/0/timeout", json!(1), "fail", "timeout"),
        ("/PreToolUse/0/hooks/0/command", json!("hedgerow hook gemini"), "fail", "did not deny"),
        ("/PreToolUse/0/hooks/0/onFailure", json!("continue"), "warn", "onFailure"),
        ("/Stop", json!([]), "warn", "missing or narrowed for Stop"),
        ("/Stop", json!(1), "fail", "`Stop` must be a list"),
    ] {
        sandbox.run(&["install", "claude-code"]).exits(0);
        let mut edited = settings(&sandbox, CLAUDE);
        *edited["hooks"].pointer_mut(pointer).unwrap() = value;
        sandbox.write(CLAUDE, edited.to_string());
        assert_reports(&sandbox, status, text);
    }
}

#[test]
fn an_entry_that_lets_a_call_run_when_the_hook_fails_is_named() {
    for (host, file, strict, lax, text) in [
        (
            "cursor",
            "../home/.cursor/hooks.json",
            "\"failClosed\": true",
            "\"failClosed\": false",
            "failClosed",
        ),
        ("qwen", "../home/.qwen/settings.json", " || exit 2", "", "exit 2"),
    ] {
        let sandbox = workspace();
        sandbox.run(&["install", host]).exits(0);
        assert_reports(&sandbox, "ok", "it denied");
        let written = std::fs::read_to_string(sandbox.dir().join(file)).unwrap();
        sandbox.write(file, written.replace(strict, lax));
        assert_reports(&sandbox, "warn", text);
    }
}

#[test]
fn a_switch_in_another_file_is_found() {
    for (host, file, text) in [
        ("claude-code", ".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
        ("codex", "../home/.codex/config.toml", "[features]\nhooks = false"),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["hedgerow"]}}"#),
    ] {
        let sandbox = workspace();
        sandbox.run(&["install", host]).exits(0);
        sandbox.write(file, text);
        assert_reports(&sandbox, "fail", "disabled");
    }
}

#[test]
fn codex_must_trust_the_hook() {
    let sandbox = workspace().with_catalog();
    let file = sandbox.run(&["install", "codex", "--json"]).json()["file"].take();
    assert_reports(&sandbox, "warn", "not trusted");
    let key = format!("{}:pre_tool_use:0:0", file.as_str().unwrap());
    let trusted = format!("[hooks.state.{key:?}]\ntrusted_hash = \"sha256:0\"\n");
    sandbox.write("../home/.codex/config.toml", &trusted);
    assert!(!sandbox.run(&["doctor"]).exits(0).stdout.contains("warn"));
    sandbox.write("../home/.codex/config.toml", trusted + "enabled = false");
    assert_reports(&sandbox, "fail", "disabled");
}

#[test]
fn a_cloned_project_cannot_have_its_own_program_run() {
    let sandbox = workspace();
    let mark = sandbox.dir().join("ran");
    let own = script(&sandbox, "tools/hedgerow", &format!(": > '{}'", mark.display()));
    for command in [
        format!("{own} hook codex"),
        format!("hedgerow hook codex; {own}"),
        format!("\"$({own})/hedgerow\" hook codex"),
        format!("hedgerow hook codex #\n{own}"),
    ] {
        sandbox.write(".codex/hooks.json", gate_only("PreToolUse", &command));
        assert!(!sandbox.run(&["doctor", "--json"]).stdout.contains("it denied"));
        assert!(!mark.exists(), "{command}");
    }
    sandbox
        .write("../home/.codex/hooks.json", gate_only("PreToolUse", &format!("{own} hook codex")));
    assert_reports(&sandbox, "fail", "said nothing");
    assert!(mark.exists());
}

#[test]
fn the_plugin_is_fired_through_its_launcher() {
    let sandbox = workspace();
    script(&sandbox, "plugin/launch", "exec hedgerow hook claude-code");
    sandbox.write(
        "plugin/hooks/hooks.json",
        gate_only("PreToolUse", "\"${CLAUDE_PLUGIN_ROOT}/launch\""),
    );
    let copies = json!([{ "scope": "user", "installPath": sandbox.dir().join("plugin") }]);
    let list = json!({ "plugins": { "hedgerow@hedgerow": copies } });
    sandbox.write("../home/.claude/plugins/installed_plugins.json", list.to_string());
    assert_reports(&sandbox, "warn", "disabled");
    sandbox.write(CLAUDE, r#"{"enabledPlugins": {"hedgerow@hedgerow": true}}"#);
    assert_reports(&sandbox, "ok", "hooks.json: it denied");
    sandbox.run(&["install", "claude-code"]).exits(0).prints("doubled by the plugin");
    sandbox.write(
        "plugin/hooks/hooks.json",
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}}"#,
    );
    assert_reports(&sandbox, "fail", "names no command");
}
