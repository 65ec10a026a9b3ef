//! `hedgerow init`

use std::fs;
use std::io::Write;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hedgerow_disk::AtomicFile;
use hedgerow_model::{Domain, Mode, Urn};
use hedgerow_policy::{Policy, USUAL_TAGS};
use hedgerow_workspace::{Settings, Source, Workspace};
use serde_json::json;

use crate::arguments::{client_name, domain_urn};
use crate::output::{self, Output};
use crate::{CommandResult, Context, Failure, progress};

const TEMPLATE: &str = include_str!("init.yaml");
const DOMAINS_OFFERED: usize = 20;

/// Start a workspace for one client
///
/// Writes .hedgerow/policy.yaml in the current folder, and never overwrites a policy. If a catalog
/// is connected, the domain must be in it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow init --client Acme --domain urn:li:domain:acme
  hedgerow init --client Acme        (lists the catalog's domains)")]
pub(crate) struct Args {
    /// The client that this folder's work is for
    #[arg(long, value_name = "NAME", value_parser = client_name)]
    client: String,

    /// The DataHub domain that holds the client's data
    #[arg(long, value_name = "URN", value_parser = domain_urn)]
    domain: Option<Urn>,

    /// Whether calls are stopped, or for a trial only recorded
    #[arg(long, default_value = "enforce", value_parser = mode())]
    mode: Mode,

    /// Do not look the domain up in the catalog
    #[arg(long)]
    no_check: bool,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        if let Some(existing) = Workspace::at(&context.dir) {
            let message = format!("{} already exists", existing.policy_path().display());
            return Err(Failure::new(message).with_help("Edit it, or remove it to start again."));
        }
        let (settings, workspace) = (Settings::from_env()?, Workspace::planned(&context.dir));
        let has_catalog = !matches!(settings.source(Some(&workspace)), Ok(Source::None));
        let known =
            (has_catalog && !self.no_check).then(|| domains(&settings, &workspace)).flatten();
        let domain = self.checked_domain(known.as_deref())?;

        let text = policy_text(&self.client, domain, self.mode);
        let policy = Policy::parse(&text)?;
        if let Some(outer) = Workspace::find(&context.dir) {
            output::warn(&format!("this folder is inside the workspace {}", outer.root.display()));
        }
        let path = workspace.policy_path();
        write_new(&path, &text).map_err(|error| {
            Failure::new(format!("{} could not be written: {error}", path.display()))
        })?;

        let result = json!({
            "policy": path.to_string_lossy(),
            "workspace_id": policy.workspace_id,
            "mode": policy.mode,
            "active_client": policy.active_client,
            "active_domain": domain,
            "domain_checked": known.is_some(),
        });
        context.show(result, |out| {
            out.paragraph(&format!("Wrote {}", path.display()));
            let effect = match self.mode {
                Mode::Audit => {
                    "audit mode: it stops nothing, and records what it would have stopped"
                }
                _ => {
                    "enforce mode: once the hook is installed, it asks about or denies unsafe calls"
                }
            };
            out.paragraph(&format!("The workspace for {} is in {effect}.", self.client));
            next_steps(out, has_catalog, self.mode);
        })
    }

    fn checked_domain(&self, known: Option<&[Domain]>) -> Result<&Urn, Failure> {
        let is_known =
            |urn: &Urn| known.is_none_or(|all| all.iter().any(|domain| domain.urn == *urn));
        let failure = match &self.domain {
            Some(domain) if is_known(domain) => return Ok(domain),
            Some(domain) => Failure::new(format!("the catalog has no domain {domain}"))
                .with_help("Choose one of these, or add --no-check to keep yours."),
            None => Failure::usage("--domain is missing")
                .with_help("Name the client's domain, as in --domain urn:li:domain:acme."),
        };
        Err(failure.with_details(self.offer(known.unwrap_or_default())))
    }

    /// The catalog's domains, with those named like the client first.
    fn offer(&self, domains: &[Domain]) -> Vec<String> {
        let client = slug(&self.client);
        let mut domains: Vec<&Domain> = domains.iter().collect();
        domains.sort_by_cached_key(|domain| (!slug(&domain.name).contains(&client), &domain.name));
        let shown = domains.iter().take(DOMAINS_OFFERED);
        let mut lines: Vec<_> = shown.map(|one| format!("{}  {}", one.urn, one.name)).collect();
        if domains.len() > lines.len() {
            lines.push(format!("and {} more", domains.len() - lines.len()));
        }
        lines
    }
}

/// `None`, after a warning, if the catalog gives nothing to check a domain against.
fn domains(settings: &Settings, workspace: &Workspace) -> Option<Vec<Domain>> {
    let catalog = settings.catalog(Some(workspace));
    let cause = match progress::refresh(&catalog).and_then(|()| Ok(catalog.domains()?)) {
        Ok(domains) if !domains.is_empty() => return Some(domains),
        Ok(_) => "the catalog has no domains".to_owned(),
        Err(failure) => failure.message,
    };
    output::warn(&format!("the domain was not checked: {cause}"));
    None
}

fn next_steps(out: &mut Output, has_catalog: bool, mode: Mode) {
    let connect = "Connect a catalog with `hedgerow catalog import FILE`. Until then the domain \
        is unchecked, and no table can be placed.";
    let install = format!(
        "Guard your agent with `hedgerow install HOST`, where HOST is {}.",
        super::install::host_names()
    );
    let steps = [
        "Review the policy's domains and environments, and commit it.",
        &install,
        match mode {
            Mode::Audit => "When `hedgerow audit list` shows the right stops, set `mode: enforce`.",
            _ => "Check it all with `hedgerow doctor`.",
        },
    ];
    out.next_steps((!has_catalog).then_some(connect).into_iter().chain(steps));
}

/// A JSON string is also a YAML one, so no name can break out of its value.
fn policy_text(client: &str, domain: &Urn, mode: Mode) -> String {
    let id = [slug(client), slug(domain.id())].into_iter().find(|id| !id.is_empty());
    let id = id.as_deref().unwrap_or("workspace");
    let values = [
        ("{workspace_id}", json!(id).to_string()),
        ("{mode}", mode.into_str().to_owned()),
        ("{client}", json!(client).to_string()),
        ("{domain}", json!(domain).to_string()),
        ("{tags}", json!(USUAL_TAGS).to_string()),
    ];
    let filled = TEMPLATE.lines().map(|line| {
        match values.iter().find(|(placeholder, _)| line.contains(placeholder)) {
            Some((placeholder, value)) => line.replace(placeholder, value),
            None => line.to_owned(),
        }
    });
    filled.map(|line| line + "\n").collect()
}

fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// All of the file appears at once, or none of it.
fn write_new(path: &Path, text: &str) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut draft = AtomicFile::ordinary(path)?;
    draft.write_all(text.as_bytes())?;
    draft.create()
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    let named = |name: String| if name == "audit" { Mode::Audit } else { Mode::Enforce };
    PossibleValuesParser::new(["enforce", "audit"]).map(named)
}
