//! The entity types that facts and lineage rest on, and the aspects that we read from each.

/// What every kind of asset can carry.
const OF_ASSETS: &str = "status documentation globalTags glossaryTerms ownership deprecation \
    domains container browsePathsV2 dataPlatformInstance subTypes";

/// What the other kinds that have owners and labels can carry, with and without documentation.
const DOCUMENTED: &str =
    "status documentation globalTags glossaryTerms ownership deprecation domains";
const LABELLED: &str = "status globalTags glossaryTerms ownership deprecation domains";
const PAGE: u32 = 1_000;

pub(crate) struct Kind {
    pub name: &'static str,
    /// Fewer for large entities, and more for small ones that outnumber the datasets.
    pub page: u32,
    shared: &'static str,
    own: &'static str,
}

pub(crate) const KINDS: [Kind; 22] = [
    Kind::new(
        "dataset",
        OF_ASSETS,
        "datasetProperties editableDatasetProperties schemaMetadata \
         editableSchemaMetadata datasetDeprecation siblings upstreamLineage \
         structuredProperties",
    )
    .paged(500),
    Kind::new("container", OF_ASSETS, "containerProperties editableContainerProperties"),
    Kind::new("dataFlow", OF_ASSETS, "dataFlowInfo"),
    Kind::new("dataJob", OF_ASSETS, "dataJobInfo dataJobInputOutput"),
    Kind::new("chart", OF_ASSETS, "chartInfo editableChartProperties"),
    Kind::new("dashboard", OF_ASSETS, "dashboardInfo editableDashboardProperties"),
    Kind::new("mlModel", OF_ASSETS, "mlModelProperties"),
    Kind::new("mlModelGroup", OF_ASSETS, ""),
    Kind::new("mlFeature", DOCUMENTED, "mlFeatureProperties"),
    Kind::new("mlFeatureTable", DOCUMENTED, ""),
    Kind::new("mlPrimaryKey", LABELLED, "mlPrimaryKeyProperties"),
    Kind::new("schemaField", DOCUMENTED, "businessAttributes").paged(5_000),
    Kind::new("businessAttribute", "", "status businessAttributeInfo"),
    Kind::new("domain", "", "ownership domainProperties"),
    Kind::new("dataProduct", LABELLED, "dataProductProperties"),
    Kind::new(
        "glossaryTerm",
        "",
        "status ownership deprecation domains glossaryTermInfo glossaryRelatedTerms",
    ),
    Kind::new("glossaryNode", "", "status glossaryNodeInfo"),
    Kind::new("tag", "", "status ownership deprecation tagProperties"),
    Kind::new("corpuser", "", "status corpUserInfo groupMembership nativeGroupMembership"),
    Kind::new("corpGroup", "", "status ownership corpGroupInfo"),
    Kind::new("assertion", "", "status assertionInfo").paged(5_000),
    Kind::new("structuredProperty", "", "status propertyDefinition"),
];

impl Kind {
    const fn new(name: &'static str, shared: &'static str, own: &'static str) -> Self {
        Self { name, page: PAGE, shared, own }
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
