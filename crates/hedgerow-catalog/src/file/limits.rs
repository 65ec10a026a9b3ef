//! What one record of a metadata file may cost. DataHub itself stores no aspect above 16 MB.

use hedgerow_model::Urn;
use hedgerow_model::json_size::exceeds;
use hedgerow_model::text::clip;

pub(super) const LARGEST_RECORD: usize = 64 << 20;
const MOST_VALUES: usize = 2_000_000;
/// A value costs about ten times as much in a tree of any shape as in a struct.
const MOST_VALUES_IN_A_TREE: usize = 200_000;
const LONGEST_NAME: usize = 4_096;
const MOST_NAME_PARTS: usize = 128;
const LONGEST_ASPECT_NAME: usize = 256;

#[derive(Debug, thiserror::Error)]
pub(super) enum PastLimit {
    #[error("the record is larger than 64 MiB")]
    RecordSize,
    #[error("the record holds more than 2,000,000 values")]
    Values,
    #[error("it holds more than 200,000 values")]
    TreeValues,
    #[error("the snapshot holds more than 200,000 aspects")]
    Aspects,
    #[error("the aspect's name is longer than 256 bytes")]
    AspectName,
    #[error("the URN {} is longer than 4,096 bytes", clip(.0.as_str(), 100))]
    UrnLength(Urn),
    #[error("the URN {} has more than 128 parts", clip(.0.as_str(), 100))]
    UrnParts(Urn),
}

/// For JSON that is about to be read into structs.
pub(super) fn check_values(json: &str) -> Result<(), PastLimit> {
    unless(exceeds(json, MOST_VALUES), PastLimit::Values)
}

/// For JSON that is about to be read into a `serde_json::Value`.
pub(crate) fn check_tree(json: &str) -> serde_json::Result<()> {
    unless(exceeds(json, MOST_VALUES_IN_A_TREE), PastLimit::TreeValues)
        .map_err(serde::de::Error::custom)
}

pub(super) fn check_entries(count: usize) -> Result<(), PastLimit> {
    unless(count > MOST_VALUES_IN_A_TREE, PastLimit::Aspects)
}

/// A dataset is indexed under each namespace in its name.
pub(super) fn check_urn(urn: &Urn) -> Result<(), PastLimit> {
    let text = urn.as_str();
    if text.len() <= MOST_NAME_PARTS || urn.entity_type() != "dataset" {
        return Ok(());
    }
    let parts = 1 + memchr::memchr2_iter(b'.', b'/', text.as_bytes()).count();
    unless(text.len() > LONGEST_NAME, PastLimit::UrnLength(urn.clone()))?;
    unless(parts > MOST_NAME_PARTS, PastLimit::UrnParts(urn.clone()))
}

pub(super) fn check_aspect_name(name: &str) -> Result<(), PastLimit> {
    unless(name.len() > LONGEST_ASPECT_NAME, PastLimit::AspectName)
}

fn unless(is_past: bool, limit: PastLimit) -> Result<(), PastLimit> {
    if is_past { Err(limit) } else { Ok(()) }
}
