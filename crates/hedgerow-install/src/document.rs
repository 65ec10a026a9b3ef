//! A settings file as a tree that keeps its comments, blanks and spelling.

use std::collections::HashSet;
use std::path::Path;

use hedgerow_hosts::settings_file::{SyntaxError, json_tree, strict};
use hedgerow_hosts::{Installable, InstalledHook, Layout};
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{CollectOptions, ast, parse_to_ast};
use serde_json::{Value, json};

use crate::InstallError;
use crate::command::{entry, is_ours};

/// Older versions of Gemini CLI keep these settings among the events.
const NOT_EVENTS: [&str; 3] = ["enabled", "disabled", "notifications"];

pub(crate) struct Document {
    host: Installable,
    byte_order_mark: &'static str,
    root: CstRootNode,
}

impl Document {
    pub(crate) fn parse(host: Installable, path: &Path, text: &str) -> Result<Self, InstallError> {
        let byte_order_mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let text = text.strip_prefix(byte_order_mark).unwrap_or(text);
        let parse = || -> Result<_, SyntaxError> {
            json_tree(&host, text)?.iter().try_for_each(check_shape)?;
            Ok(CstRootNode::parse(text, &strict(host.allows_comments))?)
        };
        let root = parse().map_err(|error| InstallError::at(path, text, error))?;
        Ok(Self { host, byte_order_mark, root })
    }

    pub(crate) fn text(&self) -> String {
        format!("{}{}", self.byte_order_mark, self.root)
    }

    pub(crate) fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// Leaves exactly one entry of ours for each event. An entry keeps its place if it can, since
    /// Codex remembers by their places which hooks are trusted.
    pub(crate) fn add_hooks(&mut self, program: &str) {
        if self.host.has_version && self.root.object_value_or_set().get("version").is_none() {
            self.root.object_value_or_set().append("version", input(1.into()));
        }
        let mut settled = HashSet::new();
        self.retain(|event, group, node| {
            let matcher = group.get("matcher").and_then(|it| it.value()?.to_serde_value());
            let stays = self.host.events().any(|known| known == event)
                && InstalledHook::matches_everything(matcher.as_ref())
                && settled.insert(event.to_owned());
            let wanted = entry(self.host, event, program);
            if stays && node.to_serde_value().as_ref() != Some(&wanted) {
                node.clone().replace_with(input(wanted));
            }
            stays
        });
        for event in self.host.events().filter(|event| !settled.contains(*event)) {
            let hooks = [entry(self.host, event, program)];
            let group = if self.host.layout == Layout::Flat {
                entry(self.host, event, program)
            } else if self.host.is_about_tools(event) {
                json!({ "matcher": "*", "hooks": hooks })
            } else {
                json!({ "hooks": hooks })
            };
            match self.with_group_inline(event, &group) {
                Some(root) => self.root = root,
                None => {
                    let events = self.root.object_value_or_set().object_value_or_set("hooks");
                    events.array_value_or_set(event).append(input(group));
                }
            }
        }
    }

    /// `None` unless the group goes into something that is written on one line. The tree's own
    /// methods would break that line, and no `uninstall` could know to join it again.
    fn with_group_inline(&self, event: &str, group: &Value) -> Option<CstRootNode> {
        let (mut text, options) = (self.root.to_string(), strict(true));
        let tree = parse_to_ast(&text, &CollectOptions::default(), &options).ok()?.value?;
        let root = tree.as_object()?;
        let end_of = |object: &ast::Object<'_>| object.properties.last().map(Ranged::end);
        let (range, end, member) = match root
            .get_object("hooks")
            .map(|it| (it, it.get_array(event)))
        {
            None => (root.range, end_of(root)?, format!("\"hooks\":{}", json!({ event: [group] }))),
            Some((events, None)) => {
                (events.range, end_of(events)?, format!("\"{event}\":[{group}]"))
            }
            Some((_, Some(groups))) => {
                (groups.range, groups.elements.last()?.end(), group.to_string())
            }
        };
        if text.get(range.start..range.end)?.contains('\n') {
            return None;
        }
        text.insert_str(end, &format!(",{member}"));
        CstRootNode::parse(&text, &options).ok()
    }

