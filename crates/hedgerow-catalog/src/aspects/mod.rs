//! One entity's aspects, as DataHub names and shapes them.

mod long_list;
mod patch;
pub(crate) mod shapes;

use std::any::TypeId;

use hedgerow_model::Urn;
use serde::de::Error as _;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::file::limits::check_tree;
use shapes::*;

pub(crate) use long_list::LongList;
pub(crate) use patch::Patch;
pub use patch::patch_aspect;

pub(crate) const SCHEMA: &str = "schemaMetadata";

/// Declares the aspects that we use: supporting another is one more row.
macro_rules! aspects {
    ($($name:literal $field:ident: $shape:ty,)*) => {
        #[derive(Debug, Default, Serialize, Deserialize)]
        pub(crate) struct Aspects {
            $(#[serde(rename = $name, skip_serializing_if = "Option::is_none")]
            pub $field: Option<Box<$shape>>,)*
        }

        impl Aspects {
            pub(crate) const NAMES: &[&str] = &[$($name),*];


            pub(crate) fn is_verbatim(name: &str) -> bool {
                match name {
                    $($name => TypeId::of::<$shape>() == TypeId::of::<Verbatim>(),)*
                    _ => false,
                }
            }

            pub(crate) fn is_empty(&self) -> bool {
                $(self.$field.is_none())&&*
            }

            pub(crate) fn has(&self, name: &str) -> bool {
                match name {
                    $($name => self.$field.is_some(),)*
                    _ => false,
                }
            }

            /// Replaces one aspect. `json` must give an object.
            fn read(&mut self, name: &str, json: &str) -> serde_json::Result<()> {
                match name {
                    $($name => self.$field = Some(serde_json::from_str(json)?),)*
                    _ => drop(serde_json::from_str::<serde::de::IgnoredAny>(json)?),
                }
                Ok(())
            }

            /// Takes over each aspect that the other has.
            pub(crate) fn absorb(&mut self, other: Self) {
                $(if other.$field.is_some() {
                    self.$field = other.$field;
                })*
            }

            pub(crate) fn remove(&mut self, name: &str) {
                match name {
                    $($name => self.$field = None,)*
                    _ => {}
                }
            }

            /// `null` if the aspect is missing.
            fn json(&self, name: &str) -> serde_json::Result<String> {
                match name {
                    $($name => serde_json::to_string(&self.$field),)*
                    _ => Ok(Value::Null.to_string()),
                }
            }
        }
    };
}

aspects! {
    "status" status: Status,
    "datasetProperties" dataset: Properties,
    "editableDatasetProperties" edited_dataset: Properties,
    "documentation" documentation: Documentation,
    "schemaMetadata" schema: Schema,
    "editableSchemaMetadata" edited_schema: EditableSchema,
    "businessAttributes" business_attributes: BusinessAttributes,
    "businessAttributeInfo" business_attribute: BusinessAttribute,
    "globalTags" tags: Tags,
    "glossaryTerms" terms: Terms,
    "ownership" ownership: Ownership,
    "deprecation" deprecation: Deprecation,
    "datasetDeprecation" legacy_deprecation: Deprecation,
    "domains" domains: Domains,
    "container" container: Container,
    "browsePathsV2" browse_path: BrowsePath,
    "dataPlatformInstance" platform_instance: PlatformInstance,
    "siblings" siblings: Siblings,
    "subTypes" sub_types: SubTypes,
    "upstreamLineage" upstream_lineage: UpstreamLineage,
    "dataJobInputOutput" job_lineage: JobInputOutput,
    "dataJobInfo" job: Properties,
    "dataFlowInfo" flow: Properties,
    "chartInfo" chart: ChartInfo,
    "editableChartProperties" edited_chart: Properties,
    "dashboardInfo" dashboard: DashboardInfo,
    "editableDashboardProperties" edited_dashboard: Properties,
    "containerProperties" container_properties: Properties,
    "editableContainerProperties" edited_container: Properties,
    "domainProperties" domain: DomainProperties,
    "dataProductProperties" data_product: Properties,
    "tagProperties" tag: Properties,
    "glossaryTermInfo" term: GlossaryEntry,
    "glossaryNodeInfo" node: GlossaryEntry,
    "glossaryRelatedTerms" related_terms: RelatedTerms,
    "mlFeatureProperties" ml_feature: MlProperties,
    "mlPrimaryKeyProperties" ml_primary_key: MlProperties,
    "mlModelProperties" ml_model: MlProperties,
    "corpUserInfo" user: UserInfo,
    "corpGroupInfo" group: GroupInfo,
    "groupMembership" group_membership: Verbatim,
    "nativeGroupMembership" native_group_membership: Verbatim,
    "assertionInfo" assertion: Verbatim,
    "structuredProperties" structured_properties: Verbatim,
    "propertyDefinition" property_definition: Verbatim,
}

