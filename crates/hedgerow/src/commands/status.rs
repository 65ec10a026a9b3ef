//! `hedgerow status`

use hedgerow_audit::{AuditError, Filter, Trail};
use hedgerow_catalog::Catalog;
use hedgerow_clients::scoped;
use hedgerow_model::text::counted;
use hedgerow_model::{Domain, Mode, Provider, Urn};
use hedgerow_policy::Policy;
use hedgerow_workspace::{Home, Settings, Workspace};
use jiff::Timestamp;
use serde_json::json;

use super::policy::{enabled_rules, with_source_line};
use crate::output::Output;
use crate::{CommandResult, Context, Failure, progress};

/// Show the workspace, policy and catalog that apply here
///
/// It fails if there is no workspace, or if its policy cannot be loaded.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow status
  hedgerow status -C ~/clients/acme --json")]
pub(crate) struct Args {}

struct Status {
    workspace: Workspace,
    policy: Policy,
    home: Home,
    catalog: Catalog,
    domains: Result<Vec<Domain>, Failure>,
    decisions: Result<usize, AuditError>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let status = Status::gather(context).inspect_err(|failure| {
            if context.json {
                context.out.raw(format_args!("{:#}\n", json!({ "error": failure.message })));
            }
        })?;
        context.show(status.to_json(), |out| status.print(out))
    }
}

impl Status {
    fn gather(context: &Context) -> Result<Self, Failure> {
        let workspace = context.require_workspace()?;
        let policy = workspace.policy().map_err(with_source_line)?;
        let settings = Settings::from_env()?;
        let catalog = settings.catalog(Some(&workspace));
        let domains = progress::refresh(&catalog).and_then(|()| Ok(catalog.domains()?));
        let key = super::audit::key_of(&workspace);
        let here = Filter { workspace: Some(&key), ..Filter::default() };
        let decisions = Trail::open_existing(settings.home.audit_path())
            .and_then(|trail| trail.map_or(Ok(0), |trail| trail.count(here)));
        Ok(Self { workspace, policy, home: settings.home, catalog, domains, decisions })
    }

    fn connections(&self) -> impl Iterator<Item = String> {
        self.workspace
            .connections(&self.policy)
            .into_iter()
            .map(|it| format!("{} ({})", it.at, it.environment))
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = self.policy.warnings(Timestamp::now());
        match &self.domains {
            Ok(known) => {
                let allowed = self.policy.allowed_domains.iter();
                let missing = allowed.filter(|urn| !known.iter().any(|one| one.urn == **urn));
                warnings.extend(missing.map(|urn| format!("the catalog has no domain {urn}")));
            }
            Err(_)
                if self.catalog.provider() == Provider::None
                    && self.workspace.knows_its_client(&self.policy) => {}
            Err(failure) => warnings.push(failure.message.clone()),
        }
        warnings.extend(self.decisions.as_ref().err().map(ToString::to_string));
        warnings
    }

    fn to_json(&self) -> serde_json::Value {
        let policy = &self.policy;
        json!({
            "workspace_id": policy.workspace_id,
            "root": self.workspace.root.to_string_lossy(),
            "policy": self.workspace.policy_source().to_string_lossy(),
        "client": self.workspace.client(policy).map(|it| &it.id),
        "connections": Vec::from_iter(self.connections()),
            "scope": scoped::label(),
            "policy_hash": policy.hash(),
            "mode": policy.mode,
            "active_client": policy.active_client,
            "active_domain": policy.active_domain,
            "allowed_domains": policy.allowed_domains,
            "allowed_environments": policy.allowed_environments,
            "rules": enabled_rules(policy),
            "exceptions": policy.exceptions.len(),
            "provider": self.catalog.provider(),
            "origin": self.catalog.origin(),
            "catalog_ready": self.domains.is_ok(),
            "home": self.home.dir().to_string_lossy(),
            "decisions": self.decisions.as_ref().ok(),
            "warnings": self.warnings(),
        })
    }

    fn print(&self, out: &mut Output) {
        let policy = &self.policy;
        out.heading(&format!("{} ({})", policy.active_client, policy.workspace_id));
        let effect = match policy.mode {
            Mode::Audit => "records what it would have stopped",
            Mode::Enforce | Mode::Demo => "asks and denies",
        };
        out.field("Mode", &format!("{}: {effect}", policy.mode.into_str()));
        out.field("Policy", &self.workspace.policy_source().to_string_lossy());
        let (rules, exceptions) = (enabled_rules(policy), policy.exceptions.len());
        out.field("", &format!("{}, {}", counted(rules, "rule"), counted(exceptions, "exception")));
        out.list("Boundary", &policy.allowed_domains);
        out.list("Connections", self.connections());
        out.list(
            "Session",
            scoped::label().map(|it| format!("scoped to {it}: other logins are out of its reach")),
        );
        let production = match policy.allowed_environments.as_deref() {
            None => "PROD and PRD".to_owned(),
            Some([]) => "every environment".to_owned(),
            Some(allowed) => format!("every environment but {}", allowed.join(", ")),
        };
        out.field("Production", &production);
        let listed = policy.sensitive_tags.iter().chain(&policy.protected_terms).map(Urn::as_str);
        out.list("Sensitive", ["any label that means personal data"].into_iter().chain(listed));
        out.list("Critical", &policy.critical_downstream);
        let catalog = match (self.catalog.provider(), &self.domains) {
            (Provider::None, _) => "none".to_owned(),
            (provider, Ok(_)) => format!("{}: {}", provider.into_str(), self.catalog.origin()),
            (provider, Err(_)) => format!("{}, unavailable", provider.into_str()),
        };
        out.field("Catalog", &catalog);
        out.field("State", &self.home.dir().to_string_lossy());
        out.list("Audit", self.decisions.iter().map(|count| counted(*count, "decision")));
        out.list("Warning", self.warnings());
    }
}
