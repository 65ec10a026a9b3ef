//! Values for a gap, drawn from what the catalog already says about the dataset's surroundings.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use hedgerow_clients::Clients;
use hedgerow_model::text::counted;
use hedgerow_model::{Asset, Dataset, Inventory, InventoryItem, LookupError, Urn};
use itertools::Itertools;

use super::value::{BadValue, Need};
use crate::whose;

/// Opens a description that nobody wrote, so that a reader of the catalog can tell.
const DRAFT_MARK: &str = "[Draft from the schema]";
const USUAL_TAG: &str = "urn:li:tag:PII";
const DRAFT_COLUMNS: usize = 20;
/// Each neighbour is a request to the catalog while a person waits.
const NEIGHBOURS: usize = 25;

#[derive(Clone)]
pub(super) struct Proposal {
    pub value: String,
    pub source: String,
}

/// What takes a pass over the whole catalog to know. A round makes at most one, and only if asked.
#[derive(Default)]
pub(super) struct CatalogSummary {
    /// For each container: the domains of the datasets anywhere in it, and how many have none.
    contents: HashMap<Urn, (BTreeSet<Urn>, usize)>,
    /// For each dataset with no domain: its containers, nearest first, and its neighbours in lineage.
    homeless: HashMap<Urn, (Vec<Urn>, Vec<Urn>)>,
    placed: HashMap<Urn, Vec<Urn>>,
    /// For each domain: how many of its datasets are owned, and how many by each owner.
    teams: HashMap<Urn, (usize, BTreeMap<Urn, usize>)>,
    incomplete: bool,
}

/// The search for one dataset's missing value.
pub(super) struct Search<'a> {
    pub inventory: &'a dyn Inventory,
    pub clients: &'a Clients,
    /// Whether a domain, a tag or a term that does not exist may be proposed.
    pub may_create: bool,
    pub summary: &'a OnceCell<CatalogSummary>,
    pub dataset: &'a Dataset,
    /// What the person should know about evidence that was passed over.
    pub notes: &'a mut Vec<String>,
}

impl Proposal {
    pub(super) fn chosen(urn: &Urn) -> Self {
        Self { value: urn.to_string(), source: "Set for this round.".to_owned() }
    }
}

impl<'a> Search<'a> {
    pub(super) fn owner(&mut self, configured: Option<&Urn>) -> Option<Proposal> {
        if let Some(proposal) = self.first_real(Need::Owner, configured, "The profile names it.") {
            return Some(proposal);
        }
        let dataset = self.dataset;
        let domains = dataset.asset.domains.iter().flat_map(|domain| domain.chain());
        for urn in dataset.containers.iter().chain(domains) {
            for holder in self.read(urn) {
                let source = format!("It owns the {} {}.", urn.entity_type(), holder.name);
                if let Some(proposal) = self.first_real(Need::Owner, &holder.owners, &source) {
                    return Some(proposal);
                }
            }
        }
        self.team().or_else(|| {
            self.own_upstream().iter().find_map(|parent| {
                let source = format!("It owns {}, which is upstream.", parent.name);
                self.first_real(Need::Owner, &parent.owners, &source)
            })
        })
    }

    pub(super) fn description(&mut self) -> Option<Proposal> {
        let parents = self.own_upstream();
        let table = |name: &str| name.rsplit('.').next().unwrap_or(name).to_lowercase();
        // One input of a join does not describe the result, unless it is the same table.
        let is_only = self.dataset.upstream.as_ref().is_ok_and(|all| all.len() == 1);
        let inherited = parents.iter().find_map(|parent| {
            let text = parent.description.as_ref().filter(|text| !text.contains(DRAFT_MARK))?;
            (is_only || table(&parent.name) == table(&self.dataset.asset.name)).then(|| Proposal {
                value: format!("Derived from {}: {text}", parent.name),
                source: format!("The description of {}, which is upstream.", parent.name),
            })
        });
        inherited.or_else(|| draft(self.dataset))
    }

