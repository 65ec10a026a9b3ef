//! What one record of a metadata file may cost. DataHub itself stores no aspect above 16 MB.

use hedgerow_model::Urn;
use hedgerow_model::json_size::exceeds;
use hedgerow_model::text::clip;

pub(super) const LARGEST_RECORD: usize = 64 << 20;
pub(super) const RECORD_TOO_LARGE: &str = "the record is larger than 64 MiB";
const MOST_VALUES: usize = 2_000_000;
/// A value costs about ten times as much in a tree of any shape as in a struct.
const MOST_VALUES_IN_A_TREE: usize = 200_000;
const LONGEST_NAME: usize = 4_096;
const MOST_NAME_PARTS: usize = 128;
const LONGEST_ASPECT_NAME: usize = 256;

/// For JSON that is about to be read into structs.
pub(super) fn check_values(json: &str) -> Result<(), &'static str> {
    unless(exceeds(json, MOST_VALUES), "the record holds more than 2,000,000 values")
}

/// For JSON that is about to be read into a `serde_json::Value`.
pub(crate) fn check_tree(json: &str) -> serde_json::Result<()> {
    unless(exceeds(json, MOST_VALUES_IN_A_TREE), "it holds more than 200,000 values")
        .map_err(serde::de::Error::custom)
}

pub(super) fn check_entries(count: usize) -> Result<(), &'static str> {
    unless(count > MOST_VALUES_IN_A_TREE, "the snapshot holds more than 200,000 aspects")
}

/// A dataset is indexed under each namespace in its name.
pub(super) fn check_urn(urn: &Urn) -> Result<(), String> {
    let text = urn.as_str();
    if text.len() <= MOST_NAME_PARTS || urn.entity_type() != "dataset" {
        return Ok(());
    }
    let parts = 1 + memchr::memchr2_iter(b'.', b'/', text.as_bytes()).count();
    unless(text.len() > LONGEST_NAME, "is longer than 4,096 bytes")
        .and(unless(parts > MOST_NAME_PARTS, "has more than 128 parts"))
        .map_err(|fault| format!("the URN {} {fault}", clip(text, 100)))
}

pub(super) fn check_aspect_name(name: &str) -> Result<(), &'static str> {
    unless(name.len() > LONGEST_ASPECT_NAME, "the aspect's name is longer than 256 bytes")
}

fn unless(is_past: bool, refusal: &'static str) -> Result<(), &'static str> {
    if is_past { Err(refusal) } else { Ok(()) }
}
