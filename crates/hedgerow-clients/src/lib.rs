//! Connections and folders, and the clients that they belong to. Nothing here knows how a call is read.
//!
//! [`Clients`] is the user's `clients.yaml`. A [`Locator`] says how one family of programs finds its
//! server, from its options, its variables and the files under `profiles`.

pub mod compose;
pub mod connection_string;
pub mod dotenv;
mod edit;
mod file;
mod found;
mod locator;
pub mod mcp;
pub mod places;
pub mod profiles;
mod registry;
pub mod saved;
pub mod scoped;
pub mod settings;

pub use edit::{Entry, spelt, with_client, with_domain, with_entry};
pub use file::{is_blank, json_schema};
pub use found::{Field, Found};
pub use locator::{Locator, Machine};
pub use registry::{Client, Clients, Holdings, Owner};
