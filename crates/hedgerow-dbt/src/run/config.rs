//! A node's config, from the project file down to its own code, and the table that follows from it.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::scan::{part, tags};
use crate::yaml::items;
use crate::{Declarations, Node, Run};

/// Where a table is. Any part may be, or hold, [`crate::HOLE`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Relation {
    pub database: Option<String>,
    pub schema: String,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Placed {
    pub relation: Relation,
    /// Why part of its config is unknown, so that its table and its hooks may be others.
    pub doubt: Option<String>,
    pub(crate) config: Map<String, Value>,
}

/// The settings that decide what is built and where. Their templates are rendered.
const SETTINGS: [&str; 11] = [
    "version",
    "is_latest",
    "versioned_name",
    "pointer",
    "database",
    "schema",
    "alias",
    "target_database",
    "target_schema",
    "materialized",
    "enabled",
];
/// These add to what an outer level has set.
const LISTS: [&str; 4] = ["tags", "pre_hook", "post_hook", "sql_header"];

impl Placed {
    pub fn is_enabled(&self) -> bool {
        !self.text("enabled").is_some_and(|it| it.eq_ignore_ascii_case("false") || it == "0")
    }

    /// It has no table: its query becomes part of each query that uses it.
    pub fn is_ephemeral(&self) -> bool {
        self.text("materialized") == Some("ephemeral")
    }

    /// The view of a model's latest version, which dbt may build beside it.
    pub fn pointer(&self) -> Option<Relation> {
        Some(Relation { name: self.text("pointer")?.to_owned(), ..self.relation.clone() })
    }

    /// The templates that run before and after it is built.
    pub fn hooks(&self) -> Vec<&str> {
        let lists = LISTS.iter().skip(1).flat_map(|key| items(self.config.get(*key)));
        lists.filter_map(hook_text).collect()
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.config.get(key)?.as_str()
    }
}

fn hook_text(hook: &Value) -> Option<&str> {
    hook.get("sql").unwrap_or(hook).as_str()
}

/// Every hook anywhere in a project file or a file of properties.
pub fn hooks_in(yaml: &Value) -> Vec<&str> {
    let (mut found, mut pending) = (Vec::new(), vec![yaml]);
    while let Some(value) = pending.pop() {
        pending.extend(value.as_array().into_iter().flatten());
        for (key, inner) in value.as_object().into_iter().flatten() {
            match setting_name(key).as_str() {
                "pre_hook" | "post_hook" | "sql_header" | "on_run_start" | "on_run_end" => {
                    found.extend(items(Some(inner)).iter().filter_map(hook_text));
                }
                _ => pending.push(inner),
            }
        }
    }
    found
}

fn setting_name(key: &str) -> String {
    match key.trim_start_matches('+').trim() {
        "project" | "catalog" => "database".into(),
        "dataset" => "schema".into(),
        name => name.replace('-', "_"),
    }
}

impl Run {
    /// Works out a node's config and table. It need not be one of the project's own nodes yet.
    pub fn place(self: &Arc<Self>, node: &Node) -> Placed {
        self.place_with(node, self.project.properties().config(node, None))
    }

    /// The same, if one file of properties held this version.
    pub fn place_given(self: &Arc<Self>, node: &Node, version: &Declarations) -> Placed {
        let elsewhere = || self.project.properties().config(node, Some(&version.path));
        self.place_with(node, version.config(node).map_or_else(elsewhere, |found| Ok(Some(found))))
    }

    fn place_with(
        self: &Arc<Self>,
        node: &Node,
        of_properties: Result<Option<&Value>, &crate::DbtError>,
    ) -> Placed {
        let mut config = Map::new();
        let own = &self.project.own;
        let package = self.project.package_of(&node.path);
        let from_tree = |config: &mut _, settings: &Value| {
            let mut level = settings.get(node.kind.key());
            self.merge(config, node, level);
            for name in &node.fqn {
                level = level.and_then(|level| level.get(name));
                self.merge(config, node, level);
            }
        };
        from_tree(&mut config, &package.settings);
        self.merge(&mut config, node, of_properties.unwrap_or_default());
        for call in self.config_calls(node) {
            self.merge(&mut config, node, Some(&call));
        }
        // The project has the last word on what its packages build.
        if package.root != own.root {
            from_tree(&mut config, &own.settings);
        }
        Placed {
            relation: self.name_table(node, &config),
            doubt: of_properties.err().map(ToString::to_string),
            config,
        }
    }

    /// The hooks that run at the start and the end of a build.
    pub fn hooks(&self) -> impl Iterator<Item = &str> {
        let settings = self.project.packages().map(|package| &package.settings);
        let lists = settings.flat_map(|it| ["on-run-start", "on-run-end"].map(|key| it.get(key)));
        lists.flat_map(items).filter_map(hook_text)
    }

    fn config_calls(self: &Arc<Self>, node: &Node) -> Vec<Value> {
        let Some(code) = self.project.code(node).ok().filter(|code| code.contains("config")) else {
            return Vec::new();
        };
        let calls = node.scan(code).configs;
        // A lone call in the first tag depends on nothing else in the code.
        let stands_alone = match (calls.as_slice(), tags(code).next()) {
            ([call], Some(first)) => first.contains(&call.start),
            (calls, _) => calls.is_empty(),
        };
        if !stands_alone && !node.is_python() {
            let whole = self.parse(node.package(), code);
            if !whole.is_partial {
                return whole.configs;
            }
        }
        let alone =
            |call| self.parse_setting(node.package(), &format!("{{{{ {} }}}}", part(code, call)));
        calls.into_iter().flat_map(|call| alone(call).configs.clone()).collect()
    }

    fn merge(
        self: &Arc<Self>,
        config: &mut Map<String, Value>,
        node: &Node,
        level: Option<&Value>,
    ) {
        for (key, value) in level.and_then(Value::as_object).into_iter().flatten() {
            let name = setting_name(key);
            if LISTS.contains(&name.as_str()) {
                let all = items(config.get(&name)).iter().chain(items(Some(value))).cloned();
                config.insert(name, all.collect());
            } else if SETTINGS.contains(&name.as_str()) && !value.is_object() {
                config.insert(name, self.text(node.package(), value).into());
            }
        }
    }

    fn name_table(self: &Arc<Self>, node: &Node, config: &Map<String, Value>) -> Relation {
        let setting = |key: &str| config.get(key).and_then(Value::as_str);
        let model = setting("versioned_name");
        let own = model.zip(setting("version")).map_or(node.name.clone(), |(name, version)| {
            format!("{name}_v{}", version.replace('.', "_"))
        });
        let described = || {
            json!({
                "name": model.unwrap_or(&node.name), "resource_type": node.kind.resource_type(), "fqn": node.fqn,
                "package_name": node.package(), "config": config, "version": setting("version"),
                "tags": items(config.get("tags")),
                "path": node.fqn.get(1..).unwrap_or_default().join("/") + ".sql",
            })
        };
        let generated = |part: &str| self.generated_name(part, setting(part), described);
        let database = (setting("target_database").map(str::to_owned))
            .or_else(|| generated("database"))
            .or_else(|| setting("database").map(str::to_owned))
            .or_else(|| self.output.database.clone());
        let usual = &self.output.schema;
        let schema = (setting("target_schema").map(str::to_owned))
            .or_else(|| generated("schema"))
            .or_else(|| setting("schema").map(|custom| format!("{usual}_{custom}")))
            .unwrap_or_else(|| usual.clone());
        let name = generated("alias").unwrap_or_else(|| setting("alias").unwrap_or(&own).into());
        Relation { database, schema, name }
    }
}
