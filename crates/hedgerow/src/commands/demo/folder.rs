//! The example workspaces and their catalog, carried in the binary and unpacked for one run.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use hedgerow_discovery::{Laptop, Memory};
use hedgerow_guard::{CallDecision, Guard};
use hedgerow_model::ToolCall;
use hedgerow_steward::{Filter, Scan, Steward};
use hedgerow_workspace::resolve_links;
use hedgerow_workspace::{Home, Settings, Workspace};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::commands::setup::Plan;
use crate::{Failure, progress};

macro_rules! example {
    ($path:literal) => {
        ($path, include_str!(concat!("../../../../../examples/", $path)))
    };
}

pub(super) const CATALOG: &str = example!("catalog.json").1;

const FILES: [(&str, &str); 10] = [
    example!("clients/northstar/storefront/.env"),
    example!("clients/northstar/storefront/.env.production"),
    example!("clients/bluepeak/intake/.env"),
    example!("clients/bluepeak/exports/patients.csv"),
    example!("clients/kestrel/tracking/Makefile"),
    ("catalog.json", CATALOG),
    example!("northstar/.hedgerow/policy.yaml"),
    example!("northstar/.hedgerow/project.yaml"),
    example!("bluepeak/.hedgerow/policy.yaml"),
    example!("bluepeak/.hedgerow/project.yaml"),
];

pub(super) struct DemoFolder {
    dir: TempDir,
}

impl DemoFolder {
    pub(super) fn unpack() -> Result<Self, Failure> {
        let unpack = || -> io::Result<TempDir> {
            let folder = tempfile::Builder::new().prefix("hedgerow-demo-").tempdir()?;
            for (name, text) in FILES {
                let path = folder.path().join(name);
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(path, text)?;
            }
            Ok(folder)
        };
        let folder = unpack()
            .map_err(|cause| Failure::new(format!("the demo needs a temporary folder: {cause}")))?;
        Ok(Self { dir: folder })
    }

    /// What `setup` finds in the example clients' folders, and the settings once it is accepted.
    pub(super) fn set_up(&self) -> Result<(Plan, Settings), Failure> {
        let home = resolve_links(self.dir.path());
        let settings = || {
            let mut it = Settings::isolated(Home::at(self.path("laptop")));
            it.user_home = Some(home.clone());
            it
        };
        let plan = Plan::new(
            &[home.join("clients")],
            &settings(),
            &Laptop::new(Some(home.clone())),
            &Memory::default(),
        )?;
        plan.write(&settings())?;
        Ok((plan, settings()))
    }

    pub(super) fn judge(
        &self,
        settings: Settings,
        workspace: &str,
        command: &str,
    ) -> Result<CallDecision, Failure> {
        let cwd = self.path(workspace);
        progress::refresh(&settings.catalog(Workspace::at(&cwd).as_ref()))?;
        let guard = Guard { has_environment: false, ..Guard::new(settings) };
        Ok(guard.evaluate(
            cwd.clone(),
            ToolCall { tool_name: "Bash".to_owned(), input: json!({ "command": command }), cwd },
        ))
    }

    /// Sends an event to this binary's hook, which sees nothing of the user's environment.
    pub(super) fn hook(&self, workspace: &Workspace, payload: &Value) -> Result<(), Failure> {
        let run = || -> io::Result<Output> {
            let mut hook = Command::new(std::env::current_exe()?);
            hook.args(["hook", "claude-code"]).current_dir(&workspace.root).env_clear();
            hook.env("HOME", self.path("home")).env("HEDGEROW_HOME", self.path("state"));
            hook.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
            let mut child = hook.spawn()?;
            child.stdin.take().map_or(Ok(()), |mut pipe| write!(pipe, "{payload}"))?;
            child.wait_with_output()
        };
        let cause = match run() {
            Ok(output) if output.status.success() && output.stderr.is_empty() => return Ok(()),
            Ok(output) => format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)),
            Err(cause) => cause.to_string(),
        };
        Err(Failure::new(format!("the demo's hook failed: {cause}")))
    }

    pub(super) fn scan(&self, workspace: &str) -> Result<Scan, Failure> {
        let workspace = Workspace::at(&self.path(workspace));
        let steward = Steward::open(&self.settings(), workspace.as_ref(), None)?;
        let scan = steward.scan(&Filter::default(), &mut |_, _| {})?;
        steward.remember(&scan, &[])?;
        match scan.unknown.first() {
            Some(part) => Err(Failure::new(format!("the demo's scan failed: {}", part.cause))),
            None => Ok(scan),
        }
    }

    pub(super) fn settings(&self) -> Settings {
        Settings::isolated(Home::at(self.path("state")))
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }
}
