//! Keeps only what is known to be harmless in a call, and masks everything else.
//!
//! Nothing here looks for secrets, since that search cannot be finished. `words` cuts a command up,
//! and `command` keeps a word for a reason: its place, the `vocabulary`, or that it is `known` from
//! what the call touches. SQL goes to [`hedgerow_sql::outline`].

mod address;
mod command;
mod guesses;
mod known;
#[cfg(test)]
mod tests;
mod vocabulary;
mod words;

use hedgerow_model::text::clip;
use hedgerow_model::{Action, Decision, ToolCall, ToolKind};
use hedgerow_sql::outline;
use itertools::Itertools;
use serde_json::Value;

use self::known::Known;

pub use self::address::without_credentials;
pub use hedgerow_sql::MASK;

/// How many characters of a call are kept, and how many bytes are read to get them.
const EXCERPT_LIMIT: usize = 2_000;
const WINDOW: usize = 16_000;

/// The arguments worth showing, by name. Any other might be the contents of a file.
const PATH_KEYS: &[&str] = &["file_path", "notebook_path", "path"];
const SQL_KEYS: &[&str] = &["sql", "query", "statement", "sql_query", "sql_statement"];
const COMMAND_KEYS: &[&str] = &["command", "cmd"];
const NAME_KEYS: &[&str] = &["urn", "urns", "entity_urns", "table", "table_name"];

/// What is kept of a call that is being judged now. See [`excerpt`].
pub fn call(call: Option<&ToolCall>, action: &mut Action, decision: &mut Decision) -> String {
    // A script that is not there may be the second half of a value that was not quoted.
    action.visited_paths.retain(|path| path.exists());
    // What was taken for a database may be a misplaced password. A touch's own name has what is sure.
    let touched = action.touches.iter_mut().map(|it| &mut it.connection);
    for connection in
        touched.chain(action.unreadable.iter_mut().map(|it| &mut it.connection)).flatten()
    {
        let route = &mut std::sync::Arc::make_mut(connection).route;
        route.iter_mut().filter(|it| it.kind.is_database()).for_each(|it| it.path.clear());
    }
    excerpt(&call.map(|call| text_of(call, action)).unwrap_or_default(), action, decision)
}

/// The part of a call by which a person would recognise it, not yet redacted.
fn text_of(call: &ToolCall, action: &Action) -> String {
    let argument = |keys: &&[&str]| keys.iter().find_map(|key| command_line(call.input.get(key)?));
    let written = || Some(action.target_paths.first()?.display().to_string());
    let keys = match action.tool_kind {
        ToolKind::FileWrite | ToolKind::FileEdit => &[PATH_KEYS][..],
        ToolKind::Shell => &[COMMAND_KEYS],
        _ => &[SQL_KEYS, COMMAND_KEYS, NAME_KEYS, PATH_KEYS],
    };
    keys.iter().find_map(argument).or_else(written).unwrap_or_default()
}

/// A string, or a list of strings as the command line that it stands for.
fn command_line(value: &Value) -> Option<String> {
    let quoted = |word: &str| {
        if word.chars().all(|c| c.is_alphanumeric() || "-_./:=@,".contains(c)) {
            word.to_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => Some(items.iter().filter_map(Value::as_str).map(quoted).join(" ")),
        _ => None,
    }
}

/// What is kept of the call's text. The action and the decision lose what is not kept of them.
pub fn excerpt(text: &str, action: &mut Action, decision: &mut Decision) -> String {
    let (mut window, mut ellipsis) = (text, "");
    if text.len() > WINDOW {
        // Half a word could pass for a harmless one, so the word that the cut falls in goes too.
        let start = text.get(..text.floor_char_boundary(WINDOW)).unwrap_or_default();
        (window, ellipsis) = (start.trim_end_matches(|c: char| !c.is_whitespace()), "…");
    }
    guesses::mask(window, action, decision);
    let known = Known::of(action);
    let shown = match action.tool_kind {
        ToolKind::Shell => command::command(window, &known),
        ToolKind::FileWrite | ToolKind::FileEdit => without_credentials(window),
        _ if window.is_empty() || known.has_path(window) => window.to_owned(),
        _ => (outline(window, &|name| known.has_name(name)).filter(|_| known.may_be_sql(window)))
            .unwrap_or_else(|| command::argument(window, &known)),
    };
    clip(&(shown + ellipsis), EXCERPT_LIMIT).into_owned()
}

/// The strings of an action and a decision are names and our own words, which may quote a URL.
pub(crate) fn addresses_in(json: String) -> String {
    fn clean(value: &mut Value) {
        match value {
            Value::String(text) if !text.starts_with("urn:li:") => {
                *text = without_credentials(text);
            }
            Value::Array(items) => items.iter_mut().for_each(clean),
            Value::Object(fields) => fields.values_mut().for_each(clean),
            _ => {}
        }
    }
    // What is not JSON is reported by whoever parses it next.
    let Some(Ok(mut value)) = json.contains("://").then(|| serde_json::from_str(&json)) else {
        return json;
    };
    clean(&mut value);
    value.to_string()
}
