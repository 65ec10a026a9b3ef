//! Keeps the index in step with a change to one dataset's domains, at the cost of a few rows.

use hedgerow_model::Urn;
use rusqlite::{Connection, OptionalExtension, params};

use super::add_sample;
use super::placed::{Placed, gathered};
use crate::StoreError;
use crate::store::snapshot::{Snapshot, after};
use crate::store::{postings, reversed};

/// Makes the change, which moves the dataset's siblings with it.
pub(in crate::store) fn follow_domains(
    connection: &Connection,
    urn: &Urn,
    change: impl FnOnce() -> Result<(), StoreError>,
) -> Result<(), StoreError> {
    let source = Snapshot::of(connection)?.without_schemas();
    let before = gathered(&source, std::slice::from_ref(urn));
    change()?;
    let now = gathered(&source, std::slice::from_ref(urn));
    for member in now.sibling_group(urn) {
        if let (Some(from), Some(to)) = (Placed::of(member, &before)?, Placed::of(member, &now)?) {
            relocate(connection, &from, &to)?;
        }
    }
    Ok(())
}

fn relocate(connection: &Connection, from: &Placed<'_>, to: &Placed<'_>) -> Result<(), StoreError> {
    let (urn, space) = (to.urn.as_str(), to.name.space as u8);
    let id = connection.query_row(
        "UPDATE names SET placement = ?4 WHERE space = ?1 AND name = ?2 AND urn = ?3 RETURNING id",
        params![space, to.name.text, urn, to.placement],
        |row| row.get(0),
    );
    // A sibling may be named without being catalogued.
    let Some(id) = id.optional()? else { return Ok(()) };
    for (placed, is_member) in [(from, false), (to, true)] {
        for domain in placed.domains() {
            postings::set_member(connection, domain.as_str(), id, is_member)?;
        }
    }
    for namespace in to.name.namespaces() {
        let key = reversed(namespace);
        connection.execute(
            "DELETE FROM samples WHERE space = ?1 AND reversed = ?2 AND urn = ?3",
            params![space, key, urn],
        )?;
        let mut is_sampled = connection.prepare_cached(
            "SELECT 1 FROM samples WHERE space = ?1 AND reversed = ?2 AND placement = ?3",
        )?;
        if !is_sampled.exists(params![space, key, to.placement])? {
            add_sample(connection, space, namespace, urn, to.placement)?;
        }
        if !is_sampled.exists(params![space, key, from.placement])? {
            let start = format!("{namespace}{}", to.name.space.separator());
            let heir = connection.query_row(
                "SELECT urn FROM names WHERE space = ?1 AND name >= ?2 AND name < ?3 AND placement = ?4",
                params![space, start, after(&start), from.placement],
                |row| row.get::<_, String>(0),
            );
            if let Some(heir) = heir.optional()? {
                add_sample(connection, space, namespace, &heir, from.placement)?;
            }
        }
    }
    Ok(())
}
