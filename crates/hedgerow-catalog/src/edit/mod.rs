//! Repairs. `slot` changes one slot of a raw aspect, `server` writes that to DataHub, and a store
//! keeps it in an overlay.

mod server;
pub(crate) mod slot;

use hedgerow_model::{LookupError, Urn, WriteError};

pub(crate) use server::ServerEditor;

pub(crate) fn refused(cause: impl ToString) -> WriteError {
    WriteError::Refused(cause.to_string())
}

pub(crate) fn no_dataset(urn: &Urn) -> LookupError {
    LookupError::new(format!("the catalog has no {} {urn}", urn.entity_type()))
}

pub(crate) fn no_column(urn: &Urn, column: &str) -> WriteError {
    refused(format!("the schema of {urn} has no column `{column}`"))
}
