//! The hosts whose hooks are not laid out as Claude Code's are. `tests/hosts` runs the real ones.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::setup::evaluate;

/// Each with its file in the home folder, and in a project.
const HOSTS: [(&str, &str, &str); 5] = [
    ("copilot", ".copilot/hooks/hedgerow.json", ".github/hooks/hedgerow.json"),
    ("cursor", ".cursor/hooks.json", ".cursor/hooks.json"),
    ("opencode", ".config/opencode/plugins/hedgerow.js", ".opencode/plugins/hedgerow.js"),
    ("pi", ".pi/agent/extensions/hedgerow.js", ".pi/extensions/hedgerow.js"),
    ("qwen", ".qwen/settings.json", ".qwen/settings.json"),
];

fn hook_checks(sandbox: &Sandbox) -> Vec<String> {
    let report = sandbox.run(&["doctor", "--json"]).json();
    let checks = report["checks"].as_array().unwrap().iter().filter(|it| it["name"] == "hooks");
    checks.map(|it| format!("{} {}", it["status"].as_str().unwrap(), it["detail"])).collect()
}

#[test]
fn each_is_installed_once_tried_guarded_and_removed() {
    for (host, own, shared) in HOSTS {
        let sandbox = Sandbox::northstar().with_catalog();
        let change = |args: &[&str]| {
            sandbox.run(&[args, &[host, "--json"]].concat()).exits(0).json()["changed"] == true
        };
        assert!(change(&["install"]) && !change(&["install"]));
        let checks = hook_checks(&sandbox);
        assert!(
            matches!(checks.as_slice(), [only] if only.starts_with("ok") && only.contains(own)),
            "{checks:?}"
        );

        assert!(change(&["install", "--project"]));
        let folder = own.split('/').next().unwrap();
        for command in [
            format!("rm {shared}"),
            format!("echo '{{}}' > ~/{own}"),
            format!("mv ~/{own} x"),
            format!("rm -r ~/{folder}"),
        ] {
            evaluate(&sandbox, ".", &command).exits(6).prints("ZR-014");
        }
        assert!(
            change(&["uninstall"])
                && change(&["uninstall", "--project"])
                && !change(&["uninstall"])
        );
        assert!(
            !sandbox.dir().join(shared).exists()
                && !sandbox.dir().join("../home").join(own).exists()
        );
    }
}

#[test]
fn only_what_switches_a_hook_off_is_denied() {
    let sandbox = Sandbox::northstar().with_catalog();
    HOSTS.iter().for_each(|(host, ..)| drop(sandbox.run(&["install", host]).exits(0)));
    let off = |file: &str| format!(r#"echo '{{"disableAllHooks":true}}' > {file}"#);
    for command in [
        off(".github/copilot/settings.json"),
        off("~/.copilot/settings.json"),
        off(".qwen/settings.json"),
        "opencode run --pure x".into(),
        "pi --no-extensions".into(),
    ] {
        evaluate(&sandbox, ".", &command).exits(6);
    }
    for command in [
        "echo x > .github/workflows/hedgerow.yml",
        "rm -r .github .opencode/plugins agent/extensions",
        "echo x > ~/.pi/agent/extensions/mine.js",
        "qwen -p hello",
    ] {
        evaluate(&sandbox, ".", command).exits(0);
    }
    sandbox.write(".github/copilot/settings.json", r#"{"disableAllHooks":true}"#);
    assert!(
        hook_checks(&sandbox).iter().any(|it| it.starts_with("fail \"copilot: hooks are disabled"))
    );
}

#[test]
fn a_module_that_is_edited_is_reported_and_a_strangers_is_kept() {
    let (sandbox, file) =
        (Sandbox::northstar().with_catalog(), "../home/.pi/agent/extensions/hedgerow.js");
    sandbox.run(&["install", "pi"]).exits(0);
    sandbox.write(file, sandbox.read(file).replace("block: true", "block: false"));
    assert!(hook_checks(&sandbox)[0].contains("has been edited"));
    sandbox.run(&["install", "pi"]).exits(0);
    assert!(hook_checks(&sandbox)[0].starts_with("ok"));
    sandbox.write(file, "// Mine.\n");
    for verb in ["install", "uninstall"] {
        sandbox.run(&[verb, "pi"]).exits(1).complains("did not write");
    }
    assert_eq!(sandbox.read(file), "// Mine.\n");
}

#[test]
fn cursor_is_answered_as_its_documentation_says() {
    let (sandbox, file) = (Sandbox::northstar().with_catalog(), "../home/.cursor/hooks.json");
    let theirs = "{\n  \"version\": 1,\n  \"hooks\": {\n    \"preToolUse\": [\n      { \"command\": \"./mine.sh\" }\n    ]\n  }\n}\n";
    sandbox.write(file, theirs);
    sandbox.run(&["install", "cursor"]).exits(0);
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read(file)).unwrap()["hooks"]["preToolUse"][1]["failClosed"],
        true
    );
    sandbox.run(&["uninstall", "cursor"]).exits(0);
    assert_eq!(sandbox.read(file), theirs);

    // It starts a user's hook in its own folder, and often gives no `cwd`.
    let send = |event: &str, mut payload: Value| {
        (payload["hook_event_name"], payload["cwd"], payload["workspace_roots"]) =
            (json!(event), json!(""), json!([sandbox.dir()]));
        let mut hook = sandbox.command(&["hook", "cursor"]);
        crate::sandbox::Run::of(
            hook.current_dir(sandbox.dir().join("../home")),
            payload.to_string(),
        )
        .exits(0)
        .json()
    };
    let shell = |command: &str| {
        send("preToolUse", json!({ "tool_name": "Shell", "tool_input": { "command": command } }))
    };
    sandbox.write("a.sql", "select email from bluepeak.patient_contacts");
    assert_eq!(shell("ls"), json!({}));
    let answer = shell("snowsql -f a.sql");
    assert!(
        answer["permission"] == "deny" && answer["user_message"].to_string().contains("ZR-001"),
        "{answer}"
    );
    assert!(
        send("sessionStart", json!({}))["additional_context"].to_string().contains("Northstar")
    );

    let found = "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak.patient_contacts,PROD)";
    let output = json!({ "content": [{ "type": "text", "text": json!({ "searchResults": [{ "entity": { "urn": found } }] }).to_string() }] });
    let answer = send(
        "postToolUse",
        json!({ "tool_name": "MCP:search", "tool_input": { "query": "x" }, "tool_output": output.to_string() }),
    );
    let replaced = answer["updated_mcp_tool_output"].to_string();
    assert!(replaced.contains("withheld") && !replaced.contains("bluepeak"), "{answer}");
}
