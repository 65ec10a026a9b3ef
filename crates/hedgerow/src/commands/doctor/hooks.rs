//! Whether each agent host would call the guard, and be told to stop.

use std::path::Path;

use hedgerow_hosts::Installable;
use hedgerow_install::{Installation, Places, Scope, Survey, TrialError};

use super::Report;
use crate::commands::install::{command_for, host_names};

const NAME: &str = "hooks";

impl Report {
    pub(super) fn hooks(&mut self, dir: &Path) {
        let mut any = false;
        for host in Installable::all() {
            if let Some(places) = self.need(NAME, Places::from_env(host, dir), "Set HOME.") {
                any |= self.host(host, &Survey::of(&places));
            }
        }
        if !any {
            self.warn(
                NAME,
                "they are missing from every agent, so no tool call is checked",
                &format!(
                    "Run `hedgerow install` with {}, unless you use only `hedgerow check`.",
                    host_names()
                ),
            );
        }
    }

    /// True if the host has hooks of ours.
    fn host(&mut self, host: Installable, survey: &Survey) -> bool {
        let name = host.name();
        for error in &survey.unreadable {
            let fix = "Mend the file. The agent loads no hook from it as it is.";
            self.fail(NAME, format!("{name}: {error}"), fix);
        }
        let is_used = !survey.installations.is_empty();
        for how in &survey.switched_off {
            let record = if is_used { Self::fail } else { Self::warn };
            record(
                self,
                NAME,
                format!("{name}: hooks are disabled: {how}"),
                "Change that setting.",
            );
        }
        if let Some(trust) = host.trust.as_ref().filter(|_| survey.awaits_trust) {
            self.warn(NAME, format!("{name}: the hooks are not trusted yet"), trust.advice);
        }
        if let [first, .., last] = survey.installations.as_slice() {
            let files = format!("{} and {}", first.path.display(), last.path.display());
            let fix = format!("Keep one: run `{}`.", command_for("uninstall", host, first.scope));
            self.warn(NAME, format!("{name}: the hooks are doubled, in {files}"), &fix);
        }
        for installation in &survey.installations {
            self.installation(host, installation);
        }
        is_used
    }

    fn installation(&mut self, host: Installable, found: &Installation) {
        let say = |what: &str| format!("{}, {}: {what}", host.name(), found.path.display());
        let again = format!("`{}`", command_for("install", host, found.scope));
        let (fix, holes) = (format!("Run {again} again."), found.holes());
        for hole in &holes {
            self.fail(NAME, say(hole), &fix);
        }
        match found.try_out() {
            Ok(()) if holes.is_empty() => self.ok(NAME, say("it denied a write to the policy")),
            Ok(()) => {}
            Err(error @ TrialError::Foreign(_)) => self.warn(NAME, say(&error.to_string()), &fix),
            Err(error) if found.scope == Scope::User => {
                self.fail(NAME, say(&error.to_string()), &fix);
            }
            Err(error) => {
                let fix = format!("Put this version of hedgerow on PATH, and run {again} again.");
                self.fail(NAME, say(&error.to_string()), &fix);
            }
        }
        for flaw in found.flaws() {
            self.warn(NAME, say(&flaw), &fix);
        }
    }
}
