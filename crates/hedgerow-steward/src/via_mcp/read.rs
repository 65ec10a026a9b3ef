//! The server's reading tools as an inventory.

use std::collections::HashSet;
use std::sync::Arc;

use hedgerow_catalog::plain_field_path;
use hedgerow_model::{
    Asset, Column, Dataset, Deprecation, Domain, Inventory, InventoryItem, Label, Lookup,
    LookupError, Unknown, Urn,
};
use serde_json::Value;

use super::names::{Labelling, TAGS, TERMS};
use super::{Route, list, text, urn_at, urns};

impl Inventory for Route {
    fn survey(&self, visit: &mut dyn FnMut(InventoryItem)) {
        let (listed, outcome) = self.search("dataset");
        if let Err(cause) = outcome {
            visit(unknown(None, "the list of datasets", &cause));
        }
        let mut beyond = Vec::new();
        for (urn, entity) in self.fetch_all(&listed) {
            let missing = || LookupError::new("search lists it, but get_entities does not find it");
            match entity.and_then(|it| self.dataset_of(urn, &it.ok_or_else(missing)?)) {
                Ok(dataset) => {
                    beyond.extend(dataset.downstream.iter().flatten().cloned());
                    visit(InventoryItem::Dataset(dataset.into()));
                }
                Err(cause) if self.rpc.is_broken() => {
                    return visit(unknown(None, "the rest of the catalog", &cause));
                }
                Err(cause) => visit(unknown(Some(urn), "the dataset", &cause)),
            }
        }
        self.follow(beyond, visit);
    }

    fn dataset(&self, urn: &Urn) -> Lookup<Dataset> {
        if urn.dataset().is_none() {
            return Lookup::Absent;
        }
        self.look_up(urn, |entity| self.dataset_of(urn, entity))
    }

    fn entity(&self, urn: &Urn) -> Lookup<Asset> {
        self.look_up(urn, |entity| asset_of(urn, entity))
    }
}

impl Route {
    fn look_up<T>(
        &self,
        urn: &Urn,
        read: impl FnOnce(&Value) -> Result<T, LookupError>,
    ) -> Lookup<T> {
        let found = self.fetch(urn).and_then(|entity| entity.as_ref().map(read).transpose());
        found.map_or_else(Lookup::Failed, |found| found.map_or(Lookup::Absent, Lookup::Found))
    }

    /// Reports the edges out of jobs, charts and whatever else is not a dataset.
    fn follow(&self, mut waiting: Vec<Urn>, visit: &mut dyn FnMut(InventoryItem)) {
        let mut seen = HashSet::new();
        while let Some(from) = waiting.pop() {
            if from.dataset().is_some() || !seen.insert(from.clone()) {
                continue;
            }
            match self.neighbours(&from, false) {
                Ok(ends) => {
                    for to in ends {
                        waiting.push(to.clone());
                        visit(InventoryItem::Edge { from: from.clone(), to });
                    }
                }
                Err(cause) => visit(unknown(Some(&from), "lineage", &cause)),
            }
        }
    }

    /// A label that cannot be told fails the whole dataset, since its absence would look like a gap.
    fn dataset_of(&self, urn: &Urn, entity: &Value) -> Result<Dataset, LookupError> {
        let mut asset = asset_of(urn, entity)?;
        for field in self.fields(urn, entity)? {
            let path = text(&field, "/fieldPath");
            Arc::make_mut(&mut asset.columns).push(Column {
                name: plain_field_path(
                    path.ok_or_else(|| LookupError::new("a field has no path"))?,
                ),
                data_type: first_text(&field, &["/nativeDataType", "/type"]),
                description: first_text(&field, &["/editedDescription", "/description"]),
                tags: self.labels(&field, &TAGS)?,
                terms: self.labels(&field, &TERMS)?,
            });
        }
        // A union's branches are several fields with one plain path.
        let (mut columns, mut seen) = (asset.columns.to_vec(), HashSet::new());
        columns.retain(|column| seen.insert(column.name.to_lowercase()));
        let has_run =
            list(entity, "/health").iter().any(|it| text(it, "/type") == Some("ASSERTIONS"));
        let unseen = || LookupError::new("the MCP route sees only assertions that have results");
        let assigned = list(entity, "/structuredProperties/properties").iter();
        let assigned = assigned.filter(|it| !list(it, "/values").is_empty());
        Ok(Dataset {
            asset,
            columns,
            containers: Vec::new(),
            upstream: self.neighbours(urn, true),
            downstream: self.neighbours(urn, false),
            has_assertion: has_run.then_some(true).ok_or_else(unseen),
            properties: assigned.map(|it| urn_at(it, "/structuredProperty/urn")).collect(),
        })
    }

    fn labels(&self, field: &Value, kind: &Labelling) -> Result<Vec<Label>, LookupError> {
        let names = list(field, kind.ingested).iter().chain(list(field, kind.edited));
        names
            .filter_map(Value::as_str)
            .map(|name| Ok(self.label_named(kind, name)?.clone().into()))
            .collect()
    }
}

/// Without its columns.
pub(super) fn asset_of(urn: &Urn, entity: &Value) -> Result<Asset, LookupError> {
    let labels = |entries, pointer| {
        urns(entity, entries, pointer).map(|urns| urns.into_iter().map(Label::from).collect())
    };
    let is_deprecated = entity.pointer("/deprecation/deprecated") == Some(&Value::Bool(true));
    let note = first_text(entity, &["/deprecation/note"]);
    let name = first_text(entity, &["/properties/name", "/properties/displayName"]);
    Ok(Asset {
        name: name
            .filter(|_| urn.dataset().is_none())
            .unwrap_or_else(|| urn.short_name().to_owned()),
        domains: Vec::from_iter(entity.pointer("/domain/domain").map(domain_of).transpose()?),
        owners: urns(entity, "/ownership/owners", "/owner/urn")?,
        description: first_text(
            entity,
            &["/editableProperties/description", "/properties/description"],
        ),
        tags: labels("/tags/tags", "/tag/urn")?,
        terms: labels("/glossaryTerms/terms", "/term/urn")?,
        deprecation: is_deprecated.then_some(Deprecation { note, replacement: None }),
        ..Asset::new(urn.clone())
    })
}

fn domain_of(domain: &Value) -> Result<Domain, LookupError> {
    let urn = urn_at(domain, "/urn")?;
    let name = text(domain, "/properties/name").unwrap_or(urn.id()).to_owned();
    Ok(Domain { urn, name, ancestors: urns(domain, "/parentDomains/domains", "/urn")? })
}

fn first_text(value: &Value, pointers: &[&str]) -> Option<String> {
    pointers.iter().find_map(|pointer| text(value, pointer)).map(str::to_owned)
}

fn unknown(urn: Option<&Urn>, what: &str, cause: &LookupError) -> InventoryItem {
    InventoryItem::Unknown(Unknown {
        urn: urn.cloned(),
        what: what.into(),
        cause: cause.to_string(),
    })
}