/// An entity's name and description.
type Caption<'a> = (Option<&'a str>, Option<&'a str>);

/// A schema as it is stored.
#[derive(Debug)]
pub(crate) struct PackedSchema {
    /// Each field's, followed by a line break.
    pub paths: String,
    pub json: String,
}

impl PackedSchema {
    pub(crate) fn of(schema: &Schema) -> serde_json::Result<Self> {
        let paths = Vec::from_iter(schema.fields.iter().flat_map(|it| [&*it.field_path, "\n"]));
        Ok(Self { paths: paths.concat(), json: serde_json::to_string(schema)? })
    }
}

impl Aspects {
    /// Replaces one aspect, after checking its shape.
    pub(crate) fn set(&mut self, name: &str, json: &str) -> serde_json::Result<()> {
        // Serde would also fill a struct from an array, field by field.
        if !json.trim_start().starts_with('{') {
            return Err(serde_json::Error::custom("expected an object"));
        }
        if Self::is_verbatim(name) {
            check_tree(json)?;
        }
        self.read(name, json)
    }

    /// Null if the aspect is missing.
    pub(crate) fn get(&self, name: &str) -> serde_json::Result<Value> {
        let json = self.json(name)?;
        check_tree(&json)?;
        serde_json::from_str(&json)
    }

