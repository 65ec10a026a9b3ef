//! What a dbt project reads and writes, without running dbt.
//!
//! A [`Project`] is the files. A [`Run`] is a project under one target of its profile: it places
//! each [`Node`] in a table, resolves each [`Use`] of `ref` or `source`, renders Jinja, and applies
//! [`Selectors`]. Where code cannot be rendered, a [`Scan`] finds what is written out in it.
//! Everything is read on first use and kept, and [`Projects`] shares that between threads.
//!
//! [`manifest`] reads the `manifest.json` and `catalog.json` that dbt leaves in `target/`.

mod config;
mod declarations;
mod error;
mod files;
pub mod manifest;
mod profile;
mod project;
mod projects;
mod properties;
mod recorded;
mod render;
mod run;
mod scan;
mod select;
mod yaml;

pub use config::{Placed, Relation, hooks_in};
pub use declarations::{Declarations, Source};
pub use error::{DbtError, YamlError};
pub use files::{Overlay, extension};
pub use profile::{Options, Output, PROFILES_FILE};
pub use project::{Kind, Node, PROJECT_FILE, Project};
pub use projects::Projects;
pub use recorded::Recorded;
pub use render::Rendered;
pub use run::{Run, Runs};
pub use scan::{Scan, Use, essence};
pub use select::{Selection, Selectors};
pub use yaml::{parse_yaml, yaml_limit};

/// Stands for text that only running dbt would reveal. The SQL reader uses the same word.
pub const UNKNOWN: &str = "__unknown__";