    /// A domain places a table with a client, so it is proposed only if the neighbours agree.
    pub(super) fn domain(&mut self) -> Option<Proposal> {
        let dataset = self.dataset;
        let hint = whose::by_claims(self.clients, &dataset.asset.urn);
        if let Some(hint) = hint.as_ref().filter(|it| !it.is_weak) {
            return self.first_real(Need::Domain, [&hint.client.domain], &hint.why);
        }
        let mut neighbours = self.neighbours(&dataset.upstream, "upstream");
        neighbours.extend(self.neighbours(&dataset.downstream, "downstream"));
        neighbours.retain(|asset| !asset.domains.is_empty());
        let mut domains: BTreeSet<&Urn> =
            neighbours.iter().flat_map(|asset| &asset.domains).map(|it| &it.urn).collect();
        let names = neighbours.iter().map(|asset| &asset.name).join(", ");
        let mut source = format!("The domain of its neighbours in lineage: {names}.");
        if let Some(container) = dataset.containers.first().filter(|_| domains.is_empty()) {
            domains.extend(self.summary().domains_in(container));
            source = format!("The domain of the other datasets in {container}.");
        }
        if let Some(hint) = hint.filter(|_| domains.is_empty()) {
            return self.first_real(Need::Domain, [&hint.client.domain], &hint.why);
        }
        if domains.len() > 1 {
            self.notes.push(format!("Its neighbours disagree: {}.", domains.iter().join(", ")));
            return None;
        }
        self.first_real(Need::Domain, domains, &source)
    }

    pub(super) fn label(&mut self, configured: Vec<&Urn>) -> Option<Proposal> {
        let usual = Urn::parse(USUAL_TAG).ok().filter(|_| self.may_create && configured.is_empty());
        match &usual {
            Some(_) => self.first_real(
                Need::Label,
                &usual,
                "It is the usual mark of PII, and no other is configured.",
            ),
            None => {
                self.first_real(Need::Label, configured, "It is configured as the mark of PII.")
            }
        }
    }

    /// Whoever owns most of the owned datasets in its domain.
    fn team(&mut self) -> Option<Proposal> {
        let domain = self.dataset.asset.domains.first()?;
        let (owned, owners) = self.summary().teams.get(&domain.urn)?;
        let (owner, count) = owners.iter().max_by_key(|(_, count)| **count)?;
        let (of, name) = (counted(*owned, "owned dataset"), &domain.name);
        let source = format!("It owns {count} of the {of} in the domain {name}.");
        self.first_real(Need::Owner, (count * 2 > *owned).then_some(owner), &source)
    }

    fn first_real<'u>(
        &mut self,
        need: Need,
        urns: impl IntoIterator<Item = &'u Urn>,
        source: &str,
    ) -> Option<Proposal> {
        let mut creatable = None;
        let real = urns.into_iter().find(|urn| match need.check(urn.as_str(), self.inventory) {
            Ok(()) => true,
            Err(BadValue::Absent(_)) if self.may_create && need.can_create() => {
                creatable.get_or_insert(*urn);
                false
            }
            Err(why) => {
                self.notes.push(format!("Passed over: {why}."));
                false
            }
        });
        Some(Proposal { value: real.or(creatable)?.to_string(), source: source.to_owned() })
    }

    /// Another client's people and words are not ours to copy.
    fn own_upstream(&mut self) -> Vec<Asset> {
        let root = |asset: &Asset| asset.domains.first()?.chain().last().cloned();
        let ours = root(&self.dataset.asset);
        let mut parents = self.neighbours(&self.dataset.upstream, "upstream");
        parents.retain(|parent| root(parent).zip(ours.as_ref()).is_none_or(|(a, b)| a == *b));
        parents
    }

    fn neighbours(&mut self, edges: &Result<Vec<Urn>, LookupError>, side: &str) -> Vec<Asset> {
        let urns = edges.as_deref().unwrap_or_else(|cause| {
            self.notes.push(format!("What is {side} could not be read: {cause}."));
            &[]
        });
        if urns.len() > NEIGHBOURS {
            self.notes.push(format!("Only {NEIGHBOURS} of {} {side} were read.", urns.len()));
        }
        urns.iter().take(NEIGHBOURS).flat_map(|urn| self.read(urn)).collect()
    }

    fn read(&mut self, urn: &Urn) -> Vec<Asset> {
        let note = |cause: &_| self.notes.push(format!("{urn} could not be read: {cause}."));
        self.inventory.entity(urn).answers().map_err(note).unwrap_or_default().to_vec()
    }

    fn summary(&mut self) -> &'a CatalogSummary {
        let summary = self.summary.get_or_init(|| CatalogSummary::take(self.inventory));
        if summary.incomplete {
            self.notes.push("Part of the catalog could not be read for evidence.".to_owned());
        }
        summary
    }
}

