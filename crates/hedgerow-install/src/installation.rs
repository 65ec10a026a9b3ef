//! Our hooks in one settings file, and what is wrong with them.

use std::path::PathBuf;

use hedgerow_hosts::{Installable, InstalledHook};
use serde_json::Value;

use crate::Scope;
use crate::command::{SECONDS, is_ours, lacking_to_block};

pub struct Installation {
    pub scope: Scope,
    pub path: PathBuf,
    pub(crate) host: Installable,
    pub(crate) settings: Value,
}

impl Installation {
    pub(crate) fn hooks(&self) -> Vec<InstalledHook<'_>> {
        let mut hooks = InstalledHook::all(&self.path, &self.settings);
        hooks.retain(|hook| self.scope == Scope::Plugin || is_ours(self.host, hook.entry));
        hooks
    }

    /// The hooks that are asked before a tool call.
    pub(crate) fn gates(&self) -> Vec<InstalledHook<'_>> {
        self.hooks().into_iter().filter(|hook| hook.event == self.host.before_tool).collect()
    }

    /// The ways in which a call could run unjudged.
    pub fn holes(&self) -> Vec<String> {
        let hole = |gate: &InstalledHook<'_>| {
            let timeout = gate.entry.get("timeout").and_then(Value::as_f64);
            if !InstalledHook::matches_everything(gate.matcher) {
                Some(format!("is narrowed to {}", gate.matcher?))
            } else if let Some(condition) = gate.entry.get("if") {
                Some(format!("is narrowed to {condition}"))
            } else if gate.entry.get("async").is_some_and(|it| it == true) {
                Some("is async, so it cannot stop a call".to_owned())
            } else {
                let is_short = timeout? / (self.host.ticks_per_second as f64) < SECONDS as f64;
                is_short.then(|| "has too short a timeout".to_owned())
            }
        };
        let holes = match self.gates().iter().map(hole).collect::<Option<Vec<_>>>() {
            Some(holes) if holes.is_empty() => vec!["is missing".to_owned()],
            holes => holes.unwrap_or_default(),
        };
        holes.iter().map(|hole| format!("its {} hook {hole}", self.host.before_tool)).collect()
    }

    /// What falls short of a fresh install, though calls are judged.
    pub fn flaws(&self) -> Vec<String> {
        let hooks = self.hooks();
        let on = |event| hooks.iter().filter(move |hook| hook.event == event);
        let is_heard =
            |event| on(event).any(|hook| InstalledHook::matches_everything(hook.matcher));
        let unheard: Vec<_> = self.host.events().skip(1).filter(|it| !is_heard(*it)).collect();
        let doubled: Vec<_> = self.host.events().filter(|it| on(*it).count() > 1).collect();
        let lists = [("missing or narrowed", unheard), ("doubled", doubled)];
        let lists = lists.iter().filter(|(_, events)| !events.is_empty());
        let mut flaws: Vec<_> = lists
            .map(|(how, events)| format!("hooks are {how} for {}", events.join(", ")))
            .collect();
        let unmet = self.gates().iter().find_map(|gate| lacking_to_block(self.host, gate.entry));
        flaws.extend(unmet.map(|it| format!("{it}, so a call runs if the hook fails")));
        flaws
    }
}
