//! What the steward asks of a store. No list here is ever cut short.

use std::borrow::Borrow;

use hedgerow_model::Urn;
use rusqlite::{Connection, params};

use super::{Snapshot, after, urn_in};
use crate::StoreError;
use crate::store::{ASSERTED, DATASETS, DOWNSTREAM};

impl<C: Borrow<Connection>> Snapshot<C> {
    /// The next datasets, by URN, that some source has and has not soft-deleted.
    pub(crate) fn live_datasets(
        &self,
        last: Option<&Urn>,
        count: u32,
    ) -> Result<Vec<Urn>, StoreError> {
        let sql = "SELECT DISTINCT urn FROM entities WHERE urn > ?1 AND urn < ?2 AND live_dataset
             ORDER BY urn LIMIT ?3";
        self.all_urns(sql, params![last.map_or(DATASETS, Urn::as_str), after(DATASETS), count])
    }

    pub(crate) fn consumers(&self, urn: &Urn) -> Result<Vec<Urn>, StoreError> {
        self.linked(urn, DOWNSTREAM)
    }

    /// The jobs that name it as an output.
    pub(crate) fn producers(&self, urn: &Urn) -> Result<Vec<Urn>, StoreError> {
        self.all_urns("SELECT origin FROM links WHERE target = ?1 AND holder = 0", [urn.as_str()])
    }

    pub(crate) fn is_asserted(&self, urn: &Urn) -> Result<bool, StoreError> {
        Ok(!self.linked(urn, ASSERTED)?.is_empty())
    }

    /// The lineage edges of which neither end is among [`Self::live_datasets`].
    pub(crate) fn other_edges(&self, visit: &mut dyn FnMut(Urn, Urn)) -> Result<(), StoreError> {
        let mut edges = self.prepare(
            "SELECT DISTINCT origin, target FROM links WHERE kind = ?1 AND origin <> target
             AND NOT EXISTS (SELECT 1 FROM entities WHERE urn = origin AND live_dataset)
             AND NOT EXISTS (SELECT 1 FROM entities WHERE urn = target AND live_dataset)",
        )?;
        let mut rows = edges.query([DOWNSTREAM])?;
        while let Some(row) = rows.next()? {
            visit(urn_in(row)?, Urn::parse(row.get::<_, String>(1)?)?);
        }
        Ok(())
    }
}
