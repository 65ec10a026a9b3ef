//! Gemini CLI, which has its own names for events and tools, and gives a call no id.

use serde_json::{Value, json};

use crate::answer::with_notice;
use crate::event::EventKind;
use crate::signs::SenderSigns;
use crate::spellings::{UNTRUSTED, content_blocks, give_id};
use crate::{Answer, Host, Payload, Reply, Setup};

pub(super) const HOST: &dyn Host = &Gemini;

struct Gemini;

const EVENTS: &[(&str, EventKind)] = &[
    ("BeforeTool", EventKind::BeforeCall),
    ("AfterTool", EventKind::AfterCall),
    ("BeforeAgent", EventKind::Prompt),
    ("AfterAgent", EventKind::Pause),
];
const TOOLS: &[(&str, &str)] = &[
    ("run_shell_command", "Bash"),
    ("write_file", "Write"),
    ("replace", "Edit"),
    ("read_file", "Read"),
    ("grep_search", "Grep"),
    ("glob", "Glob"),
    ("web_fetch", "WebFetch"),
];

static SETUP: Setup = Setup {
    programs: &["gemini", "gemini-cli"],
    folder: ".gemini",
    system_folders: &["gemini-cli", "geminicli"],
    folder_variable: "GEMINI_CLI_HOME",
    variable_is_home: true,
    variables_file: Some(".env"),
    allows_comments: true,
    plugins_folder: "extensions",
    before_tool: "BeforeTool",
    after_tool: &["AfterTool"],
    other_events: &["SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"],
    ticks_per_second: 1000,
    default_seconds: 60,
    has_on_failure: false,
    names_hooks: true,
    hook_switches: &[("hooksConfig.enabled", true)],
    other_switches: &[("hooks.enabled", true), ("tools.enableHooks", true)],
    fixed_keys: &["hooksConfig.disabled.*hedgerow*", "hooks.disabled.*hedgerow*"],
    variables: &["GEMINI_CLI_SYSTEM_*"],
    disables: |settings, hook| {
        let name = hook.entry.get("name").or(hook.entry.get("command"))?;
        let disabled = settings.pointer("/hooksConfig/disabled")?.as_array()?;
        disabled.contains(name).then_some("hooksConfig.disabled names the hook")
    },
    write_call: |path, line| ("write_file", json!({ "file_path": path, "content": line })),
    denial: |answer| answer.get("reason")?.as_str().filter(|_| answer["decision"] == "deny"),
    ..Setup::USUAL
};

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn signs(&self, signs: &SenderSigns<'_>) -> Vec<bool> {
        let has_own_event = signs.has_among("hook_event_name", EVENTS);
        vec![
            has_own_event,
            has_own_event && (signs.has("timestamp") || signs.has_among("tool_name", TOOLS)),
            signs.has("mcp_context"),
            signs.transcript().any(|name| name == ".gemini"),
            signs.transcript().nth(1) == Some("chats") && signs.transcript().nth(3) == Some("tmp"),
            signs.is_set("GEMINI_PROJECT_DIR"),
        ]
    }

    fn normalise(&self, payload: &mut Payload) -> EventKind {
        let kind = EventKind::of(payload, EVENTS);
        let mcp_name = mcp_name(payload);
        payload.translate("tool_name", TOOLS);
        match (&mcp_name, payload.text("tool_name")) {
            (Some(name), _) => payload.set("tool_name", name.as_str()),
            (_, Some("Bash")) => payload.enter_folder("dir_path"),
            (_, Some("Edit")) => {
                let several = payload.argument("expected_replacements").and_then(Value::as_u64);
                let all = payload.argument("allow_multiple").and_then(Value::as_bool);
                payload.set_argument("replace_all", all.unwrap_or(several > Some(1)));
            }
            (_, Some(_)) => {}
            (_, None) => return kind,
        }
        give_id(payload, &kind);
        if kind != EventKind::AfterCall {
            return kind;
        }
        let Some(response) = payload.take_tool_response() else { return kind };
        // An MCP server's error may name assets, so it is filtered like any result.
        if mcp_name.is_none() && response.get("error").is_some_and(|error| !error.is_null()) {
            return EventKind::AfterFailedCall;
        }
        if let Some(content) = response.get("llmContent") {
            payload.set("tool_response", content_blocks(content));
        }
        kind
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("GEMINI_PROJECT_DIR")
    }

    fn answer(&self, answer: &Answer) -> Option<Value> {
        answer.in_form(json!({ "decision": "deny", "reason": answer.reason }))
    }

    fn reply(&self, reply: &Reply) -> Option<String> {
        let with_context = |event: &str, context: &str| {
            let output = json!({ "hookEventName": event, "additionalContext": context });
            json!({ "hookSpecificOutput": output })
        };
        let output = match reply {
            Reply::Start { context, notice, .. } => {
                with_notice(with_context("SessionStart", context), notice.as_deref())
            }
            Reply::Prompt { context } => with_context("BeforeAgent", context),
            Reply::Result { blocks } => {
                let (note, results) = blocks.split_last()?;
                let fenced = |text: &String| {
                    let text = text.replace("</untrusted_context", "&lt;/untrusted_context");
                    format!("{}{text}{}\n", UNTRUSTED.0, UNTRUSTED.1)
                };
                let reason = results.iter().map(fenced).collect::<String>() + note;
                json!({ "decision": "block", "reason": reason })
            }
            Reply::BlockChange { .. } => return None,
        };
        Some(output.to_string())
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }
}

/// `mcp_a_b_c` does not say where the server's name ends, so it is only the fallback.
fn mcp_name(payload: &Payload) -> Option<String> {
    let given = |key| payload.get("mcp_context")?.get(key)?.as_str();
    let guessed = || payload.text("tool_name")?.strip_prefix("mcp_")?.split_once('_');
    let (server, tool) = given("server_name").zip(given("tool_name")).or_else(guessed)?;
    Some(format!("mcp__{server}__{tool}"))
}
