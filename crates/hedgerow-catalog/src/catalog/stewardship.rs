//! The steward's two doors to a catalog, for each provider.

use hedgerow_model::{Asset, Dataset, Editor, Inventory, InventoryItem, Lookup, LookupError, Urn};

use super::{Backend, Catalog, Disk};
use crate::edit::ServerEditor;
use crate::inventory::{self, lookup, server, unknown};
use crate::store::StoreEditor;

impl Inventory for Catalog {
    fn survey(&self, visit: &mut dyn FnMut(InventoryItem)) {
        let surveyed = match &self.backend {
            Backend::Live(live) => server::survey(live, visit).map_err(LookupError::from),
            Backend::Disk(disk) => disk.open(None).map(|it| inventory::survey(&it, visit)),
            Backend::Unavailable { cause, .. } => Err(cause.clone()),
        };
        if let Err(cause) = surveyed {
            visit(unknown(None, "the catalog", cause));
        }
    }

    fn dataset(&self, urn: &Urn) -> Lookup<Dataset> {
        lookup(self.on_either(|it| server::dataset(it, urn), |it| inventory::dataset(it, urn)))
    }

    fn entity(&self, urn: &Urn) -> Lookup<Asset> {
        lookup(self.on_either(|it| server::entity(it, urn), |it| inventory::entity(it, urn)))
    }
}

impl Catalog {
    /// An error, saying why, if this catalog cannot be repaired.
    pub fn editor(&self) -> Result<Box<dyn Editor>, LookupError> {
        match &self.backend {
            Backend::Live(live) => Ok(Box::new(ServerEditor(live.clone()))),
            Backend::Disk(Disk::Fixture { file, .. }) => Err(LookupError::new(format!(
                "{} is a fixture, which is read-only; connect to the server that it was recorded \
                 from to repair that catalog",
                file.display()
            ))),
            Backend::Disk(disk @ (Disk::Embedded { store } | Disk::Files { index: store, .. })) => {
                disk.open(None)?;
                let disk = disk.clone();
                let open = Box::new(move || disk.open(None));
                Ok(Box::new(StoreEditor { path: store.clone(), open }))
            }
            Backend::Unavailable { cause, .. } => Err(cause.clone()),
        }
    }
}
