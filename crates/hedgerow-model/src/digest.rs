//! SHA-256 in lower-case hexadecimal. Stored ids and file names are made from these.

use serde_json::Value;
use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    short(bytes, 64)
}

/// The first so many digits.
pub fn short(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    let halves = Sha256::digest(bytes).into_iter().flat_map(|byte| [byte >> 4, byte & 0xF]);
    halves.filter_map(|half| char::from_digit(half.into(), 16)).take(digits).collect()
}

/// The same whatever the order of the value's keys.
pub fn of_json(mut value: Value) -> String {
    value.sort_all_objects();
    sha256(value.to_string())
}
