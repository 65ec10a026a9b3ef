//! The values that hedgerow's crates exchange. Nothing here does I/O.
//!
//! A [`ToolCall`] is read into an [`Action`], which lists each [`Touch`] it would make. A catalog
//! answers every touch with a [`Resolution`], and together these are the [`Evidence`]. The policy
//! engine turns action and evidence into a [`Decision`].
//!
//! [`Touch`] and [`Decision`] are stored in the audit trail. Their serialised form may gain
//! optional keys, and must otherwise stay as it is.

mod action;
pub mod address;
mod approval;
mod asset;
mod connection;
mod decision;
pub mod digest;
pub mod encoding;
mod evidence;
mod identity;
pub mod json_size;
mod lookup;
pub mod path;
mod pattern;
mod register;
pub mod rule_id;
mod stewardship;
pub mod text;
pub mod time;
mod tool;
mod touch;
mod urn;
pub mod wildcard;

pub use action::{Action, FileUse, Outcome, Tampering, ToolCall, ToolKind, Unreadable};
pub use address::{Address, AddressError, ServerKind};
pub use approval::{Answer, Approval, Change, Editor, WriteError};
pub use asset::{Asset, Basis, Column, Deprecation, Domain, Label, LineagePath, LineageStep};
pub use connection::{
    Claim, Connection, DEVELOPMENT, PRODUCTION, Placement, PlacementKind, Tunnel,
};
pub use decision::{Alternative, Decision, Match, Mode, Risk, Standing, Subject, Verdict};
pub use evidence::{Candidate, Evidence, Provenance, Provider, Resolution};
pub use identity::WorkspaceIdentity;
pub use lookup::{Lookup, LookupError};
pub use pattern::{NameFilter, Pattern};
pub use stewardship::{Dataset, Inventory, InventoryItem, Slot, SlotState, Unknown};
pub use tool::{Tool, snake_case};
pub use touch::{Confidence, Intent, Namespace, ObjectPath, Position, TableName, Target, Touch};
pub use urn::{DatasetKey, Urn, UrnError};

/// Stands in SQL text for a value that only running the call would reveal, such as `$(date)`.
pub const HOLE: &str = "__unknown__";

/// The tag of a column that probably holds personal data, by its name alone.
pub const PII_CANDIDATE: &str = "urn:li:tag:PII_candidate";
