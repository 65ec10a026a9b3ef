//! Starts a command with only one client's credentials within its reach.
//!
//! [`Scope::plan`] sorts each saved login and each variable into kept and hidden, and makes a filtered
//! copy, a **view**, of each file that holds both. [`Scope::run`] keeps those views in a private
//! folder for as long as the command lives.

mod filter;
mod folder;
mod hosts;
mod process;
mod programs;
mod variables;
mod yaml;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use hedgerow_clients::scoped;
use hedgerow_model::Address;

use crate::filter::Filter;
pub use crate::filter::Rule;
use crate::folder::RunFolder;

#[derive(Default)]
pub struct Scope {
    /// The client's id, and `/DEV` if production is hidden too.
    label: String,
    pub logins: Vec<Login>,
    /// What stays within reach, each with the reason.
    pub exposed: Vec<String>,
    /// Other clients' folders, and files that hold only what is hidden or that have a view.
    pub denied: BTreeSet<PathBuf>,
    hidden_servers: BTreeSet<String>,
    removed: BTreeSet<String>,
    views: Vec<View>,
}

pub struct Login {
    /// Such as "service `acme` in ~/.pg_service.conf". It holds no secret.
    pub name: String,
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Kept,
    Unclaimed(Address),
    Unreadable,
    /// Two of this client's dbt projects mean different things by one profile's name.
    Ambiguous,
    Production,
    OtherClients,
}

struct View {
    /// They are set to `target`.
    variables: &'static [&'static str],
    target: &'static str,
    /// By their paths in the private folder.
    files: Vec<(PathBuf, Vec<u8>)>,
}

#[derive(Debug, thiserror::Error)]
pub enum ScopeError {
    #[error("{} could not be filtered: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("the private folder in {} could not be made or removed: {cause}", path.display())]
    Folder { path: PathBuf, cause: std::io::Error },
    #[error("{} could not be run: {cause}", program.display())]
    NotRun { program: OsString, cause: std::io::Error },
}

impl Scope {
    /// It reads this process's variables, and writes nothing.
    pub fn plan(
        rule: Rule<'_>,
        home: PathBuf,
        cwd: &Path,
        command: &[OsString],
    ) -> Result<Self, ScopeError> {
        let mut filter = Filter::new(rule, home, cwd);
        programs::filter_all(&mut filter)?;
        variables::filter(&mut filter);
        let host = hosts::caveat(command, &filter.home);
        let mut scope = filter.finish();
        scope.exposed.extend(host.filter(|_| !scope.denied.is_empty()));
        Ok(scope)
    }

    /// `state` is hedgerow's own folder. If a signal ends the command, it ends this process too.
    pub fn run(
        &self,
        state: &Path,
        home: &Path,
        cwd: &Path,
        (program, arguments): (&OsString, &[OsString]),
    ) -> Result<ExitCode, ScopeError> {
        let (folder, mut command) = (RunFolder::new(state)?, Command::new(program));
        command.current_dir(cwd).env(scoped::SCOPE, &self.label);
        for name in &self.removed {
            command.env_remove(name);
        }
        for View { variables, target, files } in &self.views {
            files.iter().try_for_each(|(name, content)| folder.write(name, content).map(drop))?;
            for name in *variables {
                command.env(name, folder.path().join(target));
                // Inside another run, the originals have been noted already.
                command.envs(
                    std::env::var_os(name)
                        .filter(|_| scoped::label().is_none())
                        .map(|it| (scoped::outer(name), it)),
                );
            }
        }
        command.args(hosts::arguments(self, &folder, home, cwd, program, arguments)?);
        let ending = process::run(command)
            .map_err(|cause| ScopeError::NotRun { program: program.clone(), cause });
        folder.remove()?;
        Ok(ending?.pass_on())
    }
}
