//! DataHub aspects in, effective facts out.
//!
//! A provider implements `source::Source`: a few batched questions about names, aspects and edges.
//! Everything above that trait is the same for every provider:
//!
//! - `resolve` turns each touch into name queries, and the answers into candidates;
//! - `graph` gathers all that an entity's facts depend on, and `facts` turns it into an `Asset`;
//! - `lineage` finds paths to critical assets, and `similar` finds alternatives.
//!
//! [`Catalog`] is the front door. [`Store`] is the embedded provider, which `file` fills from
//! DataHub metadata files. `aspects` holds the parts of DataHub's model that we read.

mod aspects;
mod catalog;
mod error;
mod facts;
mod file;
mod graph;
mod lineage;
mod names;
mod resolve;
mod similar;
mod source;
mod store;

pub use catalog::{Catalog, LineageRequest};
pub use error::{ImportError, StoreError};
pub use store::{ImportSummary, Progress, SourceInfo, Store};
