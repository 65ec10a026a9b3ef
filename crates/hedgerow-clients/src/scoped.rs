//! What `hedgerow run` tells the programs inside it.

use std::path::{Path, PathBuf};

use crate::Machine;

/// It holds the client's id, and `/DEV` if production is hidden too.
pub const SCOPE: &str = "HEDGEROW_SCOPE";
/// Those that may point at a view, and that hold logins by name.
const REDIRECTED: [&str; 5] = [
    "PGSERVICEFILE",
    "PGSYSCONFDIR",
    "SNOWFLAKE_HOME",
    "DATABRICKS_CONFIG_FILE",
    "CLOUDSDK_CONFIG",
];

pub fn label() -> Option<String> {
    std::env::var(SCOPE).ok().filter(|it| !it.is_empty())
}

/// The variable that holds what this one held outside.
pub fn outer(variable: &str) -> String {
    format!("HEDGEROW_OUTER_{variable}")
}

/// The same machine with the user's own files in place of the views.
pub(crate) struct Outside<'a>(pub(crate) &'a mut dyn Machine);

impl Machine for Outside<'_> {
    fn variable(&mut self, name: &str) -> Option<String> {
        if REDIRECTED.contains(&name) {
            self.0.variable(&outer(name))
        } else {
            self.0.variable(name)
        }
    }

    fn read(&mut self, path: &Path) -> Option<String> {
        self.0.read(path)
    }

    fn home(&self) -> Option<PathBuf> {
        self.0.home()
    }
}
