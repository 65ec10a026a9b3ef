//! Repairs to the embedded catalog, or to an index of files.

use std::path::PathBuf;

use hedgerow_model::{Approval, Change, Editor, LookupError, Slot, SlotState, Urn, WriteError};

use super::{Snapshot, Store, index, repairs};
use crate::StoreError;
use crate::edit::{no_column, refused, slot};
use crate::error::cause_of;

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

impl Store {
    /// One transaction, on the condition that the slot is still as in `before`.
    fn repair(
        &mut self,
        urn: &Urn,
        slot: &Slot,
        before: &SlotState,
        values: &[String],
    ) -> Result<(), WriteError> {
        let transaction = self.begin().map_err(|cause| refused(StoreError::from(cause)))?;
        let snapshot = Snapshot::of(&*transaction).map_err(refused)?;
        if snapshot.slot(urn, slot).map_err(refused)? != *before {
            return Err(WriteError::Changed);
        }
        let (imported, _) = snapshot.imported(urn).map_err(refused)?;
        let parts = slot.parts(values);
        let mut columns = parts.iter().filter_map(|(part, _)| slot::column_of(part));
        if let Some(column) =
            columns.find(|it| slot::schema_path(&imported, it).is_none() && values != before.values)
        {
            return Err(no_column(urn, column));
        }
        let save = || {
            parts.iter().try_for_each(|(part, values)| {
                repairs::save(&transaction, urn, part, &imported, values)
            })
        };
        match slot {
            Slot::Domains if urn.dataset().is_some() => {
                index::follow_domains(&transaction, urn, save)
            }
            Slot::Domains => save().and_then(|()| index::rebuild(&transaction)),
            _ => save(),
        }
        .map_err(refused)?;
        transaction.commit().map_err(|cause| WriteError::Uncertain(cause_of(&cause)))?;
        self.fold_log();
        Ok(())
    }
}
