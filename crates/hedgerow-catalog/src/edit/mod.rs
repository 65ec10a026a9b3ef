//! Repairs. `slot` changes one slot of a raw aspect, `server` writes that to DataHub, and a store
//! keeps it in an overlay.

mod server;
pub(crate) mod slot;

use std::path::PathBuf;

use hedgerow_model::{Approval, Change, Editor, LookupError, Slot, SlotState, Urn, WriteError};

use crate::store::{Snapshot, Store};

pub(crate) use server::ServerEditor;

pub(crate) struct StoreEditor {
    pub path: PathBuf,
    /// Also brings an index of files up to date.
    pub open: Box<dyn Fn() -> Result<Snapshot, LookupError>>,
}

impl Editor for StoreEditor {
    fn read(&self, urn: &Urn, slot: &Slot) -> Result<SlotState, LookupError> {
        (self.open)()?.slot(urn, slot)
    }

    fn write(&self, approval: Approval) -> Result<String, WriteError> {
        let (urn, Change { slot, before, after: values, .. }) = approval.parts();
        slot::check(slot, values)?;
        drop((self.open)().map_err(refused)?);
        Store::open(&self.path).map_err(refused)?.repair(urn, slot, before, values)?;
        Ok(format!("saved among the repairs in {}", self.path.display()))
    }
}

pub(crate) fn refused(cause: impl ToString) -> WriteError {
    WriteError::Refused(cause.to_string())
}

pub(crate) fn no_dataset(urn: &Urn) -> LookupError {
    LookupError::new(format!("the catalog has no dataset {urn}"))
}

pub(crate) fn no_column(urn: &Urn, column: &str) -> WriteError {
    refused(format!("the schema of {urn} has no column `{column}`"))
}
