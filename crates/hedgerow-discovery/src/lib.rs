//! What a laptop already knows about its clients.
//!
//! [`Laptop::survey`] reads one folder, and gives a [`Sighting`] for each address in it. [`propose`]
//! turns all clients' sightings into claims. Neither runs a program or connects to anything.
//! [`warehouse`] does: it lists a database's tables through the user's own client program.

pub mod dbt;
mod declared;
mod files;
mod lines;
mod memory;
mod proposal;
mod sighting;
mod survey;
mod text;
pub mod warehouse;

pub use memory::Memory;
pub use proposal::{Proposal, Proposed, Unclaimed, is_named_after, propose};
pub use sighting::Sighting;
pub use survey::{Laptop, Survey};
pub use text::{in_line, in_variables};
