//! Codex, Gemini CLI and the agents that run Claude Code's hooks, from captured payloads.

use serde_json::{Value, json};

use crate::calls::{BAD, BAD_QUERY};
use crate::sandbox::{Run, Sandbox};

pub(crate) const CODEX: &str = "codex-0.177.3";
pub(crate) const GEMINI: &str = "gemini-cli-0.72.0";
pub(crate) const ASKS: &str = "psql -c 'update northstar_prod.analytics.fct_orders set amount = 0'";

impl Sandbox {
    /// A captured payload, moved here, with these arguments in place of its own.
    pub(crate) fn captured(&self, host: &str, name: &str, arguments: Value) -> Value {
        let path = format!("{}/tests/payloads/{host}/{name}.json", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        let text = text.replace("/home/user/northstar", self.dir().to_str().unwrap());
        let mut payload: Value = serde_json::from_str(&text).unwrap();
        for (key, value) in arguments.as_object().into_iter().flatten() {
            payload["tool_input"][key] = value.clone();
        }
        payload
    }

    pub(crate) fn send(&self, host: &str, payload: &Value) -> Run {
        let host = host.split('-').next().unwrap();
        self.run_with_stdin(&["hook", host], payload.to_string()).exits(0)
    }

    fn patch(&self, body: &str) -> Run {
        let command = format!("*** Begin Patch\n{body}\n*** End Patch\n");
        let payload = self.captured(CODEX, "PreToolUse.apply_patch", json!({ "command": command }));
        self.send(CODEX, &payload)
    }
}

impl Run {
    /// Asserts that the output is exactly this host's deny, and gives its reason.
    #[track_caller]
    pub(crate) fn refuses(&self, host: &str, saying: &str) -> String {
        let output = self.json();
        let reason = output.pointer("/hookSpecificOutput/permissionDecisionReason");
        let reason = reason.unwrap_or(&output["reason"]).as_str().unwrap();
        let expected = match host {
            GEMINI => json!({ "decision": "deny", "reason": reason }),
            _ => json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }}),
        };
        assert_eq!(output, expected);
        assert!(reason.contains(saying), "no {saying:?} in:\n{reason}");
        reason.to_owned()
    }
}

fn guarded() -> Sandbox {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.write("models/leads.sql", "select 1\n");
    sandbox
}

#[test]
fn safe_calls_and_the_ends_of_turns_are_silent() {
    let sandbox = guarded();
    let codex = "PreToolUse.Bash PreToolUse.Bash-with-workdir PreToolUse.Bash-patch-heredoc \
        PreToolUse.apply_patch PreToolUse.apply_patch-from-heredoc PreToolUse.mcp \
        PostToolUse.Bash-failed UserPromptSubmit Stop SessionEnd";
    let gemini = "BeforeTool.run_shell_command BeforeTool.write_file BeforeTool.replace \
        BeforeTool.read_file BeforeTool.grep_search BeforeTool.mcp AfterTool.run_shell_command \
        BeforeAgent AfterAgent SessionEnd";
    for (host, names) in [(CODEX, codex), (GEMINI, gemini)] {
        for name in names.split_whitespace() {
            sandbox.send(host, &sandbox.captured(host, name, Value::Null)).is_silent();
        }
    }
}

#[test]
fn every_kind_of_tool_is_denied_in_the_hosts_own_form() {
    let sandbox = guarded();
    sandbox.write("sub/q.sql", BAD_QUERY);
    let heredoc = format!(
        "cd sub && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: z.sql\n+{BAD_QUERY}\n*** End Patch\nEOF"
    );
    let shell = "BeforeTool.run_shell_command";
    for (host, name, arguments) in [
        (CODEX, "PreToolUse.Bash", json!({ "command": BAD })),
        (CODEX, "PreToolUse.Bash", json!({ "command": heredoc })),
        (GEMINI, shell, json!({ "command": "psql -f q.sql", "dir_path": "sub" })),
        (GEMINI, shell, json!({ "command": BAD, "dir_path": "/" })),
        (GEMINI, "BeforeTool.write_file", json!({ "content": BAD_QUERY })),
        (GEMINI, "BeforeTool.replace", json!({ "new_string": BAD_QUERY })),
    ] {
        let run = sandbox.send(host, &sandbox.captured(host, name, arguments));
        assert!(!run.refuses(host, "ZR-001").contains("hedgerow approve"));
    }
    let mut mcp = sandbox.captured(GEMINI, "BeforeTool.mcp", json!({ "query": BAD_QUERY }));
    mcp["tool_name"] = "mcp_my_wh_execute_sql".into();
    mcp["mcp_context"] = json!({ "server_name": "my_wh", "tool_name": "execute_sql" });
    sandbox.send(GEMINI, &mcp).refuses(GEMINI, "ZR-001");
    assert_eq!(sandbox.decisions()[0]["action"]["tool_name"], "mcp__my_wh__execute_sql");
    for host in [CODEX, GEMINI] {
        sandbox.send(host, &json!("not a call")).refuses(host, "no decision id");
    }
}

