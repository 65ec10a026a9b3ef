//! Datasets that are picked by rule and not by name, as in an ingestion recipe or a bulk delete.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Every dataset that passes all of these tests. The default is the whole catalog.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Pattern {
    /// DataHub's name for it, such as `snowflake`.
    pub platform: Option<String>,
    /// Lower-cased. It is only a label, so it narrows the match only if the catalog uses it.
    pub instance: Option<String>,
    /// Upper-cased, as in a URN.
    pub environment: Option<String>,
    /// Sees the name of the database, project or catalog.
    pub database: NameFilter,
    /// Sees the schema's bare name, unless `qualified_schemas` is set.
    pub schema: NameFilter,
    /// Sees `database.schema.table`.
    pub table: NameFilter,
    /// `schema` sees `database.schema`.
    pub qualified_schemas: bool,
}

/// DataHub's allow and deny lists: regular expressions that are anchored only at the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct NameFilter {
    /// Without it, everything is allowed. An empty list allows nothing.
    pub allow: Option<Vec<String>>,
    /// It comes first.
    pub deny: Vec<String>,
    pub case_sensitive: bool,
}

impl NameFilter {
    /// Allows exactly these names.
    pub fn of_names(names: &[String]) -> Self {
        let exactly = |name: &String| format!("^{}$", Self::escape(name));
        Self { allow: Some(names.iter().map(exactly).collect()), ..Self::default() }
    }

    /// An expression that matches this text.
    pub fn escape(text: &str) -> String {
        text.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c])).collect()
    }

    pub fn is_open(&self) -> bool {
        self.allow.is_none() && self.deny.is_empty()
    }

    /// The lower-cased names that it allows, if it is no more than a list of whole names.
    pub fn names(&self) -> Option<Vec<String>> {
        let name = |expression: &String| {
            let (start, rest) = literal_start(expression);
            (rest == "$").then_some(start)
        };
        self.allow.as_ref().filter(|_| self.deny.is_empty())?.iter().map(name).collect()
    }

    /// Lower-cased texts, one of which begins every name that it allows.
    pub fn starts(&self) -> Option<Vec<String>> {
        let start = |it: &String| Some(literal_start(it).0).filter(|start| !start.is_empty());
        self.allow.as_ref()?.iter().map(start).collect()
    }
}

fn is_special(c: char) -> bool {
    r"\.+*?()|[]{}^$".contains(c)
}

/// The text that every match begins with, and the rest of the expression.
fn literal_start(expression: &str) -> (String, &str) {
    let mut start = String::new();
    if has_outer_choice(expression) {
        return (start, expression);
    }
    let mut rest = expression.trim_start_matches("(?i)").trim_start_matches('^');
    loop {
        let mut chars = rest.chars();
        let literal = match chars.next() {
            Some('\\') => chars.next().filter(char::is_ascii_punctuation),
            next => next.filter(|c| !is_special(*c)),
        };
        match literal.filter(|_| !chars.as_str().starts_with(['?', '*', '{'])) {
            Some(c) => start.extend(c.to_lowercase()),
            None => return (start, rest),
        }
        rest = chars.as_str();
    }
}

/// Whether a `|` may stand outside every group. Brackets and escapes could hide a parenthesis.
fn has_outer_choice(expression: &str) -> bool {
    let is_plain = !["[", "\\(", "\\)"].iter().any(|mark| expression.contains(mark));
    let mut depth = 0_usize;
    expression.chars().any(|c| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        c == '|' && (depth == 0 || !is_plain)
    })
}

/// Such as `snowflake datasets with database ^shop_.*`.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut limits = Vec::new();
        limits.extend(self.instance.iter().map(|name| format!("instance {name}")));
        limits.extend(self.environment.iter().map(|name| format!("environment {name}")));
        for (level, names) in
            [("database", &self.database), ("schema", &self.schema), ("table", &self.table)]
        {
            limits.extend(names.allow.iter().map(|it| format!("{level} {}", it.join(" or "))));
            limits.extend(names.deny.iter().map(|it| format!("{level} not {it}")));
        }
        write!(f, "{} datasets", self.platform.as_deref().unwrap_or("all"))?;
        if limits.is_empty() { Ok(()) } else { write!(f, " with {}", limits.join(" and ")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_is_only_what_every_match_must_have() {
        for (expression, start) in [
            (r"^Shop\.raw\..*", "shop.raw."),
            ("shop.raw", "shop"),
            ("shops?", "shop"),
            ("shop_(dev|qa)", "shop_"),
            (r"shop\d", "shop"),
            ("shop|clinic", ""),
            ("shop[(]|clinic", ""),
            (".*shop", ""),
        ] {
            assert_eq!(literal_start(expression).0, start, "{expression}");
        }
        let names = vec!["a.b$".to_owned(), "c-d".to_owned()];
        assert_eq!(NameFilter::of_names(&names).names(), Some(names));
    }

    #[test]
    fn the_stored_form_needs_only_what_is_set() {
        let stored = r#"{"pattern": {"platform": "mysql", "table": {"deny": ["a"]}}}"#;
        let target: crate::Target = serde_json::from_str(stored).unwrap();
        assert_eq!(target.to_string(), "mysql datasets with table not a");
    }
}
