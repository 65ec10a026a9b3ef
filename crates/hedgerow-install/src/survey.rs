//! Every hook of ours that a host would load, and what is wrong with it.

use std::path::{Path, PathBuf};

use hedgerow_guard::Host;
use serde_json::Value;

use crate::command::is_ours;
use crate::document::Document;
use crate::error::InstallError;
use crate::file::read;
use crate::places::{Places, Scope};
use crate::profile::{Profile, matches_everything};
use crate::program::{NAME, is_same_file};
use crate::switches;

/// The hook gives its answer within two seconds of starting.
const LEAST_SECONDS: f64 = 3.0;

#[derive(Default)]
pub struct Survey {
    pub installations: Vec<Installation>,
    /// Settings that keep our hooks from running, each with its file.
    pub switched_off: Vec<String>,
    pub unreadable: Vec<InstallError>,
    /// Codex has no record that the user has trusted our hook.
    pub awaits_trust: bool,
}

/// Our hooks in one file.
pub struct Installation {
    pub scope: Scope,
    pub path: PathBuf,
    pub(crate) host: Host,
    pub(crate) hooks: Vec<Hook>,
}

pub(crate) struct Hook {
    pub event: String,
    /// Of its group in the event, and of its entry in the group.
    pub place: (usize, usize),
    pub matcher: Option<Value>,
    pub entry: Value,
}

/// One file that a host reads.
pub(crate) struct Layer {
    pub path: PathBuf,
    pub settings: Value,
}

impl Survey {
    pub fn of(places: &Places) -> Self {
        let (mut survey, mut layers) = (Self::default(), Vec::new());
        for (scope, path) in places.files() {
            layers.push(survey.take_in(places.host, scope, path));
        }
        if places.host == Host::ClaudeCode {
            survey.plugin(places, &layers);
        }
        survey.switched_off.extend(switches::turned_off(
            places.host,
            &layers,
            &survey.installations,
        ));
        survey.awaits_trust =
            places.host == Host::Codex && switches::awaits_trust(&layers, &survey.installations);
        survey
    }

    fn load(&mut self, host: Host, path: &Path) -> Value {
        load(host, path).map_err(|error| self.unreadable.push(error)).unwrap_or_default()
    }

    fn take_in(&mut self, host: Host, scope: Scope, path: PathBuf) -> Layer {
        let settings = self.load(host, &path);
        let mut hooks = hooks_in(&settings);
        hooks.retain(|hook| scope == Scope::Plugin || is_ours(host, &hook.entry));
        if !hooks.is_empty() {
            self.installations.push(Installation { scope, path: path.clone(), host, hooks });
        }
        Layer { path, settings }
    }

    fn plugin(&mut self, places: &Places, layers: &[Layer]) {
        let list = self.load(places.host, &places.user.join("plugins/installed_plugins.json"));
        let plugins = list.get("plugins").and_then(Value::as_object).into_iter().flatten();
        for (id, copies) in plugins.filter(|(id, _)| id.split('@').next() == Some(NAME)) {
            let path = |copy: &Value, key| copy.get(key)?.as_str().map(PathBuf::from);
            let applies = |copy: &&Value| {
                path(copy, "projectPath").is_none_or(|it| is_same_file(&it, &places.project))
            };
            let copy = copies.as_array().into_iter().flatten().find(applies);
            let Some(root) = copy.and_then(|copy| path(copy, "installPath")) else { continue };
            match switches::in_force(layers, &format!("/enabledPlugins/{id}")) {
                Some((_, Value::Bool(true))) => {
                    self.take_in(places.host, Scope::Plugin, root.join("hooks/hooks.json"));
                }
                // With our hooks in the settings, a disabled plugin is as it should be.
                _ if !self.installations.is_empty() => {}
                _ => self
                    .switched_off
                    .push(format!("the plugin {id} is not in enabledPlugins as true")),
            }
        }
    }
}

fn load(host: Host, path: &Path) -> Result<Value, InstallError> {
    let text = read(path)?.unwrap_or_default();
    if path.extension().is_some_and(|it| it == "toml") {
        return toml::from_str(&text).map_err(|error| {
            InstallError::at(path, &text, error.span().unwrap_or_default().start, error.message())
        });
    }
    Ok(Document::parse(host, path, &text)?.value())
}

fn hooks_in(settings: &Value) -> Vec<Hook> {
    let mut found = Vec::new();
    for (event, groups) in settings.get("hooks").and_then(Value::as_object).into_iter().flatten() {
        for (outer, group) in groups.as_array().into_iter().flatten().enumerate() {
            let entries = group.get("hooks").and_then(Value::as_array).into_iter().flatten();
            found.extend(entries.enumerate().map(|(inner, entry)| Hook {
                event: event.clone(),
                place: (outer, inner),
                matcher: group.get("matcher").cloned(),
                entry: entry.clone(),
            }));
        }
    }
    found
}

impl Installation {
    /// The hooks that are asked before a tool call.
    pub(crate) fn gates(&self) -> impl Iterator<Item = &Hook> {
        self.hooks.iter().filter(|hook| hook.event == Profile::of(self.host).before_tool)
    }

    /// The ways in which a call could run unjudged.
    pub fn holes(&self) -> Vec<String> {
        let profile = Profile::of(self.host);
        let hole = |gate: &Hook| {
            let timeout = gate.entry.get("timeout").and_then(Value::as_f64);
            if !matches_everything(gate.matcher.as_ref()) {
                Some(format!("is narrowed to {}", gate.matcher.as_ref()?))
            } else if let Some(condition) = gate.entry.get("if") {
                Some(format!("is narrowed to {condition}"))
            } else if gate.entry.get("async").is_some_and(|it| it == true) {
                Some("is async, so it cannot stop a call".to_owned())
            } else {
                let is_short = timeout? / (profile.ticks_per_second as f64) < LEAST_SECONDS;
                is_short.then(|| "has too short a timeout".to_owned())
            }
        };
        let holes = match self.gates().map(hole).collect::<Option<Vec<_>>>() {
            Some(holes) if holes.is_empty() => vec!["is missing".to_owned()],
            holes => holes.unwrap_or_default(),
        };
        holes.iter().map(|hole| format!("its {} hook {hole}", profile.before_tool)).collect()
    }

    /// What falls short of a fresh install, though calls are judged.
    pub fn flaws(&self) -> Vec<String> {
        let profile = Profile::of(self.host);
        let on = |event| self.hooks.iter().filter(move |hook| hook.event == event);
        let is_heard = |event| on(event).any(|hook| matches_everything(hook.matcher.as_ref()));
        let unheard: Vec<_> = profile.events().skip(1).filter(|it| !is_heard(*it)).collect();
        let doubled: Vec<_> = profile.events().filter(|it| on(*it).count() > 1).collect();
        let lists = [("missing or narrowed", unheard), ("doubled", doubled)];
        let lists = lists.iter().filter(|(_, events)| !events.is_empty());
        let mut flaws: Vec<_> = lists
            .map(|(how, events)| format!("hooks are {how} for {}", events.join(", ")))
            .collect();
        let blocks = |gate: &Hook| gate.entry.get("onFailure").is_some_and(|it| it == "block");
        if profile.has_on_failure && !self.gates().all(blocks) {
            flaws.push("`onFailure` is not `block`, so a call runs if the hook fails".to_owned());
        }
        flaws
    }
}
