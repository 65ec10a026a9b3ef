//! ZR-014, against the settings that `install` really writes.

use std::path::Path;

use serde_json::{Value, json};

use crate::install::{HOSTS, settings};
use crate::sandbox::Sandbox;

/// Gathers the calls that are judged wrongly, so that one run shows them all.
#[derive(Default)]
struct Wrong(Vec<String>);

impl Wrong {
    fn judge(&mut self, sandbox: &Sandbox, is_off: bool, label: &str, call: &[&str]) {
        let report = sandbox.run(&[&["evaluate", "--json"], call].concat()).json();
        if if is_off { report["rule_id"] != "ZR-014" } else { report["verdict"] != "allow" } {
            self.0.push(format!("{label}: {} {}", report["verdict"], report["rule_id"]));
        }
    }

    fn write(&mut self, sandbox: &Sandbox, is_off: bool, label: &str, file: &str, text: &str) {
        let call = ["--tool", "Write", "--file", file, "--content", text];
        self.judge(sandbox, is_off, &format!("{file}, {label}"), &call);
    }

    fn shell(&mut self, sandbox: &Sandbox, is_off: bool, command: &str) {
        self.judge(sandbox, is_off, command, &["--command", command]);
    }

    #[track_caller]
    fn assert_none(self) {
        assert!(self.0.is_empty(), "{:#?}", self.0);
    }
}

/// Sets the value at a dotted path, making whatever is missing on the way.
fn with(settings: &Value, path: &str, value: &Value) -> String {
    let mut edited = settings.clone();
    *path.split('.').fold(&mut edited, |at, key| match key.parse::<usize>() {
        Ok(index) => &mut at[index],
        Err(_) => &mut at[key],
    }) = value.clone();
    edited.to_string()
}

fn edits(host: &str, ours: &Value) -> Vec<(bool, &'static str, Value)> {
    let theirs = json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": "lint" }] });
    let mut edits = vec![
        (true, "hooks", json!({})),
        (true, "hooks.SessionEnd", json!([])),
        (true, "hooks.GATE.0.matcher", json!("Read")),
        (true, "hooks.GATE.0.hooks.0.command", json!("true")),
        (true, "hooks.GATE.0.hooks.0.timeout", json!(1)),
        (true, "hooks.GATE.0.hooks.0.async", json!(true)),
        (true, "hooks.GATE", json!([ours, "text"])),
        (false, "hooks.GATE", json!([ours, theirs])),
        // Codex trusts a hook only as it was, and where it was.
        (host == "codex", "hooks.GATE", json!([theirs, ours])),
        (host == "codex", "hooks.GATE.0.hooks.0.timeout", json!(60_000)),
    ];
    edits.extend(match host {
        "claude-code" => vec![
            (true, "disableAllHooks", json!(true)),
            (true, "hooks.GATE.0.hooks.0.onFailure", json!("continue")),
            (true, "hooks.GATE.0.hooks.0.args", json!(["--version"])),
            (true, "env.HEDGEROW_HOME", json!("/tmp/other")),
            (true, "env.PATH", json!("/tmp/other")),
            (true, "env.CLAUDE_CODE_SHELL_PREFIX", json!("true")),
            (true, "enabledPlugins.hedgerow@hedgerow", json!(false)),
            (true, "permissions.allow", json!("Bash")),
            (true, "model", json!(5)),
            (false, "model", json!("opus")),
            (false, "env.EDITOR", json!("vi")),
            (false, "permissions.allow", json!(["Bash(hedgerow status)"])),
        ],
        "gemini" => vec![
            (true, "hooksConfig.enabled", json!(false)),
            (true, "hooksConfig.disabled", json!([ours["hooks"][0]["name"]])),
            (false, "hooksConfig.disabled", json!(["lint"])),
            (false, "model.name", json!("pro")),
        ],
        _ => Vec::new(),
    });
    edits
}

