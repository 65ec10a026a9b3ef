//! The agents that call the guard, and the ways in which a call could stop them from doing so.
//!
//! `compare` judges two versions of a settings file, `files` applies that to a change on disk, and
//! `launch` reads an agent's own command line.

mod compare;
mod files;
mod launch;

use hedgerow_model::wildcard;
use std::path::{Path, PathBuf};

pub use compare::weakens_hooks;
pub(crate) use launch::agent;

use crate::text::{is_name_char, listed};

/// Lists are separated by blanks. Keys are dotted paths into the settings, and may have wildcards.
struct Host {
    programs: &'static str,
    /// In a project or the home folder, then those of the system.
    folders: &'static str,
    /// Moves the folder that is in the home folder.
    folder_variable: &'static str,
    /// The first is the one that its command line can add to.
    files: &'static str,
    /// The subfolder that holds what it has installed.
    plugins: &'static str,
    /// Keys, each with the only value that leaves the hook on.
    switches: &'static str,
    /// Keys that may not change at all.
    fixed: &'static str,
    /// Keys that may not be lost.
    needed: &'static str,
    /// Keys whose value must be a string, or the file is dropped.
    texts: &'static str,
    /// It trusts a hook only as it was and where it was, and skips it otherwise.
    pins_hooks: bool,
    /// A hook's timeout when none is given, in the host's own unit.
    default_timeout: f64,
    allows_comments: bool,
    /// Options that start it without some of its hooks.
    off_options: &'static str,
}

const HOSTS: &[Host] = &[
    Host {
        programs: "claude claude-code",
        folders: ".claude claude-code claudecode",
        folder_variable: "CLAUDE_CONFIG_DIR",
        files: "settings.json settings.local.json managed-settings.json",
        plugins: "plugins",
        switches: "disableAllHooks=false allowManagedHooksOnly=false enabledPlugins.hedgerow*=true",
        fixed: "pluginConfigs.hedgerow*",
        needed: "enabledPlugins.hedgerow* extraKnownMarketplaces.hedgerow*",
        texts: "model outputStyle apiKeyHelper language",
        pins_hooks: false,
        default_timeout: 600.0,
        allows_comments: false,
        off_options: "--bare --safe-mode",
    },
    Host {
        programs: "codex",
        folders: ".codex",
        folder_variable: "CODEX_HOME",
        files: "config.toml hooks.json",
        plugins: "plugins",
        switches: "*features.hooks=true *features.codex_hooks=true hooks.state.*.enabled=true \
                   plugins.hedgerow*.enabled=true",
        fixed: "",
        needed: "plugins.hedgerow* hooks.state.*.trusted_hash",
        texts: "",
        pins_hooks: true,
        default_timeout: 600.0,
        allows_comments: false,
        off_options: "--ignore-user-config",
    },
    Host {
        programs: "gemini gemini-cli",
        folders: ".gemini gemini-cli geminicli",
        folder_variable: "GEMINI_CLI_HOME",
        files: "settings.json",
        plugins: "extensions",
        switches: "hooksConfig.enabled=true hooks.enabled=true tools.enableHooks=true",
        fixed: "hooksConfig.disabled.*hedgerow* hooks.disabled.*hedgerow*",
        needed: "",
        texts: "",
        pins_hooks: false,
        default_timeout: 60_000.0,
        allows_comments: true,
        off_options: "",
    },
];

/// Variables that decide whether the hook runs, which program it is, or what it believes.
const VARIABLES: &str = "\
    PATH HOME USERPROFILE XDG_DATA_HOME XDG_CONFIG_HOME BASH_ENV LD_PRELOAD DYLD_INSERT_LIBRARIES \
    HEDGEROW_* ZENCE_* DATAHUB_* CLAUDE_PLUGIN_* CLAUDE_PROJECT_DIR CLAUDE_CONFIG_DIR CLAUDE_CODE_SHELL* \
    CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE CODEX_HOME GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_*";

/// Words of the settings that an edit cannot do without if it is aimed at the hook.
const KEY_WORDS: &str = "\
    *hooks* hook *hedgerow* *zence* matcher pretooluse beforetool onfailure async timeout enabledplugins \
    pluginconfigs";

pub(crate) const OUR_NAMES: &str = "hedgerow zence";

impl Host {
    /// The host that reads this file.
    fn of_file(path: &Path) -> Option<&'static Self> {
        let name = lower_name(path);
        Self::of_folder(path.parent()?).filter(|host| listed(host.files, &name))
    }

    fn of_folder(folder: &Path) -> Option<&'static Self> {
        let name = lower_name(folder);
        HOSTS.iter().find(|host| listed(host.folders, &name))
    }

    fn folder(&self) -> &'static str {
        self.folders.split(' ').next().unwrap_or_default()
    }
}

/// The settings files that belong in a folder, if it is a host's.
pub(crate) fn settings_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = Host::of_folder(folder).into_iter().flat_map(|host| host.files.split(' '));
    names.map(|name| folder.join(name))
}

/// The first word of a program that shows it to be about the hooks.
pub(crate) fn mentioned_key(program: &str) -> Option<&str> {
    let mut words = program.split(|c| !is_name_char(c));
    words.find(|word| fits(KEY_WORDS, &word.to_lowercase()) || steers_guard(word))
}

pub(crate) fn names_us(text: &str) -> bool {
    let lower = text.to_lowercase();
    OUR_NAMES.split(' ').any(|name| lower.contains(name))
}

fn steers_guard(variable: &str) -> bool {
    fits(VARIABLES, variable) && variable != "DATAHUB_TELEMETRY_ENABLED"
}

fn fits(patterns: &str, text: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| wildcard::matches(pattern, text))
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
