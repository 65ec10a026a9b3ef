//! `hedgerow init`

use std::cell::LazyCell;
use std::fs;
use std::io::Write;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hedgerow_clients::{Client, Clients, spelt};
use hedgerow_discovery::{Laptop, Proposed, is_named_after, propose};
use hedgerow_disk::AtomicFile;
use hedgerow_model::{Address, Domain, Mode, Urn};
use hedgerow_policy::{Policy, USUAL_TAGS};
use hedgerow_workspace::{Settings, Source, Workspace, folder_of, resolve_links};
use serde_json::json;

use super::setup::{Link, domain_named};
use crate::arguments::{client_name, domain_urn};
use crate::output::{self, Output};
use crate::{CommandResult, Context, Failure, progress};

const TEMPLATE: &str = include_str!("init.yaml");
const DOMAINS_OFFERED: usize = 20;

/// Start a workspace for one client
///
/// Writes .hedgerow/policy.yaml in the current folder, with the connections that are found
/// there, and never overwrites a policy. A domain that you give must be in the catalog, if there is one.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow init --client Acme
  hedgerow init --client Acme --domain urn:li:domain:acme")]
pub(crate) struct Args {
    /// The client that this folder's work is for [default: the one that has this folder]
    #[arg(long, value_name = "NAME", value_parser = client_name)]
    client: Option<String>,

    /// The DataHub domain that holds the client's data [default: the one with its name]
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
        let clients = settings.clients().map_err(super::policy::with_source_line)?;
        let listed = self.listed(&clients, &workspace.root)?;
        let client = self.client.clone().or(listed.map(|it| it.name.clone())).ok_or_else(|| {
            Failure::usage("--client is missing").with_help("Name the client, as in --client Acme.")
        })?;
        let links = Link::missing(&settings, &clients, known.as_deref().unwrap_or_default());
        let link = links.iter().find(|link| {
            listed.is_some_and(|it| it.id == link.id)
                && self.domain.as_ref().is_none_or(|it| *it == link.domain)
        });
        let domain = &match link {
            Some(link) => link.write(&settings).map(|()| link.domain.clone())?,
            None => self.checked_domain(&client, listed, known.as_deref())?,
        };
        let connections = connections(&settings, &clients, (listed, &client), &workspace.root);
        let mut text = policy_text(&client, domain, self.mode);
        if !connections.is_empty() {
            text += "\n# This client's servers. Each is production unless its env says otherwise.\nconnections:\n";
            text.extend(connections.iter().map(|it| format!("  - {}\n", spelt(&it.claim))));
        }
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
            "domain_checked": known.iter().flatten().any(|it| it.urn == *domain),
        "connections": Vec::from_iter(connections.iter().map(|it| json!({ "at": it.claim.at.to_string(), "env": it.claim.environment, "found_in": it.found_in }))),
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
            out.paragraph(&format!("The workspace for {client} is in {effect}."));
            out.list(
                "Connections",
                connections.iter().map(|it| {
                    format!("{} ({}), from {}", it.claim.at, it.claim.environment, it.found_in)
                }),
            );
            next_steps(out, has_catalog || listed.is_some() || !connections.is_empty(), self.mode);
        })
    }

    /// The client of `clients.yaml` that is meant, which must be the one that has this folder.
    fn listed<'a>(
        &self,
        clients: &'a Clients,
        folder: &Path,
    ) -> Result<Option<&'a Client>, Failure> {
        let is_named = |it: &&Client| {
            self.client.as_ref().is_some_and(|name| {
                it.name.eq_ignore_ascii_case(name) || it.id.eq_ignore_ascii_case(name)
            })
        };
        let by_domain = clients.clients.iter().find(|it| Some(&it.domain) == self.domain.as_ref());
        match (
            by_domain.or(clients.clients.iter().find(is_named)),
            folder_of(clients, folder).and_then(|(owner, _)| owner.client()),
        ) {
            (Some(named), Some(holder)) if named != holder => Err(Failure::new(format!(
                "this folder is {}'s, and not {}'s",
                holder.name, named.name
            ))),
            (named, holder) => Ok(named.or(holder)),
        }
    }

    fn checked_domain(
        &self,
        client: &str,
        listed: Option<&Client>,
        known: Option<&[Domain]>,
    ) -> Result<Urn, Failure> {
        let domains = known.unwrap_or_default();
        let is_known = |urn: &Urn| {
            known.is_none()
                || domains.iter().any(|domain| domain.urn == *urn)
                || listed.is_some_and(|it| it.domain == *urn)
        };
        let (usual, is_alike) = (
            listed.map(|it| &it.domain).or(domain_named(domains, client).map(|it| &it.urn)),
            |it: &Domain| is_named_after(&it.name, client),
        );
        let failure = match self.domain.as_ref().or(usual) {
            Some(domain) if is_known(domain) => return Ok(domain.clone()),
            Some(domain) => Failure::new(format!("the catalog has no domain {domain}"))
                .with_help("Choose one of these, or add --no-check to keep yours."),
            None if domains.iter().any(is_alike) => {
                Failure::usage(format!("several domains are named like {client}"))
                    .with_help("Choose one with --domain.")
            }
            None => {
                let id = Some(slug(client))
                    .filter(|it| !it.is_empty())
                    .unwrap_or_else(|| client.replace(' ', "-"));
                known.inspect(|_| output::warn(&format!("no domain of the catalog is named like {client}. If one is theirs, put it in the policy")));
                return Ok(Urn::parse(format!("urn:li:domain:{id}"))?);
            }
        };
        Err(failure.with_details(Self::offer(client, domains)))
    }

    /// The catalog's domains, with those named like the client first.
    fn offer(client: &str, domains: &[Domain]) -> Vec<String> {
        let client = slug(client);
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

/// The repository's own servers. A policy is shared, so it must not name one that is, or may be, another client's.
fn connections(
    settings: &Settings,
    clients: &Clients,
    (listed, name): (Option<&Client>, &str),
    folder: &Path,
) -> Vec<Proposed> {
    let laptop = Laptop::new(settings.user_home.as_deref().map(resolve_links));
    let mut survey = laptop.survey(folder);
    survey.gaps.iter().for_each(|gap| output::warn(gap));
    let claim_on = |at: &Address| clients.claim_on(&at.with_usual_port());
    let others =
        clients.clients.iter().filter(|it| Some(*it) != listed).flat_map(|it| &it.holdings.folders);
    let used_elsewhere = LazyCell::new(|| {
        Vec::from_iter(
            others
                .filter(|it| it.is_dir())
                .flat_map(|it| laptop.survey(it).sightings)
                .map(|it| it.address.server()),
        )
    });
    survey.sightings.retain(|it| match claim_on(&it.address) {
        Some((owner, _)) => listed.is_some() && owner.client() == listed,
        None if used_elsewhere.contains(&it.address.server()) => false,
        None => clients.clients.iter().all(|other| {
            Some(other) == listed || !is_named_after(&it.address.to_string(), &other.id)
        }),
    });
    let id = listed.map_or(name, |it| &it.id);
    let mut found =
        propose(&[(id, &survey.sightings)], clients, &laptop, false).connections.concat();
    // What the user has said of an address stands.
    for Proposed { claim, .. } in &mut found {
        claim_on(&claim.at).inspect(|(_, known)| claim.environment.clone_from(&known.environment));
    }
    found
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
    let connect = "No connection was found here. List this client's under `connections:` in the policy, \
        or connect a catalog with `hedgerow catalog import FILE`. Until then no table can be placed.";
    let install = format!(
        "If your agent has no hooks yet, run `hedgerow install HOST`, where HOST is {}.",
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
