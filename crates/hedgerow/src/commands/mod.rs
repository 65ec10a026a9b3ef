//! One module for each command, with its `Args` and their `run`.

pub(crate) mod approve;
pub(crate) mod audit;
pub(crate) mod catalog;
mod causes;
pub(crate) mod check;
pub(crate) mod clients;
pub(crate) mod completions;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod evaluate;
pub(crate) mod extract;
pub(crate) mod finalize;
pub(crate) mod hook;
pub(crate) mod init;
pub(crate) mod install;
pub(crate) mod mcp;
pub(crate) mod mend;
pub(crate) mod policy;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod request;
pub(crate) mod scan;
pub(crate) mod setup;
pub(crate) mod status;
mod transcripts;
pub(crate) mod undo;
mod via;
