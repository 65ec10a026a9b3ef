//! What `setup` would add to `clients.yaml`.

use std::path::{Path, PathBuf};

use hedgerow_clients::{Clients, Entry, Owner, spelt, with_client, with_entry};
use hedgerow_discovery::{Laptop, Memory, Proposed, Survey, Unclaimed, propose};
use hedgerow_model::text::escape_controls;
use hedgerow_model::{DEVELOPMENT, Domain, Urn};
use hedgerow_policy::{Policy, PolicyError};
use hedgerow_workspace::{Settings, Source, Workspace, resolve_links};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Link, domain_named};
use crate::Failure;
use crate::commands::policy::with_source_line;
use crate::output::{DIM, Output, PLAIN};

pub(crate) struct Plan {
    pub(crate) clients: Vec<Planned>,
    pub(super) shared: Vec<Proposed>,
    links: Vec<Link>,
    pub(super) unclaimed: Vec<Unclaimed>,
    /// What could not be read.
    pub(super) gaps: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Planned {
    pub(crate) id: String,
    is_listed: bool,
    name: Option<String>,
    domain: Option<Urn>,
    /// Those that are not in the file yet.
    folders: Vec<String>,
    /// The folder that holds each of its folders.
    parents: Vec<PathBuf>,
    pub(super) connections: Vec<Proposed>,
    pub(super) survey: Survey,
}

/// The folders in one that may be a client's, in order.
pub(crate) fn folders_in(root: &Path) -> Result<Vec<PathBuf>, Failure> {
    let entries =
        root.read_dir().map_err(|cause| Failure::new(format!("{}: {cause}", root.display())))?;
    let is_client = |it: &std::fs::DirEntry| {
        !it.file_name().to_string_lossy().starts_with(['.', '_']) && it.path().is_dir()
    };
    Ok(entries.flatten().filter(is_client).map(|it| it.path()).sorted().collect())
}

impl Plan {
    pub(crate) fn new(
        roots: &[PathBuf],
        settings: &Settings,
        laptop: &Laptop,
        memory: &Memory,
    ) -> Result<Self, Failure> {
        let known = settings.clients().map_err(with_source_line)?;
        let mut plan = Self {
            clients: Vec::new(),
            shared: Vec::new(),
            links: Vec::new(),
            unclaimed: Vec::new(),
            gaps: Vec::new(),
        };
        for client in &known.clients {
            let mut planned = Planned {
                id: client.id.clone(),
                is_listed: true,
                domain: Some(client.domain.clone()),
                ..Planned::default()
            };
            client
                .holdings
                .folders
                .iter()
                .filter(|it| it.is_dir())
                .for_each(|it| planned.survey(laptop, it));
            planned.survey.dbt_projects.retain(|_| !memory.retired.contains(&client.id));
            plan.clients.push(planned);
        }
        let mut domains = plan.domains(settings);
        plan.links = Link::missing(settings, &known, &domains);
        domains.retain(|domain| plan.links.iter().all(|it| it.domain != domain.urn));
        let folders =
            roots.iter().map(|it| folders_in(it)).flatten_ok().collect::<Result<Vec<_>, _>>()?;
        for folder in folders.iter().unique_by(|it| resolve_links(it)) {
            let (real, shown) = (resolve_links(folder), laptop.shown(&resolve_links(folder)));
            if real.to_str().is_none_or(|it| it.contains('*')) {
                plan.gaps.push(format!(
                    "{shown} is left out, because clients.yaml cannot hold its name. Rename it"
                ));
            } else if known.folder_of(&real).is_none() && !memory.added.contains(&shown) {
                let client = plan.client_for(folder, &domains);
                client.folders.push(shown);
                client.survey(laptop, &real);
            }
        }
        if plan.clients.is_empty() {
            return Err(Failure::new("there is no client's folder there").with_help(
                "Each client needs a folder of its own, whose name does not begin with . or _.",
            ));
        }
        let seen = Vec::from_iter(
            plan.clients.iter().map(|it| (it.id.as_str(), it.survey.sightings.as_slice())),
        );
        let proposal = propose(&seen, &known, laptop, true);
        for (client, mut connections) in plan.clients.iter_mut().zip(proposal.connections) {
            connections.retain(|it| is_new(it, &client.id, &known, memory));
            client.connections = connections;
            plan.gaps.append(&mut client.survey.gaps);
        }
        let is_open = |it: &Unclaimed| {
            it.claims.iter().all(|it| !memory.added.contains(&it.claim.at.to_string()))
                && known.claim_on(&it.at.with_usual_port()).is_none()
        };
        plan.unclaimed = proposal.unclaimed.into_iter().filter(is_open).collect();
        Ok(plan)
    }

