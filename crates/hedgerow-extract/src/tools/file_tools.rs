//! The agent's own tools for writing and editing files.

use std::ops::Range;
use std::path::PathBuf;

use aho_corasick::{AhoCorasick, Match};
use itertools::Itertools;
use serde_json::Value;

use crate::Walker;
use crate::base::{Change, Text, tail};

const MOST_ONE_BY_ONE: usize = 16;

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
    let edits = edits.cloned().unwrap_or_else(|| vec![input.clone()]);
    let apply = move |text| {
        edits.chunk_by(|a, b| !is_everywhere(a) && !is_everywhere(b)).fold(text, |text, edits| {
            replaced_at_once(&text, edits)
                .unwrap_or_else(|| edits.iter().fold(text, |text, edit| replaced(&text, edit)))
        })
    };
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
    let name = keys.iter().find_map(|key| input.get(key)?.as_str());
    if name.is_none() {
        walker.unreadable("the call names no file");
    }
    name.map(|name| walker.expanded_path(name))
}

fn string<'a>(input: &'a Value, key: &str) -> &'a str {
    input.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn replaced(text: &Text, edit: &Value) -> Text {
    let (given_old, given_new) = (string(edit, "old_string"), string(edit, "new_string"));
    let line_end = if text.contains(given_old) { "\n" } else { "\r\n" };
    let [old, new] = [given_old, given_new].map(|lines| lines.replace('\n', line_end));
    if old.is_empty() || !text.contains(&old) {
        // The host may match more loosely than we do, so the new text still counts.
        return Text::join([text, &given_new.into()], if text.is_empty() { "" } else { "\n" });
    }
    let found = text.match_indices(&old).take(if is_everywhere(edit) { usize::MAX } else { 1 });
    text.spliced(found.map(|(at, _)| difference(at, &old, &new)))
}

/// Edits whose old texts each occur once, and apart, need only one pass over the file.
fn replaced_at_once(text: &Text, edits: &[Value]) -> Option<Text> {
    if edits.len() <= MOST_ONE_BY_ONE {
        return None;
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let strings =
        |key| edits.iter().map(|edit| string(edit, key).replace('\n', line_end)).collect_vec();
    let (old, new) = (strings("old_string"), strings("new_string"));
    let finder = AhoCorasick::new(&old).ok()?;
    let found = finder.find_overlapping_iter(text.as_str()).take(edits.len() + 1).collect_vec();
    let is_each_once = found.len() == edits.len() && found.iter().map(Match::pattern).all_unique();
    let are_apart = found.iter().tuple_windows().all(|(a, b)| a.end() <= b.start());
    let change = |it: &Match| {
        Some(difference(
            it.start(),
            old.get(it.pattern().as_usize())?,
            new.get(it.pattern().as_usize())?,
        ))
    };
    (is_each_once && are_apart).then(|| text.spliced(found.iter().filter_map(change)))
}

/// Context that both strings share is not a change.
fn difference(at: usize, old: &str, new: &str) -> (Range<usize>, Text) {
    let prefix = shared_length(old.chars(), new.chars());
    let suffix = shared_length(tail(old, prefix).chars().rev(), tail(new, prefix).chars().rev());
    (
        at + prefix..at + old.len() - suffix,
        new.get(prefix..new.len() - suffix).unwrap_or_default().into(),
    )
}

fn is_everywhere(edit: &Value) -> bool {
    edit.get("replace_all").is_some_and(|it| it == true)
}

fn shared_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
}