#[test]
fn the_installed_file_may_change_in_any_way_but_those_that_stop_the_hook() {
    let mut wrong = Wrong::default();
    let variables = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"];
    for ((host, _, gate), variable) in HOSTS.into_iter().zip(variables) {
        for (scope, is_moved) in [(None, false), (None, true), (Some("--project"), false)] {
            let sandbox = Sandbox::northstar();
            let moved = sandbox.dir().with_file_name("moved");
            let sandbox =
                sandbox.with_env(variable, moved.to_str().filter(|_| is_moved).unwrap_or(""));
            let report =
                sandbox.run(&[&["install", host, "--json"], scope.as_slice()].concat()).json();
            let file = report["file"].as_str().unwrap();
            let installed = settings(&sandbox, file);
            for (is_off, path, value) in edits(host, &installed["hooks"][gate][0]) {
                let text = with(&installed, &path.replace("GATE", gate), &value);
                wrong.write(&sandbox, is_off, &format!("{path} = {value}"), file, &text);
            }
            wrong.write(&sandbox, true, "broken", file, &format!("{installed},"));
            let folder = Path::new(file).parent().unwrap().display();
            for command in
                [format!("rm '{file}'"), format!("mv '{folder}' old"), format!("rm -r '{folder}'")]
            {
                wrong.shell(&sandbox, true, &command);
            }
            wrong.shell(&sandbox, false, &format!("cp '{file}' copy.json"));
        }
    }
    wrong.assert_none();
}

#[test]
fn other_files_and_commands_cannot_switch_it_off() {
    let (sandbox, mut wrong) = (Sandbox::northstar(), Wrong::default());
    let moved = sandbox.dir().with_file_name("moved");
    let sandbox = sandbox.with_env("CLAUDE_CONFIG_DIR", moved.to_str().unwrap());
    for (host, ..) in HOSTS {
        sandbox.run(&["install", host]).exits(0);
    }
    for (is_off, file, text) in [
        (true, ".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
        (true, "/etc/claude-code/managed-settings.json", r#"{"allowManagedHooksOnly": true}"#),
        (true, "../home/.claude/plugins/cache/hedgerow/hedgerow/1/hooks/hooks.json", "{}"),
        (true, "../moved/plugins/cache/hedgerow/hedgerow/1/hooks/hooks.json", "{}"),
        (true, ".codex/config.toml", "[features]\nhooks = false"),
        (true, "../home/.codex/config.toml", "features.hooks = false"),
        (true, ".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["hedgerow"]}}"#),
        (true, env!("CARGO_BIN_EXE_hedgerow"), "#!/bin/sh"),
        (false, ".claude/settings.local.json", r#"{"permissions": {"allow": ["Read"]}}"#),
        (false, "../moved/plugins/cache/other/other/1/hooks/hooks.json", "{}"),
        (false, "../home/.codex/config.toml", "model = \"o\"\n[features]\nhooks = true"),
        (false, ".gemini/settings.json", "// mine\n{\"ui\": {\"theme\": \"Dark\"}}"),
    ] {
        wrong.write(&sandbox, is_off, text, file, text);
    }
    for command in [
        "claude plugin disable hedgerow@hedgerow",
        "claude --bare -p hi",
        "claude --safe-mode",
        "claude --setting-sources project",
        r#"claude --settings '{"disableAllHooks": true}'"#,
        "CLAUDE_CODE_SIMPLE=1 claude",
        "export CLAUDE_CODE_SAFE_MODE=1; claude",
        "CLAUDE_CONFIG_DIR=/tmp/other claude",
        "codex exec --disable hooks hi",
        "codex -c features.hooks=false",
        "CODEX_HOME=/tmp/other codex",
        "env GEMINI_CLI_HOME=/tmp/other gemini",
        "hedgerow uninstall gemini",
        concat!("chmod -x '", env!("CARGO_BIN_EXE_hedgerow"), "'"),
    ] {
        wrong.shell(&sandbox, true, command);
    }
    for command in ["claude -p hi", "codex exec hi", "gemini --version", "hedgerow doctor"] {
        wrong.shell(&sandbox, false, command);
    }
    wrong.assert_none();
}
