//! What a dbt project reads and writes, without running dbt.
//!
//! - [`manifest`] reads the `manifest.json` and `catalog.json` that dbt leaves in `target/`.

pub mod manifest;
