//! `replay --transcripts`. The host tests run it on transcripts that the real hosts wrote.

use serde_json::json;

use crate::setup::{laptop, set_up};

#[test]
fn past_sessions_are_judged_by_client_and_nothing_is_stored() {
    let sandbox = set_up(laptop());
    sandbox.run(&["replay", "--transcripts"]).exits(1).complains("no transcript");
    let folder = |name: &str| sandbox.dir().join("../home").join(name).canonicalize().unwrap();
    let claude = |cwd, command: &str| json!({ "cwd": folder(cwd), "timestamp": "2026-01-05T09:00:00Z", "message": { "content": [{ "type": "tool_use", "name": "Bash", "input": { "command": command } }] } });
    let (ours, theirs) = (
        "psql -h db.acme.example shop -c 'select 1 from t'",
        "mysql -h db.birch.example crm -e 'delete from t'",
    );
    let lines = [ours, theirs, "ls"].map(|it| claude("clients/acme", it).to_string());
    sandbox.write(
        "../home/.claude/projects/a/1.jsonl",
        lines.join("\n") + "\n{\"type\":\"tool_use\", \"cut",
    );
    // This one starts outside, and so belongs to the first client that it touches.
    sandbox.write(
        "../home/.claude/projects/b/2.jsonl",
        [ours, theirs].map(|it| claude(".", it).to_string()).join("\n"),
    );
    let codex = [
        json!({ "type": "session_meta", "payload": { "cwd": folder("clients/birch") } }),
        json!({ "payload": { "type": "function_call", "name": "exec_command", "arguments": json!({ "cmd": ours }).to_string() } }),
    ];
    sandbox
        .write("../home/.codex/sessions/2026/3.jsonl", codex.map(|it| it.to_string()).join("\n"));

    let stored = || std::fs::read_dir(sandbox.state()).unwrap().count();
    let before = stored();
    let report = sandbox.run(&["replay", "--transcripts", "--json"]).exits(0).json();
    assert_eq!(
        ["sessions", "calls", "asked", "denied", "unread_lines"].map(|it| &report[it]),
        [3, 6, 1, 2, 1]
    );
    let causes = report["causes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["client"], it["rule_id"], it["count"]]));
    assert_eq!(
        Vec::from_iter(causes),
        [json!(["acme", "ZR-003", 2]), json!(["birch", "ZR-002", 1])]
    );
    assert_eq!(stored(), before);
    assert_eq!(
        sandbox.run(&["replay", "--transcripts", "--since", "2026-02-01", "--json"]).json()["calls"],
        0
    );
}
