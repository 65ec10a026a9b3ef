//! Values that were too many to keep. Unlike a value that only running reveals, such a value could
//! have been checked, so SQL that depends on one is reported.

use hedgerow_sql::HOLE;

use super::Python;
use super::table::{Effect, SINKS};
use crate::text::{Text, is_name_char, listed};

/// Stands between two holes, so that it survives every way of building a string.
const MARK: &str = "beyond_limits";

pub(super) fn excess_text() -> Text {
    format!("{HOLE}{MARK}{HOLE}").as_str().into()
}

/// Whether `part` is `whole` without some of its words, as a query is without an optional clause.
pub(super) fn is_shortened(part: &str, whole: &str) -> bool {
    let mut words = whole.split_whitespace();
    part.split_whitespace().all(|word| words.any(|it| it == word))
}

impl Python<'_, '_> {
    pub(super) fn check_excess(&mut self, sql: &Text) {
        // Inside a string value it names no table.
        let mut code = sql.split('\'').step_by(2);
        if self.walker.executes && sql.has_hole() && code.any(|it| it.contains(MARK)) {
            self.walker.unreadable("the SQL depends on more Python values than can be followed");
        }
    }

    /// A module that will not be read matters if it has a call that runs SQL.
    pub(super) fn check_skipped_module(&mut self, code: &str) {
        let runs_sql = |name: &str| {
            let mut sinks = SINKS.iter().filter(|it| listed(it.names, name));
            sinks.any(|it| matches!(it.effect, Effect::Sql | Effect::SqlOrTable))
        };
        let mut called = code.split('(').filter_map(|it| it.rsplit(|c| !is_name_char(c)).next());
        if self.walker.executes && self.walker.spend_bytes(code.len()) && called.any(runs_sql) {
            self.walker.unreadable("the Python imports more modules than can be followed");
        }
    }
}
