//! `hedgerow doctor`

mod catalog;
mod clients;
mod hooks;
mod server;

use std::process::ExitCode;

use hedgerow_audit::Trail;
use hedgerow_catalog::Catalog;
use hedgerow_model::Mode;
use hedgerow_model::text::counted;
use hedgerow_policy::Policy;
use hedgerow_review::pending_write_backs;
use hedgerow_workspace::{Home, Settings, Source, Workspace};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::output::{BAD, CAUTION, DIM, GOOD, Output};
use crate::{CommandResult, Context, Failure, progress};

/// Check everything that the guard depends on, and say how to mend it
///
/// It runs each installed hook on a call that must be denied, and keeps no record of that call.
/// It exits 1 if any check fails. A warning is something that may be as you want it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow doctor
  hedgerow doctor -C ~/clients/acme --json")]
pub(crate) struct Args {}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Warn,
    Fail,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Status,
    detail: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Report(Vec<Check>);

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult<ExitCode> {
        let settings = Settings::from_env()?;
        let mut report = Report::default();
        let has_clients = settings.clients().is_ok_and(|it| !it.clients.is_empty());
        let workspace = (!has_clients || context.workspace().is_some())
            .then(|| report.workspace(context))
            .flatten();
        let policy = workspace.as_ref().and_then(|workspace| report.policy(workspace));
        let own =
            workspace.as_ref().zip(policy.as_ref()).and_then(|(it, policy)| it.client(policy));
        if let Some(catalog) = report.source(&settings, workspace.as_ref()) {
            let written = policy
                .as_ref()
                .filter(|_| workspace.as_ref().is_some_and(|it| it.policy_path().exists()));
            report.catalog(&catalog, written, own);
        }
        report.clients(&settings, own, workspace.is_some());
        report.hooks(&context.dir);
        report.state(&settings.home);
        report.write_backs(&settings.home);

        let healthy = report.0.iter().all(|check| check.status != Status::Fail);
        context.show(json!({ "ok": healthy, "checks": report.0 }), |out| report.print(out))?;
        Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Report {
    fn ok(&mut self, name: &'static str, detail: impl ToString) {
        self.0.push(Check { name, status: Status::Ok, detail: detail.to_string(), fix: None });
    }

    fn warn(&mut self, name: &'static str, detail: impl ToString, fix: &str) {
        let fix = Some(fix.to_owned());
        self.0.push(Check { name, status: Status::Warn, detail: detail.to_string(), fix });
    }

    fn fail(&mut self, name: &'static str, detail: impl ToString, fix: &str) {
        let fix = Some(fix.to_owned());
        self.0.push(Check { name, status: Status::Fail, detail: detail.to_string(), fix });
    }

    /// Records a failure, with its own advice if it has any.
    fn need<T>(
        &mut self,
        name: &'static str,
        result: Result<T, impl Into<Failure>>,
        fix: &str,
    ) -> Option<T> {
        let record = |failure: Failure| {
            self.fail(name, failure.message, failure.help.as_deref().unwrap_or(fix))
        };
        result.map_err(Into::into).map_err(record).ok()
    }

    fn workspace(&mut self, context: &Context) -> Option<Workspace> {
        let workspace = self.need("workspace", context.require_workspace(), "")?;
        self.ok("workspace", workspace.root.display());
        Some(workspace)
    }

    fn policy(&mut self, workspace: &Workspace) -> Option<Policy> {
        let policy = self.need("policy", workspace.policy(), "Mend the file at that place.")?;
        let summary = format!("{}, in {} mode", policy.active_client, policy.mode.into_str());
        if policy.mode == Mode::Audit {
            self.warn(
                "policy",
                summary,
                "To have calls stopped and not only recorded, set `mode: enforce`.",
            );
        } else {
            self.ok("policy", summary);
        }
        for warning in policy.warnings(Timestamp::now()) {
            self.warn("policy", warning, "Edit the policy, unless you meant this.");
        }
        Some(policy)
    }

    /// The catalog, if it can be asked at all. A server is asked afresh.
    fn source(&mut self, settings: &Settings, workspace: Option<&Workspace>) -> Option<Catalog> {
        let fix = "Leave exactly one catalog configured, in files that can be read.";
        match self.need("catalog", settings.source(workspace), fix)? {
            Source::None
                if workspace.is_none()
                    && settings.clients().is_ok_and(|it| !it.clients.is_empty())
                    || workspace.is_some_and(|it| {
                        it.policy().is_ok_and(|policy| it.knows_its_client(&policy))
                    }) =>
            {
                self.ok(
                    "catalog",
                    "none is connected, so calls are judged by connections and folders",
                );
                None
            }
            Source::None => {
                let fix = "Run `hedgerow setup DIR`, set DATAHUB_GMS_URL and DATAHUB_GMS_TOKEN, or run `hedgerow catalog import FILE`.";
                self.fail(
                    "catalog",
                    "none is connected, so every call that touches data asks",
                    fix,
                );
                None
            }
            Source::Live(server) => {
                self.server(&server).then(|| Catalog::uncached(server.client()))
            }
            _ => {
                let catalog = settings.catalog(workspace);
                self.need("catalog", progress::refresh(&catalog), "Mend or replace that file.")?;
                Some(catalog)
            }
        }
    }

    fn state(&mut self, home: &Home) {
        let fix = "Make it writable, or set HEDGEROW_HOME to a folder that is.";
        let writable = home.create().and_then(|()| tempfile::tempfile_in(home.dir()));
        let writable =
            writable.map_err(|cause| Failure::new(format!("{}: {cause}", home.dir().display())));
        if self.need("state", writable, fix).is_some()
            && self.need("state", Trail::open_existing(home.audit_path()), fix).is_some()
        {
            self.ok("state", home.dir().display());
        }
    }

    fn write_backs(&mut self, home: &Home) {
        let fix = "Remove that file, and run `hedgerow finalize`.";
        let Some(pending) = self.need("write-back", pending_write_backs(home), fix) else { return };
        if pending.is_empty() {
            self.ok("write-back", "nothing is pending");
        }
        for entry in pending {
            let session = format!("session {} of {}", entry.session_id, entry.workspace_id);
            let finalize = format!("`hedgerow finalize -C {}`", entry.workspace_root);
            match (entry.parked, entry.last_error) {
                (true, cause) => self.fail(
                    "write-back",
                    format!("{session} is pending, and parked: {}", cause.unwrap_or_default()),
                    &format!(
                        "Let the token edit entities and run {finalize}, or set `write_back: off`."
                    ),
                ),
                (false, Some(cause)) => self.fail(
                    "write-back",
                    format!(
                        "{session} is pending after {}: {cause}",
                        counted(entry.attempts as usize, "attempt")
                    ),
                    &format!("When the server is well, run {finalize}."),
                ),
                (false, None) => {
                    self.warn(
                        "write-back",
                        format!("{session} is pending"),
                        &format!("If it stays so, run {finalize}."),
                    );
                }
            }
        }
    }

    fn print(&self, out: &mut Output) {
        for check in &self.0 {
            let (style, mark) = match check.status {
                Status::Ok => (GOOD, "ok"),
                Status::Warn => (CAUTION, "warn"),
                Status::Fail => (BAD, "FAIL"),
            };
            out.hanging(style, &format!("{mark:5} {:12} ", check.name), &check.detail);
            if let Some(fix) = &check.fix {
                out.hanging(DIM, &format!("{:>18} ", "fix:"), fix);
            }
        }
    }
}
