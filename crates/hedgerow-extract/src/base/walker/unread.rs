//! What was left unread. A limit or a listing leaves holes, which are no reason to ask until one of
//! them stands for something that runs.

use std::fmt::Display;

use super::Walker;

/// Why a hole may stand for something that could have been checked.
#[derive(Clone, Default)]
pub(crate) struct LeftOut {
    limit: Option<String>,
    /// Files were listed, and their names may have passed through steps that are not followed.
    pub(crate) has_listing: bool,
}

impl Walker<'_> {
    /// Notes that holes now stand for the values past a limit.
    pub(crate) fn leave_out(&mut self, limit: impl Display) {
        self.left_out.limit = Some(limit.to_string());
    }

    /// For a script, a command, a query or a bucket that is not known.
    pub(crate) fn report_left_out(&mut self) {
        if !self.report_limit() && self.left_out.has_listing && self.executes {
            self.over_limit("it may run listed files whose names could not be followed");
        }
    }

    /// Names the limit that has left holes, if there is one.
    pub(crate) fn report_limit(&mut self) -> bool {
        let limit = self.left_out.limit.clone().filter(|_| self.executes);
        limit.map(|limit| self.over_limit(limit)).is_some()
    }
}
