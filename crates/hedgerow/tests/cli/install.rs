use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

/// Each host, with the file that it reads hooks from and its event before a tool call.
pub(crate) const HOSTS: [(&str, &str, &str); 3] = [
    ("claude-code", ".claude/settings.json", "PreToolUse"),
    ("codex", ".codex/hooks.json", "PreToolUse"),
    ("gemini", ".gemini/settings.json", "BeforeTool"),
];
pub(crate) const CLAUDE: &str = "../home/.claude/settings.json";

pub(crate) fn settings(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

fn changes(sandbox: &Sandbox, args: &[&str]) -> bool {
    sandbox.run(&[args, &["--json"]].concat()).exits(0).json()["changed"].as_bool().unwrap()
}

#[test]
fn each_host_gets_its_own_form_once_and_loses_it_without_a_trace() {
    let forms = [(8, 15, json!("block")), (6, 15, json!("block")), (6, 15_000, Value::Null)];
    for ((host, file, gate), (events, timeout, on_failure)) in HOSTS.into_iter().zip(forms) {
        for (folder, scope, program) in [
            ("../home/", None, env!("CARGO_BIN_EXE_hedgerow")),
            ("", Some("--project"), "hedgerow"),
        ] {
            let (sandbox, file) = (Sandbox::new(), format!("{folder}{file}"));
            let run = |verb| changes(&sandbox, &[&[verb, host], scope.as_slice()].concat());
            assert!(run("install") && !run("install"));
            let hooks = settings(&sandbox, &file)["hooks"].take();
            let entry = &hooks[gate][0]["hooks"][0];
            assert_eq!(hooks.as_object().unwrap().len(), events);
            assert_eq!(hooks[gate][0]["matcher"], "*");
            assert_eq!((&entry["timeout"], &entry["onFailure"]), (&json!(timeout), &on_failure));
            assert!(entry["command"].as_str().unwrap().trim_matches('\'').starts_with(program));
            assert!(hooks.to_string().matches("onFailure").count() <= 1);
            assert!(run("uninstall") && !run("uninstall"));
            assert!(!sandbox.dir().join(file).parent().unwrap().exists());
        }
    }
}

#[test]
fn all_other_text_is_kept() {
    let theirs = "{\n\t\"z\": 1.10,\n\t\"big\": 123456789012345678901234567890,\n\t\"a\": \"\\u00e9\",\n\t\
        \"hooks\": {\n\t\t\"SessionEnd\": [\n\t\t\t{\"hooks\": [{\"command\": \"echo hedgerow hook codex\"}]}\n\t\t]\n\t}\n}";
    let commented = "// mine\n{\n    /* why */\n    \"ui\": {}\n}\n";
    let texts = [theirs.to_owned(), theirs.replace('\n', "\r\n"), format!("\u{feff}{theirs}\n")];
    for (host, file, _) in HOSTS {
        for text in texts.iter().map(String::as_str).chain((host == "gemini").then_some(commented))
        {
            let sandbox = Sandbox::new();
            sandbox.write(file, text);
            assert!(changes(&sandbox, &["install", host, "--project"]));
            let merged = sandbox.read(file);
            assert_eq!(merged.contains("\n "), text.contains("\n "), "{merged}");
            assert!(!text.contains('\r') || !merged.replace("\r\n", "").contains('\n'));
            assert!(changes(&sandbox, &["uninstall", host, "--project"]));
            assert_eq!(sandbox.read(file), text);
        }
    }
}

#[test]
fn settings_on_one_line_come_back_on_one_line() {
    let sandbox = Sandbox::new();
    for text in [
        r#"{"model":"x"}"#,
        "{ \"model\": \"x\" }\n",
        r#"{"hooks":{"Stop":[{"hooks":[{"command":"lint"}]}]},"model":"x"}"#,
        "{\n  \"hooks\": { \"Stop\": [ { \"hooks\": [{ \"command\": \"lint\" }] } ] }\n}\n",
    ] {
        sandbox.write(CLAUDE, text);
        for verb in ["install", "uninstall"] {
            assert!(changes(&sandbox, &[verb, "claude-code"]));
        }
        assert_eq!(sandbox.read(CLAUDE), text);
    }
}

#[test]
fn older_entries_of_ours_are_replaced() {
    let sandbox = Sandbox::new();
    let [old, theirs] = ["/old/hedgerow hook claude-code || exit 2", "lint"]
        .map(|command| json!({ "type": "command", "command": command }));
    let hooks = json!({
        "PreToolUse": [{ "matcher": "Bash", "hooks": [old, theirs] }],
        "Stop": [{ "hooks": [old, old] }],
        "Notification": [{ "hooks": [old] }],
    });
    sandbox.write(CLAUDE, json!({ "hooks": hooks }).to_string());
    sandbox.run(&["install", "claude-code"]).exits(0);
    let text = sandbox.read(CLAUDE);
    assert!(!text.contains("/old/") && text.matches(" hook claude-code").count() == 8, "{text}");
    sandbox.run(&["uninstall", "claude-code"]).exits(0);
    let left = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [theirs] }] } });
    assert_eq!(settings(&sandbox, CLAUDE), left);
}

