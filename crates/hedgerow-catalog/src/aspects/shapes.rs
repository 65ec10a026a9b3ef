//! The fields that we read from each aspect, under DataHub's own names. Others are dropped.
//!
//! A list that gives an aspect its meaning is required, so that a misspelt key is an error and not
//! an empty list.

use hedgerow_model::Urn;
use serde::{Deserialize, Serialize};

/// Declares structs whose fields after the `;` are optional, and are left out when missing.
macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident {
        $($field:ident: $kind:ty),*; $($optional:ident: $optional_kind:ty),*
    })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "an object")]
        pub(crate) struct $name {
            $(pub $field: $kind,)*
            $(#[serde(skip_serializing_if = "Option::is_none")]
            pub $optional: Option<$optional_kind>,)*
        }
    )*};
}

shapes! {
    Status { ; removed: bool }
    /// What the many `…Properties` and `…Info` aspects have in common.
    Properties { ; name: String, description: String }
    Documentation { documentations: Vec<DocumentationEntry>; }
    DocumentationEntry { documentation: String; attribution: Attribution }
    Attribution { ; source: String }

    Schema { fields: Vec<Field>; }
    EditableSchema { editable_schema_field_info: Vec<Field>; }
    Field {
        field_path: String;
        native_data_type: String, description: String, global_tags: Tags, glossary_terms: Terms
    }
    BusinessAttributes { ; business_attribute: BusinessAttributeLink }
    BusinessAttributeLink { business_attribute_urn: Urn; }
    BusinessAttribute { ; description: String, global_tags: Tags, glossary_terms: Terms }

    Tags { tags: Vec<Tag>; }
    Tag { tag: Urn; attribution: Attribution }
    Terms { terms: Vec<Term>; }
    Term { urn: Urn; attribution: Attribution }
    /// A term, or a node that holds terms.
    GlossaryEntry { ; name: String, description: String, parent_node: Urn }
    RelatedTerms { ; is_related_terms: Vec<Urn> }
    Ownership { owners: Vec<Owner>; }
    Owner { owner: Urn; r#type: String, type_urn: String, attribution: Attribution }
    Deprecation { deprecated: bool; note: String, replacement: Urn }

    Domains { domains: Vec<Urn>; domain_associations: Vec<DomainAssociation> }
    DomainAssociation { domain: Urn; attribution: Attribution }
    DomainProperties { ; name: String, description: String, parent_domain: Urn }
    Container { container: Urn; }
    BrowsePath { path: Vec<BrowseStep>; }
    BrowseStep { ; urn: Urn }
    PlatformInstance { ; instance: Urn }
    Siblings { siblings: Vec<Urn>; primary: bool }
    SubTypes { type_names: Vec<String>; }

    UpstreamLineage { upstreams: Vec<Upstream>; }
    Upstream { dataset: Urn; }
    Edge { destination_urn: Urn; }
    JobInputOutput {
        ;
        input_datasets: Vec<Urn>, input_dataset_edges: Vec<Edge>,
        input_datajobs: Vec<Urn>, input_datajob_edges: Vec<Edge>,
        output_datasets: Vec<Urn>, output_dataset_edges: Vec<Edge>
    }
    ChartInfo { ; title: String, description: String, inputs: Vec<ChartInput>, input_edges: Vec<Edge> }
    DashboardInfo {
        ;
        title: String, description: String, charts: Vec<Urn>, chart_edges: Vec<Edge>,
        datasets: Vec<Urn>, dataset_edges: Vec<Edge>, dashboards: Vec<Edge>
    }
    MlProperties { ; name: String, description: String, sources: Vec<Urn>, ml_features: Vec<Urn> }

    UserInfo { ; active: bool, display_name: String, full_name: String }
    GroupInfo { ; display_name: String, admins: Vec<Urn>, members: Vec<Urn> }
}

/// A union with one member, which writers encode in both ways.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a chart's input must be a dataset's URN")]
pub(crate) enum ChartInput {
    Plain(Urn),
    Tagged { string: Urn },
}

/// An aspect that is kept as it came.
pub(crate) type Verbatim = serde_json::Map<String, serde_json::Value>;
