//! The tool `find_assets`.

use hedgerow_catalog::Catalog;
use hedgerow_model::{Asset, Inventory, LookupError};
use hedgerow_policy::Policy;
use hedgerow_workspace::Settings;
use rmcp::model::{Tool, ToolAnnotations, object};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Context, Failure};

pub(super) const NAME: &str = "find_assets";

const USUAL_LIMIT: usize = 10;
const LARGEST_LIMIT: usize = 50;
const MOST_COLUMNS: usize = 100;

pub(super) fn definition() -> Tool {
    let schema = json!({
        "type": "object",
        "properties": {
            "query": { "type": "string", "description": "Words of a name, a column or a description" },
            "limit": {
                "type": "integer", "minimum": 1, "maximum": LARGEST_LIMIT, "default": USUAL_LIMIT,
            },
        },
        "required": ["query"],
        "additionalProperties": false,
    });
    let description = "Finds datasets inside this workspace's client boundary, best first, with \
        their environment, columns, deprecation and sensitivity. Use it to choose a table, and \
        when hedgerow has refused one.";
    Tool::new(NAME, description, object(schema)).annotate(ToolAnnotations::new().read_only(true))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    query: String,
    limit: Option<usize>,
}

pub(super) fn call(context: &Context, arguments: Value) -> Result<Value, Failure> {
    let Arguments { query, limit } = serde_json::from_value(arguments)?;
    let limit = limit.unwrap_or(USUAL_LIMIT);
    if !(1..=LARGEST_LIMIT).contains(&limit) {
        return Err(Failure::usage(format!("`limit` must be from 1 to {LARGEST_LIMIT}")));
    }
    let workspace = context.require_workspace()?;
    let policy = workspace.policy()?;
    let catalog = Settings::from_env()?.catalog(Some(&workspace));
    let found = catalog.search(&query, &policy.allowed_domains, limit + 1)?;
    let assets = found.iter().take(limit).map(|asset| describe(asset, &policy, &catalog));
    Ok(json!({
        "assets": assets.collect::<Result<Vec<_>, _>>()?,
        "truncated": found.len() > limit,
        "provider": catalog.provider(),
    }))
}

/// Descriptions and notes are left out: free text may name another client.
fn describe(asset: &Asset, policy: &Policy, catalog: &Catalog) -> Result<Value, LookupError> {
    let mut replacement = asset.deprecation.as_ref().and_then(|it| it.replacement.as_ref());
    if let Some(urn) = replacement {
        let lookup = catalog.entity(urn);
        let unread =
            |_| LookupError::new(format!("{}'s replacement could not be read", asset.name));
        let placements = lookup.answers().map_err(unread)?;
        if placements.is_empty() || placements.iter().any(|it| policy.boundary(it) != Some(true)) {
            replacement = None;
        }
    }
    let environment = policy.environment(asset);
    let columns = asset.columns.iter().take(MOST_COLUMNS);
    Ok(json!({
        "urn": asset.urn,
        "name": asset.name,
        "environment": environment,
        "production": environment.map(|name| policy.is_production(name)),
        "columns": Vec::from_iter(columns.map(|it| json!({ "name": it.name, "type": it.data_type }))),
        "column_count": asset.columns.len(),
        "deprecated": asset.deprecation.is_some(),
        "replacement": replacement,
        "sensitive": policy.is_sensitive(asset),
        "sensitive_columns": policy.sensitive_columns(asset),
    }))
}
