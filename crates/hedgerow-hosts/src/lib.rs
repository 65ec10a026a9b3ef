//! What differs between agent hosts, the programs that call the hook.
//!
//! Each host is one file in `known`, behind the [`Host`] trait. A [`Payload`] is what a host writes
//! to the hook. [`Caller::read`] tells which host sent one, and gives the [`Event`] that it holds.
//! A host's [`Setup`] says where its settings are, for `install`, `doctor` and the tamper checks.

mod answer;
mod caller;
mod event;
mod host;
mod installable;
mod known;
mod payload;
pub mod settings_file;
mod setup;
mod signs;
mod spellings;
pub mod transcripts;

pub use answer::{Answer, Reply};
pub use caller::Caller;
pub use event::{CallEvent, Event, FollowUp};
pub use host::Host;
pub use installable::Installable;
pub use payload::{Input, Payload};
pub use setup::{InstalledHook, Layout, MODULE_START, Setup};
pub use signs::Variable;
