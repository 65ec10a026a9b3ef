//! Tests that run the real binary, with one module for each command.
#![cfg(test)]

mod audit;
mod catalog;
mod extract;
mod help;
mod init;
mod policy;
mod sandbox;
mod status;
