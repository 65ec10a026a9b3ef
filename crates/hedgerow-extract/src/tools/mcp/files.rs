//! Tools that change files. They are read as the agent's own tools are.

use serde_json::{Value, json};

use super::McpCall;
use crate::Walker;
use crate::base::{Change, Stream, Text, listed};
use crate::tools::file_tools;

const PATH_KEYS: &str = "path paths file file_path filepath filename relative_path path_in_project \
    target_file absolute_path file_name source destination source_path destination_path";
const CONTENT_KEYS: &str = "content contents text file_text new_content code_edit code_content";
const OLD_KEYS: &str = "old_text old_string old_str old search find";
const NEW_KEYS: &str = "new_text new_string new_str new replace replacement";

pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    // The files of a repository or a bucket are on another machine.
    let has_text = [CONTENT_KEYS, NEW_KEYS].iter().any(|keys| !call.all(keys).is_empty());
    let only_looks = call.says("read view get search find grep list check lint format validate");
    let is_named = call.says("write edit create move rename copy delete remove append replace");
    let writes = is_named || (has_text && !only_looks && !call.is_about_something_else());
    if call.argument("command") == Some("view")
        || !writes
        || call.argument("repo bucket bucket_name").is_some()
        || call.all(PATH_KEYS).iter().any(|name| name.contains("://"))
    {
        return false;
    }
    let is_about_files = call.says("file files directory folder");
    if call.flag("dry_run") {
        return is_about_files;
    }
    let edits: Vec<Value> = (call.all(OLD_KEYS).into_iter().zip(call.all(NEW_KEYS)))
        .map(|(old, new)| json!({"old_string": old, "new_string": new, "replace_all": call.flag("replace_all")}))
        .collect();
    let appends = call.says("append") || call.argument("mode") == Some("append");
    let mut source = None;
    let mut named = call.strings();
    named.retain(|(key, _)| listed(PATH_KEYS, key));
    named.sort_by_key(|(key, _)| !key.starts_with("source"));
    for (key, name) in named {
        let path = walker.expanded_path(name);
        let content = call.all(CONTENT_KEYS).pop().or(call.argument("new_str code"));
        let change = match content.map(|it| Stream::from(Text::source(Some(&path), it))) {
            _ if key.starts_with("source") => {
                source = Some(walker.open(&path));
                if !call.says("move rename") {
                    continue;
                }
                Change::Remove
            }
            _ if call.says("delete remove") && is_about_files => Change::Remove,
            _ if !edits.is_empty() => {
                let input = json!({"file_path": path.to_string_lossy(), "edits": edits});
                file_tools::edit(walker, &input);
                continue;
            }
            Some(content) => Change::write_or_append(content, appends),
            None if call.says("create") && call.says("directory folder") => Change::Attributes,
            None => source
                .clone()
                .map_or_else(|| Change::Write(Stream::output_of(&call.tool)), Change::Copy),
        };
        walker.change(&path, change);
    }
    is_about_files
}