    fn domains(&mut self, settings: &Settings) -> Vec<Domain> {
        if matches!(settings.source(None), Ok(Source::None)) {
            return Vec::new();
        }
        let found = settings
            .client(None)
            .map_or_else(|_| settings.catalog(None), hedgerow_catalog::Catalog::uncached)
            .domains();
        found
            .inspect_err(|cause| {
                self.gaps.push(format!("no client was linked to a domain of the catalog: {cause}"))
            })
            .unwrap_or_default()
    }

    /// A folder joins the client that has its name or its policy's domain, or else starts one.
    fn client_for(&mut self, folder: &Path, domains: &[Domain]) -> &mut Planned {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let id = name
            .to_lowercase()
            .split(|c: char| !c.is_alphanumeric() && !"_.".contains(c))
            .filter(|it| !it.is_empty())
            .join("-");
        // Two folders side by side are two clients, however alike their names.
        let is_beside = |it: &Planned| {
            it.id.eq_ignore_ascii_case(&id)
                && it.parents.iter().any(|it| Some(it.as_path()) == folder.parent())
        };
        let id = match self.clients.len() + 1 {
            number if id.is_empty() => format!("client-{number}"),
            number if self.clients.iter().any(is_beside) => format!("{id}-{number}"),
            _ => id,
        };
        let (policy, linked) = (self.policy_in(folder), domain_named(domains, &name));
        let is_free = |it: &&Domain| {
            self.clients.iter().all(|client| client.domain.as_ref() != Some(&it.urn))
        };
        let (label, domain) = match (policy, linked.filter(is_free)) {
            (Some(policy), _) => (policy.active_client, policy.active_domain),
            (None, Some(domain)) => (domain.name.clone(), Some(domain.urn.clone())),
            (None, None) => (name.into_owned(), None),
        };
        let same = self.clients.iter().position(|it| {
            it.id.eq_ignore_ascii_case(&id) || domain.is_some() && it.domain == domain
        });
        let new =
            Planned { name: Some(label).filter(|it| *it != id), id, domain, ..Planned::default() };
        let client = same.map_or(new, |at| self.clients.remove(at));
        self.clients.insert_mut(same.unwrap_or(self.clients.len()), client)
    }

    /// The policy in a folder, or in a repository up to two levels below it.
    fn policy_in(&mut self, folder: &Path) -> Option<Policy> {
        let below = |it: &PathBuf| {
            folders_in(it)
                .unwrap_or_default()
                .into_iter()
                .filter(|it| !it.ends_with("node_modules"))
        };
        let first = below(&folder.to_owned()).collect_vec();
        let mut folders = [folder.to_owned()]
            .into_iter()
            .chain(first.clone())
            .chain(first.iter().flat_map(below));
        folders
            .find_map(|it| Workspace::at(&it))?
            .policy()
            .inspect_err(|cause| self.gaps.push(cause.to_string()))
            .ok()
    }

    fn changed(&self) -> impl DoubleEndedIterator<Item = &Planned> {
        self.clients.iter().filter(|it| !it.folders.is_empty() || !it.connections.is_empty())
    }

    pub(super) fn adds_anything(&self) -> bool {
        self.changed().next().is_some() || !self.shared.is_empty() || !self.links.is_empty()
    }

    pub(super) fn additions(&self) -> impl Iterator<Item = String> {
        let connections = self.clients.iter().flat_map(|it| &it.connections).chain(&self.shared);
        connections
            .map(|it| it.claim.at.to_string())
            .chain(self.clients.iter().flat_map(|it| it.folders.clone()))
    }

    pub(crate) fn write(&self, settings: &Settings) -> Result<(), Failure> {
        crate::commands::clients::edit(
            settings,
            |text| self.added_to(text),
            |clients| self.is_in(clients),
        )?;
        self.links.iter().try_for_each(|it| it.write(settings))
    }

    /// Each addition goes before what is there, so they are made from the last to the first.
    fn added_to(&self, text: &str) -> Result<String, PolicyError> {
        let (mut text, mut entries) = (text.to_owned(), Vec::new());
        for client in self.changed().rev() {
            if client.is_listed {
                let connections =
                    client.connections.iter().map(|it| Entry::Connection(it.claim.clone()));
                entries.extend(
                    client
                        .folders
                        .iter()
                        .cloned()
                        .map(Entry::Folder)
                        .chain(connections)
                        .map(|it| (Some(client.id.as_str()), it)),
                );
            } else {
                text = with_client(&text, &client.lines())?;
            }
        }
        entries.extend(self.shared.iter().map(|it| (None, Entry::Connection(it.claim.clone()))));
        entries.iter().try_fold(text, |text, (client, entry)| {
            Ok(with_entry(&text, *client, entry)?.unwrap_or_default())
        })
    }

