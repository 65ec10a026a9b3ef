//! `hedgerow install` and `hedgerow uninstall`

use std::path::{Path, PathBuf};

use hedgerow_hosts::Installable;
use hedgerow_install::{
    InstallError, NAME, Places, Scope, Survey, install, is_transient, on_path, own_path, uninstall,
};
use serde_json::json;

use super::hook::host_parser;
use crate::{CommandResult, Context, Failure};

/// Add the guard's hooks to an agent's settings
///
/// Everything else in the settings is kept, and repeating it changes nothing. The hooks are silent
/// outside a workspace, so one install for the user serves every client.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow install claude-code
  hedgerow install gemini --project")]
pub(crate) struct Install {
    #[command(flatten)]
    target: Target,
}

/// Remove the guard's hooks from an agent's settings
///
/// Other hooks and settings are kept, as are your workspaces and the audit trail.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow uninstall codex
  hedgerow uninstall claude-code --project")]
pub(crate) struct Uninstall {
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
struct Target {
    /// The agent host
    #[arg(value_parser = host_parser())]
    host: Installable,

    /// Use this project's settings, which git shares, instead of your own
    #[arg(long)]
    project: bool,
}

impl Install {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let Target { host, project } = self.target;
        let (places, file) = self.target.locate(context)?;
        let program = if project { NAME.to_owned() } else { own_path()? };
        let changed = install(host, &file, &program).map_err(untouched)?;

        let survey = Survey::of(&places);
        let mut steps = Vec::new();
        if project && on_path(Path::new(NAME)).is_none() {
            steps.push(
                "Put hedgerow on PATH. Until then the agent's tool calls are blocked.".into(),
            );
        }
        if is_transient(Path::new(&program)) {
            steps.push(format!(
                "{program} is in a temporary folder or a cache, and tool calls will be blocked \
                 once it is gone. Install hedgerow in a lasting place, and run this again."
            ));
        }
        steps.extend(survey.unreadable.iter().map(|error| format!("Mend {error}.")));
        steps.extend(survey.switched_off.iter().map(|how| format!("Hooks are disabled: {how}.")));
        steps.extend(elsewhere(host, &survey, &file, "The hooks are doubled by"));
        if changed || survey.awaits_trust {
            steps.extend(host.trust.iter().map(|trust| trust.advice.to_owned()));
        }
        if context.workspace().is_none()
            && !hedgerow_workspace::Settings::from_env()?
                .clients()
                .is_ok_and(|it| !it.clients.is_empty())
        {
            steps.push(
                "There is no workspace here, and the guard is silent outside one. Run \
                 `hedgerow setup DIR`, or in a client's folder `hedgerow init --client NAME`."
                    .into(),
            );
        }
        if changed {
            steps.push("Restart the agent. `hedgerow doctor` tries the hook.".into());
        }
        let done = if changed { "Installed the hooks in" } else { "The hooks are already in" };
        self.target.report(context, &file, changed, done, &steps)
    }
}

impl Uninstall {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let host = self.target.host;
        let (places, file) = self.target.locate(context)?;
        let changed = uninstall(host, &file).map_err(untouched)?;
        let steps = elsewhere(host, &Survey::of(&places), &file, "The guard still runs from");
        let done = if changed { "Removed the hooks from" } else { "No hook of ours is in" };
        self.target.report(context, &file, changed, done, &steps)
    }
}

impl Target {
    fn locate(&self, context: &Context) -> Result<(Places, PathBuf), Failure> {
        let places = Places::from_env(self.host, &context.dir)?;
        let file = if self.project { places.project_file() } else { Some(places.user_file()) };
        let file = file.ok_or_else(|| {
            Failure::new("the settings in this folder are your own, and not a project's")
                .with_help("Run this in the project, or leave out --project.")
        })?;
        Ok((places, file))
    }

    fn report(
        &self,
        context: &mut Context,
        file: &Path,
        changed: bool,
        done: &str,
        steps: &[String],
    ) -> CommandResult {
        let result = json!({
            "host": self.host.name(),
            "scope": if self.project { Scope::Project } else { Scope::User }.into_str(),
            "file": file.to_string_lossy(),
            "changed": changed,
            "next": steps,
        });
        context.show(result, |out| {
            out.paragraph(&format!("{done} {}", file.display()));
            out.next_steps(steps);
        })
    }
}

fn untouched(error: InstallError) -> Failure {
    Failure::from(error).with_help("Nothing was changed. Mend that, and run this again.")
}

fn elsewhere(host: Installable, survey: &Survey, file: &Path, lead: &str) -> Vec<String> {
    let others = survey.installations.iter().filter(|other| other.path != file);
    let steps = others.map(|other| {
        let removal = command_for("uninstall", host, other.scope);
        let (scope, path) = (other.scope.into_str(), other.path.display());
        format!("{lead} the {scope}'s {path}. To remove those, run `{removal}`.")
    });
    steps.collect()
}

/// The command that installs or uninstalls the hooks of one scope.
pub(super) fn command_for(verb: &str, host: Installable, scope: Scope) -> String {
    match scope {
        Scope::User => format!("hedgerow {verb} {}", host.name()),
        Scope::Project => format!("hedgerow {verb} {} --project", host.name()),
        Scope::Plugin => format!("claude plugin {verb} hedgerow"),
    }
}

/// Such as `claude-code, codex or gemini`.
pub(super) fn host_names() -> String {
    let mut names: Vec<_> = Installable::all().map(Installable::name).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}
