//! Adds to `clients.yaml` by inserting text, so that its comments and layout stay.
//!
//! The caller must parse the result, which may be wrong for an unusual layout.

use hedgerow_model::Urn;
use hedgerow_model::{Claim, PRODUCTION};
use hedgerow_policy::{At, Place, PolicyError};
use serde_json::json;

use crate::file::ClientsFile;

pub enum Entry {
    Folder(String),
    Connection(Claim),
}

/// `None` if the client is not in the file. `client` is `None` for what is shared.
pub fn with_entry(
    text: &str,
    client: Option<&str>,
    entry: &Entry,
) -> Result<Option<String>, PolicyError> {
    let file = ClientsFile::parse(text)?;
    // A JSON string is also a YAML one.
    let (key, item) = match entry {
        Entry::Folder(folder) => ("folders", json!(folder).to_string()),
        Entry::Connection(claim) => ("connections", spelt(claim)),
    };
    let (start, folders, connections) = match (client, &file.shared) {
        (Some(id), _) => {
            let mut clients = file.clients.iter().flatten();
            let Some(At { value, place }) =
                clients.find(|it| it.value.id.value.trim().eq_ignore_ascii_case(id))
            else {
                return Ok(None);
            };
            (*place, &value.folders, &value.connections)
        }
        (None, Some(At { value, place })) => (*place, &value.folders, &value.connections),
        (None, None) => {
            return Ok(Some(with_section(text, "shared", &format!("  {key}:\n    - {item}"))));
        }
    };
    let first = match entry {
        Entry::Folder(_) => folders.iter().flatten().next().map(|it| it.place),
        Entry::Connection(_) => connections.iter().flatten().next().map(|it| it.place),
    };
    Ok(Some(match first {
        Some(place) => before_item(text, place, &item),
        None => with_list(text, start, key, &item),
    }))
}

/// Starts a list in the mapping at `start`, which may have its key already, with nothing under it.
fn with_list(text: &str, start: Place, key: &str, item: &str) -> String {
    let indent = " ".repeat(start.column as usize - 1);
    let mut own = (start.line + 1..)
        .zip(text.lines().skip(start.line as usize))
        .take_while(|(_, it)| it.trim().is_empty() || it.starts_with(&indent));
    let empty = own
        .find(|(_, line)| line.strip_prefix(&indent).is_some_and(|it| is_empty_key(it, key)))
        .map(|(number, _)| number);
    let kept: String = (1..)
        .zip(text.split_inclusive('\n'))
        .filter(|(number, _)| Some(*number) != empty)
        .map(|(_, line)| line)
        .collect();
    // It goes after the first key, which is usually the id.
    let first = kept.split_inclusive('\n').take(start.line as usize).collect::<String>();
    let gap = if first.ends_with('\n') { "" } else { "\n" };
    let list = with_line_ends(text, &format!("{gap}{indent}{key}:\n{indent}  - {item}\n"));
    if first.lines().last().is_some_and(|it| it.trim_end().ends_with(':')) {
        return inserted(&kept, start, &format!("{key}:\n{indent}  - {item}\n{indent}"));
    }
    format!("{first}{list}{}", kept.get(first.len()..).unwrap_or_default())
}

fn is_empty_key(line: &str, key: &str) -> bool {
    line.strip_prefix(key).is_some_and(|rest| [":", ": []", ": {}"].contains(&rest.trim_end()))
}

/// `lines` are the client's mapping, with no indent of its own.
pub fn with_client(text: &str, lines: &[String]) -> Result<String, PolicyError> {
    let indented = |indent: &str| lines.join(&format!("\n{indent}"));
    Ok(match ClientsFile::parse(text)?.clients.iter().flatten().next() {
        Some(first) => {
            before_item(text, first.place, &indented(&" ".repeat(first.place.column as usize - 1)))
        }
        None => with_section(text, "clients", &format!("  - {}", indented("    "))),
    })
}

/// As it stands in a list of connections.
pub fn spelt(Claim { at, environment }: &Claim) -> String {
    let env =
        if environment == PRODUCTION { String::new() } else { format!(", env: {environment}") };
    format!("{{ at: {}{env} }}", json!(at.to_string()))
}

/// Puts an item before the first of a list, whether that is in brackets or has a dash for each.
fn before_item(text: &str, first: Place, item: &str) -> String {
    let line = text.lines().nth(first.line as usize - 1).unwrap_or_default();
    let before: String = line.chars().take(first.column as usize - 1).collect();
    if before.trim() != "-" {
        return inserted(text, first, &format!("{item}, "));
    }
    // The comments above that item stay with it.
    let above = Vec::from_iter(text.lines().take(first.line as usize - 1));
    let comments = (1..)
        .zip(above.iter().rev())
        .take_while(|(_, it)| it.trim_start().starts_with('#'))
        .last()
        .map_or(0, |(count, _)| count);
    inserted(text, Place { line: first.line - comments, column: 1 }, &format!("{before}{item}\n"))
}

/// The key may be there already, with nothing under it.
fn with_section(text: &str, key: &str, body: &str) -> String {
    let kept: String = text.split_inclusive('\n').filter(|line| !is_empty_key(line, key)).collect();
    let gap = if kept.ends_with('\n') { "" } else { "\n" };
    format!("{kept}{}", with_line_ends(text, &format!("{gap}{key}:\n{body}\n")))
}

fn inserted(text: &str, at: Place, addition: &str) -> String {
    let start: usize = text.split_inclusive('\n').take(at.line as usize - 1).map(str::len).sum();
    let line = text.get(start..).unwrap_or_default();
    let column: usize = line.chars().take(at.column as usize - 1).map(char::len_utf8).sum();
    let (before, after) = text.split_at_checked(start + column).unwrap_or((text, ""));
    format!("{before}{}{after}", with_line_ends(text, addition))
}

fn with_line_ends(like: &str, addition: &str) -> String {
    addition.replace('\n', if like.contains("\r\n") { "\r\n" } else { "\n" })
}

/// `None` if the client is not in the file, or has a domain written out.
pub fn with_domain(text: &str, id: &str, domain: &Urn) -> Option<String> {
    let file = ClientsFile::parse(text).ok()?;
    let client = file.clients.iter().flatten().find(|it| {
        it.value.id.value.trim().eq_ignore_ascii_case(id) && it.value.domain.is_none()
    })?;
    let (next, indent) = (
        Place { line: client.place.line + 1, column: 1 },
        " ".repeat(client.place.column as usize - 1),
    );
    let whole = if text.ends_with('\n') {
        text.to_owned()
    } else {
        text.to_owned() + &with_line_ends(text, "\n")
    };
    Some(inserted(&whole, next, &format!("{indent}domain: {}\n", json!(domain))))
}
