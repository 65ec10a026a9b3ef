//! Manifests in a store that was written before their datasets were given a sub-type.

use std::borrow::Borrow;

use hedgerow_model::Urn;
use rusqlite::{Connection, params};

use super::{DOMAINS, Snapshot, after};
use crate::StoreError;
use crate::aspects::Aspects;
use crate::aspects::shapes::SubTypes;
use crate::facts::origin::{BUILT, SOURCE};
use crate::store::sources::StoredSource;

const EXPOSURES: &str = "urn:li:dashboard:(dbt,";

impl<C: Borrow<Connection>> Snapshot<C> {
    /// Adds the sub-type if the dataset has just the aspects that such an import wrote.
    pub(super) fn mark_if_from_manifest(
        &self,
        urn: &Urn,
        source: &StoredSource,
        aspects: &mut Aspects,
    ) -> Result<(), StoreError> {
        let written = ["datasetProperties", "globalTags", "ownership", "upstreamLineage"];
        let never = ["subTypes", "status", "container", "dataPlatformInstance", "browsePathsV2"];
        if written.iter().all(|name| aspects.has(name))
            && !never.iter().any(|name| aspects.has(name))
            && self.counts_as_a_manifest_does(source)?
        {
            // Every source is in PROD with no input. A seed there looks the same, and so shows less.
            let is_source = urn.dataset().is_some_and(|key| key.environment == "PROD")
                && aspects.inputs().is_empty();
            let type_names = vec![if is_source { SOURCE } else { BUILT }.to_owned()];
            aspects.sub_types = Some(Box::new(SubTypes { type_names }));
        }
        Ok(())
    }

    /// A manifest counts one record for each entity, and DataHub's files one for each aspect.
    fn counts_as_a_manifest_does(&self, source: &StoredSource) -> Result<bool, StoreError> {
        let mut count = self
            .prepare("SELECT count(*) FROM entities WHERE urn > ?1 AND urn < ?2 AND source = ?3")?;
        let mut entities = source.info.datasets;
        for start in [EXPOSURES, DOMAINS] {
            let found: i64 =
                count.query_row(params![start, after(start), source.id], |row| row.get(0))?;
            entities += found.unsigned_abs();
        }
        Ok(!source.info.files.is_empty() && entities == source.info.records)
    }
}