impl CatalogSummary {
    pub(super) fn containers_of(&self, dataset: &Urn) -> &[Urn] {
        self.homeless.get(dataset).map_or(&[], |it| &it.0)
    }

    /// A container and those above it.
    pub(super) fn path_to<'a>(&'a self, container: &'a Urn) -> &'a [Urn] {
        let from = |(above, _): &'a (Vec<Urn>, _)| {
            above.get(above.iter().position(|it| it == container)?..)
        };
        self.homeless.values().find_map(from).unwrap_or(std::slice::from_ref(container))
    }

    pub(super) fn domains_in(&self, container: &Urn) -> impl Iterator<Item = &Urn> {
        self.contents.get(container).into_iter().flat_map(|it| &it.0)
    }

    /// Whether it is certain that just so many datasets in the container have no domain.
    pub(super) fn has_only(&self, container: &Urn, homeless: usize) -> bool {
        !self.incomplete && self.contents.get(container).is_some_and(|it| it.1 == homeless)
    }

    /// As [`Search::domain`], without a request for each table. Where neighbours disagree, the value lists them all.
    pub(super) fn domain_of(&self, clients: &Clients, dataset: &Urn) -> Option<Proposal> {
        let (containers, neighbours) = self.homeless.get(dataset)?;
        let of = |domains: BTreeSet<&Urn>, source: &str| {
            (!domains.is_empty())
                .then(|| Proposal { value: domains.iter().join(" or "), source: source.to_owned() })
        };
        let hint = whose::by_claims(clients, dataset);
        let hinted = |is_weak| {
            hint.as_ref()
                .filter(|it| it.is_weak == is_weak)
                .and_then(|it| of([&it.client.domain].into(), &it.why))
        };
        hinted(false)
            .or_else(|| {
                of(
                    neighbours.iter().filter_map(|it| self.placed.get(it)).flatten().collect(),
                    "The domain of its tables' neighbours in lineage.",
                )
            })
            .or_else(|| {
                of(
                    self.domains_in(containers.first()?).collect(),
                    "The domain of the other tables in it.",
                )
            })
            .or_else(|| hinted(true))
    }

    pub(super) fn take(inventory: &dyn Inventory) -> Self {
        let mut summary = Self::default();
        inventory.survey(&mut |item| match item {
            InventoryItem::Dataset(dataset) => summary.count(&dataset),
            InventoryItem::Unknown(_) => summary.incomplete = true,
            InventoryItem::Edge { .. } | InventoryItem::Fetched { .. } => {}
        });
        summary
    }

    fn count(&mut self, Dataset { asset, containers, upstream, downstream, .. }: &Dataset) {
        let domains = Vec::from_iter(asset.domains.iter().map(|it| it.urn.clone()));
        for container in containers {
            let (all, homeless) = self.contents.entry(container.clone()).or_default();
            all.extend(domains.iter().cloned());
            *homeless += usize::from(domains.is_empty());
        }
        if domains.is_empty() {
            let neighbours = upstream.iter().chain(downstream).flatten().cloned().collect();
            self.homeless.insert(asset.urn.clone(), (containers.clone(), neighbours));
        } else {
            self.placed.insert(asset.urn.clone(), domains);
        }
        for domain in &asset.domains {
            let (owned, owners) = self.teams.entry(domain.urn.clone()).or_default();
            *owned += usize::from(!asset.owners.is_empty());
            for owner in &asset.owners {
                *owners.entry(owner.clone()).or_default() += 1;
            }
        }
    }
}

fn draft(Dataset { asset, columns, .. }: &Dataset) -> Option<Proposal> {
    let names = columns.iter().take(DRAFT_COLUMNS).map(|column| &column.name).join(", ");
    let more = if columns.len() > DRAFT_COLUMNS { ", and others" } else { "" };
    let count = counted(columns.len(), "column");
    (!columns.is_empty()).then(|| Proposal {
        value: format!("{DRAFT_MARK} {} has {count}: {names}{more}.", asset.name),
        source: "A draft from the schema. It says nothing of what the data means.".to_owned(),
    })
}
