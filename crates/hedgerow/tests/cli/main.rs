//! Tests that run the real binary, with one module for each command.
#![cfg(test)]

mod audit;
mod calls;
mod catalog;
mod check;
mod contract_live;
mod contract_mirror;
mod contract_write_back;
mod corpus;
mod dbt_import;
mod demo;
mod docs;
mod doctor;
mod evaluate;
mod extract;
mod finalize;
mod help;
mod hook;
mod init;
mod policy;
mod properties;
mod sandbox;
mod server;
mod status;
