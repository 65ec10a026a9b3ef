//! What applies here: the workspace, its policy, and the catalog to ask.
//!
//! [`Workspace::find`] looks upward for a policy folder. [`Home`] is where hedgerow keeps its own
//! state. [`Settings`] adds the user's environment, and chooses exactly one [`Source`] of evidence.
//! A fault anywhere is a [`WorkspaceError`] with its place, and never a reason to try the next
//! source.

mod clients;
mod error;
mod file;
mod home;
mod project;
mod servers;
mod settings;
#[cfg(test)]
mod tests;
mod workspace;
mod yaml;

pub use clients::folder_of;
pub use error::WorkspaceError;
pub use file::{read_text, refuse_misnamed};
pub use home::{Home, NoHome};
pub use servers::Server;
pub use settings::{Settings, Source, SourceError};
pub use workspace::located;
pub use workspace::{Workspace, is_policy_folder, load_policy, resolve_links};
