//! Servers that change files or run commands.

use super::McpCall;
use crate::change::Change;
use crate::stream::Stream;
use crate::text::{Text, listed};
use crate::walker::Walker;

const PATH_KEYS: &str =
    "path paths file file_path filepath filename relative_path source destination";

pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    let strings = call.strings();
    let under = |keys| strings.iter().find(|(key, _)| listed(keys, key)).map(|(_, value)| *value);
    if let Some(command) = under("command cmd")
        && call.says("shell bash terminal command process exec")
        && !call.says("sql query")
        && !hedgerow_sql::looks_like_sql(command)
    {
        crate::shell::run_call(walker, &Text::source(None, command));
        return true;
    }
    // A repository's files are on another machine.
    if !call.says("write edit create move rename copy delete remove append replace")
        || under("repo").is_some()
    {
        return false;
    }
    for (key, name) in strings.iter().filter(|(key, _)| listed(PATH_KEYS, key)) {
        let path = walker.path(name);
        let change = match under("content contents") {
            _ if key == "source" && !call.says("move rename") => continue,
            _ if key == "source"
                || (call.says("delete remove") && call.says("file files directory folder")) =>
            {
                Change::Remove
            }
            Some(content) => Change::Write(Text::source(Some(&path), content).into()),
            None => Change::Write(Stream::output_of(&call.tool)),
        };
        walker.change(&path, change);
    }
    call.says("file files directory folder")
}
