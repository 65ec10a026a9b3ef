//! Finds columns that probably hold personal data, from names and types alone. It reads no values.
//!
//! `terms` splits a name into the words and phrases of the `vocabulary`, whose lists are `signs.txt` and
//! `context.txt`. `table` works out whether the rows concern people. `judge` then weighs a column's sign against the
//! words beside it, its owner, and the types that its `category` allows.
//!
//! `label` is apart from those. It says whether a tag or a term means personal data.

mod category;
mod judge;
mod label;
mod table;
mod terms;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use label::{label_words, says_personal};

/// A column as the catalog describes it.
#[derive(Debug, Clone, Copy)]
pub struct ColumnInfo<'a> {
    /// The name, or a dotted path.
    pub name: &'a str,
    /// The type in the source's own spelling.
    pub data_type: Option<&'a str>,
}

/// A column that probably holds personal data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Candidate {
    /// The kind of data, such as `email`.
    pub category: &'static str,
    /// Why, for a person to read. It quotes only words of the vocabulary, never other catalog text.
    pub reason: String,
}

/// One answer for each column, in order. `table` is the dataset's whole name.
///
/// Pass all of a table's columns, classified or not, as each is context for the others.
#[must_use]
pub fn candidates(table: &str, columns: &[ColumnInfo<'_>]) -> Vec<Option<Candidate>> {
    let names: Vec<_> = columns.iter().map(|column| terms::terms(column.name)).collect();
    let table = table::Table::read(table, &names);
    names
        .iter()
        .zip(columns)
        .map(|(name, column)| judge::judge(name, column.data_type, &table))
        .collect()
}
