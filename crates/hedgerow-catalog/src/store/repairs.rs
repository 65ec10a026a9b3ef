//! The steward's overlay. It belongs to no source, so an import leaves it alone, and it is laid
//! over every source's version of a dataset alike. Without a version it shows nothing, but for the domains, tags and terms that it created.

use hedgerow_model::{LookupError, Slot, SlotState, Urn, digest};
use rusqlite::{Connection, params};
use serde_json::Value;

use crate::StoreError;
use crate::aspects::Aspects;
use crate::edit::no_dataset;
use crate::edit::slot::{self, NewColumn};

pub(super) fn save(
    connection: &Connection,
    urn: &Urn,
    slot: &Slot,
    imported: &[Aspects],
    values: &[String],
) -> Result<(), StoreError> {
    let key = serde_json::to_string(&match slot {
        Slot::ColumnTags { column } => Slot::ColumnTags { column: column.to_lowercase() },
        Slot::ColumnTerms { column } => Slot::ColumnTerms { column: column.to_lowercase() },
        _ => slot.clone(),
    })?;
    let found = held(slot, imported, &raw(urn, imported, slot)?);
    connection.execute("DELETE FROM repairs WHERE urn = ?1 AND slot = ?2", [urn.as_str(), &key])?;
    if found != values {
        let (found, wanted) = (serde_json::to_string(&found)?, serde_json::to_string(values)?);
        connection.execute(
            "INSERT INTO repairs VALUES (?1, ?2, ?3, ?4)",
            params![urn.as_str(), key, found, wanted],
        )?;
    }
    Ok(())
}

/// The state of a slot in versions that have their repairs.
pub(super) fn state(
    urn: &Urn,
    versions: &[Aspects],
    slot: &Slot,
) -> Result<SlotState, LookupError> {
    if !slot::fits(urn, slot) || *slot != Slot::Entity && versions.iter().all(Aspects::removed) {
        return Err(no_dataset(urn));
    }
    let aspects = raw(urn, versions, slot)?;
    let values = held(slot, versions, &aspects);
    // An import may number the sources anew, which changes nothing.
    let mut texts = Vec::from_iter(aspects.iter().map(Value::to_string));
    texts.sort_unstable();
    Ok(SlotState { values, version: digest::sha256(texts.concat()) })
}

pub(super) fn apply(
    connection: &Connection,
    urn: &Urn,
    versions: &mut Vec<Aspects>,
) -> Result<(), StoreError> {
    // An entity that a repair created gives way to a source's own.
    let slot = if versions.iter().all(Aspects::removed) && urn.dataset().is_none() {
        Slot::Entity
    } else {
        Slot::Domains
    };
    if !slot::fits(urn, &slot) || versions.is_empty() && slot != Slot::Entity {
        return Ok(());
    }
    let mut repairs =
        connection.prepare_cached("SELECT slot, found, wanted FROM repairs WHERE urn = ?1")?;
    let mut rows = repairs.query([urn.as_str()])?;
    while let Some(row) = rows.next()? {
        let text = |index: usize| row.get::<_, String>(index);
        let slot: Slot = serde_json::from_str(&text(0)?)?;
        let found: Vec<String> = serde_json::from_str(&text(1)?)?;
        if slot == Slot::Entity {
            *versions = vec![Aspects::default()];
        }
        let aspects = raw(urn, versions, &slot)?;
        let now = slot::values(&slot, &aspects);
        let values = merged(&slot, &found, serde_json::from_str(&text(2)?)?, &now);
        let path = slot::column_of(&slot).map(|column| slot::schema_path(versions, column));
        // A repair does not bring back a column that has left the schema.
        if values == now || path == Some(None) {
            continue;
        }
        let path = path.flatten().map(str::to_owned);
        let place = NewColumn { path: path.as_deref(), audit_stamp: None };
        for (version, aspect) in versions.iter_mut().zip(aspects) {
            let repaired = slot::with(&slot, aspect, &values, &place);
            version.set(slot::aspect_of(urn, &slot), &repaired.to_string())?;
        }
    }
    Ok(())
}

/// What a slot holds, given that the sources said `found` when it was repaired and say `now` today.
///
/// A source that has since set a domain or a description of its own wins: adding our domain to
/// its could let one client read another's table. In other slots both changes are kept.
fn merged(slot: &Slot, found: &[String], wanted: Vec<String>, now: &[String]) -> Vec<String> {
    if now == found {
        return wanted;
    }
    if matches!(slot, Slot::Domains | Slot::Description) {
        return if now.is_empty() { wanted } else { now.to_vec() };
    }
    let kept = now.iter().filter(|it| wanted.contains(it) || !found.contains(it));
    let added = wanted.iter().filter(|it| !found.contains(it) && !now.contains(it));
    kept.chain(added).cloned().collect()
}

/// An entity that is soft-deleted has no name.
fn held(slot: &Slot, versions: &[Aspects], aspects: &[Value]) -> Vec<String> {
    let is_gone = *slot == Slot::Entity && versions.iter().all(Aspects::removed);
    slot::values(slot, if is_gone { &[] } else { aspects })
}

fn raw(urn: &Urn, versions: &[Aspects], slot: &Slot) -> Result<Vec<Value>, StoreError> {
    versions.iter().map(|version| Ok(version.get(slot::aspect_of(urn, slot))?)).collect()
}
