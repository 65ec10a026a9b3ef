//! Tests that run the real binary, with one module for each command.
#![cfg(test)]
#![expect(clippy::disallowed_methods, reason = "tests put a server into any state")]

mod adapters;
#[cfg(unix)]
mod approve;
mod ask_once;
mod audit;
mod calls;
mod catalog;
mod check;
mod clients;
mod contract_discretion;
mod contract_live;
#[cfg(unix)]
mod contract_mend;
mod contract_mirror;
mod contract_request;
mod contract_standin_trips;
mod contract_stewardship;
#[cfg(unix)]
mod contract_via_mcp;
mod contract_write_back;
mod corpus;
mod dbt_import;
mod deadline;
mod demo;
mod docs;
mod doctor;
mod doctor_hooks;
#[cfg(unix)]
mod durability;
mod evaluate;
mod events;
mod extract;
mod filter;
mod finalize;
mod help;
mod hidden_text;
mod hook;
mod hosts;
mod identity;
mod init;
mod install;
#[cfg(target_os = "linux")]
mod labels;
#[cfg(unix)]
mod laptops;
#[cfg(unix)]
mod launchers;
mod limits;
mod manifests;
mod mcp;
#[cfg(unix)]
mod mend;
#[cfg(unix)]
mod mend_levels;
#[cfg(unix)]
mod mend_model;
mod off_switches;
#[cfg(unix)]
mod output_files;
mod own_commands;
mod policy;
mod privacy;
mod properties;
#[cfg(unix)]
mod pty;
mod relay;
mod replay;
mod report;
mod roles;
mod rough;
mod sandbox;
mod saved_forms;
mod scan;
mod scoped;
mod senders;
mod server;
mod setup;
mod setup_addresses;
mod status;
mod stores;
mod traces;
mod transcripts;
mod unread;
mod warehouse;
