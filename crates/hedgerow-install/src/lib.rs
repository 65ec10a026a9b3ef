//! Puts the guard's hooks into an agent host's settings, finds them there, and tries them.
//!
//! [`Places`] says where a host keeps its settings, from that host's `Setup`. [`install`]
//! and [`uninstall`] edit one file through `document`, which leaves all other text as it was.
//! [`Survey`] reads everything that a host would load, and [`Installation::try_out`] runs a hook that
//! it found on a call that must be denied.

mod command;
mod document;
mod error;
mod file;
mod module;
mod places;
mod trial;

mod installation;
mod program;
mod survey;

pub use error::InstallError;
pub use file::{install, uninstall};
pub use installation::Installation;
pub use places::{Places, Scope};
pub use program::{NAME, is_transient, on_path, own_path};
pub use survey::{Survey, settings_files};
pub use trial::TrialError;
