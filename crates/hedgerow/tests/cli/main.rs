//! Tests that run the real binary, with one module for each command.
#![cfg(test)]

mod audit;
mod calls;
mod catalog;
mod corpus;
mod demo;
mod docs;
mod evaluate;
mod extract;
mod help;
mod hook;
mod init;
mod policy;
mod sandbox;
mod status;
