//! What the index needs to know of one dataset.

use hedgerow_model::{Domain, Urn};
use sha2::{Digest, Sha256};

use crate::StoreError;
use crate::aspects::Aspects;
use crate::facts::{Facts, Origin};
use crate::graph::{Extent, Graph};
use crate::names::{Name, Space};
use crate::source::Records;

pub(super) struct Placed<'a> {
    pub urn: &'a Urn,
    pub name: Name<'a>,
    pub versions: &'a [Aspects],
    /// How many bytes at the start of the name are a platform instance.
    pub instance: i64,
    /// A digest of all that can make two members of a namespace place a new name differently.
    pub placement: i64,
    placements: Vec<Vec<Domain>>,
}

pub(super) fn gathered(source: &dyn Records, urns: &[Urn]) -> Graph {
    let mut graph = Graph::default();
    graph.gather_to(source, urns.iter().map(|urn| (urn.clone(), Extent::Placement)));
    graph
}

impl<'a> Placed<'a> {
    /// `None` for anything but a dataset.
    pub(super) fn of(urn: &'a Urn, graph: &'a Graph) -> Result<Option<Self>, StoreError> {
        let Some(name) = Name::of(urn) else { return Ok(None) };
        let versions =
            graph.versions(urn).map_err(|cause| StoreError::Failed(cause.to_string()))?;
        let mut facts = Facts::new(graph);
        let placements = facts.placements(urn);
        let instance = match name.space {
            Space::Table => (name.text.len() - name.without_instance(versions).len()) as i64,
            Space::Path => 0,
        };
        let origin = facts.origin(urn);
        let takes_bare_names = origin == Origin::DbtBuilt && name.is_in_default_schema();
        // A dataset whose placement is in doubt stands for no other, so that the doubt is met again.
        let alone = facts.doubt.map(|_| urn);
        let environment = urn.dataset().map(|key| key.environment);
        let chains = |domains: &'_ Vec<Domain>| {
            Vec::from_iter(domains.iter().map(|it| Vec::from_iter(it.chain().cloned())))
        };
        let chains = Vec::from_iter(placements.iter().map(chains));
        let digest = Sha256::digest(serde_json::to_vec(&(
            chains,
            environment,
            name.space,
            instance,
            alone,
            origin,
            takes_bare_names,
        ))?);
        let placement = digest.first_chunk().copied().map_or(0, i64::from_le_bytes);
        Ok(Some(Self { urn, name, versions, instance, placement, placements }))
    }

    /// Its domains, and all those above them.
    pub(super) fn domains(&self) -> impl Iterator<Item = &Urn> {
        self.placements.iter().flatten().flat_map(Domain::chain)
    }
}
