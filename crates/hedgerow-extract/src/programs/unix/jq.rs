//! `jq` as an editor of a JSON file. A value that cannot be worked out becomes a hole in its place.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Walker;
use crate::base::{
    Arguments, HOLE, Invocation, Stream, Text, is_name_char, leading_name, listed, tail,
};
use crate::files::unclear_edit;

const MAX_PATH: usize = 32;

type Variables = BTreeMap<String, String>;

pub(crate) fn jq(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let (mut variables, mut words, mut rest) = (Variables::new(), Vec::new(), call.args.iter());
    while let Some(word) = rest.next() {
        if listed("--arg --argjson", word) {
            let (name, value) = (rest.next()?.to_string(), rest.next()?.as_str());
            let json = if word.ends_with("json") { value.into() } else { quoted(value) };
            variables.insert(name, json);
        } else {
            words.push(word.clone());
        }
    }
    let args = Arguments::parse(&words, "--indent");
    let (program, files) = args.operands.split_first()?;
    let stages = split(program, '|');
    let edits = |stage: &&str| {
        *stage == "."
            || stage.starts_with("del(")
            || stage.strip_prefix('.').is_some_and(|it| it.trim_start().starts_with(['+', '*']))
            || stage.replace("==", "").replace("!=", "").contains('=')
    };
    if args.has("-s --slurp -R -f") || !stages.iter().all(edits) {
        return None;
    }
    let input = if args.has("-n") { Text::from("{}").into() } else { call.input(walker, files) };
    let program = program.clone();
    Some(input.filtered(move |text| {
        edited(&text, &program, &variables).unwrap_or_else(|| unclear_edit(&text, &program))
    }))
}

fn edited(text: &str, program: &str, variables: &Variables) -> Option<Text> {
    let mut root: Value = serde_json::from_str(text).ok()?;
    for stage in split(program, '|') {
        if let Some(paths) = stage.strip_prefix("del(").and_then(|rest| rest.strip_suffix(')')) {
            for path in split(paths, ',') {
                delete(&mut root, path)?;
            }
        } else if stage != "." {
            assign(&mut root, stage, variables)?;
        }
    }
    Some(format!("{root:#}\n").into())
}

fn delete(root: &mut Value, path: &str) -> Option<()> {
    let (keys, rest) = keys(path)?;
    let (last, parents) = keys.split_last()?;
    if !rest.is_empty() {
        *slot(root, &keys)? = HOLE.into();
    } else if let Some(parent) = parents.iter().try_fold(root, |value, key| value.get_mut(key)) {
        parent.as_object_mut()?.shift_remove(last);
    }
    Some(())
}

fn assign(root: &mut Value, stage: &str, variables: &Variables) -> Option<()> {
    let (keys, rest) = keys(stage)?;
    let operators: &[&str] = if keys.is_empty() { &["+", "*"] } else { &["=", "+=", "*="] };
    let known = operators
        .iter()
        .find_map(|operator| Some((*operator, literal(rest.strip_prefix(operator)?, variables)?)));
    let target = slot(root, &keys)?;
    match known {
        Some(("=", value)) => *target = value,
        Some((operator, value)) => add(target, value, operator.starts_with('*')),
        None if keys.is_empty() => return None,
        None => *target = HOLE.into(),
    }
    Some(())
}

fn add(target: &mut Value, value: Value, deeply: bool) {
    match (target, value) {
        (Value::Array(items), Value::Array(more)) if !deeply => items.extend(more),
        (Value::Object(members), Value::Object(more)) => {
            for (name, value) in more {
                match members.get_mut(&name) {
                    Some(old) if deeply && old.is_object() => add(old, value, true),
                    _ => drop(members.insert(name, value)),
                }
            }
        }
        (target @ Value::Null, value) => *target = value,
        (target, _) => *target = HOLE.into(),
    }
}

fn slot<'a>(root: &'a mut Value, keys: &[String]) -> Option<&'a mut Value> {
    keys.iter().try_fold(root, |value, key| {
        if value.is_null() {
            *value = Value::Object(Default::default());
        }
        Some(value.as_object_mut()?.entry(key).or_insert(Value::Null))
    })
}

/// The plain keys that a path starts with, and the text after them.
fn keys(path: &str) -> Option<(Vec<String>, &str)> {
    let (mut keys, mut rest) = (Vec::new(), path);
    path.strip_prefix('.')?;
    while keys.len() < MAX_PATH {
        let inside = rest.strip_prefix('.').unwrap_or(rest);
        let name = leading_name(inside);
        let (key, after) = match (inside.strip_prefix("[\""), inside.strip_prefix('"')) {
            (Some(quoted), _) => quoted.split_once("\"]")?,
            (_, Some(quoted)) => quoted.split_once('"')?,
            _ if name.is_empty() => return Some((keys, inside.trim_start())),
            _ => (name, tail(inside, name.len())),
        };
        keys.push(key.to_owned());
        rest = after;
    }
    None
}

/// JSON, in which jq allows variables and keys without quotes.
fn literal(text: &str, variables: &Variables) -> Option<Value> {
    let (mut json, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => crate::base::delimited(tail(rest, 1), '"')?.0.len() + 2,
            _ if first == '$' || is_name_char(first) => 1 + leading_name(tail(rest, 1)).len(),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at_checked(length)?;
        match token.strip_prefix('$') {
            Some(name) => json += variables.get(name)?,
            None if is_name_char(first) && after.trim_start().starts_with(':') => {
                json += &quoted(token);
            }
            None => json += token,
        }
        rest = after;
    }
    serde_json::from_str(&json).ok()
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Splits at a separator outside brackets and strings. `|=` is no separator.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    let (mut quoted, mut escaped) = (false, false);
    for (at, c) in text.char_indices() {
        match c {
            '"' if !escaped => quoted = !quoted,
            _ if quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ if c == separator && depth == 0 && !tail(text, at + 1).starts_with('=') => {
                parts.extend(text.get(start..at));
                start = at + 1;
            }
            _ => {}
        }
        escaped = c == '\\' && !escaped;
    }
    parts.into_iter().chain([tail(text, start)]).map(str::trim).collect()
}
