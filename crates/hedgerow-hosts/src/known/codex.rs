//! Codex CLI. Its payloads are Claude Code's, and so is a deny, but one unknown key voids an answer.

use serde_json::{Value, json};

use crate::answer::usual_reply;
use crate::setup::Trust;
use crate::signs::SenderSigns;
use crate::{Host, InstalledHook, Payload, Reply, Setup};

pub(super) const HOST: &dyn Host = &Codex;

struct Codex;

static SETUP: Setup = Setup {
    programs: &["codex"],
    folder: ".codex",
    folder_variable: "CODEX_HOME",
    hooks_file: "hooks.json",
    user_file: Some("config.toml"),
    project_file: Some("config.toml"),
    session_end_seconds: 3,
    hook_switches: &[("features.hooks", true), ("features.codex_hooks", true)],
    other_switches: &[
        ("*features.hooks", true),
        ("*features.codex_hooks", true),
        ("hooks.state.*.enabled", true),
        ("plugins.hedgerow*.enabled", true),
    ],
    needed_keys: &["plugins.hedgerow*", "hooks.state.*.trusted_hash"],
    off_options: &["--ignore-user-config"],
    short_options: &["-c"],
    disables: |settings, hook| {
        (state(settings, hook, "enabled")? == false).then_some("hooks.state disables the hook")
    },
    trust: Some(Trust {
        is_given: |settings, hook| state(settings, hook, "trusted_hash").is_some(),
        advice: "Start Codex and trust the hooks with /hooks. It skips, in silence, a hook that \
            is new or has changed.",
    }),
    write_call: |path, line| {
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch");
        ("apply_patch", json!({ "command": patch }))
    },
    ..Setup::USUAL
};

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn signs(&self, signs: &SenderSigns<'_>) -> Vec<bool> {
        // Codex gives a plugin's folder under its own name as well as under Claude Code's.
        let root = (signs.variable)("PLUGIN_ROOT");
        let runs_our_plugin = root.is_some() && root == (signs.variable)("CLAUDE_PLUGIN_ROOT");
        vec![
            signs.has("turn_id"),
            signs.transcript().next().is_some_and(|name| name.starts_with("rollout-")),
            signs.transcript().any(|name| name == ".codex"),
            signs.is_claude_model() == Some(false),
            signs.payload.text("tool_name") == Some("apply_patch"),
            // Two variables that agree.
            runs_our_plugin,
            runs_our_plugin,
        ]
    }

    /// A patch in a shell heredoc comes as `Bash`, and then again as `apply_patch` with this parent.
    fn first_half(&self, payload: &Payload) -> Option<String> {
        let is_patch = payload.text("tool_name") == Some("apply_patch");
        payload.text("parent_tool_use_id").filter(|_| is_patch).map(str::to_owned)
    }

    /// It starts its hooks in the project's folder.
    fn project_variable(&self) -> Option<&'static str> {
        None
    }

    fn reply(&self, reply: &Reply) -> Option<String> {
        Some(match reply.clone() {
            Reply::Start { context, notice, .. } => {
                usual_reply(&Reply::Start { context, title: None, notice })
            }
            Reply::Prompt { .. } => usual_reply(reply),
            Reply::Result { blocks } => {
                json!({ "decision": "block", "reason": blocks.join("\n") }).to_string()
            }
            Reply::BlockChange { .. } => return None,
        })
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }
}

/// Codex files what the user has said of a hook under the hook's file and place.
fn state<'a>(settings: &'a Value, hook: &InstalledHook<'_>, key: &str) -> Option<&'a Value> {
    let place = format!("{}:pre_tool_use:{}:{}", hook.file.display(), hook.place.0, hook.place.1);
    settings.pointer("/hooks/state")?.get(place)?.get(key)
}
