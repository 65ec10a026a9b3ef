//! Values for a gap, drawn from what the catalog already says about the dataset's surroundings.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use hedgerow_model::text::counted;
use hedgerow_model::{Asset, Dataset, Inventory, InventoryItem, LookupError, Urn};
use itertools::Itertools;

use super::value::Need;

/// Opens a description that nobody wrote, so that a reader of the catalog can tell.
const DRAFT_MARK: &str = "[Draft from the schema]";
const DRAFT_COLUMNS: usize = 20;
/// Each neighbour is a request to the catalog while a person waits.
const NEIGHBOURS: usize = 25;

pub(super) struct Proposal {
    pub value: String,
    pub source: String,
}

/// What takes a pass over the whole catalog to know. A round makes at most one, and only if asked.
#[derive(Default)]
pub(super) struct CatalogSummary {
    /// The domains of the datasets directly in each container.
    domains_in: HashMap<Urn, BTreeSet<Urn>>,
    /// For each domain: how many of its datasets are owned, and how many by each owner.
    teams: HashMap<Urn, (usize, BTreeMap<Urn, usize>)>,
    incomplete: bool,
}

/// The search for one dataset's missing value.
pub(super) struct Search<'a> {
    pub inventory: &'a dyn Inventory,
    pub summary: &'a OnceCell<CatalogSummary>,
    pub dataset: &'a Dataset,
    /// What the person should know about evidence that was passed over.
    pub notes: &'a mut Vec<String>,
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
        let mut neighbours = self.neighbours(&dataset.upstream, "upstream");
        neighbours.extend(self.neighbours(&dataset.downstream, "downstream"));
        neighbours.retain(|asset| !asset.domains.is_empty());
        let mut domains: BTreeSet<&Urn> =
            neighbours.iter().flat_map(|asset| &asset.domains).map(|it| &it.urn).collect();
        let names = neighbours.iter().map(|asset| &asset.name).join(", ");
        let mut source = format!("The domain of its neighbours in lineage: {names}.");
        if domains.is_empty() {
            let container = dataset.containers.first()?;
            domains.extend(self.summary().domains_in.get(container)?);
            source = format!("The domain of the other datasets in {container}.");
        }
        if domains.len() > 1 {
            self.notes.push(format!("Its neighbours disagree: {}.", domains.iter().join(", ")));
            return None;
        }
        self.first_real(Need::Domain, domains, &source)
    }

    pub(super) fn label(&mut self, configured: Vec<&Urn>) -> Option<Proposal> {
        self.first_real(Need::Label, configured, "It is configured as the mark of PII.")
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
        urns.into_iter().find_map(|urn| {
            let checked = need.check(urn.as_str(), self.inventory);
            checked.map_err(|why| self.notes.push(format!("Passed over: {why}."))).ok()?;
            Some(Proposal { value: urn.to_string(), source: source.to_owned() })
        })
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
    fn take(inventory: &dyn Inventory) -> Self {
        let mut summary = Self::default();
        inventory.survey(&mut |item| match item {
            InventoryItem::Dataset(dataset) => summary.count(&dataset),
            InventoryItem::Unknown(_) => summary.incomplete = true,
            InventoryItem::Edge { .. } | InventoryItem::Fetched { .. } => {}
        });
        summary
    }

    fn count(&mut self, Dataset { asset, containers, .. }: &Dataset) {
        for domain in &asset.domains {
            if let Some(container) = containers.first() {
                self.domains_in.entry(container.clone()).or_default().insert(domain.urn.clone());
            }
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
