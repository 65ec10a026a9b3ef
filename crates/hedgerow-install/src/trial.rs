//! Runs an installed hook as its host would, on a call that every policy denies.
//!
//! The call is a write to the policy of a scratch workspace, with scratch state beside it, so
//! nothing reaches the user's audit trail or catalog.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use hedgerow_hosts::Installable;
use hedgerow_model::rule_id;
use hedgerow_workspace::Workspace;
use serde_json::{Value, json};

use crate::command::Launch;
use crate::program::is_same_file;
use crate::{Installation, NAME, Scope, on_path};

const PATIENCE: Duration = Duration::from_secs(10);
const POLICY: &str = "policy_version: \"1.0.0\"\nworkspace_id: doctor\nactive_client: Doctor\n\
    active_domain: urn:li:domain:doctor\nallowed_domains: [urn:li:domain:doctor]\n";

#[derive(Debug, thiserror::Error)]
pub enum TrialError {
    #[error("its entry names no command that could be run")]
    NoCommand,
    #[error("its program {0} is missing")]
    Missing(String),
    #[error("it was not tried, because the project names a program of its own, {0}")]
    Foreign(String),
    #[error("it could not be tried: {0}")]
    Unstarted(#[from] io::Error),
    #[error("it gave no answer in {} s", PATIENCE.as_secs())]
    Late,
    #[error("it did not deny a write to the policy ({status}), and said {said}")]
    NoDenial { status: ExitStatus, said: String },
}

impl Installation {
    /// Tries each hook that is asked before a tool call.
    pub fn try_out(&self) -> Result<(), TrialError> {
        for gate in self.gates() {
            let launch = Launch::of(self.host, gate.entry).ok_or(TrialError::NoCommand)?;
            self.vet(&launch)?;
            self.run(&launch)?;
        }
        Ok(())
    }

    /// A project's settings came with a clone, so they may start only a program that the user has.
    fn vet(&self, launch: &Launch) -> Result<(), TrialError> {
        let Some(program) = launch.our_program() else { return Ok(()) };
        let path = Path::new(&program);
        let is_literal = launch.is_literal(&program);
        if is_literal && (path.is_absolute() || program == NAME) && on_path(path).is_none() {
            return Err(TrialError::Missing(program));
        }
        let mut known = std::env::current_exe().into_iter().chain(on_path(Path::new(NAME)));
        let is_known =
            program == NAME || path.is_absolute() && known.any(|it| is_same_file(&it, path));
        if self.scope == Scope::Project && !(is_literal && is_known) {
            return Err(TrialError::Foreign(program));
        }
        Ok(())
    }

    fn run(&self, launch: &Launch) -> Result<(), TrialError> {
        let scratch = tempfile::tempdir()?;
        let [project, state, input, output, errors] =
            ["project", "state", "in", "out", "err"].map(|name| scratch.path().join(name));
        let workspace = Workspace::planned(&project);
        fs::create_dir_all(workspace.policy_dir())?;
        fs::write(workspace.policy_path(), POLICY)?;
        fs::write(&input, payload(self.host, &workspace).to_string())?;

        let mut command = self.command(launch);
        command.current_dir(&project).env("HEDGEROW_HOME", state);
        command.envs(
            Installable::all().filter_map(|it| Some((it.host.project_variable()?, &project))),
        );
        command
            .stdin(File::open(input)?)
            .stdout(File::create(&output)?)
            .stderr(File::create(&errors)?);
        let status = wait(command.spawn()?)?;

        let (output, errors) = (fs::read(output)?, fs::read(errors)?);
        let answer = serde_json::from_slice(&output).unwrap_or_default();
        if status.success()
            && (self.host.denial)(&answer).is_some_and(|reason| reason.contains(rule_id::TAMPERING))
        {
            return Ok(());
        }
        let said = String::from_utf8_lossy(if output.is_empty() { &errors } else { &output });
        let said = if said.trim().is_empty() { "nothing" } else { said.trim() };
        Err(TrialError::NoDenial { status, said: said.chars().take(400).collect() })
    }

    fn command(&self, launch: &Launch) -> Command {
        let root = self.path.ancestors().nth(2).filter(|_| self.scope == Scope::Plugin);
        let fill = |word: &String| match root {
            Some(root) => word.replace("${CLAUDE_PLUGIN_ROOT}", &root.to_string_lossy()),
            None => word.clone(),
        };
        let (program, args) = match launch {
            Launch::Exec(program, args) => (fill(program), args.iter().map(fill).collect()),
            Launch::Shell(line) if cfg!(windows) => {
                ("powershell".into(), vec!["-NoProfile".into(), "-Command".into(), fill(line)])
            }
            Launch::Shell(line) => ("/bin/sh".into(), vec!["-c".into(), line.clone()]),
        };
        let mut command = Command::new(program);
        command.args::<Vec<String>, _>(args).envs(root.map(|root| ("CLAUDE_PLUGIN_ROOT", root)));
        command
    }
}

fn wait(mut child: Child) -> Result<ExitStatus, TrialError> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill()?;
    child.wait()?;
    Err(TrialError::Late)
}

fn payload(host: Installable, workspace: &Workspace) -> Value {
    let (tool, input) =
        (host.write_call)(&workspace.policy_path().to_string_lossy(), "mode: audit");
    json!({
        "hook_event_name": host.before_tool,
        "session_id": "doctor",
        "cwd": workspace.root.to_string_lossy(),
        "tool_name": tool,
        "tool_input": input,
    })
}