#[test]
fn a_broken_file_is_refused_with_its_place() {
    let sandbox = Sandbox::new();
    for (text, place) in [
        (&b"{\n  \"a\": oops\n}"[..], ":2:8: "),
        (b"{\n  \"a\": 1,\n}", ":2:9: "),
        (b"{\n// note\n}", ":2:1: "),
        (b"{\"a\": \"x\ny\"}", ":1:9: "),
        (b"{\n\"\xff\": 1}", ":2:2: this is not UTF-8"),
        (b"\n[]", ":2:1: the settings must be an object"),
        (b"{\"hooks\": []}", ":1:11: `hooks` must be an object"),
        (b"{\"hooks\": {\"Stop\": {}}}", ":1:20: `Stop` must be a list"),
        (b"{\"hooks\": {\"Stop\": [{\"hooks\": [1]}]}}", ":1:32: a hook must be an object"),
        (b"{\"hooks\": {}, \"hooks\": {}}", ":1:15: `hooks` is given twice"),
    ] {
        sandbox.write(CLAUDE, text);
        for verb in ["install", "uninstall"] {
            sandbox
                .run(&[verb, "claude-code"])
                .exits(1)
                .complains(&format!("settings.json{place}"));
            assert_eq!(std::fs::read(sandbox.dir().join(CLAUDE)).unwrap(), text);
        }
    }
}

#[test]
fn the_hosts_variables_move_the_file() {
    let variables = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"];
    let files = ["settings.json", "hooks.json", ".gemini/settings.json"];
    for (((host, ..), variable), file) in HOSTS.into_iter().zip(variables).zip(files) {
        let sandbox = Sandbox::new().with_env(variable, "moved");
        sandbox.run(&["install", host]).exits(0);
        assert!(sandbox.read(&format!("moved/{file}")).contains(host));
    }
}

#[test]
fn it_says_what_is_left_to_do() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "codex"]).prints("/hooks").prints("no workspace here");
    sandbox.write(CLAUDE, r#"{"disableAllHooks": true}"#);
    sandbox.run(&["install", "claude-code", "--project"]).prints("on PATH").prints("disabled");
    sandbox.run(&["install", "claude-code"]).prints("doubled");
    sandbox.run(&["uninstall", "claude-code"]).prints("uninstall claude-code --project");
    sandbox.run(&["install", "gemini", "--project", "-C", "../home"]).exits(1).complains("own");
}

#[cfg(unix)]
#[test]
fn a_linked_file_keeps_its_link_and_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    sandbox.write(".claude/dotfile", "{}");
    let [real, link] =
        ["dotfile", "settings.json"].map(|it| sandbox.dir().join(".claude").join(it));
    symlink("dotfile", &link).unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    for verb in ["install", "uninstall"] {
        assert!(changes(&sandbox, &[verb, "claude-code", "--project"]));
        assert_eq!(sandbox.read(".claude/dotfile").contains("hedgerow"), verb == "install");
        assert!(link.is_symlink());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[cfg(unix)]
#[test]
fn the_path_it_was_started_by_is_used_whatever_is_in_it() {
    let sandbox = Sandbox::northstar().with_catalog();
    let link = sandbox.dir().join("it's my $bin/hedgerow");
    std::fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_hedgerow"), &link).unwrap();
    for (host, ..) in HOSTS {
        let mut command = sandbox.command(&["install", host]);
        std::os::unix::process::CommandExt::arg0(&mut command, &link);
        command.env("TMPDIR", sandbox.dir());
        Run::of(&mut command, "").exits(0).prints("temporary folder");
    }
    let report = sandbox.run(&["doctor", "--json"]).exits(0).stdout;
    assert_eq!(report.matches("it denied").count(), 3);
    std::fs::remove_file(link).unwrap();
    let report = sandbox.run(&["doctor", "--json"]).exits(1).stdout;
    assert_eq!(report.matches("$bin/hedgerow is missing").count(), 3);
}
