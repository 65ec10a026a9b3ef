//! Each entity's `schemaMetadata`. It is most of a catalog's bulk, so it lies apart from the rest.

use rusqlite::{Connection, OptionalExtension, params};

use crate::StoreError;
use crate::aspects::PackedSchema;
use crate::aspects::shapes::Schema;

pub(super) fn read(
    connection: &Connection,
    entity: i64,
) -> Result<Option<Box<Schema>>, StoreError> {
    let mut select = connection.prepare_cached("SELECT json FROM schemas WHERE entity = ?1")?;
    let json: Option<String> = select.query_row([entity], |row| row.get(0)).optional()?;
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
}

pub(super) fn exists(connection: &Connection, entity: i64) -> rusqlite::Result<bool> {
    connection.prepare_cached("SELECT 1 FROM schemas WHERE entity = ?1")?.exists([entity])
}

pub(super) fn write(
    connection: &Connection,
    entity: i64,
    schema: &PackedSchema,
) -> rusqlite::Result<()> {
    let mut insert =
        connection.prepare_cached("INSERT OR REPLACE INTO schemas VALUES (?1, ?2, ?3)")?;
    insert.execute(params![entity, schema.paths, schema.json]).map(drop)
}

pub(super) fn delete(connection: &Connection, entity: i64) -> rusqlite::Result<()> {
    connection.prepare_cached("DELETE FROM schemas WHERE entity = ?1")?.execute([entity]).map(drop)
}

/// The field paths in every source's schema for this URN, each followed by a line break.
pub(super) fn paths(connection: &Connection, urn: &str) -> rusqlite::Result<String> {
    let mut select = connection
        .prepare_cached("SELECT paths FROM entities JOIN schemas ON entity = id WHERE urn = ?1")?;
    select.query_map([urn], |row| row.get::<_, String>(0))?.collect()
}
