//! The one way in which write-back changes an aspect.

use std::time::Duration;

use hedgerow_datahub::{Client, ErrorKind, Stored, Write};
use hedgerow_model::Urn;
use serde_json::Value;

use super::WriteBackError;

const BATCH: usize = 100;
const MOST_WRITES: u32 = 12;
const PAUSE: Duration = Duration::from_millis(15);

/// Writes what `wanted` returns for each stored aspect, on condition that it has not changed
/// meanwhile, until a fresh read leaves nothing to want. So success always rests on a read.
pub(super) fn converge(
    client: &Client,
    urns: &[Urn],
    aspect: &str,
    wanted: impl Fn(&Stored) -> Option<Value>,
) -> Result<(), WriteBackError> {
    let needed = |stored: Stored| {
        let value = wanted(&stored).filter(|value| Some(value) != stored.value.as_ref())?;
        let if_version = Some(stored.version);
        Some(Write { urn: stored.urn, aspect: aspect.to_owned(), value, if_version })
    };
    for batch in urns.chunks(BATCH) {
        let mut acknowledged = Vec::new();
        for attempt in 0.. {
            let stored = client.read_aspect(batch, aspect)?;
            let writes: Vec<Write> = stored.into_iter().filter_map(needed).collect();
            let Some(first) = writes.first() else { break };
            if let Some(lost) = writes.iter().find(|write| acknowledged.contains(*write)) {
                return Err(WriteBackError::Dropped(lost.aspect.clone(), lost.urn.clone()));
            }
            if attempt == MOST_WRITES {
                return Err(WriteBackError::Contended(first.aspect.clone(), first.urn.clone()));
            }
            match client.write_own(&writes) {
                Ok(()) => acknowledged = writes,
                Err(lost) if lost.kind == ErrorKind::Conflict => {
                    std::thread::sleep(PAUSE * attempt);
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
    Ok(())
}

/// Sets these keys, and keeps every other that is stored.
pub(super) fn overlay(stored: Option<&Value>, ours: Value) -> Value {
    match (stored, ours) {
        (Some(Value::Object(stored)), Value::Object(ours)) => {
            stored.clone().into_iter().chain(ours).collect()
        }
        (_, ours) => ours,
    }
}
