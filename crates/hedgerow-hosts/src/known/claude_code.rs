//! Claude Code. Its payloads and answers are the defaults of [`Host`].

use crate::signs::SenderSigns;
use crate::{Host, Setup};

pub(super) const HOST: &dyn Host = &ClaudeCode;

struct ClaudeCode;

static SETUP: Setup = Setup {
    programs: &["claude", "claude-code"],
    folder: ".claude",
    system_folders: &["claude-code", "claudecode"],
    folder_variable: "CLAUDE_CONFIG_DIR",
    project_file: Some("settings.local.json"),
    system_file: Some("managed-settings.json"),
    takes_our_plugin: true,
    after_tool: &["PostToolUse", "PostToolUseFailure"],
    other_events: &["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd", "ConfigChange"],
    has_exec_form: true,
    hook_switches: &[("disableAllHooks", false)],
    other_switches: &[("allowManagedHooksOnly", false), ("enabledPlugins.hedgerow*", true)],
    fixed_keys: &["pluginConfigs.hedgerow*"],
    needed_keys: &["enabledPlugins.hedgerow*", "extraKnownMarketplaces.hedgerow*"],
    text_keys: &["model", "outputStyle", "apiKeyHelper", "language"],
    variables: &[
        "CLAUDE_PLUGIN_*",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CODE_SHELL*",
        "CLAUDE_CODE_SIMPLE",
        "CLAUDE_CODE_SAFE_MODE",
    ],
    off_options: &["--bare", "--safe-mode"],
    ..Setup::USUAL
};

impl Host for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn signs(&self, signs: &SenderSigns<'_>) -> Vec<bool> {
        vec![
            signs.has("prompt_id"),
            signs.has("context_window"),
            signs.has("effort"),
            signs.transcript().any(|name| name == ".claude"),
            signs.transcript().nth(2) == Some("projects"),
            signs.is_claude_model() == Some(true),
        ]
    }

    fn can_ask(&self) -> bool {
        true
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }
}
