//! From a recipe's `source` to the data that it would ingest.

use hedgerow_clients::connection_string::url_path;
use hedgerow_model::{NameFilter, Namespace, Pattern, Target};
use hedgerow_sql::object_path;
use serde_json::Value;

use crate::base::{HOLE, json_items, listed};

/// Sources that read local files or DataHub itself, by the first word of their type.
const NO_WAREHOUSE: &str = "file dbt datahub csv demo sql json";
/// Sources whose type does not begin with their platform's name.
const PLATFORMS: &[(&str, &str)] = &[
    ("unity-catalog", "databricks"),
    ("starburst-trino-usage", "trino"),
    ("presto-on-hive", "hive"),
    ("delta-lake", "delta-lake"),
    ("kafka-connect", "kafka-connect"),
];

pub(super) struct Source<'a> {
    pub(super) kind: String,
    pub(super) config: &'a Value,
    pub(super) expand: &'a dyn Fn(&str) -> String,
}

impl Source<'_> {
    /// None if its only limits come from variables that are not set.
    pub(super) fn targets(&self) -> Option<Vec<Target>> {
        let first_word = self.kind.split('-').next().unwrap_or_default();
        if listed(NO_WAREHOUSE, first_word) {
            return Some(Vec::new());
        }
        let specs = self.config.get("path_specs").map(json_items).unwrap_or_default();
        let mut paths = self.strings(self.config, "base_path");
        paths.extend(
            specs
                .iter()
                .chain(self.config.get("path_spec"))
                .flat_map(|spec| self.strings(spec, "include")),
        );
        if !paths.is_empty() {
            return folders(&paths);
        }
        let named = PLATFORMS.iter().find(|(kind, _)| *kind == self.kind);
        let platform = self.strings(self.config, "platform").pop();
        let platform = platform.unwrap_or_else(|| named.map_or(first_word, |it| it.1).to_owned());
        let flag = |pointer| self.config.pointer(pointer).and_then(Value::as_bool);
        let mut pattern = Pattern {
            instance: self
                .strings(self.config, "platform_instance")
                .pop()
                .map(|it| it.to_lowercase()),
            environment: None,
            database: self.databases(&platform),
            schema: self.names("schema_pattern dataset_pattern"),
            table: self.names("table_pattern topic_patterns collection_pattern"),
            qualified_schemas: flag("/match_fully_qualified_names")
                .unwrap_or(platform == "bigquery")
                || platform == "databricks",
            platform: Some(platform),
        };
        if pattern.platform.as_deref() == Some("bigquery") && pattern.qualified_schemas {
            qualify(&mut pattern.schema);
        }
        let views = self.names("view_pattern");
        let views = views.allow.is_some().then(|| Pattern { table: views, ..pattern.clone() });
        let reads_rows = flag("/profiling/enabled") == Some(true);
        let each =
            [pattern].into_iter().chain(views).map(|it| Some(simplest(known(it)?, reads_rows)));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    /// A list of names replaces the pattern.
    fn databases(&self, platform: &str) -> NameFilter {
        let mut names = self.strings(self.config, "database project_ids project_id catalogs");
        if names.is_empty() {
            let addresses = self.strings(self.config, "sqlalchemy_uri connect_uri");
            names.extend(addresses.iter().filter_map(|address| database_in(address)));
        }
        // Oracle's is a service, which is no part of a table's name.
        if names.is_empty() || platform == "oracle" {
            return self.names("database_pattern project_id_pattern catalog_pattern");
        }
        NameFilter::of_names(&names)
    }

    fn names(&self, keys: &str) -> NameFilter {
        let Some(lists) = keys.split(' ').find_map(|key| self.config.get(key)) else {
            return NameFilter::default();
        };
        let allow =
            lists.get("allow").filter(|it| !it.is_null()).map(|_| self.strings(lists, "allow"));
        NameFilter {
            allow: allow.filter(|all| !all.iter().any(|it| listed(".* ^.* ^.*$ .+", it))),
            deny: self.strings(lists, "deny"),
            case_sensitive: lists.get("ignoreCase") == Some(&Value::Bool(false)),
        }
    }

    fn strings(&self, parent: &Value, keys: &str) -> Vec<String> {
        let values = keys.split(' ').filter_map(|key| parent.get(key)).flat_map(json_items);
        values.filter_map(Value::as_str).map(self.expand).collect()
    }
}

/// `{table}` and the like stand for any one folder.
fn folders(paths: &[String]) -> Option<Vec<Target>> {
    let mut targets = Vec::new();
    for written in paths {
        let Some(mut path) = object_path(written) else {
            if written.starts_with(HOLE) {
                return None;
            }
            continue;
        };
        for segment in path.segments.iter_mut().filter(|segment| segment.contains('{')) {
            *segment = "*".into();
        }
        targets.push(Target::Path(path));
    }
    Some(targets)
}

/// Letter case is kept, and so is a name that is not known.
fn database_in(address: &str) -> Option<String> {
    if !address.contains("://") {
        return address.contains(HOLE).then(|| HOLE.to_owned());
    }
    url_path(address).next().filter(|name| !name.is_empty()).map(str::to_owned)
}

/// BigQuery's source lets an expression without a dot stand for a dataset of any project.
fn qualify(names: &mut NameFilter) {
    for expression in names.allow.iter_mut().flatten().chain(&mut names.deny) {
        if !expression.contains(r"\.") {
            *expression = format!(r"{expression}|.*\.(?:{})", expression.trim_start_matches('^'));
        }
    }
}

/// Drops each limit that is not known, unless that leaves none.
fn known(mut pattern: Pattern) -> Option<Pattern> {
    let has_hole = |text: &String| text.contains(HOLE);
    let mut dropped = pattern.instance.take_if(|it| has_hole(it)).is_some();
    let mut is_limited = pattern.instance.is_some();
    let has_database = !pattern.database.allow.iter().flatten().any(has_hole);
    for names in [&mut pattern.database, &mut pattern.schema, &mut pattern.table] {
        dropped |= names.allow.take_if(|all| all.iter().any(has_hole)).is_some();
        dropped |= names.deny.iter().any(has_hole);
        names.deny.retain(|it| !has_hole(it));
        is_limited |= names.allow.is_some();
    }
    let is_placed = has_database || pattern.instance.is_some() || pattern.table.starts().is_some();
    let has_platform = !pattern.platform.iter().any(has_hole);
    (has_platform && (!dropped || (is_limited && is_placed))).then_some(pattern)
}

/// A whole database needs no pattern. Unless rows are read, knowing whose it is is enough.
fn simplest(pattern: Pattern, reads_rows: bool) -> Vec<Target> {
    let is_whole =
        pattern.instance.is_none() && pattern.schema.is_open() && pattern.table.is_open();
    let Some(names) = pattern.database.names().filter(|_| is_whole) else {
        return vec![Target::Pattern(pattern.into())];
    };
    let target = if reads_rows { Target::Contents } else { Target::Namespace };
    names.into_iter().map(|name| target(Namespace { database: Some(name), schema: None })).collect()
}
