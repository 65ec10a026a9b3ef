//! What makes an asset sensitive: a label that means personal data, or one that the policy lists.

use hedgerow_model::{Asset, Label, PII_CANDIDATE, Urn};
use hedgerow_pii::says_personal;
use itertools::Itertools;

use crate::Policy;

/// What `init` lists. A catalog need not have them, and they protect from the day that it does.
pub const USUAL_TAGS: [&str; 3] =
    ["urn:li:tag:PII", "urn:li:tag:Sensitive", "urn:li:tag:Confidential"];

impl Policy {
    pub fn is_sensitive(&self, asset: &Asset) -> bool {
        // A guess from a column's name protects another client's table, and is no reason to ask about one's own.
        let counts = |label: &&Label| {
            label.urn.as_str() != PII_CANDIDATE || self.boundary(asset) == Some(false)
        };
        asset
            .all_tags()
            .chain(asset.all_terms())
            .filter(counts)
            .any(|label| self.mark(label).is_some())
    }

    pub fn sensitive_columns(&self, asset: &Asset) -> Vec<String> {
        let sensitive = asset.columns.iter().filter(|column| {
            column.tags.iter().chain(&column.terms).any(|label| self.mark(label).is_some())
        });
        sensitive.map(|column| column.name.clone()).collect()
    }

    /// The names of those labels that are sensitive, once each.
    pub(crate) fn marks<'a>(&self, labels: impl Iterator<Item = &'a Label>) -> Vec<&'a str> {
        labels.filter_map(|label| self.mark(label)).sorted_unstable().dedup().collect()
    }

    /// The name of what makes the label sensitive: itself, or a term that it is a kind of.
    fn mark<'a>(&self, label: &'a Label) -> Option<&'a str> {
        let is_listed = |meaning: &&Urn| {
            let mut listed = self.sensitive_tags.iter().chain(&self.protected_terms);
            meaning.as_str() == PII_CANDIDATE
                || listed.any(|it| is_same(it, meaning, label.name_of(meaning)))
        };
        let personal = || label.first_answer(says_personal).filter(|(_, is_personal)| *is_personal);
        let meaning = label.meanings().find(is_listed).or_else(|| Some(personal()?.0))?;
        Some(label.name_of(meaning))
    }
}

/// Case and trailing blanks are ignored. So is what ingestion puts before a tag, as in
/// `dbt:confidential`, and the random id of a tag that has the listed name.
fn is_same(listed: &Urn, carried: &Urn, name: &str) -> bool {
    let is_id = |text: &str| text.trim_end().eq_ignore_ascii_case(listed.id());
    let is_tag_named = |text: &str| text.rsplit(':').next().is_some_and(is_id);
    listed.entity_type() == carried.entity_type()
        && (is_id(carried.id())
            || listed.entity_type() == "tag" && [carried.id(), name].into_iter().any(is_tag_named))
}
