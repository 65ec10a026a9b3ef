//! Servers that change files or run commands. They are read as the agent's own tools are.

use std::path::Path;

use serde_json::{Value, json};

use super::McpCall;
use crate::change::Change;
use crate::programs::Invocation;
use crate::stream::Stream;
use crate::text::{Text, listed};
use crate::walker::Walker;
use crate::{file_tools, language, paths, programs, shell};

const PATH_KEYS: &str = "path paths file file_path filepath filename relative_path path_in_project \
    source destination source_path destination_path";
const OLD_KEYS: &str = "old_text old_string old_str search find";
const NEW_KEYS: &str = "new_text new_string new_str replace replacement";

pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    run(walker, call) || change(walker, call)
}

fn run(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    let runs = call.says("shell bash terminal command cmd process exec execute run script");
    if !runs || call.says("sql query") || call.is_about_something_else() {
        return false;
    }
    let words = call.all("command cmd command_line argv args arguments");
    let code = call.argument("code cell_source script");
    let is_shell = call.mentions("shell bash terminal");
    if words.first().copied().or(code).is_none_or(hedgerow_sql::looks_like_sql) {
        return false;
    }
    if let Some(folder) = call.argument("cwd workdir working_dir working_directory directory") {
        walker.cwd = walker.path(folder);
        walker.visit(&walker.cwd.clone());
    }
    let texts: Vec<Text> = words.iter().map(|word| Text::source(None, word)).collect();
    match (texts.as_slice(), code.map(|code| Text::source(None, code))) {
        ([command], _) => shell::run_call(walker, command),
        ([program, args @ ..], _) => {
            let (program, args) = (program.clone(), args.to_vec());
            programs::run(walker, &Invocation { program, args, ..Invocation::default() });
        }
        ([], Some(code)) if is_shell => shell::run_call(walker, &code),
        ([], Some(code)) if !call.server_says("node js javascript") => {
            if let Some(python) = language::of_file(Path::new("cell.py"), &code) {
                (python.read)(walker, &code, &Invocation::default());
            }
        }
        ([], _) => return false,
    }
    true
}

fn change(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    // The files of a repository or a bucket are on another machine.
    if !call.says("write edit create move rename copy delete remove append replace")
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
    let mut source = None;
    let mut named = call.strings();
    named.retain(|(key, _)| listed(PATH_KEYS, key));
    named.sort_by_key(|(key, _)| !key.starts_with("source"));
    for (key, name) in named {
        let path = match name.strip_prefix("~/").zip(walker.surroundings.home.as_ref()) {
            Some((rest, home)) => paths::absolute(home, rest),
            None => walker.path(name),
        };
        let content = call.all("content contents text file_text").pop();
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
                file_tools::edit(
                    walker,
                    &json!({"file_path": path.to_string_lossy(), "edits": edits}),
                );
                continue;
            }
            Some(added) if call.says("append") || call.argument("mode") == Some("append") => {
                Change::Append(added)
            }
            Some(content) => Change::Write(content),
            None if call.says("create") && call.says("directory folder") => Change::Attributes,
            None => source
                .clone()
                .map_or_else(|| Change::Write(Stream::output_of(&call.tool)), Change::Copy),
        };
        walker.change(&path, change);
    }
    is_about_files
}
