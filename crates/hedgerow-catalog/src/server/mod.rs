//! Work on a server's whole catalog: scrolling through it, and loading a file into it.

mod kinds;
mod scroll;
mod seed;

use std::collections::BTreeMap;

use hedgerow_datahub::ServerError;
use hedgerow_model::Urn;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::StoreError;
use crate::aspects::Aspects;

pub(crate) use kinds::KINDS;
pub(crate) use scroll::{Entity, scroll};
pub use seed::{Seed, SeedSummary};

/// How many entities of the current type have been read. The server cannot say how many remain:
/// its totals stop at 10,000.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copying {
    pub entity_type: &'static str,
    pub done: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CopySummary {
    /// The server's address.
    pub origin: String,
    /// When the reading began, so no fact is older.
    pub read_at: Timestamp,
    /// Not counting soft-deleted ones.
    pub datasets: u64,
    /// By type, soft-deleted ones included.
    pub entities: BTreeMap<&'static str, u64>,
    /// The entity types that this server does not have.
    pub skipped_types: Vec<&'static str>,
}

#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error("the server has no entity type `{0}`")]
    UnknownType(String),
    #[error(
        "the server's list of `{0}` entities goes round in a loop, or is over the limit of 20000 pages"
    )]
    Loop(&'static str),
    #[error("`{aspect}` of {urn} cannot be read: {cause}")]
    Shape { urn: Urn, aspect: String, cause: serde_json::Error },
    #[error("another sync of this server is running; try again when it has finished")]
    Busy,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the fixture could not be written: {0}")]
    Write(#[from] std::io::Error),
    #[error("the server acknowledged a write and did not keep it: {first}, and {others} more")]
    Dropped { first: Urn, others: usize },
}

/// These aspects of an entity, once their shapes are checked.
pub(crate) fn checked<'a>(
    urn: &Urn,
    values: impl IntoIterator<Item = (&'a str, &'a Value)>,
) -> Result<Aspects, CopyError> {
    let mut aspects = Aspects::default();
    for (name, value) in values {
        let blame = |cause| CopyError::Shape { urn: urn.clone(), aspect: name.to_owned(), cause };
        aspects.set(name, &value.to_string()).map_err(blame)?;
    }
    Ok(aspects)
}
