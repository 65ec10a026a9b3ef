//! Questions that may read the whole store, and so are never asked by the hook.

use hedgerow_model::Urn;

use super::{Snapshot, urn_in};
use crate::{DatasetCounts, StoreError};

impl Snapshot {
    pub(crate) fn dataset_counts(&self) -> Result<DatasetCounts, StoreError> {
        let mut counts = self.prepare(
            "SELECT count(*), count(*) FILTER (WHERE urn NOT GLOB '*,PROD)') FROM names",
        )?;
        let (all, outside_prod): (i64, i64) = counts.query_row([], |row| row.try_into())?;
        Ok(DatasetCounts {
            datasets: all.unsigned_abs(),
            outside_prod: outside_prod.unsigned_abs(),
        })
    }

    /// Whether the entity is described, or some aspect refers to it.
    pub(crate) fn mentions(&self, urn: &Urn) -> Result<bool, StoreError> {
        let mut mention = self.prepare(
            "SELECT 1 FROM entities WHERE urn = ?1
             UNION ALL SELECT 1 FROM entities WHERE instr(aspects, json_quote(?1))
             UNION ALL SELECT 1 FROM schemas WHERE instr(json, json_quote(?1))",
        )?;
        Ok(mention.exists([urn.as_str()])?)
    }

    pub(crate) fn has_dataset(&self, test: &dyn Fn(&Urn) -> bool) -> Result<bool, StoreError> {
        let mut all = self.prepare("SELECT urn FROM names")?;
        let found = all.query_and_then([], urn_in)?.find(|urn| urn.as_ref().map_or(true, test));
        Ok(found.transpose()?.is_some())
    }

    pub(crate) fn has_datasets_in(&self, domains: &[Urn]) -> Result<bool, StoreError> {
        let mut members = domains.iter().map(|domain| self.postings(domain.as_str()));
        members.try_fold(false, |any, members| Ok(any || !members?.is_empty()))
    }
}
