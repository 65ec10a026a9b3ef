//! Talks to one DataHub server over HTTP.
//!
//! A [`Endpoint`] is an address with the credentials that were configured beside it. A [`Client`]
//! sends requests there and nowhere else: it follows no redirect. Any reply that is not a complete,
//! successful JSON answer is a [`ServerError`], whose text never holds a credential.

#![expect(clippy::disallowed_methods, reason = "the limited writes are built on the general one")]

mod aspects;
mod client;
mod endpoint;
mod error;
mod mutations;
mod tickets;
mod transport;

pub use aspects::{Stored, Write, key_aspect};
pub use client::{Client, ServerInfo};
pub use endpoint::{Endpoint, Tls};
pub use error::{ErrorKind, ServerError, SetupError};
pub use secrecy::SecretString;
pub use tickets::{NewTicket, Stamp, Ticket};
pub use transport::agent;
