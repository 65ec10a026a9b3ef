//! The tables that SQL reads, changes and destroys.

mod analysis;
mod dialect;
mod location;

pub use analysis::{Analysis, Gap, Reference, Tables};
pub use dialect::{Dialect, UnknownDialect};
pub use location::object_path;

/// Stands in SQL text for a value that only running the call would reveal, such as `$(date)`.
pub const HOLE: &str = "__unknown__";

/// What a connection remembers from one statement to the next.
#[derive(Clone, Debug, Default)]
pub struct Session {
    pub dialect: Dialect,
    /// The default database, catalog or project, lower-cased. `USE` changes it.
    pub database: Option<String>,
    /// The default schema or dataset, lower-cased.
    pub schema: Option<String>,
    /// Tables are in a local SQLite or DuckDB database, unless they are in an attached one.
    pub local: bool,
}

impl Session {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, ..Self::default() }
    }

    /// Reads a script, and applies its `USE` statements and the like to this session.
    pub fn analyze(&mut self, sql: &str) -> Analysis {
        let gap = Gap { cause: "not written yet".into(), statement: 0..sql.len() };
        Analysis { references: Vec::new(), unreadable: vec![gap] }
    }
}
