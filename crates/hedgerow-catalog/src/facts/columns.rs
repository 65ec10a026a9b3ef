//! A column's facts live in four places, on any sibling, under either form of its path.

use hedgerow_model::{Column, Urn};
use indexmap::IndexMap;

use super::Facts;
use crate::aspects::field_of;
use crate::aspects::shapes::{Tags, Terms};
use crate::plain_field_path;

#[derive(Default)]
struct Draft<'a> {
    name: String,
    data_type: Option<&'a str>,
    description: Option<&'a str>,
    tags: Vec<&'a Tags>,
    terms: Vec<&'a Terms>,
}

/// By lower-cased name, in the order first seen.
type Drafts<'a> = IndexMap<String, Draft<'a>>;

impl<'a> Facts<'a> {
    pub(super) fn columns(&mut self, group: &[&'a Urn]) -> Vec<Column> {
        let versions: Vec<_> = group.iter().flat_map(|member| self.versions(member)).collect();
        let mut drafts = Drafts::with_capacity(
            versions.iter().flat_map(|it| &it.schema).map(|it| it.fields.len()).sum(),
        );
        // The schemas go first, since they decide each column's place and spelling.
        for field in versions.iter().flat_map(|it| &it.schema).flat_map(|it| &it.fields) {
            let draft = column(&mut drafts, &field.field_path);
            draft.data_type = draft.data_type.or(field.native_data_type.as_deref());
        }
        let edited = versions.iter().flat_map(|it| &it.edited_schema);
        let ingested = versions.iter().flat_map(|it| &it.schema).flat_map(|it| &it.fields);
        let ingested = ingested.filter(|it| {
            it.description.is_some() || it.global_tags.is_some() || it.glossary_terms.is_some()
        });
        for field in edited.flat_map(|it| &it.editable_schema_field_info).chain(ingested) {
            let (tags, terms) = (field.global_tags.as_ref(), field.glossary_terms.as_ref());
            column(&mut drafts, &field.field_path).add(field.description.as_deref(), tags, terms);
        }
        let graph = self.graph;
        for entity in group.iter().flat_map(|member| graph.attached(member)) {
            if let Some((_, path)) = field_of(entity) {
                self.add_field_entity(entity, &path, &mut drafts);
            }
        }
        let finish = |draft: Draft<'a>| Column {
            name: draft.name,
            data_type: draft.data_type.map(str::to_owned),
            description: draft.description.map(str::to_owned),
            tags: self.tag_labels(draft.tags),
            terms: self.term_labels(draft.terms),
        };
        drafts.into_values().map(finish).collect()
    }

    fn add_field_entity(&mut self, entity: &Urn, path: &str, drafts: &mut Drafts<'a>) {
        for version in self.versions(entity) {
            let draft = column(drafts, path);
            draft.add(version.description(), version.tags.as_deref(), version.terms.as_deref());
            let linked = version.linked_attribute().map_or(&[][..], |urn| self.versions(urn));
            for attribute in linked.iter().flat_map(|it| &it.business_attribute) {
                let (tags, terms) =
                    (attribute.global_tags.as_ref(), attribute.glossary_terms.as_ref());
                draft.add(attribute.description.as_deref(), tags, terms);
            }
        }
    }
}

fn column<'d, 'a>(drafts: &'d mut Drafts<'a>, path: &str) -> &'d mut Draft<'a> {
    let name = plain_field_path(path);
    drafts.entry(name.to_lowercase()).or_insert_with(|| Draft { name, ..Draft::default() })
}

impl<'a> Draft<'a> {
    fn add(
        &mut self,
        description: Option<&'a str>,
        tags: Option<&'a Tags>,
        terms: Option<&'a Terms>,
    ) {
        self.description = self.description.or(description.filter(|text| !text.trim().is_empty()));
        self.tags.extend(tags);
        self.terms.extend(terms);
    }
}
