//! Who put a dataset in the catalog, which decides what it shows about the tables around it.

use hedgerow_model::Urn;
use serde::Serialize;

use super::Facts;
use crate::aspects::Aspects;

/// The sub-types that tell a manifest's datasets from those of a listing.
pub(crate) const BUILT: &str = "Built by dbt";
pub(crate) const SOURCE: &str = "dbt source";

/// From the least telling to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum Origin {
    /// Nothing describes it. dbt's ingestion leaves such an entry for each table that it builds.
    Bare,
    /// A dbt project reads it.
    DbtSource,
    /// A dbt project builds it.
    DbtBuilt,
    /// It comes from a listing of its warehouse.
    Listed,
}

impl Origin {
    fn of(urn: &Urn, version: &Aspects) -> Self {
        let is_on_dbt = |urn: &Urn| urn.dataset().is_some_and(|key| key.platform == "dbt");
        let has_type = |wanted: &str| {
            let mut types = version.sub_types.iter().flat_map(|it| &it.type_names);
            types.any(|name| name.eq_ignore_ascii_case(wanted))
        };
        let is_its_model = |input: &&Urn| {
            is_on_dbt(input) && input.short_name().eq_ignore_ascii_case(urn.short_name())
        };
        if has_type(SOURCE) || is_on_dbt(urn) && has_type("source") {
            Self::DbtSource
        } else if has_type(BUILT) || is_on_dbt(urn) {
            Self::DbtBuilt
        } else if version.dataset.is_some()
            || version.schema.is_some()
            || version.container.is_some()
        {
            Self::Listed
        } else if version.inputs().iter().any(is_its_model) {
            Self::DbtBuilt
        } else {
            Self::Bare
        }
    }
}

impl<'a> Facts<'a> {
    /// The most telling among the dataset's versions and its siblings'.
    pub(crate) fn origin(&mut self, urn: &'a Urn) -> Origin {
        let group = self.graph.sibling_group(urn).into_iter();
        let each =
            group.flat_map(|it| self.versions(it).iter().map(move |one| Origin::of(it, one)));
        each.max().unwrap_or(Origin::Bare)
    }
}