    fn is_in(&self, clients: &Clients) -> bool {
        self.changed().all(|planned| {
            clients.named(&planned.id).is_some_and(|it| {
                planned.connections.iter().all(|new| it.holdings.connections.contains(&new.claim))
            })
        })
    }

    pub(crate) fn json(&self) -> Value {
        let connection = |it: &Proposed| json!({ "at": it.claim.at.to_string(), "env": it.claim.environment, "found_in": it.found_in });
        let client = |it: &Planned| json!({ "id": it.id, "name": it.name, "domain": it.domain, "folders": it.folders, "connections": it.connections.iter().map(connection).collect_vec() });
        let unclaimed = self
            .unclaimed
            .iter()
            .map(|it| json!({ "at": it.at.to_string(), "found_in": it.found_in }));
        let links = self.links.iter().map(|it| json!({ "id": it.id, "domain": it.domain }));
        json!({ "links": links.collect_vec(), "clients": self.changed().map(client).collect_vec(), "unclaimed": unclaimed.collect_vec() })
    }

    pub(crate) fn print(&self, out: &mut Output) {
        out.heading(if self.adds_anything() {
            "For clients.yaml. An address is PROD unless it says otherwise."
        } else {
            "There is nothing new for clients.yaml."
        });
        for (number, line) in self.changed().flat_map(|it| it.lines().into_iter().enumerate()) {
            let style = if line.trim_start().starts_with('#') { DIM } else { PLAIN };
            out.spans(&[(PLAIN, if number == 0 { "  - " } else { "    " }), (style, &line)]);
        }
        for Link { id, domain } in &self.links {
            out.hanging(PLAIN, "  ", &format!("{id} is linked to the catalog's {domain}."));
        }
        if !self.unclaimed.is_empty() {
            out.blank();
            out.heading("These belong to no one folder.");
        }
        for Unclaimed { at, found_in, .. } in &self.unclaimed {
            out.spans(&[(PLAIN, &format!("  {at}"))]);
            out.hanging(DIM, "    ", &format!("from {found_in}"));
        }
    }
}

/// What a person has claimed, or has removed, stays as they left it. Only beneath an address that
/// `setup` itself added may it add a narrower one.
fn is_new(proposed: &Proposed, id: &str, known: &Clients, memory: &Memory) -> bool {
    let at = &proposed.claim.at;
    let standing = known.claim_on(&at.with_usual_port());
    let is_narrower = |(owner, claim): (Owner<'_>, &hedgerow_model::Claim)| {
        owner.client().is_some_and(|it| it.id == id)
            && claim.at != *at
            && claim.environment != DEVELOPMENT
            && proposed.claim.environment == DEVELOPMENT
            && memory.added.contains(&claim.at.to_string())
    };
    !memory.added.contains(&at.to_string()) && standing.is_none_or(is_narrower)
}

impl Planned {
    fn survey(&mut self, laptop: &Laptop, folder: &Path) {
        let Survey { sightings, dbt_projects, gaps } = laptop.survey(folder);
        self.survey.sightings.extend(sightings);
        self.survey.dbt_projects.extend(dbt_projects);
        self.survey.gaps.extend(gaps);
        self.parents.extend(folder.parent().map(Path::to_owned));
    }

    /// A JSON string is also a YAML one.
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("id: {}", json!(self.id))];
        lines.extend(self.name.iter().map(|it| format!("name: {}", json!(it))));
        lines.extend(
            self.domain
                .iter()
                .filter(|it| !self.is_listed && it.id() != self.id)
                .map(|it| format!("domain: {}", json!(it))),
        );
        lines.extend(
            (!self.folders.is_empty()).then(|| format!("folders: {}", json!(self.folders))),
        );
        lines.extend((!self.connections.is_empty()).then(|| "connections:".to_owned()));
        for (found_in, group) in &self.connections.iter().chunk_by(|it| &it.found_in) {
            lines.push(format!("  # from {}", escape_controls(found_in)));
            lines.extend(group.map(|it| format!("  - {}", spelt(&it.claim))));
        }
        lines
    }
}
