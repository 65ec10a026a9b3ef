//! Connections and the clients that they belong to. Nothing here knows how a call is read.

pub mod connection_string;