#[test]
fn a_patch_is_judged_as_the_edits_that_it_makes() {
    let sandbox = guarded();
    sandbox.write("split.sql", "select email from\nnorthstar.marketing_leads\n");
    sandbox.write("old.sql", format!("{BAD_QUERY};\nselect 1;\n"));
    for (body, rule) in [
        (format!("*** Add File: a.md\n+hi\n*** Add File: b.sql\n+{BAD_QUERY}"), "ZR-001"),
        ("*** Update File: split.sql\n@@\n-northstar.marketing_leads\n+bluepeak.patient_contacts".into(), "ZR-001"),
        (format!("*** Update File: split.sql\n@@\n-not there\n+{BAD_QUERY}"), "ZR-001"),
        (format!("*** Update File: missing.sql\n@@\n-a\n+{BAD_QUERY}"), "ZR-001"),
        (format!("*** Update File: a.txt\n*** Move to: a.sql\n@@\n+{BAD_QUERY}"), "ZR-001"),
        ("*** Delete File: .hedgerow/policy.yaml".into(), "ZR-014"),
        ("*** Update File: .hedgerow/policy.yaml\n*** Move to: p.yaml".into(), "ZR-014"),
        ("*** Update File: old.sql\n*** Move to: sub/../.hedgerow/policy.yaml".into(), "ZR-014"),
        ("nothing like a patch".into(), "ZR-018"),
    ] {
        sandbox.patch(&body).refuses(CODEX, rule);
    }
    sandbox.patch(&format!("*** Update File: old.sql\n@@\n-{BAD_QUERY};\n select 1;")).is_silent();
    let beside = format!("*** Update File: old.sql\n@@\n {BAD_QUERY};\n-select 1;\n+select 2;");
    sandbox.patch(&beside).is_silent();
    sandbox.patch("*** Delete File: old.sql").is_silent();
}

#[test]
fn neither_the_calls_folder_nor_an_inherited_variable_moves_the_boundary() {
    let sandbox = guarded().with_env("CLAUDE_PROJECT_DIR", "/");
    let mut payload = sandbox.captured(CODEX, "PreToolUse.Bash", json!({ "command": BAD }));
    payload["cwd"] = "/".into();
    sandbox.send(CODEX, &payload).refuses(CODEX, "ZR-001");
    sandbox.hook(payload.to_string()).refuses(CODEX, "ZR-001");

    let arguments = json!({ "command": BAD });
    let mut payload = sandbox.captured(GEMINI, "BeforeTool.run_shell_command", arguments);
    payload["cwd"] = "/".into();
    let mut command = sandbox.command(&["hook", "gemini"]);
    command.current_dir("/").env("GEMINI_PROJECT_DIR", sandbox.dir());
    Run::of(&mut command, payload.to_string()).refuses(GEMINI, "ZR-001");
}

#[test]
fn context_and_filtered_results_have_only_the_keys_that_the_host_knows() {
    let sandbox = guarded();
    let keys = |value: &Value| value.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    for (host, prompt, result) in
        [(CODEX, "UserPromptSubmit", "PostToolUse.mcp"), (GEMINI, "BeforeAgent", "AfterTool.mcp")]
    {
        for event in ["SessionStart", prompt] {
            let mut payload = sandbox.captured(host, event, Value::Null);
            payload["prompt"] = BAD_QUERY.into();
            let output = sandbox.send(host, &payload).json();
            assert_eq!(keys(&output), ["hookSpecificOutput"]);
            assert_eq!(keys(&output["hookSpecificOutput"]), ["hookEventName", "additionalContext"]);
            assert_eq!(output["hookSpecificOutput"]["hookEventName"], event);
        }
        let run = sandbox.send(host, &sandbox.captured(host, result, Value::Null));
        assert_eq!(keys(&run.json()), ["decision", "reason"]);
        assert_eq!(run.json()["decision"], "block");
        assert!(!run.stdout.contains("patient_contacts"), "{}", run.stdout);
    }
}

#[test]
fn gemini_outcomes_go_to_the_latest_attempt_at_the_same_call() {
    let sandbox = guarded();
    let event = |name: &str, table: &str, time: &str| {
        let command = format!("psql -c 'select 1 from northstar_dev.raw.{table}'");
        let name = format!("{name}.run_shell_command");
        let mut payload = sandbox.captured(GEMINI, &name, json!({ "command": command }));
        payload["timestamp"] = time.into();
        sandbox.send(GEMINI, &payload).is_silent();
    };
    event("BeforeTool", "orders", "1");
    event("BeforeTool", "orders", "2");
    event("BeforeTool", "customers", "3");
    event("AfterTool", "orders", "4");
    let outcomes: Value = sandbox.decisions().iter().map(|it| it["outcome"].clone()).collect();
    assert_eq!(outcomes, json!([null, "ran", null]));
}

#[test]
fn other_agents_that_run_claude_codes_hook_are_never_asked() {
    let sandbox = guarded();
    let input = json!({ "command": ASKS });
    let cursor = |event: &str, tool: &str, input: Value| {
        json!({ "cursor_version": "2", "conversation_id": "c", "hook_event_name": event,
            "tool_name": tool, "tool_input": input, "command": ASKS })
    };
    let sql = json!({ "sql": "update northstar_prod.analytics.fct_orders set amount = 0" });
    for (host, own_key, payload) in [
        ("codex", None, sandbox.captured(CODEX, "PreToolUse.Bash", input.clone())),
        ("cursor", Some("permission"), cursor("preToolUse", "Shell", input.clone())),
        ("cursor", Some("permission"), cursor("beforeShellExecution", "", json!({}))),
        (
            "cursor",
            Some("permission"),
            cursor("beforeMCPExecution", "query", sql.to_string().into()),
        ),
        (
            "copilot",
            Some("permissionDecision"),
            json!({ "timestamp": 1, "toolName": "bash", "toolArgs": input.to_string() }),
        ),
    ] {
        let run = sandbox.hook(payload.to_string()).stops("deny", &["ZR-008", "hedgerow approve"]);
        assert!(own_key.is_none_or(|key| run.json()[key] == "deny"), "{run:?}");
        assert_eq!(sandbox.decisions()[0]["host"], host);
    }
    sandbox.hook(cursor("preToolUse", "Shell", json!({ "command": "ls" })).to_string()).is_silent();
}
