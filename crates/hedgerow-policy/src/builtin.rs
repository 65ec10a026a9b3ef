//! The rules that ship with hedgerow. They are data, in `builtin.yaml`.

use std::sync::LazyLock;

use crate::error::PolicyError;
use crate::format::RuleFile;
use crate::rule::Rule;

pub(crate) const TAMPERING: &str = "ZR-014";

/// Rules about tampering and about not knowing. A policy may make them stricter, and no more.
pub(crate) const FLOOR: [&str; 5] = ["ZR-011", TAMPERING, "ZR-016", "ZR-017", "ZR-018"];

/// Ids that mark something in the record, and name no rule.
pub(crate) const MARKS: [&str; 4] = ["ZR-000", "ZR-012", "ZR-013", "ZR-020"];

/// Parsed on first use, since most calls touch no data and need none of them.
#[expect(clippy::expect_used, reason = "the text is compiled in, and every test parses it")]
pub(crate) static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| compile(include_str!("builtin.yaml")).expect("the built-in rules are valid"));

pub(crate) fn find(id: &str) -> Option<&'static Rule> {
    id.starts_with("ZR-0").then(|| RULES.iter().find(|rule| rule.id == id)).flatten()
}

fn compile(yaml: &str) -> Result<Vec<Rule>, PolicyError> {
    let files: Vec<RuleFile> = serde_saphyr::from_str(yaml)?;
    files.iter().map(|file| Ok(Rule { built_in: true, ..Rule::compile(file, None)? })).collect()
}
