//! The ordinary programs that pass on text, list files, change them, or run other programs.

pub(super) mod files;
pub(super) mod filters;
pub(super) mod find;
pub(super) mod git;
pub(super) mod jq;
pub(super) mod listers;
pub(super) mod patch;
pub(super) mod printers;
pub(super) mod sed;
pub(super) mod shells;
pub(super) mod wrappers;
