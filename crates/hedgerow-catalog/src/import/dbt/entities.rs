//! The datasets, dashboards and domain that a manifest describes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use hedgerow_dbt::manifest::{Column, Exposure, Node, Owner};
use hedgerow_model::Urn;
use serde_json::{Value, json};

use super::{PRODUCTION, Project, labels};
use crate::ImportError;
use crate::aspects::Aspects;
use crate::facts::origin::{BUILT, SOURCE};

/// The dataset of each node that is in the warehouse, by dbt's unique id.
type Datasets<'a> = HashMap<&'a str, Urn>;
/// The nodes that name one relation. A seed, for example, may also be declared as a source.
type Aliases<'a> = Vec<(&'a str, &'a Node)>;

impl Project {
    pub(super) fn entities(&self) -> Result<Vec<(Urn, Aspects)>, ImportError> {
        let (mut datasets, mut relations) = (Datasets::new(), BTreeMap::<Urn, Aliases<'_>>::new());
        for (id, node) in self.manifest.nodes.iter().chain(&self.manifest.sources) {
            let Some(mut urn) = self.dataset(node, self.environment())? else { continue };
            // Every target reads the same sources, unless the project itself builds them.
            if node.is_source() && !relations.contains_key(&urn) || self.is_shared_snapshot(node) {
                urn = self.dataset(node, PRODUCTION)?.unwrap_or(urn);
            }
            datasets.insert(id, urn.clone());
            if let Some(view) = self.pointer(node)?.filter(|it| *it != urn) {
                relations.entry(view).or_default().push((id, node));
            }
            relations.entry(urn).or_default().push((id, node));
        }
        let tables = relations.iter().map(|(urn, it)| (urn.to_string(), self.table(it, &datasets)));
        let dashboards = self.manifest.exposures.iter().map(|(id, exposure)| {
            (format!("urn:li:dashboard:(dbt,{id})"), self.dashboard(exposure, &datasets))
        });
        // Properties would say that the domain has no parent, which another source may know better.
        let domain = (self.placement.domain.iter())
            .map(|urn| (urn.to_string(), json!({ "status": { "removed": false } })));
        let entity = |(urn, aspects): (String, Value)| {
            let aspects = serde_json::from_value(aspects)
                .map_err(|cause| ImportError::refused(&self.path, format!("{urn}: {cause}")))?;
            Ok((Urn::parse(urn).map_err(|cause| ImportError::refused(&self.path, cause))?, aspects))
        };
        tables.chain(dashboards).chain(domain).map(entity).collect()
    }

    /// Every target writes to a snapshot's `target_schema`, unless that is made from the target's.
    fn is_shared_snapshot(&self, node: &Node) -> bool {
        let Some(schema) = &node.config.target_schema else { return false };
        let stem = |name: &str| name.rsplit_once('_').map_or(name, |it| it.0).to_lowercase();
        let mut built = self.models().filter_map(|model| model.schema.as_deref());
        let place = format!("{}_{schema}", node.database.as_deref().unwrap_or_default());
        let is_trial = |word: &String| matches!(&**word, "dev" | "test" | "ci" | "sandbox");
        !built.any(|it| schema.to_lowercase().starts_with(&stem(it)))
            && !hedgerow_pii::label_words(&place).iter().any(is_trial)
    }

    fn table(&self, aliases: &Aliases<'_>, datasets: &Datasets<'_>) -> Value {
        let nodes = || aliases.iter().map(|(_, node)| *node);
        let metas = || nodes().flat_map(|it| [&it.meta, &it.config.meta, &it.source_meta]);
        let tags = nodes().flat_map(|it| it.tags.iter().chain(&it.config.tags));
        let groups = nodes().filter_map(|it| it.group.as_ref().or(it.config.group.as_ref()));
        let of_groups = groups.flat_map(|name| {
            let declared = self.manifest.groups.values().filter(move |group| group.name == *name);
            let people = declared.flat_map(|group| people(&group.owner));
            people.chain([labels::urn("corpGroup", name)])
        });
        let inputs = nodes().flat_map(|it| self.inputs(&it.depends_on.nodes, datasets));
        let upstreams: Vec<Value> = inputs.map(|urn| json!({ "dataset": urn })).collect();
        let sub_type = if nodes().all(Node::is_source) { SOURCE } else { BUILT };
        json!({
            "subTypes": { "typeNames": [sub_type] },
            "datasetProperties": {
                "name": nodes().map(|it| &it.name).next(),
                "description": nodes().map(|it| &it.description).find(|it| !it.is_empty()),
            },
            "schemaMetadata": { "fields": self.fields(aliases) },
            "globalTags": labels::tags(tags, metas()),
            "ownership": ownership(metas().flat_map(labels::owners).chain(of_groups)),
            "deprecation": nodes().find_map(|node| self.deprecation(node, datasets)),
            "domains": self.domains(),
            "upstreamLineage": { "upstreams": upstreams },
        })
    }

    fn dashboard(&self, exposure: &Exposure, datasets: &Datasets<'_>) -> Value {
        let tags = exposure.tags.iter().chain(&exposure.config.tags);
        json!({
            "dashboardInfo": {
                "title": exposure.label.as_ref().unwrap_or(&exposure.name),
                "description": exposure.description,
                "datasets": self.inputs(&exposure.depends_on.nodes, datasets),
            },
            "globalTags": labels::tags(tags, [&exposure.meta, &exposure.config.meta]),
            "ownership": ownership(people(&exposure.owner)),
            "domains": self.domains(),
        })
    }

    fn domains(&self) -> Option<Value> {
        self.placement.domain.as_ref().map(|urn| json!({ "domains": [urn] }))
    }

    /// The warehouse's columns in its order, then the documented ones. Reading merges them by name.
    fn fields(&self, aliases: &Aliases<'_>) -> Vec<Value> {
        let tables = aliases.iter().filter_map(|(id, _)| self.catalog.table(id));
        let mut reported: Vec<_> = tables.flat_map(|table| table.columns.values()).collect();
        reported.sort_by_key(|column| column.index);
        let reported = reported.into_iter().map(|it| {
            json!({ "fieldPath": it.name, "nativeDataType": it.data_type, "description": it.comment })
        });
        let documented = |it: &Column| {
            let tags = it.tags.iter().chain(&it.config.tags).chain(&it.policy_tags);
            json!({
                "fieldPath": it.name.trim_matches(['"', '`']),
                "nativeDataType": it.data_type,
                "description": it.description,
                "globalTags": labels::tags(tags, [&it.meta, &it.config.meta]),
            })
        };
        let columns = aliases.iter().flat_map(|(_, node)| node.columns.values());
        reported.chain(columns.map(documented)).collect()
    }

    /// An ephemeral model is no table, so its own inputs take its place.
    fn inputs<'d>(&self, ids: &[String], datasets: &'d Datasets<'_>) -> BTreeSet<&'d Urn> {
        let (mut open, mut seen) = (Vec::from_iter(ids), HashSet::new());
        let mut inputs = BTreeSet::new();
        while let Some(id) = open.pop() {
            inputs.extend(datasets.get(id.as_str()));
            let inlined = self.manifest.node(id).filter(|it| it.is_ephemeral() && seen.insert(id));
            open.extend(inlined.iter().flat_map(|node| &node.depends_on.nodes));
        }
        inputs
    }

    fn deprecation(&self, node: &Node, datasets: &Datasets<'_>) -> Option<Value> {
        let flags = [&node.meta, &node.config.meta].map(|meta| meta.get("deprecated"));
        let is_flagged = flags.into_iter().flatten().any(labels::is_yes)
            || node.tags.iter().any(|tag| tag.eq_ignore_ascii_case("deprecated"));
        if !is_flagged && node.deprecation_date.is_none() {
            return None;
        }
        let latest = (node.latest_version.as_ref())
            .filter(|latest| node.version.as_ref() != Some(latest))
            .map(|latest| latest.as_str().map_or_else(|| latest.to_string(), str::to_owned))
            .map(|latest| format!("model.{}.{}.v{latest}", node.package_name, node.name));
        Some(json!({
            "deprecated": true,
            "note": node.deprecation_date.as_ref().map(|date| format!("Its end date is {date}.")),
            "replacement": latest.and_then(|id| datasets.get(id.as_str())),
        }))
    }
}

fn people(owner: &Owner) -> impl Iterator<Item = String> {
    let name = owner.name.iter().filter(|_| owner.email.is_empty());
    owner.email.iter().chain(name).filter_map(|it| labels::person(it))
}

fn ownership(owners: impl Iterator<Item = String>) -> Value {
    let owners = BTreeSet::from_iter(owners).into_iter().map(|urn| json!({ "owner": urn }));
    json!({ "owners": owners.collect::<Vec<_>>() })
}
