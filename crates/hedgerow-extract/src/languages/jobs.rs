//! Queries in the YAML of schedulers and reporting tools, known by the keys that hold them.

use hedgerow_sql::looks_like_sql;
use serde_json::Value;

use crate::Walker;
use crate::base::{Invocation, Stream, Text};
use crate::languages::embedded;

const KEYS: [&str; 3] = ["sql", "query", "statement"];

/// Reads YAML that may be a recipe, or may hold queries.
pub(crate) fn read_yaml(walker: &mut Walker<'_>, text: &Text, call: &Invocation) -> Stream {
    let is_key = |(at, _)| text.get(..at).is_some_and(|it| KEYS.iter().any(|k| it.ends_with(k)));
    if text.match_indices(':').any(is_key)
        && let Some(root) = parse_yaml(walker, text)
    {
        Search { file: text, rest: text }.queries(walker, &root);
    }
    crate::programs::datahub::recipe::read(walker, text, call)
}

/// No tool runs anything from a file that is not valid, so only one that is too large is reported.
pub(crate) fn parse_yaml(walker: &mut Walker<'_>, text: &str) -> Option<Value> {
    let budget = serde_saphyr::budget! { enforce_alias_anchor_ratio: false };
    let parsed =
        serde_saphyr::from_str_with_options(text, serde_saphyr::options! { budget: budget });
    if let Some(problem) = parsed.as_ref().err().and_then(hedgerow_dbt::yaml_limit) {
        walker.over_limit(format_args!("the YAML {problem}"));
    }
    parsed.ok()
}

/// The parser keeps no positions, so each line of a query is looked for after the one before.
struct Search<'a> {
    file: &'a Text,
    rest: &'a str,
}

impl Search<'_> {
    /// The parser bounds the depth.
    fn queries(&mut self, walker: &mut Walker<'_>, value: &Value) {
        value.as_array().into_iter().flatten().for_each(|item| self.queries(walker, item));
        for (key, inner) in value.as_object().into_iter().flatten() {
            match inner.as_str() {
                Some(sql) if KEYS.contains(&key.as_str()) && looks_like_sql(sql) => {
                    let lines: Vec<_> =
                        sql.lines().map(|line| self.place(walker, line.trim())).collect();
                    embedded::judge_qualified(walker, &Text::join(&lines, "\n"));
                }
                _ => self.queries(walker, inner),
            }
        }
    }

    /// An alias repeats what came earlier, and a line with an escape is written nowhere.
    fn place(&mut self, walker: &mut Walker<'_>, line: &str) -> Text {
        for text in [self.rest, self.file.as_str()] {
            let at = text.find(line);
            let found = at.and_then(|at| text.get(at..)?.split_at_checked(line.len()));
            if let Some((written, after)) = found {
                self.rest = after;
                return self.file.part(written);
            }
            if !walker.step() {
                break;
            }
        }
        line.into()
    }
}
