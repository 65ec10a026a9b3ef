//! The tools of dbt's MCP server, read as the commands that they run.

use hedgerow_dbt::Project;

use super::McpCall;
use crate::Walker;
use crate::base::{Invocation, Text, listed};

const COMMANDS: &str = "build run test compile clone seed snapshot show list ls parse docs";
/// Tools that return one model's or one source's metadata.
const LOOKUPS: &str =
    "get_model_details get_model_health get_source_details get_seed_details get_snapshot_details";
/// Each flag, with the keys that carry its value.
const FLAGS: &[(&str, &str)] = &[
    ("--select", "node_selection selector select models"),
    ("--selector", "yml_selector"),
    ("--exclude", "exclude"),
    ("--target", "target"),
    ("--profile", "profile"),
    ("--project-dir", "project_dir"),
    ("--profiles-dir", "profiles_dir"),
    ("--vars", "vars"),
    ("--inline", "sql_query sql inline query"),
];

pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    let strings = call.strings();
    let value = |keys| strings.iter().find(|(key, _)| listed(keys, key)).map(|(_, value)| *value);
    let is_templated = value("sql_query sql query")
        .is_some_and(|sql| !hedgerow_dbt::Scan::of_template(sql).uses.is_empty());
    if !(call.server.contains("dbt")
        || call.says("dbt")
        || value("node_selection").is_some()
        || is_templated)
    {
        return false;
    }
    let has_project = value("project_dir").is_some() || Project::root_of(&walker.cwd).is_some();
    let tool = call.tool.trim_start_matches("dbt_");
    let mut args: Vec<Text> = if listed(LOOKUPS, tool) && has_project {
        let Some(id) = value("unique_id name model_name") else { return false };
        // `source.package.source.table`, `model.package.name`, or a name alone.
        let selector = match id.split_once('.') {
            Some(("source", rest)) => format!("source:{rest}"),
            None if tool.contains("source") => format!("source:*.{id}"),
            _ => id.split('.').nth(2).unwrap_or(id).to_owned(),
        };
        vec!["test".into(), "--select".into(), selector.as_str().into()]
    } else if is_templated && !listed(COMMANDS, tool) {
        vec!["show".into()]
    } else if listed(COMMANDS, tool) && (has_project || is_templated || tool != "show") {
        vec![tool.into()]
    } else {
        return false;
    };
    for (key, value) in strings.iter().filter(|(_, value)| !value.is_empty()) {
        if let Some((flag, _)) = FLAGS.iter().find(|(_, keys)| listed(keys, key)) {
            args.extend([(*flag).into(), Text::source(None, value)]);
        }
    }
    let is_set = |key| call.input.get(key).and_then(|it| it.as_bool()) == Some(true);
    args.extend((is_set("is_full_refresh") || is_set("full_refresh")).then(|| "-f".into()));
    crate::programs::dbt::run(walker, &Invocation { args, ..Invocation::default() });
    true
}
