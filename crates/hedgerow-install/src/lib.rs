//! Puts the guard's hooks into an agent host's settings, finds them there, and tries them.
//!
//! `profile` is the table of hosts, and [`Places`] says where each keeps its settings. [`install`]
//! and [`uninstall`] edit one file through `document`, which leaves all other text as it was.
//! [`Survey`] reads everything that a host would load, and [`Installation::fire`] runs a hook that
//! it found on a call that must be denied.

mod command;
mod document;
mod error;
mod file;
mod fire;
mod places;
mod profile;
mod program;
mod survey;
mod switches;

pub use error::InstallError;
pub use file::{install, uninstall};
pub use fire::Misfire;
pub use places::{Places, Scope, settings_files};
pub use program::{NAME, is_transient, on_path, own_path};
pub use survey::{Installation, Survey};