    pub(crate) fn remove_hooks(&self) {
        if self.retain(|_, _, _| false)
            && self.hooks().is_some_and(|events| is_bare(&events.children()))
            && let Some(hooks) = self.root.object_value().and_then(|root| root.get("hooks"))
        {
            hooks.remove();
        }
    }

    fn hooks(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value("hooks")
    }

    /// Removes our entries that `stays` refuses, with each list that this empties. True if any went.
    fn retain(&self, mut stays: impl FnMut(&str, &CstObject, &CstObject) -> bool) -> bool {
        let mut any_went = false;
        for event in self.hooks().iter().flat_map(CstObject::properties) {
            let (Some(name), Some(groups)) = (event.decoded_name(), event.array_value()) else {
                continue;
            };
            let mut went = false;
            for group in groups.elements().iter().filter_map(CstNode::as_object) {
                let entries = group.array_value("hooks");
                let nodes = entries.as_ref().map_or_else(
                    || vec![group.clone()],
                    |it| it.elements().iter().filter_map(CstNode::as_object).collect(),
                );
                for node in nodes {
                    let is_ours = node.to_serde_value().is_some_and(|it| is_ours(self.host, &it));
                    if is_ours && !stays(&name, &group, &node) {
                        node.remove();
                        went = true;
                        if entries.as_ref().is_some_and(|it| it.elements().is_empty()) {
                            group.clone().remove();
                        }
                    }
                }
            }
            if went && is_bare(&groups.children()) {
                event.remove();
            }
            any_went |= went;
        }
        any_went
    }
}

/// Nothing but brackets and blanks. A comment is the user's, and keeps its container.
fn is_bare(children: &[CstNode]) -> bool {
    children.iter().all(|it| it.is_token() || it.is_whitespace() || it.is_newline())
}

fn check_shape(root: &ast::Value<'_>) -> Result<(), SyntaxError> {
    let Some(events) = hooks_of(root, "the settings")? else { return Ok(()) };
    let mut seen = HashSet::new();
    for event in &object(events, "`hooks`")?.properties {
        let name = event.name.as_str();
        if !seen.insert(name) {
            return Err(SyntaxError::at(event.start(), format!("`{name}` is given twice")));
        }
        if NOT_EVENTS.contains(&name) {
            continue;
        }
        for group in list(&event.value, &format!("`{name}`"))? {
            if let Some(entries) = hooks_of(group, &format!("each item of `{name}`"))? {
                list(entries, "`hooks`")?
                    .iter()
                    .try_for_each(|it| object(it, "a hook").map(drop))?;
            }
        }
    }
    Ok(())
}

fn hooks_of<'a>(
    value: &'a ast::Value<'a>,
    what: &str,
) -> Result<Option<&'a ast::Value<'a>>, SyntaxError> {
    let mut found = object(value, what)?.properties.iter().filter(|it| it.name.as_str() == "hooks");
    match (found.next(), found.next()) {
        (_, Some(second)) => {
            Err(SyntaxError::at(second.start(), "`hooks` is given twice".to_owned()))
        }
        (first, None) => Ok(first.map(|it| &it.value)),
    }
}

fn object<'a>(value: &'a ast::Value<'a>, what: &str) -> Result<&'a ast::Object<'a>, SyntaxError> {
    value
        .as_object()
        .ok_or_else(|| SyntaxError::at(value.start(), format!("{what} must be an object")))
}

fn list<'a>(value: &'a ast::Value<'a>, what: &str) -> Result<&'a [ast::Value<'a>], SyntaxError> {
    let items = value.as_array().map(|it| it.elements.as_slice());
    items.ok_or_else(|| SyntaxError::at(value.start(), format!("{what} must be a list")))
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(it) => it.into(),
        Value::Number(it) => CstInputValue::Number(it.to_string()),
        Value::String(it) => it.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.into_iter().map(|(key, it)| (key, input(it))).collect())
        }
    }
}
