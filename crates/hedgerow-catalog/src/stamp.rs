//! A fixture's first record, which says where and when it was recorded.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::Error;
use serde_json::Value;

pub(crate) const VERSION: u64 = 1;

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Stamp {
    /// The server's address.
    pub origin: String,
    pub recorded_at: Timestamp,
}

#[derive(Debug, thiserror::Error)]
pub enum StampError {
    #[error(
        "it does not begin with a stamp of its origin and date; make a fixture with \
         `hedgerow catalog record`, or list a metadata file under `catalog:`"
    )]
    Missing,
    #[error("its stamp is damaged ({0})")]
    Damaged(#[from] serde_json::Error),
    #[error("it has version {0}, and this hedgerow reads version {VERSION}; upgrade hedgerow")]
    Newer(u64),
}

impl Stamp {
    pub(crate) fn parse(json: &str) -> Result<Self, StampError> {
        let damaged = |cause| Err(StampError::Damaged(Error::custom(cause)));
        let value: Value = serde_json::from_str(json)?;
        match value.get("version").and_then(Value::as_u64) {
            Some(VERSION) => match Self::deserialize(value)? {
                stamp if stamp.origin.trim().is_empty() => damaged("`origin` is empty"),
                stamp => Ok(stamp),
            },
            Some(found) if found > VERSION => Err(StampError::Newer(found)),
            _ => damaged("`version` is not a number from 1 up"),
        }
    }
}
