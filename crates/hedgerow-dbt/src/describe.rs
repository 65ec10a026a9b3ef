//! The manifest that dbt would write for a run, as far as a catalog needs it.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::yaml::{items, text};
use crate::{HOLE, Relation, Run, Use, extension};

impl Run {
    /// A table whose name only a warehouse could tell is left out.
    pub fn manifest(self: &Arc<Self>) -> Value {
        let files = self
            .project
            .listing()
            .iter()
            .filter(|(_, path)| matches!(extension(path), "yml" | "yaml"));
        let files =
            Vec::from_iter(files.filter_map(|(_, path)| self.project.files.yaml(path).ok()));
        let entries = files
            .iter()
            .flat_map(|file| ["models", "seeds", "snapshots"].map(|key| items(file.get(key))))
            .flatten();
        let entries =
            HashMap::<_, _>::from_iter(entries.filter_map(|it| Some((text(it, "name")?, it))));
        let id = |at: usize| {
            self.project.nodes().get(at).map(|node| {
                format!("{}.{}.{}", node.kind.resource_type(), node.package(), node.name)
            })
        };
        let mut nodes = Map::new();
        for (at, (node, placed)) in
            (0..self.project.nodes().len()).filter_map(|at| Some((at, self.node(at)?)))
        {
            let entry = entries
                .get(self.project.properties().model_in(&node.name))
                .copied()
                .unwrap_or_default();
            let parents =
                node.scan(self.project.code(node).unwrap_or_default()).uses.into_iter().filter_map(
                    |(used, _)| match &used {
                        Use::Source { source, table } => Some(format!("source.{source}.{table}")),
                        Use::Ref { .. } => id(self.referent(&used)?),
                    },
                );
            let own = json!({
                "resource_type": node.kind.resource_type(),
                "package_name": node.package(),
                "tags": items(placed.config.get("tags")),
                "config": { "materialized": placed.text("materialized"), "meta": entry.pointer("/config/meta") },
                "depends_on": { "nodes": Vec::from_iter(parents) },
            });
            nodes.extend(
                id(at)
                    .zip(described(own, &placed.relation, entry))
                    .filter(|_| node.kind.has_table() && placed.is_enabled()),
            );
        }
        let sources = self.project.sources().filter_map(|source| {
            let ((group, table), entry) = (source.names(), source.table);
            let tags = [entry.get("tags"), entry.pointer("/config/tags"), source.group.get("tags")].map(items).concat();
            let own = json!({ "resource_type": "source", "tags": tags, "source_meta": source.group.get("meta"), "config": { "meta": entry.pointer("/config/meta") } });
            Some((format!("source.{group}.{table}"), described(own, &self.source_relation(source), entry)?))
        });
        let metadata = json!({ "dbt_schema_version": "dbt/manifest/v12.json", "project_name": self.project.own.name, "adapter_type": self.output.adapter });
        json!({ "metadata": metadata, "nodes": nodes, "sources": Map::from_iter(sources) })
    }
}

fn described(
    mut node: Value,
    Relation { database, schema, name }: &Relation,
    entry: &Value,
) -> Option<Value> {
    let columns = items(entry.get("columns"))
        .iter()
        .filter_map(|it| Some((text(it, "name")?.to_owned(), it.clone())));
    let more = json!({
        "name": name, "database": database, "schema": schema,
        "description": text(entry, "description"), "meta": entry.get("meta"), "columns": Map::from_iter(columns),
    });
    node.as_object_mut()?.extend(more.as_object()?.clone());
    database.iter().chain([schema, name]).all(|it| !it.contains(HOLE)).then_some(node)
}
