//! `hedgerow run`

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use hedgerow_clients::saved::ThisMachine;
use hedgerow_clients::{Machine, scoped};
use hedgerow_scope::{Login, Rule, Scope, ScopeError, Standing};
use hedgerow_workspace::{Settings, resolve_links};
use itertools::Itertools;
use serde_json::json;

use super::policy::with_source_line;
use crate::output::{PLAIN, warn};
use crate::{CommandResult, Context, Failure};

/// Start an agent, or anything else, with only one client's credentials
///
/// Other clients' saved logins and variables are left out, and so are those that nobody claims.
/// Your own files are not changed. The exit status is the command's.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow run -- claude
  hedgerow run --env DEV -- dbt build
  hedgerow run --client acme --dry-run")]
pub(crate) struct Args {
    /// The client's id [default: this folder's]
    #[arg(long, value_name = "ID")]
    client: Option<String>,
    /// Leave out this client's production too
    #[arg(long, value_name = "ENV", value_parser = ["DEV"], ignore_case = true)]
    env: Option<String>,
    /// List what is kept, what is hidden and what cannot be, and start nothing
    #[arg(long)]
    dry_run: bool,
    /// The command and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "dry_run")]
    command: Vec<OsString>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult<ExitCode> {
        let settings = Settings::from_env()?;
        let clients = settings.clients().map_err(with_source_line)?;
        let client = &super::clients::chosen(context, &clients, self.client.as_deref())?;
        let home = settings
            .user_home
            .as_deref()
            .map(resolve_links)
            .ok_or_else(|| Failure::new("HOME is not set, so your logins cannot be found"))?;
        let outer = scoped::label();
        if outer.as_ref().is_some_and(|it| it.trim_end_matches("/DEV") != client.id) {
            return Err(Failure::new("this session is scoped to another client")
                .with_help("Run it from a shell outside."));
        }
        let only_development = self.env.is_some() || outer.is_some_and(|it| it.ends_with("/DEV"));
        let mut connections = client.holdings.connections.clone();
        if let Some(workspace) = context.workspace() {
            let policy = workspace.policy().map_err(with_source_line)?;
            if workspace.client(&policy) == Some(client) {
                connections =
                    workspace.connections(&policy).into_iter().map(|it| it.to_owned()).collect();
            }
        }
        let (rule, cwd) = (
            Rule { clients: &clients, client, connections, only_development },
            resolve_links(&context.dir),
        );
        let scope = Scope::plan(rule, home.clone(), &cwd, &self.command)?;
        let Some(command) = self.command.split_first().filter(|_| !self.dry_run) else {
            return show(&scope, &client.id, &ThisMachine { home: Some(home) }, context)
                .map(|()| ExitCode::SUCCESS);
        };
        let left = scope.logins.iter().filter(|it| {
            matches!(
                it.standing,
                Standing::Unclaimed(_) | Standing::Unreadable | Standing::Ambiguous
            )
        });
        for (reason, logins) in &left.chunk_by(|it| reason(&it.standing, &client.id)) {
            warn(&format!("left out {}: {reason}", logins.map(|it| &it.name).join(", ")));
        }
        scope.run(settings.home.dir(), &home, &cwd, command).map_err(|error| {
            // As a shell would.
            let status = match &error {
                ScopeError::NotRun { cause, .. } if cause.kind() == ErrorKind::NotFound => 127,
                ScopeError::NotRun { .. } => 126,
                _ => 1,
            };
            Failure { status, ..error.into() }
        })
    }
}

fn reason(standing: &Standing, id: &str) -> String {
    match standing {
        Standing::Kept => "it is this client's, shared, or on this machine".to_owned(),
        Standing::Unclaimed(at) => format!(
            "nobody claims it. To keep it, run `hedgerow claim {at} --client {id}`, or with `--shared`"
        ),
        Standing::Unreadable => "its server cannot be told".to_owned(),
        Standing::Ambiguous => {
            "two projects mean different things by that name. In each, give dbt `--profiles-dir`"
                .to_owned()
        }
        Standing::Production => "it is production".to_owned(),
        Standing::OtherClients => "it is not this client's".to_owned(),
    }
}

fn show(scope: &Scope, id: &str, machine: &ThisMachine, context: &mut Context) -> CommandResult {
    let (kept, hidden): (Vec<&Login>, Vec<_>) =
        scope.logins.iter().partition(|it| it.standing == Standing::Kept);
    let (kept, denied) = (
        kept.iter().map(|it| it.name.clone()).collect_vec(),
        scope.denied.iter().map(|it| machine.shown(it)).collect_vec(),
    );
    let hidden =
        hidden.iter().map(|it| format!("{}: {}", it.name, reason(&it.standing, id))).collect_vec();
    let result = json!({ "client": id, "kept": kept, "hidden": hidden, "denied": denied, "cannot_hide": scope.exposed });
    context.show(result, |out| {
        for (heading, lines) in [
            ("Kept", &kept),
            ("Hidden", &hidden),
            ("For the agent's deny list", &denied),
            ("Cannot be hidden", &scope.exposed),
        ] {
            out.heading(heading);
            lines
                .iter()
                .map(String::as_str)
                .chain(lines.is_empty().then_some("Nothing"))
                .for_each(|it| out.hanging(PLAIN, "  ", it));
        }
    })
}
