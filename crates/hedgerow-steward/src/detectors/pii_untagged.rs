use std::collections::HashSet;

use hedgerow_model::{Dataset, LookupError};

use super::{Detector, Need};
use crate::Profile;
use crate::scan::labels::Labels;

pub(super) const DETECTOR: Detector = Detector {
    name: "pii-untagged",
    finds: "Each [candidate](#pii-candidates) column that is not classified",
    points: 45,
    detect: |_, _| Ok(None),
    repair: Some(Need::Label),
    rule: None,
    unseen_via_mcp: Some("every label, such as a sibling's"),
};

/// The columns, in lower case, that are classified on the dataset or on a sibling.
pub(crate) fn classified_columns(
    dataset: &Dataset,
    profile: &Profile,
    labels: &mut Labels,
) -> Result<HashSet<String>, LookupError> {
    let mut classified = HashSet::new();
    for column in dataset.asset.columns.iter().chain(&dataset.columns) {
        let carried = column.tags.iter().chain(&column.terms);
        if carried.clone().any(|label| profile.approved_labels.contains(&label.urn))
            || labels.classify(carried, profile, &dataset.asset)?
        {
            classified.insert(column.name.to_lowercase());
        }
    }
    Ok(classified)
}
