//! The shell steps of a CI workflow that is being written.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::{interpolate, run_line};
use crate::Walker;
use crate::base::{Env, Text, json_items, listed};

/// The folder in which the steps run, if the file is a workflow.
pub(super) fn root_of(path: &Path) -> Option<&Path> {
    let folder = path.parent()?;
    if folder.ends_with(".github/workflows") && listed("yml yaml", path.extension()?.to_str()?) {
        return folder.ancestors().nth(2);
    }
    path.ends_with(".gitlab-ci.yml").then_some(folder)
}

pub(super) fn read_all(walker: &mut Walker<'_>, text: &Text) {
    let Some(root) = crate::languages::jobs::parse_yaml(walker, text) else { return };
    let mut pending = vec![&root];
    while let Some(value) = pending.pop() {
        pending.extend(value.as_array().into_iter().flatten());
        for (key, inner) in value.as_object().into_iter().flatten() {
            if !listed("run script before_script after_script", key) {
                pending.push(inner);
                continue;
            }
            let lines = json_items(inner).iter().filter_map(Value::as_str).join("\n");
            let script = Text::from(lines.replace("${{", "{{"));
            walker.nested(|walker| run_line(walker, &interpolate(&script, |_| None), &Env::new()));
        }
    }
}
