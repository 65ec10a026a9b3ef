//! The words by which the index finds datasets for a search.

use hedgerow_model::{Asset, Urn};

/// Marks a feature as a word of a table's name. Any other feature is a column's name.
pub(crate) const WORD_MARK: char = ' ';

/// These say how a table was built, and nothing about what it holds.
const PLAIN_WORDS: [&str; 14] = [
    "dim", "fct", "fact", "stg", "int", "raw", "tbl", "tmp", "old", "new", "legacy", "data",
    "daily", "table",
];
const PLAIN_COLUMNS: [&str; 12] = [
    "id",
    "name",
    "type",
    "status",
    "date",
    "day",
    "value",
    "description",
    "created_at",
    "updated_at",
    "deleted_at",
    "loaded_at",
];

pub(crate) fn is_inside(asset: &Asset, within: &[Urn]) -> bool {
    !asset.domains.is_empty()
        && asset.domains.iter().all(|domain| domain.chain().any(|urn| within.contains(urn)))
}

/// The telling words of a dataset's last name, and the telling last names of its columns.
pub(crate) fn features<'a>(
    name: &'a str,
    columns: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = String> {
    let last = |path: &'a str| path.rsplit(['.', '/']).next().unwrap_or(path);
    let words = (last(name).split(|c: char| !c.is_alphabetic()).map(str::to_lowercase))
        .filter(|word| word.len() > 2 && !PLAIN_WORDS.contains(&word.as_str()))
        .map(|word| format!("{WORD_MARK}{}", word.strip_suffix('s').unwrap_or(&word)));
    let columns =
        (columns.map(move |column| last(column).trim().to_lowercase())).filter(|column| {
            column.starts_with(char::is_alphabetic) && !PLAIN_COLUMNS.contains(&column.as_str())
        });
    words.chain(columns)
}
