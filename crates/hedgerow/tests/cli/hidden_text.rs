//! Catalog text that only a model could read is escaped wherever it is shown.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::calls::{BAD, BAD_QUERY};
use crate::sandbox::{Sandbox, example};

const HIDDEN: &str = "\u{e0049}\u{200b}\u{fe01}\u{3164}";
const READABLE: &str = "می\u{200c}خواهم";

fn marked() -> Sandbox {
    let sandbox = Sandbox::northstar();
    let catalog = std::fs::read_to_string(example("catalog.json")).unwrap();
    let catalog = catalog.replace("BluePeak Health", &format!("BluePeak {READABLE} {HIDDEN}"));
    sandbox.write("catalog.json", catalog);
    sandbox.run(&["catalog", "import", "catalog.json"]).exits(0);
    sandbox
}

#[track_caller]
fn assert_escaped(text: &str) {
    assert!(text.contains("3164") && text.contains(READABLE), "{text}");
    assert!(!text.contains(|c| HIDDEN.contains(c)), "{text}");
}

#[test]
fn the_hook_passes_none_to_the_model() {
    let sandbox = marked();
    let prompt = json!({ "hook_event_name": "UserPromptSubmit", "prompt": BAD_QUERY });
    let mut result = sandbox.payload("mcp__datahub__search", json!({}));
    result["hook_event_name"] = "PostToolUse".into();
    result["tool_response"] =
        format!("northstar.marketing_leads {READABLE} {HIDDEN}\nbluepeak.patient_contacts").into();
    for payload in [sandbox.bash_payload(BAD), prompt, result] {
        assert_escaped(&sandbox.hook(payload.to_string()).json().to_string());
    }
}

#[test]
fn commands_print_none_and_their_json_keeps_its_value() {
    let sandbox = marked();
    sandbox.write("q.sql", BAD_QUERY);
    sandbox.bash(BAD);
    for format in ["text", "json", "sarif", "github"] {
        assert_escaped(&sandbox.run(&["check", "q.sql", "--format", format]).stdout);
    }
    let show = ["catalog", "show", "bluepeak.patient_contacts", "--json"];
    let shown = sandbox.run(&show).exits(0);
    assert_escaped(&shown.stdout);
    assert!(shown.json().to_string().contains(HIDDEN));
    assert_escaped(&sandbox.run(&["audit", "export"]).stdout);
}

#[test]
fn our_mcp_server_passes_none_in_either_form() {
    let sandbox = marked();
    let mut server = sandbox.command(&["mcp"]).spawn().unwrap();
    let client = json!({ "name": "test", "version": "1" });
    let opening =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let call = json!({ "name": "check_action", "arguments": { "sql": BAD_QUERY } });
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call }),
    ] {
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
    let line = BufReader::new(server.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    server.wait().unwrap();
    let reply: Value = serde_json::from_str(&line).unwrap();
    for form in ["content", "structuredContent"] {
        assert_escaped(&reply["result"][form].to_string());
    }
}
