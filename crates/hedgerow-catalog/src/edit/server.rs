//! A repair on DataHub: the raw aspect is read, changed in one slot, and written on condition.

use std::time::{Duration, Instant};

use hedgerow_datahub::{ErrorKind, ServerError, Stored};
use hedgerow_model::{Approval, Change, Editor, LookupError, Slot, SlotState, Urn, WriteError};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::slot::{self, NewColumn};
use super::{no_column, no_dataset, refused};
use crate::aspects::Aspects;
use crate::live::Live;
use crate::server::checked;

const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct ServerEditor(pub Live);

impl ServerEditor {
    /// The aspect both raw and checked. A write to an entity that is not there would create it.
    fn fetch(&self, urn: &Urn, slot: &Slot, name: &str) -> Result<(Stored, Aspects), LookupError> {
        let stored = self.0.client.read_aspect(std::slice::from_ref(urn), name)?.pop();
        let stored =
            stored.filter(|it| (it.exists || *slot == Slot::Entity) && slot::fits(urn, slot));
        let stored = stored.ok_or_else(|| no_dataset(urn))?;
        let aspects =
            checked(urn, stored.value.iter().map(|it| (name, it))).map_err(LookupError::new)?;
        Ok((stored, aspects))
    }

    fn current(&self, urn: &Urn, slot: &Slot) -> Result<(SlotState, Value), LookupError> {
        let is_removed =
            urn.entity_type() != "domain" && self.fetch(urn, slot, "status")?.1.removed();
        if is_removed && *slot != Slot::Entity {
            return Err(no_dataset(urn));
        }
        let Stored { value, version, .. } = self.fetch(urn, slot, slot::aspect_of(urn, slot))?.0;
        let values = if is_removed { Vec::new() } else { slot::values(slot, value.as_slice()) };
        Ok((SlotState { values, version }, value.unwrap_or_default()))
    }

    /// The aspect with the change made, and how the server spells the column of each of its parts.
    fn changed(
        &self,
        urn: &Urn,
        change: &Change,
        mut aspect: Value,
    ) -> Result<(Value, Vec<Option<String>>), WriteError> {
        let (parts, mut paths) = (change.parts(), Vec::new());
        let adds_labels = !change.added().is_empty()
            && parts.iter().any(|it| slot::column_of(&it.slot).is_some());
        let schema =
            adds_labels.then(|| self.fetch(urn, &change.slot, "schemaMetadata").map(|it| it.1));
        let schema = schema.transpose().map_err(refused)?;
        let actor = (adds_labels
            && parts.iter().any(|it| matches!(it.slot, Slot::ColumnTerms { .. })))
        .then(|| self.0.client.me());
        let audit_stamp = actor
            .transpose()
            .map_err(refused)?
            .map(|actor| json!({ "time": Timestamp::now().as_millisecond(), "actor": actor }));
        for Change { slot, after, .. } in &parts {
            let column = slot::column_of(slot).filter(|_| adds_labels);
            let path = column
                .map(|it| {
                    slot::schema_path(schema.as_slice(), it).ok_or_else(|| no_column(urn, it))
                })
                .transpose()?;
            paths.push(path.or_else(|| slot::labelled_path(&aspect, slot)).map(str::to_owned));
            aspect = slot::with(
                slot,
                aspect,
                after,
                &NewColumn { path, audit_stamp: audit_stamp.clone() },
            );
        }
        Ok((aspect, paths))
    }
}

impl Editor for ServerEditor {
    fn read(&self, urn: &Urn, slot: &Slot) -> Result<SlotState, LookupError> {
        Ok(self.current(urn, slot)?.0)
    }

    fn write(&self, approval: Approval) -> Result<String, WriteError> {
        let (Self(live), (urn, change)) = (self, approval.parts());
        slot::check(&change.slot, &change.after)?;
        let (state, mut aspect) = self.current(urn, &change.slot).map_err(refused)?;
        if state != change.before {
            return Err(WriteError::Changed);
        }
        if urn.entity_type() == "glossaryTerm" && aspect.is_null() {
            aspect = json!({ "definition": "", "termSource": "INTERNAL" });
        }
        let name = slot::aspect_of(urn, &change.slot);
        let (value, paths) = self.changed(urn, change, aspect)?;
        // Before as well as after, in case the process does not outlive the write.
        live.outdate_evidence();
        // A deadline forbids a second try, which could lose its condition to the first.
        let written = live
            .client
            .with_deadline(Instant::now() + PATIENCE)
            .write_approved(approval, name, value, &paths);
        let caveat = match live.outdate_evidence() {
            true => "",
            false => "; the evidence cache could not be cleared, so the guard may lag by a minute",
        };
        written.map_err(failure)?;
        Ok(format!("DataHub at {} accepted {name}{caveat}", live.client.url()))
    }
}

fn failure(error: ServerError) -> WriteError {
    use ErrorKind::*;
    match error.kind {
        Conflict => WriteError::Changed,
        Unauthenticated | Forbidden | NotFound | BadRequest | Setup => refused(error),
        // The other status of this kind, 503, may come from a proxy that has passed the write on.
        Throttled if error.status == Some(429) => refused(error),
        Throttled | Unreachable | Timeout | Server | NotDataHub | GraphQl => {
            WriteError::Uncertain(error.to_string())
        }
    }
}
