//! The entity types that facts and lineage rest on, and the aspects that we read from each.

/// What every kind of asset can carry.
const OF_ASSETS: &str = "status documentation globalTags glossaryTerms ownership deprecation \
    domains container browsePathsV2 dataPlatformInstance subTypes";

const PAGE: u32 = 1_000;

pub(crate) struct Kind {
    pub name: &'static str,
    /// Fewer for large entities, and more for small ones that outnumber the datasets.
    pub page: u32,
    shared: &'static str,
    own: &'static str,
}

pub(crate) const KINDS: [Kind; 22] = [
    Kind::asset(
        "dataset",
        "datasetProperties editableDatasetProperties schemaMetadata \
         editableSchemaMetadata datasetDeprecation siblings upstreamLineage \
         structuredProperties",
    )
    .paged(500),
    Kind::asset("container", "containerProperties editableContainerProperties"),
    Kind::asset("dataFlow", "dataFlowInfo"),
    Kind::asset("dataJob", "dataJobInfo dataJobInputOutput"),
    Kind::asset("chart", "chartInfo editableChartProperties"),
    Kind::asset("dashboard", "dashboardInfo editableDashboardProperties"),
    Kind::asset("mlModel", "mlModelProperties"),
    Kind::asset("mlModelGroup", ""),
    Kind::other(
        "mlFeature",
        "status documentation globalTags glossaryTerms ownership deprecation domains \
         mlFeatureProperties",
    ),
    Kind::other(
        "mlFeatureTable",
        "status documentation globalTags glossaryTerms ownership deprecation domains",
    ),
    Kind::other(
        "mlPrimaryKey",
        "status globalTags glossaryTerms ownership deprecation domains \
         mlPrimaryKeyProperties",
    ),
    Kind::other(
        "schemaField",
        "status documentation globalTags glossaryTerms ownership deprecation domains \
         businessAttributes",
    )
    .paged(5_000),
    Kind::other("businessAttribute", "status businessAttributeInfo"),
    Kind::other("domain", "ownership domainProperties"),
    Kind::other(
        "dataProduct",
        "status globalTags glossaryTerms ownership deprecation domains \
         dataProductProperties",
    ),
    Kind::other(
        "glossaryTerm",
        "status ownership deprecation domains glossaryTermInfo glossaryRelatedTerms",
    ),
    Kind::other("glossaryNode", "status glossaryNodeInfo"),
    Kind::other("tag", "status ownership deprecation tagProperties"),
    Kind::other("corpuser", "status corpUserInfo groupMembership nativeGroupMembership"),
    Kind::other("corpGroup", "status ownership corpGroupInfo"),
    Kind::other("assertion", "status assertionInfo").paged(5_000),
    Kind::other("structuredProperty", "status propertyDefinition"),
];

impl Kind {
    const fn asset(name: &'static str, own: &'static str) -> Self {
        Self { name, page: PAGE, shared: OF_ASSETS, own }
    }

    const fn other(name: &'static str, own: &'static str) -> Self {
        Self { name, page: PAGE, shared: "", own }
    }

    const fn paged(self, page: u32) -> Self {
        Self { page, ..self }
    }

    /// A server without datasets is not an older DataHub but something else.
    pub(crate) fn is_essential(&self) -> bool {
        self.name == "dataset"
    }

    /// With the key, since the server leaves out an entity that has none of the aspects asked for.
    pub(crate) fn aspects(&self) -> impl Iterator<Item = String> {
        let names = self.shared.split_whitespace().chain(self.own.split_whitespace());
        std::iter::once(hedgerow_datahub::key_aspect(self.name)).chain(names.map(str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::aspects::Aspects;

    #[test]
    fn a_copy_asks_for_exactly_the_aspects_that_we_read() {
        let asked: BTreeSet<String> = KINDS.iter().flat_map(|it| it.aspects().skip(1)).collect();
        assert_eq!(asked, Aspects::NAMES.iter().map(|name| (*name).to_owned()).collect());
    }
}
