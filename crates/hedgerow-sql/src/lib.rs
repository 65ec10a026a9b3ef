//! The tables that SQL reads, changes and destroys.
//!
//! [`Session::analyze`] is the way in. `lexer` cuts a script into statements of `tokens`, and
//! `script` hands each one to `scan`, which finds the names and what is done to them. `resolve`
//! completes each name from the session. Where a statement is small, `parser` has `sqlparser`
//! read it too, to confirm the tables and to add any that the scanner missed.
//!
//! Whatever could hide a table is reported as a [`Gap`], beside the tables that could be seen.

mod analysis;
mod dialect;
mod keywords;
mod lexer;
mod location;
mod name;
mod outline;
mod parser;
mod prose;
mod resolve;
mod scan;
mod script;
mod tokens;

pub use analysis::{Analysis, Gap, Reference, Tables};
pub use dialect::{Dialect, UnknownDialect};
pub use hedgerow_model::HOLE;
pub use location::object_path;
pub use outline::{MASK, outline, push_mask};
pub use prose::looks_like_sql;
pub use resolve::Memory;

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
    /// Temporary tables, variables and attached databases.
    pub memory: Memory,
    /// Where its statements go. Reading them does not depend on it.
    pub connections: Vec<std::sync::Arc<hedgerow_model::Connection>>,
}

impl Session {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, ..Self::default() }
    }

    /// Reads a script, and applies its `USE` statements and the like to this session.
    pub fn analyze(&mut self, sql: &str) -> Analysis {
        script::read(self, sql, scan::Context::default(), &mut scan::Budget::for_script(sql))
    }
}
