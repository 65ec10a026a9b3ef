//! Where a host keeps its hooks, what switches them off, and how `doctor` tries them.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

/// A key is a dotted path into the settings, and may have wildcards.
pub struct Setup {
    /// The commands that start the host.
    pub programs: &'static [&'static str],
    /// Its folder in the home folder, and in a project unless that has its own name.
    pub folder: &'static str,
    pub project_folder: Option<&'static str>,
    pub system_folders: &'static [&'static str],
    /// Moves the folder that is in the home folder. Empty if none does.
    pub folder_variable: &'static str,
    /// That variable names the folder's parent, and not the folder.
    pub variable_is_home: bool,
    /// Where hooks are installed.
    pub hooks_file: &'static str,
    pub layout: Layout,
    /// That file must say `"version": 1`.
    pub has_version: bool,
    /// Other settings that it reads for the user, which outrank that file.
    pub user_file: Option<&'static str>,
    /// The same in a project.
    pub project_file: Option<&'static str>,
    pub system_file: Option<&'static str>,
    /// A dotenv file in its folder, whose variables it hands to hooks.
    pub variables_file: Option<&'static str>,
    pub allows_comments: bool,
    /// The subfolder that holds what it has installed.
    pub plugins_folder: &'static str,
    /// Our Claude Code plugin can hold its hooks.
    pub takes_our_plugin: bool,

    pub before_tool: &'static str,
    pub after_tool: &'static [&'static str],
    pub other_events: &'static [&'static str],
    /// The unit of a hook's timeout.
    pub ticks_per_second: u64,
    /// The longest timeout that it takes at the end of a session.
    pub session_end_seconds: u64,
    /// A hook's timeout when none is given.
    pub default_seconds: u64,
    /// It takes `args`, and then starts no shell.
    pub has_exec_form: bool,
    /// Without `onFailure`, a host blocks whatever event a hook fails on, unless its status is 1.
    pub has_on_failure: bool,
    /// It blocks a call only if a hook that fails exits with 2.
    pub blocks_only_on_two: bool,
    /// It lists and disables hooks by name.
    pub names_hooks: bool,

    /// Keys that switch every hook off, each with the value that leaves them on.
    pub hook_switches: &'static [(&'static str, bool)],
    /// Other keys that an agent may not change from this value.
    pub other_switches: &'static [(&'static str, bool)],
    /// Keys that may not change at all.
    pub fixed_keys: &'static [&'static str],
    /// Keys that may not be lost.
    pub needed_keys: &'static [&'static str],
    /// Keys whose value must be a string, or the file is dropped.
    pub text_keys: &'static [&'static str],
    /// Variables, besides `folder_variable`, that decide whether the hook runs or what it believes.
    pub variables: &'static [&'static str],
    /// Options that start it without some of its hooks.
    pub off_options: &'static [&'static str],
    /// Its one-letter options that take a setting or a list of extensions.
    pub short_options: &'static [&'static str],
    /// Says how these settings disable this one hook, if they do.
    pub disables: fn(settings: &Value, &InstalledHook<'_>) -> Option<&'static str>,
    /// For a host that runs a hook only as it was, and where it was, when the user trusted it.
    pub trust: Option<Trust>,

    /// The tool and the input of a call that writes a file.
    pub write_call: fn(path: &str, line: &str) -> (&'static str, Value),
    /// The reason in an answer that denies. It is apart from `Host::answer`, which it checks.
    pub denial: fn(answer: &Value) -> Option<&str>,
}

/// How hooks are written in their file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Each event has groups, and each group a matcher and its hooks.
    Grouped,
    /// Each event has its hooks.
    Flat,
    /// The host runs no commands, so the file is this JavaScript, after [`MODULE_START`].
    Module(&'static str),
}

/// How a module calls the hook. `"PROGRAM"` and `"HOST"` are to be filled in.
pub const MODULE_START: &str = include_str!("module.js");

pub struct Trust {
    pub is_given: fn(settings: &Value, &InstalledHook<'_>) -> bool,
    /// Tells the user how to give it.
    pub advice: &'static str,
}

/// One hook in a settings file.
#[derive(PartialEq)]
pub struct InstalledHook<'a> {
    pub file: &'a Path,
    pub event: &'a str,
    /// Of its group in the event, and of its entry in the group.
    pub place: (usize, usize),
    pub matcher: Option<&'a Value>,
    pub entry: &'a Value,
}

impl Setup {
    /// What most hosts share. Each gives its own names.
    pub(crate) const USUAL: Self = Self {
        programs: &[],
        folder: "",
        system_folders: &[],
        folder_variable: "",
        variable_is_home: false,
        hooks_file: "settings.json",
        layout: Layout::Grouped,
        has_version: false,
        project_folder: None,
        blocks_only_on_two: false,
        user_file: None,
        project_file: None,
        system_file: None,
        variables_file: None,
        allows_comments: false,
        plugins_folder: "plugins",
        takes_our_plugin: false,
        before_tool: "PreToolUse",
        after_tool: &["PostToolUse"],
        other_events: &["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"],
        ticks_per_second: 1,
        session_end_seconds: u64::MAX,
        default_seconds: 600,
        has_exec_form: false,
        has_on_failure: true,
        names_hooks: false,
        hook_switches: &[],
        other_switches: &[],
        fixed_keys: &[],
        needed_keys: &[],
        text_keys: &[],
        variables: &[],
        off_options: &[],
        short_options: &["-e"],
        disables: |_, _| None,
        trust: None,
        write_call: |path, line| ("Write", json!({ "file_path": path, "content": line })),
        denial: |answer| {
            let text = |key| answer.get("hookSpecificOutput")?.get(key)?.as_str();
            let denies =
                (text("hookEventName")?, text("permissionDecision")?) == ("PreToolUse", "deny");
            text("permissionDecisionReason").filter(|_| denies)
        },
    };

    /// The name of every settings file.
    pub fn files(&self) -> impl Iterator<Item = &'static str> + use<> {
        let hooks = Some(self.hooks_file).filter(|_| !self.has_own_file());
        [hooks, self.user_file, self.project_file, self.system_file].into_iter().flatten().unique()
    }

    /// The hooks are in a file that holds nothing else, so any change to it is a change to the guard.
    pub fn has_own_file(&self) -> bool {
        self.hooks_file.contains("hedgerow")
    }

    pub fn folder_in_project(&self) -> &'static str {
        self.project_folder.unwrap_or(self.folder)
    }

    /// The events that our hook is installed on, the one before a call first.
    pub fn events(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.before_tool]
            .into_iter()
            .chain(self.after_tool.iter().chain(self.other_events).copied())
    }

    pub fn is_about_tools(&self, event: &str) -> bool {
        event == self.before_tool || self.after_tool.contains(&event)
    }
}

impl<'a> InstalledHook<'a> {
    /// Every hook in a file's settings, ours or not.
    pub fn all(file: &'a Path, settings: &'a Value) -> Vec<Self> {
        let mut found = Vec::new();
        for (event, groups) in
            settings.get("hooks").and_then(Value::as_object).into_iter().flatten()
        {
            for (outer, group) in groups.as_array().into_iter().flatten().enumerate() {
                let (entries, matcher) = (
                    group
                        .get("hooks")
                        .and_then(Value::as_array)
                        .map_or(std::slice::from_ref(group), Vec::as_slice),
                    group.get("matcher"),
                );
                let hook =
                    |(inner, entry)| Self { file, event, place: (outer, inner), matcher, entry };
                found.extend(entries.iter().enumerate().map(hook));
            }
        }
        found
    }

    pub fn matches_everything(matcher: Option<&Value>) -> bool {
        matcher.is_none_or(|it| matches!(it.as_str(), Some("" | "*" | ".*")))
    }
}
