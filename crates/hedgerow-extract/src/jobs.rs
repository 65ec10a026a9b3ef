//! Queries in the YAML of schedulers and reporting tools, known by the keys that hold them.

use hedgerow_sql::looks_like_sql;
use serde_json::Value;

use crate::embedded;
use crate::programs::Invocation;
use crate::stream::Stream;
use crate::text::Text;
use crate::walker::Walker;

const KEYS: [&str; 3] = ["sql", "query", "statement"];

/// Reads YAML that may be a recipe, or may hold queries.
pub(crate) fn read_yaml(walker: &mut Walker<'_>, text: &Text, call: &Invocation) -> Stream {
    let is_key = |(at, _)| text.get(..at).is_some_and(|it| KEYS.iter().any(|k| it.ends_with(k)));
    // No tool runs anything from a file that is not valid.
    if text.match_indices(':').any(is_key)
        && let Ok(root) = serde_saphyr::from_str::<Value>(text)
    {
        let mut pending = vec![&root];
        while let Some(value) = pending.pop() {
            pending.extend(value.as_array().into_iter().flatten());
            for (key, inner) in value.as_object().into_iter().flatten() {
                match inner.as_str() {
                    Some(sql) if KEYS.contains(&key.as_str()) && looks_like_sql(sql) => {
                        judge(walker, text, sql);
                    }
                    _ => pending.push(inner),
                }
            }
        }
    }
    crate::datahub::recipe::read(walker, text, call)
}

/// The parser keeps no positions, so each line of the query is looked for in the file.
fn judge(walker: &mut Walker<'_>, file: &Text, sql: &str) {
    if !walker.spend_bytes(file.len()) {
        return;
    }
    let mut rest = file.as_str();
    let lines = sql.lines().map(str::trim).map(|line| {
        let found = rest.find(line).and_then(|at| rest.get(at..)?.split_at_checked(line.len()));
        let (written, after) = found.unwrap_or((line, ""));
        rest = after;
        file.part(written)
    });
    let sql = Text::join(&lines.collect::<Vec<_>>(), "\n");
    embedded::judge_qualified(walker, &sql);
}
