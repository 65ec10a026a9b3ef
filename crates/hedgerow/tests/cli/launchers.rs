//! The plugin's hooks and those that `install` writes, on a host that drops `args`.

use std::path::Path;

use serde_json::{Value, json};

use crate::calls::BAD;
use crate::install::{CLAUDE, settings};
use crate::sandbox::{Run, Sandbox, example};

fn programs() -> &'static str {
    Path::new(env!("CARGO_BIN_EXE_hedgerow")).parent().unwrap().to_str().unwrap()
}

/// A guarded workspace, with the plugin at a path that needs quoting.
fn with_plugin(path: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::northstar().with_catalog();
    let root = sandbox.dir().with_file_name("Ann's plugins");
    std::os::unix::fs::symlink(example("../plugin"), &root).unwrap();
    let hooks = settings(&sandbox, "../Ann's plugins/hooks/hooks.json");
    (sandbox.with_env("CLAUDE_PLUGIN_ROOT", root.to_str().unwrap()).with_env("PATH", path), hooks)
}

fn fire(sandbox: &Sandbox, settings: &Value, event: &str, command: &str, dir: &str) -> Run {
    let line = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
    let (mut payload, dir) = (sandbox.bash_payload(command), sandbox.dir().with_file_name(dir));
    payload["hook_event_name"] = event.into();
    payload["cwd"] = json!(dir);
    let mut shell = sandbox.program("/bin/sh", &["-c", line]);
    Run::of(shell.current_dir(&dir).env("CLAUDE_PROJECT_DIR", &dir), payload.to_string()).exits(0)
}

/// Claude Code's settings, with the hook's arguments apart from its command.
fn with_args() -> Value {
    let entry =
        json!({ "type": "command", "command": "hedgerow", "args": ["hook", "claude-code"] });
    json!({ "hooks": { "PreToolUse": [{ "matcher": "*", "hooks": [entry] }] } })
}

#[test]
fn the_command_alone_is_the_whole_hook() {
    let (sandbox, plugin) = with_plugin(programs());
    sandbox.run(&["install", "claude-code"]).exits(0);
    sandbox.run(&["install", "claude-code", "--project"]).exits(0);
    let installed = [CLAUDE, ".claude/settings.json"].map(|file| settings(&sandbox, file));
    for hooks in installed.iter().chain([&plugin, &with_args()]) {
        for event in hooks["hooks"].as_object().unwrap().keys() {
            let run = fire(&sandbox, hooks, event, "ls", "work");
            assert!(event == "SessionStart" || run.stdout.is_empty(), "{run:?}");
        }
        fire(&sandbox, hooks, "PreToolUse", BAD, "work").stops("deny", &["ZR-001"]);
    }
    sandbox.run(&[]).exits(2).complains("Usage");
}

#[test]
fn doctor_fires_the_plugin_and_an_entry_with_args() {
    let (sandbox, _) = with_plugin(programs());
    let mut settings = with_args();
    settings["enabledPlugins"] = json!({ "hedgerow@hedgerow": true });
    sandbox.write(CLAUDE, settings.to_string());
    let copies = json!([{ "installPath": sandbox.variable("CLAUDE_PLUGIN_ROOT") }]);
    let list = json!({ "plugins": { "hedgerow@hedgerow": copies } });
    sandbox.write("../home/.claude/plugins/installed_plugins.json", list.to_string());
    assert_eq!(sandbox.run(&["doctor", "--json"]).stdout.matches("it denied").count(), 2);
}

#[test]
fn without_its_binary_the_plugin_speaks_wherever_a_workspace_is_reached() {
    if ["/opt/homebrew/bin", "/usr/local/bin"]
        .iter()
        .any(|it| Path::new(it).join("hedgerow").exists())
    {
        return;
    }
    let (sandbox, hooks) = with_plugin("/nowhere");
    fire(&sandbox, &hooks, "PreToolUse", BAD, "work").stops("ask", &["cargo install"]);
    fire(&sandbox, &hooks, "SessionStart", "", "work").prints("systemMessage");
    fire(&sandbox, &hooks, "UserPromptSubmit", "", "work").is_silent();
    fire(&sandbox, &hooks, "PreToolUse", &format!("cd ../work; {BAD}"), "home").stops("ask", &[]);
    for event in ["PreToolUse", "SessionStart", "Stop"] {
        fire(&sandbox, &hooks, event, BAD, "home").is_silent();
    }
    std::fs::write(sandbox.state().join("clients.yaml"), "version: 1").unwrap();
    fire(&sandbox, &hooks, "PreToolUse", BAD, "home").stops("ask", &[]);
    let root = sandbox.variable("CLAUDE_PLUGIN_ROOT").to_owned();
    fire(&sandbox.with_env("PLUGIN_ROOT", &root), &hooks, "PreToolUse", BAD, "work")
        .stops("deny", &[]);
}
