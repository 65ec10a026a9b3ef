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
    /// The aspect both raw and checked. A write to a dataset that is not there would create it.
    fn fetch(&self, urn: &Urn, name: &str) -> Result<(Stored, Aspects), LookupError> {
        let stored = self.0.client.read_aspect(std::slice::from_ref(urn), name)?.pop();
        let stored = stored.filter(|it| it.exists && urn.dataset().is_some());
        let stored = stored.ok_or_else(|| no_dataset(urn))?;
        let aspects =
            checked(urn, stored.value.iter().map(|it| (name, it))).map_err(LookupError::new)?;
        Ok((stored, aspects))
    }

    fn current(&self, urn: &Urn, slot: &Slot) -> Result<(SlotState, Value), LookupError> {
        if self.fetch(urn, "status")?.1.removed() {
            return Err(no_dataset(urn));
        }
        let Stored { value, version, .. } = self.fetch(urn, slot::aspect_of(slot))?.0;
        let state = SlotState { values: slot::values(slot, value.as_slice()), version };
        Ok((state, value.unwrap_or_default()))
    }
}

impl Editor for ServerEditor {
    fn read(&self, urn: &Urn, slot: &Slot) -> Result<SlotState, LookupError> {
        Ok(self.current(urn, slot)?.0)
    }

    fn write(&self, approval: Approval) -> Result<String, WriteError> {
        let (urn, Change { slot, before, after: values, .. }) = approval.parts();
        slot::check(slot, values)?;
        let (Self(live), mut place, schema) = (self, NewColumn::default(), &mut Vec::new());
        let (state, aspect) = self.current(urn, slot).map_err(refused)?;
        if state != *before {
            return Err(WriteError::Changed);
        }
        let adds = values.iter().any(|value| !state.values.contains(value));
        if let Some(column) = slot::column_of(slot).filter(|_| adds) {
            schema.push(self.fetch(urn, "schemaMetadata").map_err(refused)?.1);
            let path = slot::schema_path(schema, column).ok_or_else(|| no_column(urn, column))?;
            place.path = Some(path);
            if matches!(slot, Slot::ColumnTerms { .. }) {
                let (actor, now) = (live.client.me().map_err(refused)?, Timestamp::now());
                place.audit_stamp = Some(json!({ "time": now.as_millisecond(), "actor": actor }));
            }
        }
        let name = slot::aspect_of(slot);
        let path = place.path.or_else(|| slot::labelled_path(&aspect, slot)).map(str::to_owned);
        let value = slot::with(slot, aspect, values, &place);
        // Before as well as after, in case the process does not outlive the write.
        live.outdate_evidence();
        // A deadline forbids a second try, which could lose its condition to the first.
        let written = live.client.with_deadline(Instant::now() + PATIENCE).write_approved(
            approval,
            name,
            value,
            path.as_deref(),
        );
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
