//! The tools that read, list or search files.

use hedgerow_model::{Intent, snake_case};
use serde_json::Value;

use super::mcp::strings;
use crate::Walker;
use crate::base::{listed, paths};

const PATH_KEYS: &str = "file_path path paths absolute_path notebook_path dir_path directory target_file target_directory include";

/// For a host's own tool or an MCP server's, which is known by the words of its name.
pub(super) fn read(walker: &mut Walker<'_>, tool: &str, input: &Value) {
    if !walker.context.minds_files() {
        return;
    }
    let tool = snake_case(tool);
    let says = |words| tool.split('_').any(|word| listed(words, word));
    let (searches, globs) = (says("grep rg search tree"), says("glob"));
    let lists = says("ls list info");
    if !(searches || globs || lists || says("read view cat")) || says("web tool") {
        return;
    }
    let arguments = strings(input);
    let is_path = |key: &str| listed(PATH_KEYS, key) && (key != "include" || !searches);
    let mut named = Vec::from_iter(
        arguments.iter().filter(|(key, _)| is_path(key)).map(|(_, it)| (*it).to_owned()),
    );
    // Other tools search more than files.
    if named.is_empty() && (globs || says("grep rg file")) && (globs || searches) {
        named.push(".".to_owned());
    }
    let pattern =
        arguments.iter().find(|(key, _)| key == "pattern").map(|(_, it)| *it).filter(|_| globs);
    for name in named {
        if let Some(pattern) = pattern {
            let pattern = hedgerow_model::path::slashed(pattern.as_ref());
            let fixed: String =
                pattern.split_inclusive('/').take_while(|it| !paths::is_glob(it)).collect();
            let start = if fixed.starts_with('~') || std::path::Path::new(&fixed).has_root() {
                fixed.clone()
            } else {
                format!("{name}/{fixed}")
            };
            let goes_deeper = pattern
                .get(fixed.len()..)
                .is_some_and(|rest| rest.contains('/') || rest.contains("**"));
            walker.use_file(&start, Intent::Search, goes_deeper, false);
        } else if lists || walker.expanded_path(&name).is_dir() {
            walker.use_file(&name, Intent::Search, searches, false);
        } else {
            walker.use_file(&name, Intent::Read, false, true);
        }
    }
}