    pub(crate) fn removed(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.removed == Some(true))
    }

    pub(crate) fn instance(&self) -> Option<&Urn> {
        self.platform_instance.as_ref()?.instance.as_ref()
    }

    /// From whichever ingested aspect describes this kind of entity.
    pub(crate) fn caption(&self) -> Option<Caption<'_>> {
        fn caption<'a>(name: &'a Option<String>, description: &'a Option<String>) -> Caption<'a> {
            (name.as_deref(), description.as_deref())
        }
        let plain = [&self.dataset, &self.container_properties, &self.job, &self.flow]
            .into_iter()
            .chain([&self.data_product, &self.tag]);
        (plain.flatten().map(|it| caption(&it.name, &it.description)))
            .chain(self.glossary().map(|it| caption(&it.name, &it.description)))
            .chain(self.ml().map(|it| caption(&it.name, &it.description)))
            .chain(self.domain.iter().map(|it| caption(&it.name, &it.description)))
            .chain(self.chart.iter().map(|it| caption(&it.title, &it.description)))
            .chain(self.dashboard.iter().map(|it| caption(&it.title, &it.description)))
            .next()
    }

    /// What a person wrote comes before what was ingested.
    pub(crate) fn description(&self) -> Option<&str> {
        let edited = [
            &self.edited_dataset,
            &self.edited_container,
            &self.edited_chart,
            &self.edited_dashboard,
        ];
        let documented = self.documentation.iter().flat_map(|it| &it.documentations);
        (edited.into_iter().flatten().filter_map(|it| it.description.as_deref()))
            .chain(self.caption().and_then(|(_, description)| description))
            .chain(documented.map(|entry| entry.documentation.as_str()))
            .find(|text| !text.trim().is_empty())
    }

    pub(crate) fn own_domains(&self) -> impl Iterator<Item = &Urn> {
        self.domains.iter().flat_map(|it| {
            let associated = it.domain_associations.iter().flatten().map(|entry| &entry.domain);
            it.domains.iter().chain(associated)
        })
    }

    /// Nearest first.
    pub(crate) fn containers(&self) -> impl Iterator<Item = &Urn> {
        let browsed = (self.browse_path.iter().flat_map(|it| it.path.iter().rev()))
            .filter_map(|step| step.urn.as_ref())
            .filter(|urn| urn.entity_type() == "container");
        self.container.iter().map(|it| &it.container).chain(browsed)
    }

    pub(crate) fn named_siblings(&self) -> impl Iterator<Item = &Urn> {
        self.siblings.iter().flat_map(|it| &it.siblings)
    }

    /// Ingested fields, then edited ones.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        let edited = self.edited_schema.iter().flat_map(|it| &it.editable_schema_field_info);
        self.schema.iter().flat_map(|it| &it.fields).chain(edited)
    }

    pub(crate) fn linked_attribute(&self) -> Option<&Urn> {
        Some(
            &self.business_attributes.as_ref()?.business_attribute.as_ref()?.business_attribute_urn,
        )
    }

    /// The terms that this term is directly a kind of.
    pub(crate) fn broader_terms(&self) -> impl Iterator<Item = &Urn> {
        self.related_terms.iter().flat_map(|it| it.is_related_terms.iter().flatten())
    }

    pub(crate) fn parent_node(&self) -> Option<&Urn> {
        self.glossary().find_map(|it| it.parent_node.as_ref())
    }

    /// The other entities on which this one's effective facts depend.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = &Urn> {
        let terms = (self.terms.as_deref().into_iter())
            .chain(self.fields().filter_map(|field| field.glossary_terms.as_ref()))
            .chain(self.business_attribute.iter().filter_map(|it| it.glossary_terms.as_ref()));
        let tags = (self.tags.as_deref().into_iter())
            .chain(self.fields().filter_map(|field| field.global_tags.as_ref()))
            .chain(self.business_attribute.iter().filter_map(|it| it.global_tags.as_ref()));
        (self.named_siblings().chain(self.containers()).chain(self.own_domains()))
            .chain(self.domain.iter().filter_map(|it| it.parent_domain.as_ref()))
            .chain(terms.flat_map(|it| &it.terms).map(|term| &term.urn))
            .chain(tags.flat_map(|it| &it.tags).map(|it| &it.tag))
            .chain(self.broader_terms())
            .chain(self.parent_node())
            .chain(self.linked_attribute())
    }

    /// What these aspects say flows into their entity.
    pub(crate) fn inputs(&self) -> Vec<&Urn> {
        let upstreams = self.upstream_lineage.iter().flat_map(|it| &it.upstreams);
        let mut inputs: Vec<&Urn> = upstreams.map(|upstream| &upstream.dataset).collect();
        if let Some(job) = &self.job_lineage {
            inputs.extend(both(&job.input_datasets, &job.input_dataset_edges));
            inputs.extend(both(&job.input_datajobs, &job.input_datajob_edges));
        }
        if let Some(chart) = &self.chart {
            inputs.extend(both(&None, &chart.input_edges));
            inputs.extend(chart.inputs.iter().flatten().map(|input| match input {
                ChartInput::Plain(urn) | ChartInput::Tagged { string: urn } => urn,
            }));
        }
        if let Some(dashboard) = &self.dashboard {
            inputs.extend(both(&dashboard.charts, &dashboard.chart_edges));
            inputs.extend(both(&dashboard.datasets, &dashboard.dataset_edges));
            inputs.extend(both(&None, &dashboard.dashboards));
        }
        inputs.extend(self.ml().flat_map(|it| it.sources.iter().chain(&it.ml_features).flatten()));
        inputs
    }

    /// What these aspects say their entity flows into.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Urn> {
        self.job_lineage
            .iter()
            .flat_map(|job| both(&job.output_datasets, &job.output_dataset_edges))
    }

    /// The entity that an assertion checks. Each kind of assertion names it in a part of its own.
    pub(crate) fn asserted(&self) -> Option<Urn> {
        let info = self.assertion.as_ref().filter(|_| !self.removed())?;
        let named = info.values().filter_map(|part| part.get("dataset").or(part.get("entity")));
        named.chain(info.get("entityUrn")).find_map(|urn| Urn::parse(urn.as_str()?).ok())
    }

    fn glossary(&self) -> impl Iterator<Item = &GlossaryEntry> {
        self.term.as_deref().into_iter().chain(self.node.as_deref())
    }

    fn ml(&self) -> impl Iterator<Item = &MlProperties> {
        [&self.ml_feature, &self.ml_primary_key, &self.ml_model]
            .into_iter()
            .flat_map(Option::as_deref)
    }
}

/// Lineage comes as plain URNs, as edges, or as both.
fn both<'a>(
    plain: &'a Option<Vec<Urn>>,
    edges: &'a Option<Vec<Edge>>,
) -> impl Iterator<Item = &'a Urn> {
    plain.iter().flatten().chain(edges.iter().flatten().map(|edge| &edge.destination_urn))
}

/// The dataset and the field path of a schemaField entity.
pub(crate) fn field_of(urn: &Urn) -> Option<(Urn, String)> {
    if urn.entity_type() != "schemaField" {
        return None;
    }
    let parts = urn.parts();
    let (parent, path) = parts.split_first()?;
    let path = path.join(",").replace("%2C", ",").replace("%28", "(").replace("%29", ")");
    Some((Urn::parse(*parent).ok()?, path))
}
