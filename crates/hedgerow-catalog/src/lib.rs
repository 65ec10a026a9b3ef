//! DataHub aspects in, effective facts out.
//!
//! A provider implements `source::Source`: a few batched questions about names, aspects and edges.
//! Everything above that trait is the same for every provider:
//!
//! - `resolve` turns each touch into name queries, and the answers into candidates;
//! - `graph` gathers all that an entity's facts depend on, and `facts` turns it into an `Asset`;
//! - `lineage` finds paths to critical assets, and `similar` has the words that a search goes by.
//!
//! [`Catalog`] is the front door. [`Store`] is the embedded provider, which an importer in
//! `import` fills. `aspects` holds the parts of DataHub's model that we read.
//!
//! `live` reads a server for one call at a time, through an evidence cache.
//! `server` works on a server's whole catalog. `mirror` and `fixture` keep copies of one, and
//! `compare` checks that two providers agree.
//!
//! For the steward, `inventory` reads every dataset and `edit` repairs one.

mod aspects;
mod catalog;
mod compare;

mod edit;
mod error;
mod evidence;
mod facts;
mod file;
mod fixture;
mod graph;
mod import;
mod inventory;
mod lineage;
mod live;
mod mirror;
mod names;
mod resolve;
mod server;
mod similar;
mod source;
mod stamp;
mod store;

pub use aspects::patch_aspect;
pub use catalog::{Catalog, DatasetCounts};
pub use compare::{Difference, differences};
pub use error::{ImportError, StoreError};
pub use evidence::{LineageRequest, awaits_index, gap_in};
pub use fixture::Recording;
pub use import::Placement;
pub use live::Limits;
pub use mirror::sync;
pub use names::plain_field_path;
pub use server::{CopyError, CopySummary, Copying, Seed, SeedSummary};
pub use store::{ImportSummary, Progress, SourceInfo, Store};
