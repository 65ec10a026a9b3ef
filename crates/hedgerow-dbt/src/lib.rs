//! What a dbt project reads and writes, without running dbt.
//!
//! A [`Project`] is the files. A [`Run`] is a project under one target of its profile: it places
//! each [`Node`] in a table, resolves each [`Use`] of `ref` or `source`, renders Jinja, and applies
//! [`Selectors`]. Where code cannot be rendered, a [`Scan`] finds what is written out in it.
//! Everything is read on first use and kept, and [`Projects`] shares that between threads.
//!
//! [`manifest`] reads the `manifest.json` and `catalog.json` that dbt leaves in `target/`.

mod declarations;
mod describe;
mod error;
mod files;
pub mod manifest;
mod project;
mod projects;
mod recorded;
mod run;
mod scan;
mod select;
pub mod threads;
mod yaml;

pub use declarations::{Declarations, Source};
pub use error::{DbtError, YamlError};
pub use files::{Overlay, extension};
use hedgerow_model::HOLE;
pub use project::{Kind, Node, PROFILES_FILE, PROJECT_FILE, Project, VARS_FILE};
pub use projects::Projects;
pub use recorded::Recorded;
pub use run::config::{Placed, Relation, hooks_in};
pub use run::profile::{Options, Output};
pub use run::render::Rendered;
pub use run::{Run, Runs};
pub use scan::{Scan, Use, essence};
pub use select::{Selection, Selectors};
pub use yaml::{parse_yaml, yaml_limit};
