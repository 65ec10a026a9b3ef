//! The agent's own tools for writing and editing files.

use std::path::PathBuf;

use serde_json::Value;

use crate::Walker;
use crate::base::{Change, Text, tail};

struct Replacement {
    old: String,
    new: String,
    everywhere: bool,
}

pub(crate) fn write(walker: &mut Walker<'_>, input: &Value) {
    let Some(path) = path_of(walker, input) else { return };
    let content =
        Text::source(Some(&path), string(input, "content").trim_start_matches('\u{feff}'));
    walker.change(&path, Change::Write(content.into()));
}

/// `Edit`, and `MultiEdit` with its list of them.
pub(crate) fn edit(walker: &mut Walker<'_>, input: &Value) {
    let Some(path) = path_of(walker, input) else { return };
    let edits = input.get("edits").and_then(Value::as_array);
    let edits = edits.map_or(std::slice::from_ref(input), Vec::as_slice);
    let replacements: Vec<Replacement> = edits.iter().map(Replacement::of).collect();
    let apply = move |text| replacements.iter().fold(text, |text, next| next.apply(&text));
    walker.change(&path, Change::Edit(Box::new(apply)));
}

pub(crate) fn edit_notebook(walker: &mut Walker<'_>, input: &Value) {
    if let Some(path) = path_of(walker, input) {
        let edit = input.clone();
        let apply = move |notebook| crate::languages::python::edit_cell(&notebook, &edit);
        walker.change(&path, Change::Edit(Box::new(apply)));
    }
}

fn path_of(walker: &mut Walker<'_>, input: &Value) -> Option<PathBuf> {
    let keys = ["file_path", "notebook_path", "path"];
    let Some(name) = keys.iter().find_map(|key| input.get(key)?.as_str()) else {
        walker.unreadable("the call names no file");
        return None;
    };
    Some(match name.strip_prefix("~/").zip(walker.context.home.as_ref()) {
        Some((rest, home)) => crate::base::paths::absolute(home, rest),
        None => walker.path(name),
    })
}

fn string<'a>(input: &'a Value, key: &str) -> &'a str {
    input.get(key).and_then(Value::as_str).unwrap_or_default()
}

impl Replacement {
    fn of(edit: &Value) -> Self {
        let everywhere = edit.get("replace_all").and_then(Value::as_bool).unwrap_or(false);
        Self {
            old: string(edit, "old_string").into(),
            new: string(edit, "new_string").into(),
            everywhere,
        }
    }

    fn apply(&self, text: &Text) -> Text {
        let with_crlf = |lines: &str| lines.replace('\n', "\r\n");
        let (old, new) = if text.contains(&self.old) {
            (self.old.clone(), self.new.clone())
        } else {
            (with_crlf(&self.old), with_crlf(&self.new))
        };
        if old.is_empty() || !text.contains(&old) {
            // The host may match more loosely than we do, so the new text still counts.
            return Text::join(
                [text, &self.new.as_str().into()],
                if text.is_empty() { "" } else { "\n" },
            );
        }
        // Context that both strings share is not a change.
        let prefix = shared_length(old.chars(), new.chars());
        let suffix =
            shared_length(tail(&old, prefix).chars().rev(), tail(&new, prefix).chars().rev());
        let changed = Text::from(new.get(prefix..new.len() - suffix).unwrap_or_default());
        let found = text.match_indices(&old).take(if self.everywhere { usize::MAX } else { 1 });
        text.spliced(found.map(|(at, _)| (at + prefix..at + old.len() - suffix, changed.clone())))
    }
}

fn shared_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
}
