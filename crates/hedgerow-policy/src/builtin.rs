//! The rules that ship with hedgerow. They are data, in `builtin.yaml`.

use std::sync::LazyLock;

use hedgerow_model::rule_id;

use crate::Rule;
use crate::format::RuleFile;

/// Rules about tampering and about not knowing. A policy may make them stricter, and no more.
pub(crate) const FLOOR: [&str; 5] = [
    rule_id::UNKNOWN_CHANGE,
    rule_id::TAMPERING,
    rule_id::AMBIGUOUS,
    rule_id::CATALOG_FAILED,
    rule_id::UNREADABLE,
];

/// Ids that mark something in the record, and name no rule.
pub(crate) const MARKS: [&str; 4] =
    [rule_id::FAILED, rule_id::EXCEPTED, rule_id::EXCEPTION_EXPIRED, rule_id::WITHHELD];

/// Parsed on first use, since most calls touch no data and need none of them.
#[expect(clippy::expect_used, reason = "the text is compiled in, and every test parses it")]
pub(crate) static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| compile(AS_JSON).expect("the built-in rules are valid"));

/// Made from `builtin.yaml` by the test below. The YAML would take a millisecond to parse.
const AS_JSON: &str = include_str!("builtin.generated.json");

pub(crate) fn find(id: &str) -> Option<&'static Rule> {
    id.starts_with("ZR-0").then(|| RULES.iter().find(|rule| rule.id == id)).flatten()
}

fn compile(json: &str) -> Result<Vec<Rule>, Box<dyn std::error::Error>> {
    let files: Vec<RuleFile> = serde_json::from_str(json)?;
    files.iter().map(|file| Ok(Rule { built_in: true, ..Rule::compile(file, None)? })).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_generated_json_is_current() {
        let rules: serde_json::Value =
            serde_saphyr::from_str(include_str!("builtin.yaml")).unwrap();
        let fresh = format!("{rules}\n");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write("src/builtin.generated.json", fresh).unwrap();
        } else {
            assert_eq!(super::AS_JSON, fresh, "run `UPDATE_DOCS=1 cargo test -p hedgerow-policy`");
        }
    }
}
